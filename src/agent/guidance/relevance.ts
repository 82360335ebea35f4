import { basename, dirname, extname } from "../../platform/paths.ts";
import type { ProjectFile } from "../../tools/files/project_files.ts";
import { definedNames } from "../../tools/merge/headings.ts";
import { isTestFile, looksLikeFile, pathsIn } from "./paths.ts";
import type { Request } from "./request.ts";

/** The arguments of a `read`. */
export type Excerpt = { path: string; offset?: number; limit?: number };

const COMMON = new Set(
  ("the and for that this with from into when what which where how does did are was were not you your can could " +
    "should would please fix add change make write create update all any its has have use uses file files code " +
    "function test tests return returns new but just then them they there some after again without who why many")
    .split(" "),
);
const WEIGHT = { path: 20, stem: 4, name: 4, definition: 6, word: 1 };
/** A file is shown if it has this share of the best one's score, and the least score that is no accident. */
const SHARE_OF_BEST = 0.3;
const LEAST_SCORE = 2;
const MOST_FILES = 5;
/** Files that were not asked for are added only up to this size in all. A CPU reads it in half a minute. */
const SUPPORT_BYTES = 2000;
const BEST_OF = 40;
/** It repeats the words of a saga's requests, and so would match each of them. */
export const SAGA_FILE = /(?:^|\/)saga(?:-\d+)?\.md$/i;
const NO_SOURCE = /(?:^|\/)(?:\.|(?:package|deno|tsconfig)\.json$|go\.mod$|Makefile$|LICENSE)|\.(?:md|txt)$/i;

/**
 * What a person would open first: the files that the request or a failure names, those that define or use
 * its words, and what those rely on. A file beyond `budget` bytes is cut to the lines around its best match.
 */
export function chooseFiles(request: Request, failure: string, files: ProjectFile[], budget: number): Excerpt[] {
  const clues = cluesIn(`${request.text.slice(0, 4000)}\n${failure}`, files);
  const ranked = rank(clues, files, request);
  // A file that is named, even one still to be made, sets the bar for the others.
  const bar = clues.paths.length ? WEIGHT.path : Math.min(ranked[0]?.score ?? 0, WEIGHT.path);
  const least = Math.max(LEAST_SCORE, bar * SHARE_OF_BEST);
  const best = ranked.filter(({ score }) => score >= least).slice(0, MOST_FILES).map(({ file }) => file);
  const makesFile = request.wants === "change" &&
    clues.paths.some((path) => !files.some((file) => isNamed(file, path)));
  const sources = files.filter(({ path, text }) => text && !NO_SOURCE.test(path) && !isTestFile(path));
  // What is only changed needs its neighbours less than what is asked about, or than a test.
  const leaning = best.filter(({ path }) => request.wants === "answer" || isTestFile(path));
  const lost = !best.length && request.wants === "change" && !makesFile;
  const support = lost ? sources.filter(() => sizeOf(sources) <= SUPPORT_BYTES) : reliedOn(leaning, sources);

  const chosen = new Map<string, Excerpt>();
  let used = 0;
  for (const file of new Set([...best, ...support])) {
    const room = (best.includes(file) || best.every(({ path }) => isTestFile(path)) ? budget : SUPPORT_BYTES) - used;
    if (chosen.size === MOST_FILES || (file.text.length > room && (room < budget / 3 || !best.includes(file)))) {
      continue;
    }
    const fits = file.text.length <= room;
    chosen.set(file.path, fits ? { path: file.path } : excerptOf(file, clues, room / 2));
    used += fits ? file.text.length : room / 2;
  }
  return [...chosen.values()];
}

interface Clues {
  paths: string[];
  /** As written. Those in `marked` are plainly code, by their spelling or their quotes. */
  names: Set<string>;
  marked: Set<string>;
  stems: Set<string>;
}

function cluesIn(text: string, files: ProjectFile[]): Clues {
  const paths = pathsIn(text).filter((path) => looksLikeFile(path) || files.some((file) => isNamed(file, path)));
  const rest = paths.reduce((left, path) => left.replaceAll(path, " "), text);
  const names = new Set(namesIn(rest).filter((name) => !COMMON.has(name.toLowerCase())));
  const marked = rest.match(/\w*[a-z\d][A-Z]\w*|\w*[a-zA-Z]_\w+|\w+(?=\()|(?<=`)\w+(?=`)/g) ?? [];
  return { paths, names, marked: new Set(marked), stems: stemsIn(rest) };
}

function rank(clues: Clues, files: ProjectFile[], request: Request): { file: ProjectFile; score: number }[] {
  const found = files.map((file) => {
    const lower = `${file.path}\n${file.text}`.toLowerCase();
    return { file, stems: [...clues.stems].filter((stem) => lower.includes(stem)) };
  });
  const spread = new Map<string, number>();
  for (const stem of found.flatMap(({ stems }) => stems)) spread.set(stem, (spread.get(stem) ?? 0) + 1);
  const namesOne = files.some((file) => clues.paths.some((path) => isNamed(file, path)));
  const byPath = ({ path }: ProjectFile, named: boolean): number =>
    named ? WEIGHT.path : !namesOne && clues.stems.has(stemOf(basename(path, extname(path)))) ? WEIGHT.stem : 0;
  // Reading a file's names costs far more than looking for a word in it, so only the likeliest are read.
  const likely = found.map(({ file, stems }) => {
    const named = clues.paths.some((path) => isNamed(file, path));
    const rarity = stems.reduce((sum, stem) => sum + 1 / (spread.get(stem) ?? 1), 0);
    const marked = [...clues.marked].filter((name) => file.text.includes(name)).length;
    return { file, named, hunch: byPath(file, named) + rarity + marked * WEIGHT.name };
  }).filter(({ file, named, hunch }) => hunch > 0 && (named || !SAGA_FILE.test(file.path))).sort((a, b) =>
    b.hunch - a.hunch
  ).slice(0, BEST_OF);

  return likely.map(({ file, named }) => {
    const [names, defined] = [new Set(namesIn(file.text)), definedNames(file.text)];
    const words = [...clues.stems.intersection(stemsIn(file.text))];
    const score = byPath(file, named) +
      words.reduce((sum, stem) => sum + WEIGHT.word / Math.max(1, Math.log10(spread.get(stem) ?? 1) * 2), 0) +
      clues.marked.intersection(names).size * WEIGHT.name +
      [...clues.names.intersection(defined)].reduce(
        (sum, name) => sum + (clues.marked.has(name) ? WEIGHT.definition : WEIGHT.word),
        0,
      );
    const aside = NO_SOURCE.test(file.path) || (isTestFile(file.path) && !request.citesFailure && !request.coversTests);
    return { file, score: aside && !named ? score / 4 : score };
  }).sort((a, b) => b.score - a.score);
}

/** The files that define names which these use: in the same folder, or imported by their name. */
function reliedOn(users: ProjectFile[], sources: ProjectFile[]): ProjectFile[] {
  return users.flatMap((user) => {
    const used = new Set(namesIn(user.text));
    const foreign = used.difference(definedNames(user.text));
    const near = sources.filter(({ path }) =>
      path !== user.path && (used.has(basename(path, extname(path))) || dirname(path) === dirname(user.path))
    );
    return near.slice(0, BEST_OF)
      .map((file) => ({ file, shared: foreign.intersection(definedNames(file.text)).size }))
      .filter(({ shared }) => shared).sort((a, b) => b.shared - a.shared).map(({ file }) => file);
  });
}

function excerptOf({ path, text }: ProjectFile, { marked, names, stems }: Clues, bytes: number): Excerpt {
  const lines = text.split("\n");
  const scores = lines.map((line) =>
    stems.intersection(stemsIn(line)).size + marked.intersection(new Set(namesIn(line))).size * WEIGHT.name +
    names.intersection(definedNames(line)).size * WEIGHT.definition
  );
  const limit = Math.max(1, Math.floor(lines.length * bytes / text.length));
  const best = scores.reduce((top, score, index) => score > (scores[top] ?? 0) ? index : top, 0);
  return { path, offset: Math.max(0, best - Math.floor(limit / 5)) + 1, limit };
}

export function isNamed({ path }: Pick<ProjectFile, "path">, written: string): boolean {
  const [own, other] = [`/${path}`.toLowerCase(), `/${written}`.toLowerCase()];
  return own.endsWith(other) || (written.startsWith("/") && other.endsWith(own));
}

function sizeOf(files: ProjectFile[]): number {
  return files.reduce((sum, { text }) => sum + text.length, 0);
}

function namesIn(text: string): string[] {
  return text.match(/[\p{L}_$][\p{L}\p{N}_$]+/gu) ?? [];
}

/** Lower-case words, with names taken apart and without their endings. */
function stemsIn(text: string): Set<string> {
  const words = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase().match(/\p{L}{2,}/gu) ?? [];
  return new Set(words.filter((word) => !COMMON.has(word) && (word.length > 2 || word === "id")).map(stemOf));
}

function stemOf(word: string): string {
  return word.toLowerCase().replace(/(?<=\p{L}{2})s$/u, "").replace(/(?<=\p{L}{4})(?:ing|ed|e)$/u, "");
}
