import { join } from "node:path";
import { writeBundle } from "./bundle.ts";
import { compile } from "./compile.ts";
import { inScratchFolder } from "./scratch.ts";
import { writeSelfExtracting } from "./self_extracting.ts";
import { copyStamped, stampOf } from "./stamp.ts";

/** Builds the project in `root` into `dist/kolk`, and returns that file's path. */
export function buildBinary(root: string): Promise<string> {
  return inScratchFolder("kolk-build-", async (scratch) => {
    const packaging = { deno: Deno.execPath(), bundle: join(scratch, "bundle"), output: join(scratch, "kolk") };
    const unstamped = join(scratch, "unstamped");
    await writeBundle(root, unstamped);
    await copyStamped(unstamped, await stampOf(root), packaging.bundle);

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
