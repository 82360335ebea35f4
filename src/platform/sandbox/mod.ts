export { cannotConfine } from "./confinement.ts";
export { realDisk } from "./disk.ts";
export { makeCaches, makeSandboxFolders, removeTemp } from "./folders.ts";
export { LinuxConfinement } from "./linux.ts";
export { macosConfinement } from "./macos.ts";
