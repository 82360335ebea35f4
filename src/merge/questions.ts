import { oneLine } from "../util/text.ts";

/** What a merge may ask about the request. A block alone cannot tell a new item from a new version of an old one. */
export interface MergeContext {
  /** Whether the user's request has this name as a whole word. Only for choosing among namesakes. */
  mentions(name: string): boolean;
  /** The lines of this file that the model was shown; undefined for all of it. Evidence among namesakes. */
  shown?: readonly [first: number, last: number][];
  /** Whether the user asked to remove this definition, import, key, entry, decorator or base class. */
  removes(name: string): Promise<boolean>;
  /**
   * Whether `added` takes the place of `old` (true) or stands beside it (false). Both are one-line descriptions. An
   * answer costs seconds, so ask only when structure cannot tell. On undefined, lose nothing or refuse.
   */
  replaces(old: string, added: string): Promise<boolean | undefined>;
  /** Is told of code that is left out of the file because it looks like an example of use. */
  skips?(code: string): void;
}

/** A refusal gives a reason that the model can act on. */
export type MergeResult = { text: string } | { refusal: string };

/** Ends a merge from any depth. The entry points turn it into a result. */
export class MergeRefusal extends Error {}

/** Asks each question once, and remembers the answers for the verifier. */
export class MergeQuestions implements MergeContext {
  readonly shown: MergeContext["shown"];
  readonly #removals = new Map<string, boolean>();
  readonly #replacements = new Map<string, boolean | undefined>();
  readonly #replaced = new Set<string>();

  constructor(private readonly context: MergeContext) {
    this.shown = context.shown;
  }

  mentions(name: string): boolean {
    return name !== "" && this.context.mentions(name);
  }

  async removes(name: string): Promise<boolean> {
    const answer = name !== "" && (this.#removals.get(name) ?? await this.context.removes(name));
    this.#removals.set(name, answer);
    return answer;
  }

  /** Several old things may give way together, on one answer. */
  async replaces(old: string | readonly string[], added: string): Promise<boolean | undefined> {
    const all = [old].flat();
    const key = JSON.stringify([all, added]);
    if (!this.#replacements.has(key)) {
      this.#replacements.set(key, await this.context.replaces(oneLine(all.join(", "), 200), oneLine(added, 200)));
    }
    const answer = this.#replacements.get(key);
    if (answer) all.forEach((one) => this.#replaced.add(one));
    return answer;
  }

  skips(code: string): void {
    this.context.skips?.(oneLine(code, 200));
  }

  isReplaced(old: string): boolean {
    return this.#replaced.has(old);
  }

  /** Whether the model saw any of these lines. */
  wasShown(first: number, last = first): boolean {
    return this.shown?.some(([from, to]) => from <= last && first <= to) ?? true;
  }
}
