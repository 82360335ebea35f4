import assert from "node:assert/strict";
import * as fc from "fast-check";
import { colourOf } from "../../scripts/terminal/picture.ts";
import { emptyOutcome } from "../../src/protocol/outcome.ts";
import { blockRows, lex } from "../../src/tui/text/markdown.ts";
import { MarkdownStream } from "../../src/tui/text/markdown_stream.ts";
import { Highlighter } from "../../src/tui/text/highlight.ts";
import { clipped, type Row, span, widthOf } from "../../src/tui/text/row.ts";
import { wrap } from "../../src/tui/text/wrap.ts";
import { PALETTES } from "../../src/tui/theme.ts";
import { LayoutCache } from "../../src/tui/transcript/layout.ts";
import { TranscriptPane } from "../../src/tui/transcript/pane.ts";
import { Transcript } from "../../src/tui/transcript/transcript.ts";
import { Viewport } from "../../src/tui/transcript/viewport.ts";

const SEEDED = { seed: 5, numRuns: 300 };
const highlighter = { spans: (code: string) => [span(code)] };
const textOf = ({ spans }: Row) => spans.map(({ text }) => text).join("");
const shown = (markdown: string, width = 40) => blockRows(lex(markdown), { width, highlighter }).map(textOf);
const textFrom = (...pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: "max" }).map((all) => all.join(""));
const PROSE = ["word", "a", " ", "  ", "日本", "🎉", "e\u0301", "\n", "x".repeat(30)];
const MARKDOWN = [
  ...PROSE,
  "\n\n",
  "\n- ",
  "\n1. ",
  "\n> ",
  "\n# ",
  "\n```\n",
  "**",
  "`",
  "\n| a | b |\n|-|-|\n",
  "|",
  "\x1b[2J",
  "\t",
];

Deno.test("wrapping fits the width and loses nothing", async () => {
  await fc.assert(
    fc.property(fc.array(textFrom(...PROSE), { maxLength: 3 }), fc.integer({ min: 2, max: 50 }), (texts, width) => {
      const rows = wrap(texts.map((text) => span(text)), width);
      for (const { spans } of rows) assert.ok(widthOf(spans) <= width && widthOf(clipped(spans, 2)) <= 2);
      const joined = rows.map((row) => textOf(row) + (row.joins ?? "\n")).join("");
      assert.equal(joined.replace(/ +\n/g, "\n"), `${texts.join("")}\n`.replace(/ +\n/g, "\n"));
    }),
    SEEDED,
  );
});

Deno.test("any Markdown fits the width, holds no control character, and looks the same however it is streamed", async () => {
  await fc.assert(
    fc.property(
      textFrom(...MARKDOWN),
      fc.integer({ min: 20, max: 60 }),
      fc.integer({ min: 1, max: 9 }),
      (text, width, step) => {
        const stream = new MarkdownStream({ width, highlighter });
        const chars = [...text];
        for (let end = 0; end < chars.length; end += step) stream.add(chars.slice(end, end + step).join(""));
        const rows = stream.add("");
        for (const row of rows) assert.ok(widthOf(row.spans) <= width && !/\p{Cc}/u.test(textOf(row)), textOf(row));
        assert.deepEqual(rows.map(textOf), shown(text, width));
      },
    ),
    SEEDED,
  );
});

Deno.test("Markdown loses its marks, and keeps what only looks like them", () => {
  assert.deepEqual(shown("# A **b** `c<d>` [e](f) a_b_c __init__ <T> &amp; 2*3", 80), [
    "A b c<d> e (f) a_b_c __init__ <T> &amp; 2*3",
  ]);
  assert.deepEqual(shown("3. a\n   - [x] b\n4. c"), ["3. a", "   - [x] b", "4. c"]);
  assert.deepEqual(shown("| a | n |\n|-|-:|\n| 日本 | 10 |"), ["a      n", "────  ──", "日本  10"]);
  const wide = `| a | b | c |\n|-|-|-|\n|${" some long words |".repeat(3)}`;
  assert.deepEqual(shown(wide, 30), ["a: some long words", "b: some long words", "c: some long words"]);
});

Deno.test("a very long block of code stays code, line for line", () => {
  const lines = Array.from({ length: 3000 }, (_, n) => `# **line** ${n}`);
  const rows = new MarkdownStream({ width: 40, highlighter }).add(`\`\`\`sh\n${lines.join("\n")}\n\`\`\`\nEnd`);
  assert.deepEqual(rows.map(textOf), [...lines.map((line) => `  ${line}`), "", "End"]);
});

Deno.test("code is coloured once the grammars are there", async () => {
  const { promise, resolve } = Promise.withResolvers<void>();
  const real = new Highlighter(resolve);
  const roles = (language: string) => real.spans('return "a" // b', language).flatMap(({ role }) => role ?? []);
  assert.deepEqual(roles("ts"), []);
  await promise;
  assert.deepEqual([roles("ts"), roles("nonsense")], [["keyword", "string", "dim"], []]);
  const isColoured = (code: string) => real.spans(code, "").some(({ role }) => role);
  assert.deepEqual(["def add(a, b):\n    return a + b", "Hello, world"].map(isColoured), [true, false]);
});

Deno.test("a frame lays out only the entries that it shows", () => {
  const transcript = new Transcript();
  for (let n = 0; n < 10_000; n++) transcript.add({ kind: "answer", pieces: [`line ${n}`] });
  const [layout, looked] = [new LayoutCache(highlighter), new Set()];
  const viewport = new Viewport(transcript.entries, { rows: (entry) => (looked.add(entry), layout.rows(entry)) });
  assert.equal(textOf(viewport.rowAt(viewport.positions(20).at(-1)!)), "line 9999");
  assert.ok(looked.size < 20);
});

Deno.test("subagents are a tree that changes in place, and thinking folds when it is over", () => {
  const [transcript, layout] = [new Transcript(), new LayoutCache(highlighter)];
  const screen = () => transcript.entries.flatMap((entry) => layout.rows(entry)).map(textOf);
  transcript.onEvent({ type: "reasoning.delta", data: { text: "two words" } }, 0);
  assert.deepEqual(screen(), ["▸ thinking", "  two words"]);
  for (const id of ["a", "b"]) transcript.onEvent({ type: "subagent.started", data: { id, session: id } }, 0);
  transcript.onEvent({ type: "subagent.finished", data: { id: "a", status: "completed" } }, 0);
  assert.deepEqual(screen(), ["▸ thought, 2 words", "  ├ ✓ a  completed", "  └ ● b  running"]);
  layout.toggleFolds();
  assert.equal(screen()[1], "  two words");
});

Deno.test("a command that starts a turn is shown once, and a prompt that starts with a path is no such command", () => {
  const promptsAfter = (typed: string, prompt: string) => {
    const transcript = new Transcript();
    transcript.add({ kind: "prompt", text: typed });
    transcript.onEvent({ type: "turn.started", data: { prompt, mode: "code", effort: "low", permission: "ask" } }, 0);
    return transcript.entries.map((entry) => entry.kind === "prompt" && entry.text);
  };
  assert.deepEqual(promptsAfter("/review a.ts", "/review a.ts"), ["/review a.ts"]);
  assert.deepEqual(promptsAfter("/copy", "/etc/hosts is wrong"), ["/copy", "/etc/hosts is wrong"]);
});

Deno.test("every theme's colours can be read on black and on white, and quiet has no hue", () => {
  const channels = (index: number) => [...Uint8Array.fromHex(colourOf(index).slice(1))];
  for (const [theme, palette] of Object.entries(PALETTES)) {
    for (const [role, [index]] of Object.entries(palette)) {
      const [r, g, b] = channels(index).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
      const light = 0.2126 * r! + 0.7152 * g! + 0.0722 * b! + 0.05;
      assert.ok(Math.min(light / 0.05, 1.05 / light) >= 3, `${theme} ${role}`);
      if (theme === "quiet") assert.equal(new Set(channels(index)).size, 1);
    }
  }
});

Deno.test("a resize keeps the reader's place inside a long answer", () => {
  const pane = new TranscriptPane(highlighter, () => {});
  const text = Array.from({ length: 60 }, (_, n) => `Part ${n} ${"word ".repeat(25)}`).join("\n\n");
  pane.transcript.add({ kind: "answer", pieces: [text] });
  const top = (width: number) => textOf(pane.rows(width, 10)[0]!).match(/Part \d+/)?.[0];
  top(80);
  pane.viewport.showFrom(0);
  pane.viewport.scroll(90);
  assert.deepEqual([80, 40, 200, 80].map(top), Array(4).fill("Part 30"));
});

Deno.test("a receipt says how many candidates a search tested", () => {
  const [transcript, layout] = [new Transcript(), new LayoutCache(highlighter)];
  const check = { state: "green", command: "make", candidates: 4 } as const;
  transcript.onEvent({ type: "turn.finished", data: { ...emptyOutcome("ok"), check } }, 0);
  const screen = transcript.entries.flatMap((entry) => layout.rows(entry)).map(textOf).join("\n");
  assert.match(screen, /Check: green \(make\), after testing 4 candidates/);
});
