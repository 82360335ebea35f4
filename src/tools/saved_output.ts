import type { Environment } from "../platform/environment.ts";
import { join } from "../platform/paths.ts";
import { makePrivateTemp, removeTemp } from "../platform/sandbox/folders.ts";
import { literalPath } from "../safety/glob.ts";
import { parseRule, type Rule } from "../safety/rules.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { byteLength } from "../util/text.ts";
import { HeadTailBuffer } from "./output.ts";

/** This is below the largest file that `grep` searches. */
export const MAX_SAVED_BYTES = 9_000_000;
const MAX_FILES = 50;

/** Keeps the output that was too long for a result in a private folder, until the session closes. */
export class SavedOutput {
  /** Lets the model read the folder. It comes before the user's rules, so it overrides no deny. */
  grants: Rule[] = [];
  #folder: string | undefined;
  #count = 0;

  constructor(private readonly env: Environment) {}

  /** Saves text whose secrets are masked. Returns the advice for the place of the cut, or undefined if that fails. */
  readonly save = (text: string): string | undefined =>
    tryOrUndefined(() => {
      const folder = this.#folder ??= makePrivateTemp(this.env, "output");
      this.grants = [parseRule(`allow read(${literalPath(folder)}/**)`, "session")];
      const pathOf = (number: number): string => join(folder, `${number}.txt`);
      const path = pathOf(++this.#count);
      const fits = byteLength(text) <= MAX_SAVED_BYTES;
      const saved = fits ? text : new HeadTailBuffer(MAX_SAVED_BYTES).add(text).render(MAX_SAVED_BYTES, "", byteLength);
      Deno.writeTextFileSync(path, saved);
      tryOrUndefined(() => Deno.removeSync(pathOf(this.#count - MAX_FILES)));
      return `; grep or read ${fits ? "them" : "the first and last megabytes"} in ${path}`;
    });

  async close(): Promise<void> {
    if (this.#folder) await removeTemp(this.#folder);
  }
}
