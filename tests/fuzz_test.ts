// The quick, seeded form of `deno task fuzz`.
import * as fc from "fast-check";
import { PARSERS } from "../scripts/fuzz/parsers.ts";
import { mixtures, pump, type Pumped, read } from "../scripts/fuzz/trial.ts";

/** Only there to end a hang: no text here needs a twentieth of it. */
const LIMIT_MS = 30_000;

for (const [name, parser] of Object.entries(PARSERS)) {
  Deno.test(`any text is read or refused: ${name}`, () =>
    fc.assert(mixtures(parser, LIMIT_MS), { seed: 1, numRuns: 100 }));
}

/** At this length, work that grows with its square takes minutes. */
const LENGTH = 400_000;

const LOOPS: Record<string, Pumped[]> = {
  "calls in text": [["", "<|tool_call|>", ""], ["a", " ", ""], ["", "[", ""], ["", "read({}) ", "x"], ["", "a.", ""]],
  "streamed replies": [["a", "\n", "</think>"]],
  "mentions": [["", "&@src/", ""]],
  "/mcp add": [["-", "A", ""]],
  "typed lines": [["", "\n", "a"]],
  "questions": [["", "a.py", ""]],
  "front matter": [["a", " ", "!"], ["name: a", " ", "b"]],
  "guided replies": [["", "~", "`"]],
  "markdown": [["", ">", "a"]],
  "hunks": [["", "<<<<<<< SEARCH\n=======\n", ""]],
  "merging code": [["", "def f():\n", ""], ["", "function f()", "x"]],
  "merging JSON": [["", "[", ""]],
  "settings": [["", "[", ""]],
};

for (const [name, loops] of Object.entries(LOOPS)) {
  Deno.test(`a text that repeats itself is no trap: ${name}`, async () => {
    for (const loop of loops) await read(PARSERS[name], [pump(loop, LENGTH), "a", "b"], LIMIT_MS);
  });
}
