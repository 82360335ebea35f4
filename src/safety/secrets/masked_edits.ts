import { KolkError } from "../../protocol/errors.ts";
import type { Scrub } from "../scrubber.ts";
import { isFiller } from "./heuristics.ts";
import { firstMask, masksIn } from "./masks.ts";

const PROSE = /\.(?:md|markdown|rst|adoc)$/i;
/** Matches a search, optionally piped to head, tail or wc, which cannot write. */
const ONLY_SEARCHES = /^\s*(?:git )?(?:[ef]?grep|rg) [^\n;&>`$|]*(?:\|\s*(?:head|tail|wc)[\w -]*)?$/;

/**
 * Throws if a write would put a mask where a real value belongs. Prose, and files that already contain mask text, may
 * gain more of it as long as no hidden value is lost.
 */
export function refuseWrittenMask(shown: string, before: string, after: string, scrub: Scrub): void {
  if (!firstMask(after)) return;
  const had = new Set(before.split("\n").map((line) => line.trim()));
  const mask = firstMask(after.split("\n").filter((line) => !had.has(line.trim())).join("\n"));
  if (!mask) return;
  const kept = new Set(maskedSegments(after, scrub).map((part) => part?.real));
  const losesValue = maskedSegments(before, scrub).some((part) => part && !kept.has(part.real));
  if (!losesValue && (PROSE.test(shown) || firstMask(before))) return;
  const advice = losesValue
    ? "The file has the real value. Use edit on the other lines, and leave that one as it is."
    : "Have the code read the value from the environment, copy it with a command such as cp or grep, " +
      "or ask the user to fill it in. To write this literal text, escape the bracket.";
  throw new KolkError(`${mask} is a placeholder for a hidden secret, so ${shown} was not written. ${advice}`);
}

/** What a command does with its text is unknown, so only a search may contain a mask. */
export function refuseMaskInCommand(command: string): void {
  const mask = firstMask(command.replaceAll("\\]", "]"));
  if (!mask || ONLY_SEARCHES.test(command)) return;
  throw new KolkError(
    `${mask} is a placeholder for a hidden secret, so the command was not run. ` +
      "Read the value from its variable or file in the command, or match the line by its name alone.",
  );
}

/** A line from its first word to the end of its last mask, in masked and real form. */
interface MaskedSegment {
  masked: string;
  real: string;
}

/** Returns one entry for each line of the text. */
function maskedSegments(text: string, scrub: Scrub): (MaskedSegment | undefined)[] {
  const shown = scrub(text).split("\n");
  return text.split("\n").map((line, index) => {
    const masked = shown[index] ?? line;
    if (masked === line) return undefined;
    const end = masksIn(masked).at(-1)?.end ?? masked.length;
    const rest = masked.slice(end);
    return line.endsWith(rest)
      ? { masked: masked.slice(0, end).trimStart(), real: line.slice(0, line.length - rest.length).trimStart() }
      : { masked: masked.trimStart(), real: line.trimStart() };
  });
}

/**
 * Restores the real values in an edited copy of the scrubbed text. Returns undefined if the edit drops or alters a
 * mask, or spans identical masks of different values. With `mayReplace`, a name may be given a new value.
 */
export function unmask(edited: string, text: string, scrub: Scrub, mayReplace = false): string | undefined {
  const [real, shown, lines] = [text.split("\n"), scrub(text).split("\n"), edited.split("\n")];
  const shortest = Math.min(shown.length, lines.length);
  let [head, tail] = [0, 0];
  while (head < shortest && shown[head] === lines[head]) head++;
  while (tail < shortest - head && shown.at(-1 - tail) === lines.at(-1 - tail)) tail++;

  const middle = lines.slice(head, lines.length - tail);
  const parts = maskedSegments(text, scrub).slice(head, shown.length - tail).filter((part) => part !== undefined);
  const values = new Map(parts.map(({ masked, real }) => [masked, real]));
  if (parts.some(({ masked, real }) => values.get(masked) !== real)) return undefined;
  const written = middle.filter((line) => !shown.includes(line));
  // The longest goes first, because one segment may be a prefix of another.
  for (const { masked, real } of parts.sort((a, b) => b.masked.length - a.masked.length)) {
    const index = middle.findIndex((line) => line.trimStart().startsWith(masked));
    const line = middle[index];
    if (line !== undefined) middle[index] = line.replace(masked, () => real);
    else if (!mayReplace || !written.some((line) => replacesValue(line, masked))) return undefined;
  }
  return [...real.slice(0, head), ...middle, ...real.slice(real.length - tail)].join("\n");
}

/** Models copy a mask as filler such as `your-key-here`, which is not a new value. */
function replacesValue(line: string, masked: string): boolean {
  const name = masked.slice(0, masksIn(masked)[0]?.start).replace(/["']$/, "");
  if (!name || !line.trimStart().startsWith(name)) return false;
  const value = line.trimStart().slice(name.length).replace(/["',\r]/g, "");
  return firstMask(value) !== undefined || /\w/.test(value) && !isFiller(value) && !/hidden/i.test(value);
}
