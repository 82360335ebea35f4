import { isControl, isEnter } from "./key_decoder.ts";
import type { Widget } from "./run_dialog.ts";
import type { Terminal } from "./terminal.ts";

/** So that the line never wraps. */
const MAX_DOTS = 16;

/** Takes a secret with no echo and no history. Esc and Ctrl+D give null. */
export function secretInput(terminal: Terminal, answer: (secret: string | null) => void): Widget {
  let secret = "";
  const draw = (): void => terminal.draw(`(hidden) ${"*".repeat(Math.min(secret.length, MAX_DOTS))}`);
  const erase = (): void => terminal.draw("\r\x1b[K");
  return {
    draw,
    erase,
    press(key): void {
      if (isEnter(key)) return answer(secret);
      if (key.name === "escape" || isControl(key, "d")) return answer(null);
      if (key.name === "backspace") secret = secret.slice(0, -1);
      else if (isControl(key, "u")) secret = "";
      else if (key.name === "paste" || (!key.ctrl && !key.sequence.startsWith("\x1b"))) secret += key.sequence;
      erase();
      draw();
    },
  };
}
