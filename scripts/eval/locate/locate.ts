// `--locate`: how often kolk shows a model the lines that the true fix changes.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileError } from "../../../src/platform/files.ts";
import { KolkError } from "../../../src/protocol/errors.ts";
import { inScratchFolder } from "../../build/scratch.ts";
import { copyBinary, kolk } from "../agents.ts";
import { mineTasks } from "../history/mine.ts";
import { openRepositories } from "../history/repository.ts";
import { DEFAULTS, type Options } from "../options.ts";
import { runLimited } from "../process.ts";
import { Workspace } from "../workspace.ts";
import { issuesIn, readInstances } from "./issues.ts";
import { measure, type Sighting } from "./measure.ts";
import { formatSighting } from "./report.ts";

/** kolk guides a model whose name says that it is small. */
const GUIDED_MODEL = "tiny:2b";

export async function locate(options: Options): Promise<Sighting[]> {
  const instances = options.issues && readInstances(options.issues, options.task);
  const repositories = await openRepositories(options.repo);
  const { window = DEFAULTS.window, timeLimit = DEFAULTS.timeLimit } = options;
  const folder = join(options.out, instances ? "locate-issues" : "locate");
  save(folder, "results.jsonl", "");

  return await inScratchFolder("eval-", async (scratch) => {
    const workspace = await Workspace.in(scratch);
    const tasks = instances
      ? await issuesIn(instances, repositories, options.limit)
      : await mineTasks(repositories, options, workspace);
    const binary = await copyBinary(options.binary, scratch);
    // A self-extracting binary unpacks on its first run, which must not be timed.
    const { code, output } = await runLimited([binary, "--version"], { cwd: scratch, env: workspace.env, limit: 120 });
    if (code !== 0) throw new KolkError(`kolk did not start: ${output.trim()}`);

    console.error(`Tasks to measure: ${tasks.length}. Requests go to ${folder}.`);
    const setting = { workspace, conditions: { model: GUIDED_MODEL, window, timeLimit } };
    const sightings: Sighting[] = [];
    for (const task of tasks) {
      const { sighting, transcript } = await measure(task, kolk(binary, options.without), setting);
      sightings.push(sighting);
      save(folder, `${task.id}.txt`, `${formatSighting(sighting)}\n${transcript}`);
      save(folder, "results.jsonl", sightings.map((one) => `${JSON.stringify(one)}\n`).join(""));
      console.log(formatSighting(sighting));
    }
    if (sightings.some(({ request }) => request)) return sightings;
    throw new KolkError(`kolk made no request for any task. Its output is in ${folder}.`);
  });
}

function save(folder: string, name: string, text: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    Deno.writeTextFileSync(join(folder, name), text);
  } catch (error) {
    throw fileError(`write results to ${folder}`, error);
  }
}
