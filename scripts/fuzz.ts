// `deno task fuzz [seconds] [parser...]`: random text for kolk's own parsers. Exits 1 if one throws, hangs or blows up.
import * as fc from "fast-check";
import { messageOf } from "../src/protocol/errors.ts";
import { PARSERS } from "./fuzz/parsers.ts";
import { mixtures, repetitions } from "./fuzz/trial.ts";

const LIMIT_MS = 5000;
const BATCH = 20;

const [seconds = "10", ...wanted] = Deno.args;
if (!(Number(seconds) > 0) || wanted.some((name) => !Object.hasOwn(PARSERS, name))) {
  console.error(`Expected the seconds per parser, then any of: ${Object.keys(PARSERS).join(", ")}.`);
  Deno.exit(2);
}

for (const [name, parser] of Object.entries(PARSERS).filter(([name]) => !wanted.length || wanted.includes(name))) {
  const kinds = [["mixtures", mixtures(parser, LIMIT_MS)], ["repetitions", repetitions(parser, LIMIT_MS)]] as const;
  for (const [kind, property] of kinds) {
    let runs = 0;
    try {
      // A failed repetition takes the whole limit, so it is not shrunk.
      const options = { numRuns: BATCH, endOnFailure: kind === "repetitions" };
      for (const end = Date.now() + Number(seconds) * 500; Date.now() < end; runs += BATCH) {
        await fc.assert<unknown>(property, options);
      }
      console.log(`${name}: ${runs} ${kind}`);
    } catch (error) {
      console.log(`FAILED ${name}, ${kind}: ${messageOf(error)}\n${error instanceof Error && error.cause}`);
      Deno.exitCode = 1;
    }
  }
}
