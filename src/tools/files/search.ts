import { createContext, Script } from "node:vm";
// @ts-types="@types/picomatch"
import picomatch from "picomatch";
import { relative } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { formatSize, plural } from "../../protocol/text.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { LineStream } from "../../safety/secrets/line_stream.ts";
import { LineBudget } from "../output.ts";
import type { FilePattern } from "./file_pattern.ts";
import { binaryKind } from "./inspect.ts";
import { withLf } from "./line_endings.ts";
import { type Walk, walkFiles } from "./walk.ts";

const SEARCH_LIMIT_MS = 30_000;
const MATCH_LIMIT_MS = 2000;
const LARGEST_FILE = 10_000_000;
const EXCERPT = 240;
/** Text is matched in portions of about this size, which bounds memory and what the time limit must allow for. */
const PORTION = 2_000_000;

const POSIX_CLASSES: Record<string, string> = {
  alpha: "A-Za-z",
  alnum: "A-Za-z0-9",
  digit: "0-9",
  lower: "a-z",
  upper: "A-Z",
  space: "\\s",
  blank: " \\t",
};

export interface Search extends Walk {
  outputLimit: number;
}

/** Tests paths below `folder`. With `anyDepth` the pattern is for file names, wherever they are. */
function matcherFor(folder: string, { pattern, anyDepth }: FilePattern): (path: string) => boolean {
  // Brackets that are no part of an extglob belong to a name, as in `app/(shop)/page.tsx`.
  const literal = pattern.replace(/(?<![@!?*+\\])\(([^()|]*)\)/g, "\\($1\\)");
  const matches = picomatch(literal, { dot: true, basename: anyDepth });
  return (path) => matches(relative(folder, path));
}

export async function globFiles(folder: string, files: FilePattern, search: Search): Promise<string> {
  const matches = matcherFor(folder, files);
  const found = new LineBudget(search.outputLimit);
  const inTime = timeLimited();
  const notes = await visit(walkFiles(folder, search), found, (paths) => {
    const matching = inTime(() => paths.filter(matches));
    for (const path of matching) found.add(search.locator.show(path));
  });
  return [
    found.render("More files match. Use a narrower pattern.") ||
    "No files match. Ignored files are left out; list shows them.",
    ...notes,
  ].join("\n");
}

/** Searches one file, or with `files` those below a folder. */
export async function grepFiles(
  start: string,
  files: FilePattern | undefined,
  pattern: string,
  search: Search & { scrub: Scrub },
): Promise<string> {
  const wanted = files ? matcherFor(start, files) : (): boolean => true;
  const { regex, notes } = compile(pattern);
  const found = new LineBudget(search.outputLimit);
  const inTime = timeLimited();
  const tooLarge: string[] = [];
  const scan = (files: { path: string; text: string }[]): void =>
    inTime(() => {
      for (const { path, text } of files) addMatches(search.locator.show(path), text, regex, found, search.scrub);
    });
  notes.push(
    ...await visit(files ? walkFiles(start, search) : [[start]], found, (paths) => {
      const portion: { path: string; text: string }[] = [];
      let size = 0;
      for (const path of inTime(() => paths.filter(wanted))) {
        const text = textOf(path, () => tooLarge.push(search.locator.show(path)));
        if (text) portion.push({ path, text });
        size += text?.length ?? 0;
        if (size < PORTION) continue;
        scan(portion.splice(0));
        size = 0;
      }
      scan(portion);
    }),
  );
  // In plain grep, `a\|b` means either one.
  if (!found.lines.length && pattern.includes("\\|")) {
    return grepFiles(start, files, pattern.replaceAll("\\|", "|"), search);
  }
  if (tooLarge.length) {
    notes.push(
      `[Not searched: ${plural(tooLarge.length, "file")} over ${formatSize(LARGEST_FILE)}, such as ${tooLarge[0]}.]`,
    );
  }
  return [found.render("More lines match. Use a narrower pattern or path.") || "No lines match.", ...notes].join("\n");
}

/** Goes through the batches until the result is full or time is up. Gives a note in the second case. */
async function visit(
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

function compile(pattern: string): { regex: RegExp; notes: string[] } {
  const source = pattern.replace(/^(?:\(\?i\))+/, "");
  const flags = source === pattern ? "" : "i";
  const translated = source.replace(/\[:(\w+):\]/g, (whole, name: string) => POSIX_CLASSES[name] ?? whole);
  try {
    return { regex: new RegExp(translated, flags + (source.includes("\\p{") ? "u" : "")), notes: [] };
  } catch {
    const notes = ["[The pattern is not a valid regular expression, so it was searched as plain text.]"];
    return { regex: new RegExp(RegExp.escape(source), flags), notes };
  }
}

function addMatches(shown: string, text: string, regex: RegExp, found: LineBudget, scrub: Scrub): void {
  const lines = withLf(text).replace(/\n$/, "").split("\n");
  const stream = new LineStream(scrub);
  let passed = 0;
  for (let index = 0; index < lines.length && !found.full; index++) {
    const real = lines[index] ?? "";
    const realAt = real.search(regex);
    if (realAt < 0) continue;
    // An excerpt, or a line of a private key, no longer shows that it is a secret.
    stream.skip(lines.slice(passed, index));
    passed = index + 1;
    const [line = ""] = stream.take([real]);
    const maskedAt = line === real ? realAt : line.search(regex);
    const at = maskedAt < 0 ? scrub(real.slice(0, realAt)).length : maskedAt;
    const from = line.length > EXCERPT ? Math.max(0, at - EXCERPT / 4) : 0;
    const excerpt = (from ? "…" : "") + line.slice(from, from + EXCERPT) + (from + EXCERPT < line.length ? "…" : "");
    found.add(`${shown}:${index + 1}:${excerpt.toWellFormed()}`);
  }
}

/** Undefined for links, binaries and what cannot be read. */
function textOf(path: string, onTooLarge: () => void): string | undefined {
  try {
    const { isFile, size } = Deno.lstatSync(path);
    if (isFile && size > LARGEST_FILE) onTooLarge();
    if (!isFile || size > LARGEST_FILE) return undefined;
    const bytes = Deno.readFileSync(path);
    return binaryKind(bytes) ? undefined : new TextDecoder().decode(bytes);
  } catch {
    return undefined;
  }
}

/** A pattern can backtrack for years, and only the engine itself can interrupt it. */
function timeLimited(): <T>(work: () => T) => T {
  const context = createContext({});
  const script = new Script("work()");
  return (work) => {
    context.work = work;
    try {
      return script.runInContext(context, { timeout: MATCH_LIMIT_MS });
    } catch (cause) {
      throw new KolkError("The pattern takes too long to match. Use a simpler one, without nested repeats.", { cause });
    }
  };
}
