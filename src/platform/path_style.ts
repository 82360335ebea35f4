/** A system's path syntax. Every style uses `/` as the separator. */
export interface PathStyle {
  delimiter: string;
  basename(path: string, suffix?: string): string;
  extname(path: string): string;
  isAbsolute(path: string): boolean;
  dirname(path: string): string;
  join(...parts: string[]): string;
  normalize(path: string): string;
  relative(from: string, to: string): string;
  resolve(...parts: string[]): string;
  /** Returns the root of an absolute path, with its trailing slash. */
  rootOf(path: string): string;
  /** Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
  isWithin(folder: string, path: string): boolean;
  fromSystem(path: string): string;
  fromTyped(path: string, cwd: string): string;
  /** Converts a shell word in which literal wildcards and backslashes are escaped. */
  fromShell(word: string): string;
  fromPattern(pattern: string): string;
  /** Returns the name that the system really opens for this one. */
  nameOpened(name: string): string;
}

const asItIs = (text: string): string => text;

function normalize(path: string): string {
  const root = path.startsWith("/") ? "/" : "";
  const names: string[] = [];
  for (const name of path.split("/")) {
    if (name === ".." && (root || (names.at(-1) ?? "..") !== "..")) names.pop();
    else if (name && name !== ".") names.push(name);
  }
  const normal = root + names.join("/") || ".";
  return path.endsWith("/") && normal !== "/" ? `${normal}/` : normal;
}

function resolve(...parts: string[]): string {
  const start = parts.findLastIndex((part) => part.startsWith("/"));
  return normalize([...start < 0 ? [Deno.cwd(), ...parts] : parts.slice(start), "."].join("/"));
}

function basename(path: string, suffix = ""): string {
  const name = path.split("/").findLast(Boolean) ?? "";
  return suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
}

/** This behaves like `node:path`, which would add a tenth to the launch time. */
export const POSIX_PATHS: PathStyle = {
  delimiter: ":",
  basename,
  normalize,
  resolve,
  extname: (path) => /(?<=.)(?!(?<=^\.)\.$)\.[^.]*$/s.exec(basename(path))?.[0] ?? "",
  isAbsolute: (path) => path.startsWith("/"),
  join: (...parts) => normalize(parts.filter(Boolean).join("/")),
  dirname(path): string {
    const names = path.split("/");
    const folder = names.slice(0, Math.max(0, names.findLastIndex(Boolean))).join("/");
    return folder === "/" ? "//" : folder || (path.startsWith("/") ? "/" : ".");
  },
  relative(from, to): string {
    const [up = [], down = []] = [from, to].map((path) => resolve(path).split("/").filter(Boolean));
    let shared = 0;
    while (shared < up.length && up[shared] === down[shared]) shared++;
    return [...up.slice(shared).fill(".."), ...down.slice(shared)].join("/");
  },
  rootOf: () => "/",
  isWithin: (folder, path) => path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`),
  fromSystem: asItIs,
  fromTyped: asItIs,
  fromShell: asItIs,
  fromPattern: asItIs,
  nameOpened: asItIs,
};
