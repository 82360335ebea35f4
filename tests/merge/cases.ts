import assert from "node:assert/strict";
import { mergeBlock, type MergeContext } from "../../src/merge/merge.ts";

/** What the request and the model would answer. By default it names nothing, removes nothing and does not know. */
export interface Answers {
  mentions?: string[];
  removes?: string[];
  replaces?: boolean;
  shown?: [number, number][];
}

export function contextOf({ mentions = [], removes = [], replaces, shown }: Answers = {}): MergeContext {
  return {
    mentions: (name) => mentions.includes(name),
    removes: (name) => Promise.resolve(removes.includes(name)),
    replaces: () => Promise.resolve(replaces),
    shown,
  };
}

/** The replacements that make the result, as old and new text in turn; or what the refusal says. */
type Expected = string[] | RegExp;

/** Registers a test for each block that is sent to one file. */
export function merging(path: string, text: string, cases: Record<string, [block: string, Expected, Answers?]>): void {
  for (const [what, [block, expected, answers]] of Object.entries(cases)) {
    Deno.test(`${path}: ${what}`, async () => {
      const result = await mergeBlock(path, text, block, contextOf(answers));
      if (expected instanceof RegExp) {
        return assert.match("refusal" in result ? result.refusal : `merged:\n${result.text}`, expected);
      }
      let wanted = text;
      for (let at = 0; at < expected.length; at += 2) {
        const [old = "", added = ""] = expected.slice(at);
        assert.ok(wanted.includes(old), `the file has no ${old}`);
        wanted = wanted.replace(old, () => added);
      }
      assert.equal("text" in result ? result.text : result.refusal, wanted);
    });
  }
}

/** The replacement that puts `added` behind `anchor`. */
export const behind = (anchor: string, added: string): string[] => [anchor, anchor + added];
