import { cpuUsage } from "node:process";
import { scrubberFor } from "../../src/safety/scrubber.ts";
import type { Benchmark } from "./benchmark.ts";
import { sampleInterleaved } from "./sampling.ts";

const SMALL = 100_000;
const LARGE = 8 * SMALL;
/** The cost of a byte stays the same if the time is linear, and grows eightfold if it is quadratic. */
const MAX_GROWTH = 2;
const RESULT_BYTES = 1000;
const RESULTS = 200;

const CODE =
  "export function next(lexer: Lexer): Token {\n  const token = lexer.read(source, 4096);\n  return token;\n}\n\n";
const RANDOM = ["q7Lw", "Zx93", "mTr8", "Vb21"].join("");
const KEY_START = `-----BEGIN ${["PRIVATE", "KEY"].join(" ")}-----`;

/** Each is repeated to fill the input. All but the first three make one huge line. */
const INPUTS: Record<string, string> = {
  "code": CODE,
  "a secret on each line": `DB_PASSWORD=${RANDOM}\n`,
  "private keys": `${KEY_START}\n${`${RANDOM.repeat(4)}\n`.repeat(25)}`,
  "one word": RANDOM,
  "spaces": " ",
  "quotes": "\"'",
  "token=": "token=",
  "token=token(": "token=token(",
  "open strings": "secret:'\\",
  "names without a value": "key",
  "vendor prefixes": "sk-eyJ-",
  "URLs without a host": "://a:b",
  "commands without a password": "curl mysql ",
  "key markers": KEY_START,
  "colours": "\x1b[1;",
};

/** The clock would count the time in which other programs ran, and a long run meets more of that. */
function processorMs(): number {
  const { user, system } = cpuUsage();
  return (user + system) / 1000;
}

export const scrubbing: Benchmark = async ({ runs }) => {
  const scrub = scrubberFor({ KOLK_API_KEY: RANDOM.toLowerCase() });
  const fill = (piece: string, size: number): string => piece.repeat(Math.ceil(size / piece.length));
  /** The best run, since a busy machine only ever adds time. */
  async function bestMs(texts: string[], times: number): Promise<number[]> {
    const samples = await sampleInterleaved(texts, runs, (text) => {
      const started = processorMs();
      for (let done = 0; done < times; done++) scrub(text);
      return Promise.resolve((processorMs() - started) / times);
    });
    return [...samples.values()].map((taken) => Math.min(...taken));
  }

  const [resultMs = NaN] = await bestMs([fill(CODE, RESULT_BYTES)], RESULTS);
  const table = [["input", `ms for ${SMALL / 1000} kB`, `ms for ${LARGE / 1000} kB`]];
  let worst = 0;
  for (const [name, piece] of Object.entries(INPUTS)) {
    const [small = NaN, large = NaN] = await bestMs([fill(piece, SMALL), fill(piece, LARGE)], 1);
    table.push([name, small.toFixed(2), large.toFixed(2)]);
    worst = Math.max(worst, (large / LARGE) / (small / SMALL));
  }
  return {
    title: `Scrubbing (a result of 1 kB takes ${Math.round(resultMs * 1000)} µs)`,
    table,
    targets: [{ label: "cost of a byte, large input to small, at worst", ratio: worst, limit: MAX_GROWTH }],
  };
};
