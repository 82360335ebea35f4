import { extname } from "../../platform/paths.ts";
import type { ProjectFile } from "../../tools/files/project_files.ts";
import { likeness } from "../../tools/merge/chunks.ts";
import { definedNames } from "../../tools/merge/headings.ts";
import { isNamed } from "./relevance.ts";
import { pathsIn, pathsToMake } from "./paths.ts";
import type { Request } from "./request.ts";
import type { Block } from "./steps.ts";

export interface Surroundings {
  request: Request;
  /** The files that the model has been shown. */
  seen: readonly ProjectFile[];
  /** Every path in the project. */
  paths: readonly string[];
  /** The files that earlier blocks of this reply went to. */
  taken: ReadonlySet<string>;
}

const EXTENSIONS: Record<string, string> = {
  python: "py",
  javascript: "js mjs cjs jsx ts",
  js: "js mjs cjs jsx ts",
  typescript: "ts tsx mts",
  ts: "ts tsx mts",
  bash: "sh bash",
  sh: "sh bash",
  shell: "sh bash",
  c: "c h",
  cpp: "cpp cc hpp h c",
  golang: "go",
  rust: "rs",
  ruby: "rb",
  yaml: "yaml yml",
  json: "json jsonc",
  markdown: "md",
  csharp: "cs",
  kotlin: "kt",
};
/** Where an untitled block that resembles no definition is still plainly a file's new text. */
const SAME_TEXT = 0.6;

/** The file that a block is for. Undefined for one that is only shown, such as an example of use. */
export function fileFor(block: Block, { request, seen, paths, taken }: Surroundings): string | undefined {
  const asked = pathsIn(request.text).map((written) => among(paths, written) ?? written);
  const meant = (written: string): string =>
    paths.includes(written) ? written : among(asked, written) ?? among(paths, written) ?? written;
  const wanted = pathsToMake(request.text, (path) => paths.some((other) => isNamed({ path: other }, path)));
  const titled = block.title && meant(block.title);
  // A name that the request only speaks of, as `.env` in "add .env to .gitignore", is no file to make.
  if (titled) {
    return asked.includes(titled) && /^\.[^/]*$/.test(titled) && ![...paths, ...wanted].includes(titled)
      ? undefined
      : titled;
  }
  const suits = (path: string): boolean => suitsLanguage(path, block.language);
  const names = definedNames(
    block.code.split("\n").filter((line) => !/^\s+(?:const|let|var|\w+ :?=)/.test(line)).join("\n"),
  );
  const homes = seen.filter(({ path, text }) =>
    suits(path) && (!names.isDisjointFrom(definedNames(text)) || likeness([text], [block.code]) > SAME_TEXT)
  ).sort((a, b) => likeness([b.text], [block.code]) - likeness([a.text], [block.code])).map(({ path }) => path);
  const spoken = block.mentioned.map(meant).filter((path) =>
    suits(path) && (paths.includes(path) || wanted.includes(path))
  );
  const isNew = (path: string): boolean => !paths.includes(path);
  // A new file is often modelled on one that is there, so likeness says nothing while one is still to be made.
  const [toMake, other] = request.wants === "change" ? wanted.filter((path) => suits(path) && !taken.has(path)) : [];
  if (toMake && !other && (!spoken.length || spoken[0] === toMake)) return toMake;
  const home = spoken.find((path) => homes.includes(path)) ?? (spoken.length ? undefined : homes[0]);
  if (home) return home;
  if (request.wants !== "change") return undefined;

  const open = (candidates: readonly string[]): string[] =>
    candidates.filter((path) => suits(path) && !taken.has(path));
  const onlyOf = ([only, another]: string[]): string | undefined => another ? undefined : only;
  const guess = open(spoken)[0] ??
    onlyOf(open(asked).filter((path) => !isNew(path)));
  return guess ?? (names.size && !taken.size ? onlyOf(open(seen.map(({ path }) => path))) : undefined) ?? homes[0];
}

/** The one path that ends in what was written. */
function among(paths: readonly string[], written: string): string | undefined {
  const [only, another] = paths.filter((path) => isNamed({ path }, written));
  return another ? undefined : only;
}

function suitsLanguage(path: string, language: string): boolean {
  const extension = extname(path).slice(1).toLowerCase();
  return !language || !extension || (EXTENSIONS[language] ?? language).split(" ").includes(extension);
}
