import type { Scrub } from "../scrubber.ts";
import { firstMask, masksIn } from "./masks.ts";
import { isStandIn } from "./values.ts";

/** A line from its first word to the end of its last mask, as the model sees it and as it is. */
export interface HiddenPart {
  masked: string;
  real: string;
}

/** For each line of the text, what is hidden in it. */
export function hiddenParts(text: string, scrub: Scrub): (HiddenPart | undefined)[] {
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
 * Puts the real values back into an edited copy of the scrubbed text. Undefined if the edit drops or alters a hidden
 * part, or passes over masks that look alike and stand for different values. With `mayReplace`, a name may be given
 * a new value in place of its hidden one.
 */
export function unmask(edited: string, text: string, scrub: Scrub, mayReplace = false): string | undefined {
  const [real, shown, lines] = [text.split("\n"), scrub(text).split("\n"), edited.split("\n")];
  const shortest = Math.min(shown.length, lines.length);
  let [head, tail] = [0, 0];
  while (head < shortest && shown[head] === lines[head]) head++;
  while (tail < shortest - head && shown.at(-1 - tail) === lines.at(-1 - tail)) tail++;

  const middle = lines.slice(head, lines.length - tail);
  const parts = hiddenParts(text, scrub).slice(head, shown.length - tail).filter((part) => part !== undefined);
  const values = new Map(parts.map(({ masked, real }) => [masked, real]));
  if (parts.some(({ masked, real }) => values.get(masked) !== real)) return undefined;
  const written = middle.filter((line) => !shown.includes(line));
  // The longest first, since one part may be the start of another.
  for (const { masked, real } of parts.sort((a, b) => b.masked.length - a.masked.length)) {
    const index = middle.findIndex((line) => line.trimStart().startsWith(masked));
    const line = middle[index];
    if (line !== undefined) middle[index] = line.replace(masked, () => real);
    else if (!mayReplace || !written.some((line) => replacesValue(line, masked))) return undefined;
  }
  return [...real.slice(0, head), ...middle, ...real.slice(real.length - tail)].join("\n");
}

/** A stand-in such as `your-key-here` is a model's way to copy a mask, and no new value. */
function replacesValue(line: string, masked: string): boolean {
  const name = masked.slice(0, masksIn(masked)[0]?.start).replace(/["']$/, "");
  if (!name || !line.trimStart().startsWith(name)) return false;
  const value = line.trimStart().slice(name.length).replace(/["',\r]/g, "");
  return firstMask(value) !== undefined || /\w/.test(value) && !isStandIn(value) && !/hidden/i.test(value);
}
