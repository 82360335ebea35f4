import { oneLine } from "../util/text.ts";

/** What a merge may ask about the request. A block alone cannot tell a new item from a new version of an old one. */
export interface MergeContext {
  /** Whether the request contains this name as a whole word. It is used only to choose among same-named members. */
  mentions(name: string): boolean;
  /** The lines of this file that the model was shown, or undefined for all. It is used the same way as `mentions`. */
  shown?: readonly [first: number, last: number][];
  /** Whether the user asked to remove this definition, import, key, entry, decorator or base class. */
  removes(name: string): Promise<boolean>;
  /**
   * Whether `added` replaces `old` (true) or is added next to it (false). Both are one-line descriptions. An answer
   * takes seconds, so ask only when structure cannot decide. If it is undefined, the merge must keep both or refuse.
   */
  replaces(old: string, added: string): Promise<boolean | undefined>;
  /** Reports code that was not merged because it looks like a usage example. */
  skips?(code: string): void;
}

/** A refusal gives a reason that the model can act on. */
export type MergeResult = { text: string } | { refusal: string };

/** Aborts a merge. The entry points catch it and return a refusal. */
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

  /** One answer can cover several old members that are replaced together. */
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
