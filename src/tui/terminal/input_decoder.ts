import { startTimer } from "../../util/time.ts";

/** A key is named like `enter`, `ctrl+a`, `alt+b` or `shift+tab`. */
export type Input =
  | { kind: "key"; name: string }
  | { kind: "text" | "paste"; text: string }
  | { kind: "mouse"; action: "up" | "down" | "press" | "drag" | "release"; x: number; y: number };

const ESC = "\x1b";
const [PASTE_START, PASTE_END] = [`${ESC}[200~`, `${ESC}[201~`];
const SEQUENCE = new RegExp(`^${ESC}(?:\\[([0-?]*)[ -/]*([@-~])|O([A-Z]))`);
const UNFINISHED = new RegExp(`^${ESC}(?:\\[[0-?]*|O)?$`);
/** Detects a paste in a terminal without bracketed paste: typing never continues past an Enter within one read. */
const UNMARKED_PASTE = /[\r\n]+[^\r\n]/;
/** Text and an Enter in one read are either a prompt sent by a program or the first line of an unmarked paste. */
const WHOLE_LINE = /^\P{Cc}{2,}\r$/u;
const ENTER: Input = { kind: "key", name: "enter" };
const PASTE_GAP_MS = 30;
/** How long an Esc waits to become the start of a longer sequence. */
const ESCAPE_MS = 25;

const BY_LETTER: Record<string, string> = {
  A: "up",
  B: "down",
  C: "right",
  D: "left",
  H: "home",
  F: "end",
  Z: "shift+tab",
  M: "enter",
};
const BY_NUMBER: Record<string, string> = {
  1: "home",
  3: "delete",
  4: "end",
  5: "pageup",
  6: "pagedown",
  7: "home",
  8: "end",
};
const BY_CODE: Record<number, string> = {
  8: "backspace",
  9: "tab",
  13: "enter",
  27: "escape",
  127: "backspace",
  57414: "enter",
};

/** Decodes terminal input into keys, text, pastes and mouse events, however it is split across reads. */
export class InputDecoder {
  #held = "";
  #paste: string | undefined;
  #pastingUntil = 0;
  /** When the Enter after a whole line arrived, until it is known whether that line starts a paste. */
  #enterAt: number | undefined;

  /** An Esc may be a key, or the start of a sequence. `flush` settles that, and a held Enter, after a moment. */
  get isWaiting(): boolean {
    return this.#held !== "" || this.#enterAt !== undefined;
  }

  decode(chunk: string, now: number): Input[] {
    const inputs: Input[] = [];
    let rest = this.#held + chunk;
    this.#held = "";
    if (this.#enterAt !== undefined) {
      if (now - this.#enterAt < PASTE_GAP_MS && /^[\r\n\t]*\P{Cc}/u.test(rest)) rest = `\r${rest}`;
      else inputs.push(ENTER);
      this.#enterAt = undefined;
    }
    while (rest) {
      if (this.#paste !== undefined) {
        const all = this.#paste + rest;
        const end = all.indexOf(PASTE_END, this.#paste.length - PASTE_END.length);
        this.#paste = end < 0 ? all : undefined;
        if (end >= 0) inputs.push({ kind: "paste", text: all.slice(0, end) });
        rest = end < 0 ? "" : all.slice(end + PASTE_END.length);
      } else if (rest.startsWith(PASTE_START)) [this.#paste, rest] = ["", rest.slice(PASTE_START.length)];
      else if (UNFINISHED.test(rest)) [this.#held, rest] = [rest, ""];
      else rest = rest.slice(rest.startsWith(ESC) ? readEscaped(rest, inputs) : this.#readPlain(rest, inputs, now));
    }
    return inputs;
  }

  flush(): Input[] {
    const [held, enterAt] = [this.#held, this.#enterAt];
    [this.#held, this.#enterAt] = ["", undefined];
    if (enterAt !== undefined) return [ENTER];
    return held === ESC ? [{ kind: "key", name: "escape" }] : [];
  }

  #readPlain(rest: string, inputs: Input[], now: number): number {
    const [run = ""] = rest.split(ESC, 1);
    if (now < this.#pastingUntil || UNMARKED_PASTE.test(run)) {
      this.#pastingUntil = now + PASTE_GAP_MS;
      inputs.push({ kind: "paste", text: run });
    } else if (WHOLE_LINE.test(rest)) {
      this.#enterAt = now;
      inputs.push({ kind: "text", text: run.slice(0, -1) });
    } else {
      for (const [text] of run.matchAll(/\P{Cc}+|\p{Cc}/gu)) {
        inputs.push(/\p{Cc}/u.test(text) ? { kind: "key", name: nameOf(text) } : { kind: "text", text });
      }
    }
    return run.length;
  }
}

/** Returns a function that decodes what the terminal sends, and delivers a pending Esc or Enter after a short wait. */
export function inputReader(onInput: (input: Input) => void): (text: string) => void {
  const decoder = new InputDecoder();
  let stopWaiting: (() => void) | undefined;
  return (text) => {
    stopWaiting?.();
    for (const input of decoder.decode(text, performance.now())) onInput(input);
    if (decoder.isWaiting) stopWaiting = startTimer(ESCAPE_MS, () => decoder.flush().forEach(onInput));
  };
}

function readEscaped(rest: string, inputs: Input[]): number {
  const sequence = SEQUENCE.exec(rest);
  if (sequence) {
    const [whole, parameters = "", final, letter] = sequence;
    const input = parameters.startsWith("<") ? mouseOf(parameters, final) : keyOf(parameters, final ?? letter ?? "");
    if (input) inputs.push(input);
    return whole.length;
  }
  const char = String.fromCodePoint(rest.codePointAt(1) ?? 0);
  inputs.push({ kind: "key", name: char === ESC ? "escape" : `alt+${nameOf(char)}` });
  return char === ESC ? 1 : 1 + char.length;
}

function nameOf(char: string): string {
  const code = char.codePointAt(0) ?? 0;
  return BY_CODE[code] ?? (code < 32 ? `ctrl+${String.fromCharCode(code + 64).toLowerCase()}` : char.toLowerCase());
}

/** Also reads kitty's form, `13;2u`, and xterm's, `27;2;13~`. */
function keyOf(parameters: string, final: string): Input | undefined {
  const [first = 0, modifiers = 1, third] = parameters.split(";").map((part) => parseInt(part) || undefined);
  const code = final === "u" ? first : first === 27 ? third : undefined;
  const char = code && code <= 0x10ffff ? String.fromCodePoint(code) : undefined;
  const base = char ? nameOf(char) : final === "~" ? BY_NUMBER[first] : BY_LETTER[final];
  // The modifier value minus one is a bit mask: 4 for ctrl, 2 for alt and 1 for shift.
  const held = ["ctrl", "alt", "shift"].filter((_, index) => (modifiers - 1) & (4 >> index));
  if (char && base?.length === 1 && held.every((name) => name === "shift")) return { kind: "text", text: char };
  return base ? { kind: "key", name: [...held, base].join("+") } : undefined;
}

function mouseOf(parameters: string, final: string | undefined): Input | undefined {
  const [button = 0, x = 1, y = 1] = parameters.slice(1).split(";").map(Number);
  const actions = { 0: final === "m" ? "release" : "press", 32: "drag", 64: "up", 65: "down" } as const;
  // The three bits that are masked off are the modifier keys.
  const action = actions[(button & ~0b11100) as keyof typeof actions];
  return action && { kind: "mouse", action, x: x - 1, y: y - 1 };
}
