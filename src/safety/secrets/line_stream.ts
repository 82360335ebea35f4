import type { Scrub } from "../scrubber.ts";
import { openKey } from "./private_keys.ts";

/** Scrubs a text that comes a few whole lines at a time. Only a private key spans lines, so that is all it recalls. */
export class LineStream {
  #context = "";

  constructor(private readonly scrub: Scrub) {}

  take(lines: readonly string[]): string[] {
    if (!lines.length) return [];
    const text = this.#context + lines.join("\n");
    const masked = this.scrub(text);
    this.#context = openKey(`${masked}\n`);
    return masked.split("\n").slice(-lines.length);
  }

  /** Passes over lines that nobody will see, at next to no cost. */
  skip(lines: readonly string[]): void {
    if (lines.length) this.#context = openKey(`${this.#context}${lines.join("\n")}\n`);
  }
}
