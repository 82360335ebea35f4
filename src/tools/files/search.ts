import { createContext, Script } from "node:vm";
// @ts-types="@types/picomatch"
import picomatch from "picomatch";
import { join } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { LineBudget } from "../output.ts";
import { endingOf, type FilePattern } from "./file_pattern.ts";
import { listFiles, type WalkOptions } from "./walk.ts";

const SEARCH_LIMIT_MS = 30_000;
const MATCH_LIMIT_MS = 2000;

export interface SearchOptions extends WalkOptions {
  outputLimit: number;
}

export async function globFiles(folder: string, files: FilePattern, search: SearchOptions): Promise<string> {
  const select = selectorFor(folder, files);
  const found = new LineBudget(search.outputLimit);
  const notes = await visit(listFiles(folder, search, endingOf(files)), found, (paths) => {
    select(paths).every((path) => search.hides(path) || found.add(search.resolver.show(path)));
  });
  return [
    found.render("More files match. Use a narrower pattern.") ||
    "No files match. Ignored files are left out; list shows them.",
    ...notes,
  ].join("\n");
}

/** Picks the paths below `folder` that match. With `anyDepth` the pattern is for file names, wherever they are. */
export function selectorFor(folder: string, { pattern, anyDepth }: FilePattern): (paths: string[]) => string[] {
  if (pattern === "**") return (paths) => paths;
  // Brackets that are no part of an extglob belong to a name, as in `app/(shop)/page.tsx`.
  const literal = pattern.replace(/(?<![@!?*+\\])\(([^()|]*)\)/g, "\\($1\\)");
  const matches = picomatch(literal, { dot: true });
  const { length } = join(folder, "/");
  const inTime = timeLimited();
  return (paths) => {
    const selected = inTime(() =>
      paths.filter((path) => matches(path.slice(anyDepth ? path.lastIndexOf("/") + 1 : length)))
    );
    if (!selected) throw tooSlow();
    return selected;
  };
}

/** Visits batches until the result is full or time is up. Returns a note if time ran out. */
export async function visit(
  batches: AsyncIterable<string[]> | Iterable<string[]>,
  found: LineBudget,
  onBatch: (paths: string[]) => void,
): Promise<string[]> {
  const deadline = performance.now() + SEARCH_LIMIT_MS;
  for await (const paths of batches) {
    onBatch(paths);
    if (found.full) break;
    if (performance.now() > deadline) return [`[Stopped after ${SEARCH_LIMIT_MS / 1000} s. Search a smaller folder.]`];
  }
  return [];
}

/** A pattern can backtrack for years, and only the engine can interrupt it. Interrupted work returns undefined. */
export function timeLimited(): <T>(work: () => T) => T | undefined {
  const context = createContext({});
  const script = new Script("work()");
  return (work) => {
    context.work = work;
    try {
      return script.runInContext(context, { timeout: MATCH_LIMIT_MS });
    } catch {
      return undefined;
    }
  };
}

export function tooSlow(): KolkError {
  return new KolkError("The pattern takes too long to match. Use a simpler one, without nested repeats.");
}
