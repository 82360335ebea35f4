import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Composer } from "../../src/tui/composer/composer.ts";
import { TypingGuard } from "../../src/tui/key_router.ts";
import { Keymap } from "../../src/tui/keybindings.ts";
import { type Input, InputDecoder } from "../../src/tui/terminal/input_decoder.ts";
import { widthOf } from "../../src/tui/text/row.ts";

const SEEDED = { seed: 6, numRuns: 300 };

function decode(...chunks: string[]): Input[] {
  const decoder = new InputDecoder();
  return [...chunks.flatMap((chunk, index) => decoder.decode(chunk, 1000 * (index + 1))), ...decoder.flush()];
}

const KEYS = {
  "\r": "enter",
  "\n": "ctrl+j",
  "\x7f": "backspace",
  "\x1b\r": "alt+enter",
  "\x1b[13;2u": "shift+enter",
  "\x1b[27;2;13~": "shift+enter",
  "\x1b[99;5u": "ctrl+c",
  "\x1b[99;69u": "ctrl+c",
  "\x1b[27u": "escape",
  "\x1b[9;2u": "shift+tab",
  "\x1b[Z": "shift+tab",
  "\x1bOA": "up",
  "\x1b[1;5D": "ctrl+left",
  "\x1b[3~": "delete",
  "\x1bb": "alt+b",
};

Deno.test("keys are read in every terminal's form, wherever a read ends", () => {
  for (const [sent, name] of Object.entries(KEYS)) {
    for (let cut = 0; cut < sent.length; cut++) {
      assert.deepEqual(decode(sent.slice(0, cut), sent.slice(cut)), [{ kind: "key", name }], name);
    }
  }
  assert.deepEqual(decode("\x1b\x1b"), Array(2).fill({ kind: "key", name: "escape" }));
  assert.deepEqual(decode("\x1b[I\x1b[?1;2c"), []);
});

Deno.test("a paste is one input, marked and split anywhere, or unmarked", () => {
  const sent = "\x1b[200~a\r\x1b[Ab\r\x1b[201~";
  for (let cut = 0; cut < sent.length; cut++) {
    assert.deepEqual(decode(sent.slice(0, cut), sent.slice(cut)), [{ kind: "paste", text: "a\r\x1b[Ab\r" }]);
  }
  assert.deepEqual(decode("a\rb\r"), [{ kind: "paste", text: "a\rb\r" }]);
});

function composerAfter(...chunks: string[]) {
  const sent: string[] = [];
  const commands = ["model", "mode", "shell"].map((name) => ({
    name,
    summary: "",
    usage: name === "shell" ? "<c>" : "",
  }));
  const composer = new Composer(
    { commands: () => commands, files: () => [{ label: "a b.md" }] },
    (text) => sent.push(text),
  );
  composer.history = ["newer", "older"];
  for (const input of decode(...chunks)) composer.handle(input, new Keymap().actionOf(input));
  const { text, cursor } = composer.draft;
  return { composer, sent, shown: `${text.slice(0, cursor)}|${text.slice(cursor)}` };
}

Deno.test("the composer edits as readline does", () => {
  const paste = `\x1b[200~${"x\r".repeat(20)}\x1b[201~`;
  const cases: [string[], string][] = [
    [["one two", "\x17"], "one |"],
    [["a/b.c", "\x1b\x7f", "\x01", "\x19"], "c|a/b."],
    [["one two", "\x1bb", "\x0b", "\x1f"], "one |two"],
    [["ab", "\x14"], "ba|"],
    [["a", "\n", "b", "\x15"], "a\n|"],
    [["a\\", "\r"], "a\n|"],
    [["👨‍👩‍👧e\u0301", "\x7f", "\x02"], "|👨‍👩‍👧"],
    [["a", paste, "\x7f"], "a|"],
    [["日本", "\n", "ab", "\x1b[A"], "日|本\nab"],
    [["mine", "\x1b[A", "\x1b[A", "\x1b[A"], "older|"],
    [["mine", "\x1b[A", "\x1b[B"], "mine|"],
    [["/sh", "\r"], "/shell |"],
    [["@ab", "\r"], '@"a b.md" |'],
  ];
  for (const [chunks, shown] of cases) assert.equal(composerAfter(...chunks).shown, shown, JSON.stringify(chunks));
  assert.deepEqual(composerAfter("/mode", "\r", "me@ab", "\r", " ", "\r").sent, ["/mode", "me@ab"]);
});

Deno.test("after any keys the cursor is inside the composer, and no character is split", async () => {
  const keys = fc.constantFrom(
    ..."a 日🎉\t\x01\x02\x05\x06\x0b\x14\x15\x17\x19\x1f\x04",
    "word ",
    "\x1b[200~\t\x07é\x1b[201~",
    ...Object.keys(KEYS),
    "\x1b[B",
  );
  await fc.assert(
    fc.property(fc.array(keys, { maxLength: 80, size: "max" }), fc.integer({ min: 10, max: 30 }), (all, width) => {
      const { composer, shown } = composerAfter(...all);
      const { rows, cursor } = composer.frame(width, 3, "hint");
      assert.ok(shown.isWellFormed() && cursor.x < width && cursor.y >= 0 && cursor.y < rows.length);
      for (const { spans } of rows) assert.ok(widthOf(spans) <= width);
    }),
    SEEDED,
  );
});

Deno.test("a question takes keys only after a moment, and after a pause in typing", () => {
  const gate = new TypingGuard();
  gate.typed(0, true);
  gate.close(10);
  assert.deepEqual([gate.isOpen(200), gate.isOpen(400)], [false, true]);
  gate.typed(5000, false);
  gate.close(5100);
  gate.typed(5900, false);
  assert.deepEqual([gate.isOpen(6800), gate.isOpen(6900)], [false, true]);
});

Deno.test("an unmarked paste that arrives line by line is not sent at its first line", () => {
  const after = (gap: number) => {
    const decoder = new InputDecoder();
    return [...decoder.decode("one\r", 100), ...decoder.decode("two\r", 100 + gap), ...decoder.flush()];
  };
  const [one, enter] = [{ kind: "text", text: "one" }, { kind: "key", name: "enter" }];
  assert.deepEqual(after(5), [one, { kind: "paste", text: "\rtwo\r" }]);
  assert.deepEqual(after(500), [one, enter, { kind: "text", text: "two" }, enter]);
});
