import { fileURLToPath } from "node:url";
import { mergeChunksOf } from "./merge_chunks.ts";
import { run } from "./programs.ts";

/** Writes `main.js` and its lazy chunks into `folder`. They are the same for every target. */
export async function writeBundle(root: string, folder: string): Promise<void> {
  const deno = Deno.execPath();
  const flags = ["--frozen-lockfile", "--code-splitting", "--minify", "--outdir", folder];
  // Only a widget of blessed that kolk never makes would load these.
  const absent = ["--external=term.js", "--external=pty.js"];
  await run(deno, ["bundle", ...flags, ...absent, "main.ts"], { cwd: root });
  for (const part of ["main", "one_shot"]) await mergeChunksOf(part, folder, deno);
  await run(deno, ["run", "-Aq", "--no-config", fileURLToPath(new URL("load_chunks.js", import.meta.url)), folder]);
}
