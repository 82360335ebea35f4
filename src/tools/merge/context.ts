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
}

/** A refusal gives a reason that the model can act on. */
export type MergeResult = { text: string } | { refusal: string };
