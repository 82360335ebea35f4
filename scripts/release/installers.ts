import { join } from "node:path";
import type { BuildInfo } from "../../src/platform/build_info.ts";

export const INSTALLERS = ["install.sh", "install.ps1"];

/** Copies the installers into a release, with its address and key written in. */
export async function writeInstallers(
  root: string,
  { releaseUrl = "", publicKey = "" }: Pick<BuildInfo, "releaseUrl" | "publicKey">,
  folder: string,
): Promise<void> {
  for (const name of INSTALLERS) {
    const script = (await Deno.readTextFile(join(root, name))).replaceAll("\r\n", "\n")
      .replace(/(?<=stamped_?url ?= ?')/i, () => releaseUrl)
      .replace(/(?<=stamped_?key ?= ?')/i, () => publicKey);
    await Deno.writeTextFile(join(folder, name), script);
  }
}
