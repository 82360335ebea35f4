import { byteLength, wholeCharacters } from "../util/text.ts";

/** Dense text, such as code or JSON, has about this many bytes to a token. */
export const BYTES_PER_TOKEN = 3;
const MAX_BYTES = 48_000;
/** Kept free of output for a tool's closing remark. */
export const NOTE_BYTES = 300;

const MIN_BYTES = 600;
/** Longer than the secrets that a cut could halve. */
const CUT_MARGIN = 4000;

/**
 * The size that one result may have: a quarter of the model's window, or its share of what is `free` where
 * several `calls` must fit. An eighth of the window stays free for the reply.
 */
export function outputLimit(window: number, free: number, calls: number): number {
  const tokens = Math.min(window / 4, (free - window / 8) / calls);
  return Math.min(Math.max(Math.floor(tokens * BYTES_PER_TOKEN), MIN_BYTES), MAX_BYTES);
}

/** Text's size against a limit: its bytes, but a whole token for each digit and line break, as many tokenizers count them. */
export function sizeOf(text: string): number {
  return byteLength(text) + (text.length - text.replace(/[\d\n]+/g, "").length) * (BYTES_PER_TOKEN - 1);
}

export function tokensIn(text: string): number {
  return sizeOf(text) / BYTES_PER_TOKEN;
}

/** Keeps the start and the end of any amount of text, in bounded memory. */
export class HeadAndTail {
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
   * The same with `clean` applied to what was kept. Where the middle was dropped, the two lines that this has cut go
   * too, or of very long ones a margin.
   */
  cleaned(clean: (text: string) => string): HeadAndTail {
    const result = new HeadAndTail(this.capacity);
    if (this.#head.length + this.#tail.length === this.#length) return result.add(clean(this.#head + this.#tail));
    const head = this.#head.slice(0, Math.max(this.#head.lastIndexOf("\n") + 1, this.#head.length - CUT_MARGIN));
    const tail = this.#tail.slice(this.#tail.slice(0, CUT_MARGIN).indexOf("\n") + 1 || CUT_MARGIN);
    result.#head = clean(head);
    result.#tail = clean(tail);
    result.#length = this.#length - head.length - tail.length + result.#head.length + result.#tail.length;
    return result;
  }

  /** At most `limit` bytes. The end gets more room, since that is where errors and summaries are. */
  render(limit: number, advice = ""): string {
    const kept = this.#head + this.#tail;
    const whole = kept.length === this.#length;
    if (whole && sizeOf(kept) <= limit) return kept;
    const [start, end] = whole ? [kept, kept] : [this.#head, this.#tail];
    const gap = (count: number): string => `\n[… ${count} characters left out${advice} …]\n`;
    const room = Math.max(0, limit - sizeOf(gap(this.#length)));
    const head = fit(start, room * 0.4, (size) => start.slice(0, size)).replace(/\n[^\n]{0,200}$/, "");
    const tail = fit(end, room * 0.6, (size) => end.slice(end.length - size)).replace(/^[^\n]{0,200}\n(?!$)/, "");
    return head + gap(this.#length - head.length - tail.length) + tail;
  }
}

function fit(text: string, bytes: number, cut: (size: number) => string): string {
  for (let size = Math.floor(Math.min(text.length, bytes));; size = Math.floor(size * 0.9)) {
    const piece = wholeCharacters(cut(size));
    if (sizeOf(piece) <= bytes) return piece;
  }
}

export function clip(text: string, limit: number): string {
  return new HeadAndTail(limit).add(text).render(limit);
}

/** Collects whole lines until the next would pass the limit. */
export class LineBudget {
  readonly lines: string[] = [];
  #room: number;
  full = false;

  constructor(limit: number) {
    this.#room = limit - NOTE_BYTES;
  }

  /** Gives false, and takes no more, once a line does not fit. The first line is always taken. */
  add(line: string): boolean {
    this.#room -= sizeOf(`${line}\n`);
    this.full ||= this.#room < 0 && this.lines.length > 0;
    if (!this.full) this.lines.push(line);
    return !this.full;
  }

  /** The lines, and `note` in brackets if some did not fit. */
  render(note: string): string {
    return [...this.lines, ...(this.full ? [`[${note}]`] : [])].join("\n");
  }
}
