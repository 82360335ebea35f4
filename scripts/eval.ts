// `deno task eval`: has a real model fix real bugs, or do small graded tasks, under kolk and other agents. See --help.
import { KolkError } from "../src/protocol/errors.ts";
import { exitWith } from "./build/failure.ts";
import { evaluate } from "./eval/evaluate.ts";
import { listTasks } from "./eval/history/list.ts";
import { locate } from "./eval/locate/locate.ts";
import { formatSightings } from "./eval/locate/report.ts";
import { type Options, parseOptions } from "./eval/options.ts";
import { formatReport } from "./eval/report.ts";
import { readResults } from "./eval/results.ts";

async function reportOf(options: Options): Promise<string> {
  if (options.list) return await listTasks(options);
  if (options.locate) return formatSightings(await locate(options));
  if (!options.report) await evaluate(options);
  return formatReport(readResults(options.out));
}

await exitWith(async () => {
  try {
    console.log(await reportOf(parseOptions(Deno.args)));
    return 0;
  } catch (error) {
    if (!(error instanceof KolkError)) throw error;
    console.error(error.message);
    return error.kind === "usage" ? 2 : 1;
  }
});
