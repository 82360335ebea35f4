import type { Draft } from "./draft.ts";
import { lineEnd, lineStart, motionFrom, type Range, wordObject } from "./vim_motions.ts";

/** A count, an operator with its own count, and then a motion, a text object or a command. */
const COMMAND = /^([1-9]\d*)?(?:([dcy])([1-9]\d*)?)?(.*)$/su;
const NEEDS_MORE = /^[fFtTrg]?$/;
const SHORTHANDS: Readonly<Record<string, string>> = { x: "dl", X: "dh", s: "cl", S: "cc", D: "d$", C: "c$", Y: "yy" };
const MAX_COUNT = 1000;

/** Edits a draft with vim's normal mode. */
export class Vim {
  isNormal = false;
  #pending = "";
  #register = { text: "", isLinewise: false };

  /** `recall` moves through the history, when `j` or `k` would leave the draft. */
  constructor(private readonly draft: Draft, private readonly recall: (by: 1 | -1) => void) {}

  /** Returns false if Esc has nothing to do here, so that it can interrupt the turn. */
  escape(): boolean {
    const isUsed = this.#pending !== "" || (!this.isNormal && this.draft.text !== "");
    this.#pending = "";
    if (!isUsed || this.isNormal) return isUsed;
    this.isNormal = true;
    this.draft.cursor = motionFrom(this.draft, "h", 1)?.to ?? 0;
    return true;
  }

  /** Keys that arrive together may change the mode on the way. */
  type(text: string): void {
    for (const char of text) {
      if (!this.isNormal) this.draft.insert(char);
      else if (this.#run(this.#pending += char)) this.#pending = "";
    }
  }

  /** Returns false while the command is incomplete. */
  #run(keys: string): boolean {
    const [, times = "1", operator, more = "1", rest = ""] = COMMAND.exec(keys) ?? [];
    if (NEEDS_MORE.test(rest) || (operator && /^[ia]$/.test(rest))) return false;
    if (!operator && SHORTHANDS[rest]) return this.#run(times + SHORTHANDS[rest]);
    const count = Math.min(Number(times) * Number(more), MAX_COUNT);
    if (operator) this.#operate(operator, this.#rangeOf(operator, rest, count));
    else this.#command(rest, count);
    const { text, cursor } = this.draft;
    // In normal mode the cursor is on a character, not after the last one.
    if (this.isNormal && (text[cursor] ?? "\n") === "\n") this.draft.cursor = motionFrom(this.draft, "h", 1)?.to ?? 0;
    return true;
  }

  #rangeOf(operator: string, keys: string, count: number): Range | undefined {
    const { draft, draft: { text, cursor } } = this;
    if (/^[ia][wW]$/.test(keys)) return wordObject(draft, keys);
    // `cw` on a word leaves the space after it.
    const changesWord = operator === "c" && /^w$/i.test(keys) && /\S/.test(text.charAt(cursor));
    const motion = motionFrom(draft, keys === operator ? "_" : keys, count);
    if (!motion) return undefined;
    const [from, to] = [Math.min(cursor, motion.to), Math.max(cursor, motion.to) + (motion.extra ?? 0)];
    if (motion.isLinewise) return { from: lineStart(text, from), to: lineEnd(text, to), isLinewise: true };
    const gap = /^w$/i.test(keys) ? (changesWord ? /\s+$/ : /\n\s*$/).exec(text.slice(from, to))?.[0].length : 0;
    return { from, to: to - (gap ?? 0) };
  }

  #operate(operator: string, range: Range | undefined): void {
    if (!range) return;
    const { draft, draft: { text } } = this;
    const { from, to, isLinewise = false } = range;
    if (from < to || isLinewise) this.#register = { text: text.slice(from, to), isLinewise };
    if (operator === "y") return void (draft.cursor = isLinewise ? draft.cursor : from);
    this.isNormal = operator !== "c";
    if (operator === "c" || !isLinewise) return draft.replace(from, to, "");
    draft.replace(to < text.length ? from : Math.max(0, from - 1), to + 1, "");
    draft.cursor = lineStart(draft.text, draft.cursor);
  }

  #command(keys: string, count: number): void {
    const { draft, draft: { text, cursor } } = this;
    const to = (motion: string, times = 1): number => motionFrom(draft, motion, times)?.to ?? cursor;
    const [start, end] = [lineStart(text, cursor), lineEnd(text, cursor)];
    const insertAt = (at: number, added = "", back = 0): void => {
      if (added) draft.replace(at, at, added);
      draft.cursor = at + added.length - back;
      this.isNormal = false;
    };
    const commands: Record<string, () => void> = {
      i: () => insertAt(cursor),
      a: () => insertAt(to("l")),
      I: () => insertAt(to("^")),
      A: () => insertAt(end),
      o: () => insertAt(end, "\n"),
      O: () => insertAt(start, "\n", 1),
      p: () => this.#put(count, to("l"), end, "after"),
      P: () => this.#put(count, cursor, start, "before"),
      u: () => draft.edit("undo"),
      J: () => end < text.length && draft.replace(end, end + text.slice(end + 1).search(/[^ \t]|$/) + 1, " "),
      r: () => {
        draft.replace(cursor, to("l", count), keys.slice(1).repeat([...text.slice(cursor, to("l", count))].length));
        draft.cursor = cursor;
      },
    };
    const command = commands[keys.charAt(0)];
    if (command) return command();
    const motion = motionFrom(draft, keys, count);
    if (motion) draft.cursor = motion.to;
    else if (keys === "j" || keys === "k") this.recall(keys === "j" ? 1 : -1);
  }

  #put(count: number, at: number, lineEdge: number, side: "before" | "after"): void {
    const { draft } = this;
    const { text, isLinewise } = this.#register;
    if (!isLinewise) {
      draft.replace(at, at, text.repeat(count));
      return void draft.edit(text ? "left" : undefined);
    }
    draft.replace(lineEdge, lineEdge, (side === "after" ? `\n${text}` : `${text}\n`).repeat(count));
    draft.cursor = side === "after" ? lineEdge + 1 : lineEdge;
  }
}
