import { posix } from "node:path";

/** How a system writes paths. In every style that kolk uses, names are parted by `/`. */
export interface PathStyle extends Pick<typeof posix, "basename" | "extname" | "isAbsolute"> {
  /** Between the folders of PATH. */
  delimiter: string;
  dirname(path: string): string;
  join(...parts: string[]): string;
  normalize(path: string): string;
  relative(from: string, to: string): string;
  resolve(...parts: string[]): string;
  /** Of an absolute path, with its closing slash. */
  rootOf(path: string): string;
  /** Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
  isWithin(folder: string, path: string): boolean;
  /** A path that the system has given, in this style. */
  fromSystem(path: string): string;
  /** A path that a person or a model has written in `cwd`, in this style. */
  fromTyped(path: string, cwd: string): string;
  /** A word of a command, with a backslash before each literal wildcard and backslash, in this style. */
  fromShell(word: string): string;
  /** The pattern of a rule, in this style. */
  fromPattern(pattern: string): string;
  /** The name of the file that the system opens for this one. */
  nameOpened(name: string): string;
}

const asItIs = (text: string): string => text;

export const POSIX_PATHS: PathStyle = {
  ...posix,
  rootOf: () => "/",
  isWithin: (folder, path) => path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`),
  fromSystem: asItIs,
  fromTyped: asItIs,
  fromShell: asItIs,
  fromPattern: asItIs,
  nameOpened: asItIs,
};
