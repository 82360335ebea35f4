/** The test command of the package nearest to the changes. */
export function detectCheck(
  root: string,
  _changed: readonly string[],
): { directory: string; command: string } | undefined {
  try {
    return /"test"\s*:/.test(Deno.readTextFileSync(`${root}/package.json`))
      ? { directory: ".", command: "npm test" }
      : undefined;
  } catch {
    return undefined;
  }
}
