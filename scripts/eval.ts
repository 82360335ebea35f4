// `deno task eval`: has a real model do small graded tasks under kolk and other agents. See --help.
import { KolkError } from "../src/protocol/errors.ts";
import { exitWith } from "./build/failure.ts";
import { evaluate } from "./eval/evaluate.ts";
import { parseOptions } from "./eval/options.ts";
import { formatReport } from "./eval/report.ts";
import { readResults } from "./eval/results.ts";

await exitWith(async () => {
  try {
    const options = parseOptions(Deno.args);
    if (!options.report) await evaluate(options);
    console.log(formatReport(readResults(options.out)));
    return 0;
  } catch (error) {
    if (!(error instanceof KolkError)) throw error;
    console.error(error.message);
    return error.kind === "usage" ? 2 : 1;
  }
});
