import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Draft } from "../../src/tui/composer/draft.ts";
import { Vim } from "../../src/tui/composer/vim.ts";

/** `|` marks the cursor. */
function edited(start: string, keys: string): string {
  const draft = new Draft();
  draft.set(start.replace("|", ""));
  draft.cursor = start.indexOf("|");
  const vim = new Vim(draft, () => {});
  vim.isNormal = true;
  vim.type(keys);
  return `${draft.text.slice(0, draft.cursor)}|${draft.text.slice(draft.cursor)}`;
}

Deno.test("normal mode edits as vim does", () => {
  for (
    const [start, keys, end] of [
      ["|one two.three", "w", "one |two.three"],
      ["|one two.three", "2w", "one two|.three"],
      ["|one two.three x", "2W", "one two.three |x"],
      ["|one two", "e", "on|e two"],
      ["one tw|o", "0$b", "one |two"],
      ["|one two", "dw", "|two"],
      ["|one two three", "d2w", "|three"],
      ["one |two\nthree", "dw", "one| \nthree"],
      ["|one two", "cwx", "x| two"],
      ["one t|wo three", "ciwx", "one x| three"],
      ["one t|wo three", "daw", "one |three"],
      ["|a(b, c)", "dt,", "|, c)"],
      ["|a(b, c)", "df,", "| c)"],
      ["a(b, |c)", "dF(", "a|c)"],
      ["o|ne two", "D", "|o"],
      ["|a🎉b", "lx", "a|b"],
      ["|abc", "2rx", "|xxc"],
      ["a\n|b\nc", "dd", "a\n|c"],
      ["a\n|b", "dd", "|a"],
      ["|a\nb\nc", "dj", "|c"],
      ["|a\nb", "ddp", "b\n|a"],
      ["|ab", "xp", "b|a"],
      ["|a\nb", "yyP", "|a\na\nb"],
      ["|a\n  b", "J", "a |b"],
      ["|a", "ob", "a\nb|"],
      ["|a", "Ob", "b|\na"],
      ["  a|b", "Ix", "  x|ab"],
      ["|ab", "Ax", "abx|"],
      ["a|bc\nd\nefg", "2j", "abc\nd\ne|fg"],
      ["|a\nb", "Ggg", "|a\nb"],
      ["|one two", "dwu", "|one two"],
      ["|one", "dzq", "|one"],
    ]
  ) assert.equal(edited(start!, keys!), end, `${start} ${keys}`);
});

Deno.test("no keys put the cursor outside the text, or split a character", () => {
  const from = (...all: string[]) => fc.array(fc.constantFrom(...all), { maxLength: 12 }).map((some) => some.join(""));
  fc.assert(
    fc.property(from("a", "🎉", " ", "\n", "."), from(..."hjklwbeE0^$GgfFtTdcyxXpPJru2a.iw"), (text, keys) => {
      assert.ok(edited(`|${text}`, keys).isWellFormed());
    }),
    { seed: 3, numRuns: 2000 },
  );
});
