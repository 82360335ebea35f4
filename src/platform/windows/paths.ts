// Windows, git and bash all accept `C:/Users/me`, so kolk uses that form. Only this file handles the others.
import type { PlatformPath } from "node:path";
import { type PathStyle, POSIX_PATHS } from "../path_style.ts";

/** This loads on first use, so that other systems do not pay for it at launch. */
const win32 = (): PlatformPath => globalThis.process.getBuiltinModule("node:path").win32;

function fromSystem(path: string): string {
  return path.replaceAll("\\", "/").replace(/^\/\/[?.]\/UNC\//i, "//").replace(/^\/\/[?.]\/(?=[a-z]:)/i, "")
    .replace(/^[a-z]:/, (drive) => drive.toUpperCase());
}

/** Git Bash writes drive C: as `/c`. */
function withDrive(path: string): string {
  return path.replace(/^(?:\/([a-z])(?:\/|$)|([a-z]):\/)/i, (_, bare, usual) => `${(bare ?? usual).toUpperCase()}:/`);
}

const hasNoDrive = (path: string): boolean => /^\/(?!\/)/.test(path);
const rootOf = (path: string): string => fromSystem(win32().parse(path).root).replace(/\/?$/, "/");

export const WINDOWS_PATHS: PathStyle = {
  delimiter: ";",
  basename: (path, suffix) => win32().basename(path, suffix),
  extname: (path) => win32().extname(path),
  isAbsolute: (path) => win32().isAbsolute(path),
  dirname: (path) => fromSystem(win32().dirname(path)),
  join: (...parts) => fromSystem(win32().join(...parts)),
  normalize: (path) => fromSystem(win32().normalize(path)),
  relative: (from, to) => fromSystem(win32().relative(from, to)),
  // In bash, a path such as /tmp has no drive.
  resolve: (...parts) =>
    parts.some(hasNoDrive) && parts.filter(win32().isAbsolute).every(hasNoDrive)
      ? POSIX_PATHS.resolve(...parts.map(fromSystem))
      : fromSystem(win32().resolve(...parts)),
  rootOf,
  isWithin: (folder, path) => POSIX_PATHS.isWithin(folder.toLowerCase(), path.toLowerCase()),
  fromSystem,
  fromTyped(typed, cwd): string {
    const path = withDrive(fromSystem(typed));
    return hasNoDrive(path) ? rootOf(cwd) + path.slice(1) : path;
  },
  fromShell: (word) => withDrive(word.replace(/\\./gs, (pair) => pair === "\\\\" ? "/" : pair)),
  // Windows names cannot contain `*`, so a backslash escapes only brackets and braces.
  fromPattern: (pattern) => withDrive(pattern.replace(/\\+(?![[{}])/g, "/")),
  nameOpened(name): string {
    const plain = name.replace(/::\$\w+$/, "");
    return /[^. ]/.test(plain) ? plain.replace(/(?<![. ])[. ]+$/, "") : plain;
  },
};
