import { LineScrubber, type Scrub } from "../safety/scrubber.ts";
import { byteLength, wholeCharacters } from "../util/text.ts";

/** Dense text, such as code or JSON, has about this many bytes to a token. */
export const BYTES_PER_TOKEN = 3;
const MAX_BYTES = 48_000;
/** This much of the limit is reserved for a tool's closing note. */
export const NOTE_BYTES = 300;

const MIN_BYTES = 600;
/** This is longer than any secret that a cut could split. */
const CUT_MARGIN = 4000;

/**
 * Returns the size limit of one result: a quarter of the context window, or its share of the `free` tokens when several
 * `calls` must fit. An eighth of the window is reserved for the reply.
 */
export function outputLimit(window: number, free: number, calls: number): number {
  const tokens = Math.min(window / 4, (free - window / 8) / calls);
  return Math.min(Math.max(Math.floor(tokens * BYTES_PER_TOKEN), MIN_BYTES), MAX_BYTES);
}

/** Measures text in bytes, but counts each digit and line break as a whole token, as many tokenizers do. */
export function sizeOf(text: string): number {
  return byteLength(text) + (text.length - text.replace(/[\d\n]+/g, "").length) * (BYTES_PER_TOKEN - 1);
}

export function tokensIn(text: string): number {
  return sizeOf(text) / BYTES_PER_TOKEN;
}

/** Keeps the start and the end of any amount of text, in bounded memory. */
export class HeadTailBuffer {
  #head = "";
  #tail = "";
  #length = 0;

  constructor(private readonly capacity = MAX_BYTES) {}

  add(text: string): this {
    this.#length += text.length;
    const room = this.capacity - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    if (this.#tail.length > 2 * this.capacity) this.#tail = this.#tail.slice(-this.capacity);
    return this;
  }

  get empty(): boolean {
    return this.#length === 0;
  }

  /**
   * Returns a copy with `clean` applied. If the middle was dropped, the two partial lines at the cut are dropped too,
   * or `CUT_MARGIN` characters of them if they are very long.
   */
  cleaned(clean: (text: string) => string): HeadTailBuffer {
    const result = new HeadTailBuffer(this.capacity);
    if (this.#head.length + this.#tail.length === this.#length) return result.add(clean(this.#head + this.#tail));
    const head = this.#head.slice(0, Math.max(this.#head.lastIndexOf("\n") + 1, this.#head.length - CUT_MARGIN));
    const tail = this.#tail.slice(this.#tail.slice(0, CUT_MARGIN).indexOf("\n") + 1 || CUT_MARGIN);
    result.#head = clean(head);
    result.#tail = clean(tail);
    result.#length = this.#length - head.length - tail.length + result.#head.length + result.#tail.length;
    return result;
  }

  fits(limit: number): boolean {
    return this.#length <= limit && this.#head.length + this.#tail.length === this.#length &&
      sizeOf(this.#head + this.#tail) <= limit;
  }

  /** Renders at most `limit` bytes. The end gets more room, because errors and summaries are there. */
  render(limit: number, advice = "", measure = sizeOf): string {
    const kept = this.#head + this.#tail;
    const whole = kept.length === this.#length;
    if (whole && measure(kept) <= limit) return kept;
    const [start, end] = whole ? [kept, kept] : [this.#head, this.#tail];
    const gap = (count: number): string => `\n[… ${count} characters left out${advice} …]\n`;
    const room = Math.max(0, limit - measure(gap(this.#length)));
    const head = fit(start, room * 0.4, measure, (size) => start.slice(0, size)).replace(/\n[^\n]{0,200}$/, "");
    const tail = fit(end, room * 0.6, measure, (size) => end.slice(end.length - size)).replace(
      /^[^\n]{0,200}\n(?!$)/,
      "",
    );
    return head + gap(this.#length - head.length - tail.length) + tail;
  }
}

function fit(text: string, bytes: number, measure: typeof sizeOf, cut: (size: number) => string): string {
  for (let size = Math.floor(Math.min(text.length, bytes));; size = Math.floor(size * 0.9)) {
    const piece = wholeCharacters(cut(size));
    if (measure(piece) <= bytes) return piece;
  }
}

export function clip(text: string, limit: number, advice?: string): string {
  return new HeadTailBuffer(limit).add(text).render(limit, advice);
}

/** Joins as many whole lines as fit, and adds `note` if that is not all of them. */
export function fitLines(lines: readonly string[], limit: number, note: string): string {
  const budget = new LineBudget(limit);
  lines.every((line) => budget.add(line));
  return budget.render(note);
}

export function clipLine(line: string, length: number): string {
  return line.length > length ? `${wholeCharacters(line.slice(0, length))}…` : line;
}

/** Collects whole lines until the next would pass the limit. */
export class LineBudget {
  readonly lines: string[] = [];
  #room: number;
  full = false;

  constructor(limit: number) {
    this.#room = limit - NOTE_BYTES;
  }

  /** Returns false, and accepts no more lines, once a line does not fit. The first line is always accepted. */
  add(line: string): boolean {
    this.#room -= sizeOf(`${line}\n`);
    this.full ||= this.#room < 0 && this.lines.length > 0;
    if (!this.full) this.lines.push(line);
    return !this.full;
  }

  /** Joins the lines, and adds `note` in brackets if some did not fit. */
  render(note: string): string {
    return [...this.lines, ...(this.full ? [`[${note}]`] : [])].join("\n");
  }
}

/**
 * Forwards up to `limit` bytes of a running call's output. It forwards whole lines, so that the scrubber never sees
 * half of a secret. Anything held back or dropped is still in the call's result.
 */
export function liveOutput(limit: number, scrub: Scrub, show: (text: string) => void): (text: string) => void {
  const stream = new LineScrubber(scrub);
  let room = limit;
  let held = "";
  return (text) => {
    if (room <= 0) return;
    const lines = (held + text).slice(0, room + 1).split("\n");
    held = lines.pop() ?? "";
    const fitting = lines.filter((line) => (room -= byteLength(line) + 1) >= 0);
    if (held.length > room) room = 0;
    if (fitting.length) show(stream.take(fitting).join("\n") + "\n");
  };
}
