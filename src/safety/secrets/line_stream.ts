import type { Scrub } from "../scrubber.ts";
import { openDiff } from "./file_values.ts";
import { openKey } from "./private_keys.ts";

/** Scrubs a text that comes a few whole lines at a time. It recalls only an open private key or diff. */
export class LineStream {
  #context = "";

  constructor(private readonly scrub: Scrub) {}

  take(lines: readonly string[]): string[] {
    if (!lines.length) return [];
    const text = this.#context + lines.join("\n");
    const masked = this.scrub(text);
    this.#context = openDiff(masked) + openKey(`${masked}\n`);
    return masked.split("\n").slice(-lines.length);
  }

  /** Passes over lines that nobody will see, at next to no cost. */
  skip(lines: readonly string[]): void {
    if (!lines.length) return;
    const text = this.#context + lines.join("\n");
    this.#context = openDiff(text) + openKey(`${text}\n`);
  }
}
