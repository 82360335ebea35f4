import { stripEscapes } from "../../util/text.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { openKey } from "../../safety/secrets/private_keys.ts";
import { HeadAndTail } from "../output.ts";

const ADVICE = "; to see them, filter the output or send it to a file";
const UNFINISHED = "[The last line is shown when it is whole.]";
/** A longer line is passed on unfinished, to bound memory. */
const LONGEST_HELD = 32_000;

/** What a command has written since it was last asked. It is masked before it is cut, so no cut halves a secret. */
export class UnreadOutput {
  #lines = new HeadAndTail();
  #unfinished = "";
  /** Stands for the start of a private key that was taken earlier. */
  #context = "";

  add(text: string): void {
    // A line that is drawn again after a carriage return was whole, too.
    const end = Math.max(text.lastIndexOf("\n"), text.slice(0, -1).lastIndexOf("\r")) + 1;
    if (end) this.#release(text.slice(0, end));
    this.#unfinished += text.slice(end);
    if (this.#unfinished.length > LONGEST_HELD) this.#release();
  }

  get hasLines(): boolean {
    return !this.#lines.empty;
  }

  /** As a terminal would have left it. Unless it is `complete`, an unfinished line waits: it may be half a secret. */
  take(limit: number, scrub: Scrub, complete: boolean): string {
    if (complete) this.#release();
    const clean = (text: string): string => {
      const masked = scrub(this.#context + stripEscapes(text).split(/(?<!\r)\r*\n/).map(lastDrawn).join("\n"));
      const own = masked.slice(this.#context.length);
      this.#context = openKey(masked);
      return own;
    };
    const text = this.#lines.cleaned(clean).render(limit, ADVICE).trimEnd();
    this.#lines = new HeadAndTail();
    return [text, this.#unfinished.trim() && UNFINISHED].filter(Boolean).join("\n");
  }

  #release(rest = ""): void {
    this.#lines.add(this.#unfinished + rest);
    this.#unfinished = "";
  }
}

/** A progress bar redraws its line after a carriage return. */
function lastDrawn(line: string): string {
  return line.split("\r").findLast(Boolean) ?? "";
}
