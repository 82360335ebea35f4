import { LineScrubber, type Scrub, scrubberForFile } from "../../safety/scrubber.ts";
import { formatSize, plural, wholeCharacters } from "../../util/text.ts";
import { LineBudget } from "../output.ts";
import { endingOf, type FilePattern } from "./file_pattern.ts";
import { type SearchOptions, selectorFor, timeLimited, tooSlow, visit } from "./search.ts";
import { candidateFiles, MAX_SEARCHED_BYTES, plainText } from "./search_candidates.ts";

const EXCERPT = 240;
/** Text is matched in portions of about this size, which bounds memory and what the time limit must allow for. */
const PORTION = 2_000_000;
/** On a longer line even a reasonable pattern can be slow. */
const LONG_LINE = 2000;

const POSIX_CLASSES: Record<string, string> = {
  alpha: "A-Za-z",
  alnum: "A-Za-z0-9",
  digit: "0-9",
  lower: "a-z",
  upper: "A-Z",
  space: "\\s",
  blank: " \\t",
};

export interface GrepQuery {
  pattern: string;
  /** How many lines to show before and after each match. */
  context?: number;
  output_mode?: "content" | "files_with_matches" | "count";
}

interface Scanned {
  path: string;
  shown: string;
  lines: string[];
  /** The indexes of the lines that match. */
  matches: number[];
}

/** Searches one file, or with `files` those below a folder. */
export async function grepFiles(
  start: string,
  files: FilePattern | undefined,
  query: GrepQuery,
  search: SearchOptions & { scrub: Scrub },
): Promise<string> {
  const { pattern, context = 0, output_mode: mode = "content" } = query;
  const { regex, notes } = compile(pattern);
  const found = new LineBudget(search.outputLimit);
  const match = matcherFor(regex);
  const tooLarge: string[] = [];
  const tooLong: string[] = [];
  const scan = (portion: Scanned[]): void => {
    tooLong.push(...match(portion));
    for (const file of portion.filter(({ matches }) => matches.length)) {
      if (mode === "content") addMatches(file, { regex, context }, found, scrubberForFile(search.scrub, file.path));
      else found.add(mode === "count" ? `${file.shown}:${file.matches.length}` : file.shown);
    }
  };
  const batches = files
    ? candidateFiles(start, regex, search, { select: selectorFor(start, files), ending: endingOf(files) })
    : [[start]];
  notes.push(
    ...await visit(batches, found, (paths) => {
      const portion: Scanned[] = [];
      let size = 0;
      for (const path of paths) {
        const shown = search.resolver.show(path);
        const text = plainText(path, MAX_SEARCHED_BYTES, () => tooLarge.push(shown));
        if (text) portion.push({ path, shown, lines: text.replace(/\n$/, "").split("\n"), matches: [] });
        size += text?.length ?? 0;
        if (size < PORTION) continue;
        scan(portion.splice(0));
        if (found.full) return;
        size = 0;
      }
      scan(portion);
    }),
  );
  // In plain grep, `a\|b` means either one.
  if (!found.lines.length && pattern.includes("\\|")) {
    return grepFiles(start, files, { ...query, pattern: pattern.replaceAll("\\|", "|") }, search);
  }
  return [
    found.render(`More ${mode === "content" ? "lines" : "files"} match. Use a narrower pattern or path.`) ||
    "No lines match.",
    ...notes,
    ...skipped(tooLarge, `over ${formatSize(MAX_SEARCHED_BYTES)}`),
    ...skipped(tooLong, "with lines too long for this pattern"),
  ].join("\n");
}

function skipped(paths: string[], reason: string): string[] {
  return paths.length ? [`[Not searched: ${plural(paths.length, "file")} ${reason}, such as ${paths[0]}.]`] : [];
}

function compile(pattern: string): { regex: RegExp; notes: string[] } {
  const source = pattern.replace(/^(?:\(\?i\))+/, "");
  const flags = source === pattern ? "" : "i";
  const translated = source.replace(/\[:(\w+):\]/g, (whole, name: string) => POSIX_CLASSES[name] ?? whole);
  try {
    const valid = new RegExp(translated, flags + (source.includes("\\p{") ? "u" : ""));
    // A leading `.*` selects the same lines, in time that grows with the square of their length.
    return { regex: new RegExp(translated.replace(/^(?:\.\*\??)+/, ""), valid.flags), notes: [] };
  } catch {
    const notes = ["[The pattern is not a valid regular expression, so it was searched as plain text.]"];
    return { regex: new RegExp(RegExp.escape(source), flags), notes };
  }
}

/** Returns a function that fills in `matches`, and lists the files that it gave up on because of a long line. */
function matcherFor(regex: RegExp): (files: Scanned[]) => string[] {
  const inTime = timeLimited();
  return (files) => {
    const abandoned: string[] = [];
    let [next, line] = [0, ""];
    const matchRest = (): boolean => {
      for (const { lines, matches } of files.slice(next)) {
        lines.forEach((text, index) => regex.test(line = text) && matches.push(index));
        next++;
      }
      return true;
    };
    while (next < files.length && !inTime(matchRest)) {
      if (line.length <= LONG_LINE) throw tooSlow();
      abandoned.push(files[next++]?.shown ?? "");
    }
    return abandoned;
  };
}

/** As in grep, a line of context has dashes in place of colons, and two dashes separate the groups. */
function addMatches(
  { shown, lines, matches }: Scanned,
  { regex, context }: { regex: RegExp; context: number },
  found: LineBudget,
  scrub: Scrub,
): void {
  const stream = new LineScrubber(scrub);
  const matching = new Set(matches);
  let passed = 0;
  for (const index of withContext(matches, context, lines.length)) {
    if (context && found.lines.length && (!passed || index > passed)) found.add("--");
    if (found.full) return;
    const real = lines[index] ?? "";
    // The whole line is masked in context, because an excerpt or a single line of a key is not recognisable as secret.
    stream.skip(lines.slice(passed, index));
    passed = index + 1;
    const [line = ""] = stream.take([real]);
    const at = line.length > EXCERPT ? Math.max(0, real.search(regex)) : 0;
    const from = Math.max(0, (line === real ? at : scrub(real.slice(0, at)).length) - EXCERPT / 4);
    const excerpt = (from ? "…" : "") + line.slice(from, from + EXCERPT) + (from + EXCERPT < line.length ? "…" : "");
    found.add([shown, index + 1, wholeCharacters(excerpt)].join(matching.has(index) ? ":" : "-"));
  }
}

function* withContext(matches: readonly number[], context: number, length: number): Generator<number> {
  let next = 0;
  for (const match of matches) {
    for (next = Math.max(next, match - context); next <= match + context && next < length; next++) yield next;
  }
}
