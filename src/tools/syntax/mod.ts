import type { Environment } from "../../platform/environment.ts";

/** The first syntax error in a file's text. Undefined if there is none, or if there is no sure way to tell. */
export function syntaxProblem(
  path: string,
  text: string,
  _context: { env: Environment; signal: AbortSignal },
): Promise<{ line: number | undefined; message: string } | undefined> {
  try {
    if (path.endsWith("package.json")) JSON.parse(text);
    return Promise.resolve(undefined);
  } catch (error) {
    return Promise.resolve({ line: undefined, message: String(error) });
  }
}
