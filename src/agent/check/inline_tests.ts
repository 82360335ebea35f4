// Rust keeps unit tests in the file that they test, so only that part of the file can be put back.
import { writeAtomically } from "../../platform/files.ts";
import { join } from "../../platform/paths.ts";

const TEST_MODULE = /^#\[cfg\(test\)\]\s*(?:pub(?:\(\w+\))? )?mod \w+ \{\n[^]*?^\}/gm;

export function inlineTests(path: string, text: string | null): string {
  return path.endsWith(".rs") ? text?.match(TEST_MODULE)?.join("\n") ?? "" : "";
}

/**
 * Runs with the turn's code above the original tests. It is for use within `withOriginals`, which has saved the
 * turn's versions, and finds the files as it left them.
 */
export async function withOriginalModules<T>(
  root: string,
  changes: readonly { path: string; before: string | null; after: string | null }[],
  run: () => Promise<T>,
): Promise<T> {
  const written = new Map<string, string>();
  try {
    for (const { path, before, after } of changes) {
      const [file, tests] = [join(root, path), inlineTests(path, before)];
      if (!tests || !after) continue;
      written.set(file, Deno.readTextFileSync(file));
      writeAtomically(file, `${after.replace(TEST_MODULE, "")}\n${tests}\n`);
    }
    return await run();
  } finally {
    written.forEach((original, file) => writeAtomically(file, original));
  }
}
