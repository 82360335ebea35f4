import { emitKeypressEvents, type Interface, type Key as ReadlineKey } from "node:readline";
import { PassThrough } from "node:stream";

/** A key as `node:readline` describes it. A whole paste is one key, named `paste`, with its text as the `sequence`. */
export type Key = ReadlineKey & { sequence: string };

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";
/** How long an Esc waits to become the start of a longer sequence. */
const ESCAPE_MS = 50;
/** A terminal that does not mark pastes gives itself away: no hand types past an Enter within one read. */
const UNMARKED_PASTE = /[\r\n]+[^\r\n]/;
const PASTE_GAP_MS = 30;

export function isControl(key: Key, letter: string): boolean {
  return key.ctrl === true && key.name === letter;
}

export function isEnter({ name }: Key): boolean {
  return name === "return" || name === "enter";
}

/** Gives the function that takes what the terminal sends. Pastes are found here, since Deno's readline knows none. */
export function keyDecoder(onKey: (key: Key) => void): (text: string) => void {
  const typed = new PassThrough();
  emitKeypressEvents(typed, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  typed.on("keypress", (_, key: Key) => onKey(key));
  let paste: string | undefined;
  let unmarkedUntil = 0;

  const decodeUnmarked = (text: string): void => {
    if (performance.now() > unmarkedUntil && !UNMARKED_PASTE.test(text)) return void typed.emit("data", text);
    onKey({ name: "paste", sequence: text });
    unmarkedUntil = performance.now() + PASTE_GAP_MS;
  };
  return (text) => {
    for (let rest = text; rest;) {
      const pasting = paste !== undefined;
      const mark = pasting ? PASTE_END : PASTE_START;
      const all = (paste ?? "") + rest;
      const at = all.indexOf(mark);
      if (at < 0) return pasting ? void (paste = all) : decodeUnmarked(all);
      if (pasting) onKey({ name: "paste", sequence: all.slice(0, at) });
      else if (at) decodeUnmarked(all.slice(0, at));
      paste = pasting ? undefined : "";
      rest = all.slice(at + mark.length);
    }
  };
}
