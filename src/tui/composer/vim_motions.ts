// Where vim's motions and text objects lead in a text.

interface Position {
  text: string;
  cursor: number;
}

export interface Motion {
  to: number;
  /** The length of the character at the far end, if an operator includes it. */
  extra?: number;
  isLinewise?: boolean;
}

export interface Range {
  from: number;
  to: number;
  isLinewise?: boolean;
}

const WORD = /[\p{L}\p{M}\p{N}_]+|[^\p{L}\p{M}\p{N}_\s]+/gu;
const BIG_WORD = /\S+/g;

export function lineStart(text: string, at: number): number {
  return at ? text.lastIndexOf("\n", at - 1) + 1 : 0;
}

export function lineEnd(text: string, at: number): number {
  const end = text.indexOf("\n", at);
  return end < 0 ? text.length : end;
}

/** Returns undefined if the keys are not a motion, or it leads nowhere. */
export function motionFrom({ text, cursor }: Position, keys: string, count: number): Motion | undefined {
  const [start, end] = [lineStart(text, cursor), lineEnd(text, cursor)];
  const [before, after] = [[...text.slice(start, cursor)], [...text.slice(cursor, end)]];
  const lines = (by: number): Motion | undefined => {
    const starts = [0, ...text.matchAll(/\n/g).map(({ index }) => index + 1)];
    const target = starts[Math.max(0, Math.min(starts.length - 1, starts.indexOf(start) + by))] ?? 0;
    const column = [...text.slice(target, lineEnd(text, target))].slice(0, before.length).join("");
    return by && target === start ? undefined : { to: target + column.length, isLinewise: true };
  };
  const words = (): Range[] => wordsIn(text, keys);
  const find = (): Motion | undefined => {
    const [key, char] = [keys.charAt(0), keys.slice(1)];
    const all = [...text.slice(start, end).matchAll(new RegExp(RegExp.escape(char), "g"))].map((one) =>
      start + one.index
    );
    if (key === "F" || key === "T") {
      const at = all.filter((index) => index < cursor).at(-count);
      return at === undefined ? undefined : { to: key === "F" ? at : at + char.length };
    }
    const at = all.filter((index) => index > cursor)[count - 1];
    return at === undefined ? undefined : endingAt(text, key === "f" ? at + char.length : at);
  };
  switch (/^[fFtT]./su.test(keys) ? "find" : keys) {
    case "h":
      return { to: cursor - before.slice(-count).join("").length };
    case "l":
    case " ":
      return { to: cursor + after.slice(0, count).join("").length };
    case "0":
      return { to: start };
    case "^":
      return { to: start + text.slice(start, end).search(/\S|$/) };
    case "$":
      return { to: end };
    case "w":
    case "W":
      return { to: words().filter(({ from }) => from > cursor)[count - 1]?.from ?? text.length };
    case "b":
    case "B":
      return { to: words().filter(({ from }) => from < cursor).at(-count)?.from ?? 0 };
    case "e":
    case "E":
      return endingAt(
        text,
        words().filter(({ to }) => to > cursor + (after[0]?.length ?? 0))[count - 1]?.to ?? text.length,
      );
    case "j":
      return lines(count);
    case "k":
      return lines(-count);
    case "_":
      return lines(count - 1) ?? lines(0);
    case "gg":
      return { to: 0, isLinewise: true };
    case "G":
      return { to: lineStart(text, text.length), isLinewise: true };
    case "find":
      return find();
  }
}

/** `iw` is the word at the cursor, and `aw` also has the space after it, or else the space before. */
export function wordObject({ text, cursor }: Position, keys: string): Range | undefined {
  const word = wordsIn(text, keys.slice(1)).find(({ from, to }) => from <= cursor && cursor < to);
  if (!word || keys.startsWith("i")) return word;
  const after = text.slice(word.to).search(/[^ \t]|$/);
  const before = after ? 0 : /[ \t]*$/.exec(text.slice(0, word.from))?.[0].length ?? 0;
  return { from: word.from - before, to: word.to + after };
}

/** A capital letter asks for words that only spaces separate. */
function wordsIn(text: string, key: string): Range[] {
  return [...text.matchAll(/[A-Z]/.test(key) ? BIG_WORD : WORD)].map(({ 0: word, index }) => (
    { from: index, to: index + word.length }
  ));
}

function endingAt(text: string, end: number): Motion {
  const extra = [...text.slice(Math.max(0, end - 2), end)].at(-1)?.length ?? 0;
  return { to: end - extra, extra };
}
