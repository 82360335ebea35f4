import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { compile } from "./compile.ts";
import { mergeChunksOf } from "./merge_chunks.ts";
import { run } from "./programs.ts";
import { inScratchFolder } from "./scratch.ts";
import { writeSelfExtracting } from "./self_extracting.ts";

/** Builds the project in `root` into `dist/kolk`, and returns that file's path. */
export function buildBinary(root: string): Promise<string> {
  return inScratchFolder("kolk-build-", async (scratch) => {
    const packaging = { deno: Deno.execPath(), bundle: join(scratch, "bundle"), output: join(scratch, "kolk") };
    const bundleFlags = ["--frozen-lockfile", "--code-splitting", "--minify", "--outdir", packaging.bundle];
    // Only a widget of blessed that kolk never makes would load these.
    const absent = ["--external=term.js", "--external=pty.js"];
    await run(packaging.deno, ["bundle", ...bundleFlags, ...absent, "main.ts"], { cwd: root });
    for (const part of ["main", "one_shot"]) await mergeChunksOf(part, packaging.bundle, packaging.deno);
    const loader = fileURLToPath(new URL("load_chunks.js", import.meta.url));
    await run(packaging.deno, ["run", "-Aq", "--no-config", loader, packaging.bundle]);

    if (await compile(packaging) === "no base runtime") {
      console.error("deno compile cannot download its base runtime here, so dist/kolk will be a self-extracting file.");
      await writeSelfExtracting(packaging);
    }
    const binary = await publish(packaging.output, join(root, "dist"));
    console.error(`Built dist/kolk (${Math.round((await Deno.stat(binary)).size / 1e6)} MB).`);
    return binary;
  });
}

/** Makes `file` the only one in `dist`. It arrives by a rename, so nobody can run half of it. */
async function publish(file: string, dist: string): Promise<string> {
  const binary = join(dist, "kolk");
  const partial = `${binary}.${Deno.pid}`;
  await Deno.mkdir(dist, { recursive: true });
  await Deno.copyFile(file, partial);
  await Deno.rename(partial, binary);
  for await (const { name } of Deno.readDir(dist)) {
    if (name !== "kolk") await Deno.remove(join(dist, name), { recursive: true });
  }
  return binary;
}
