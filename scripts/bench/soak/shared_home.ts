// Processes that start at once on one new home and one project, and all take turns and change what is stored.
import { join } from "node:path";
import { Failure } from "../../build/failure.ts";
import { Ground, type Program } from "./ground.ts";

const MESSAGES_A_TURN = 8;

/** Throws at the first run that fails or warns, and at anything that is missing afterwards. */
export async function soakSharedHome(
  program: Program,
  folder: string,
  processes: number,
  turns: number,
): Promise<void> {
  await using ground = await Ground.prepare(folder, program);
  const names = Array.from({ length: processes }, (_, index) => `p${index}`);
  const together = async <T>(work: (name: string, index: number) => Promise<T>): Promise<T[]> => {
    // No process may be left running when a failure ends the soak.
    const runs = names.map(work);
    await Promise.allSettled(runs);
    return await Promise.all(runs);
  };
  const sessions = await together(async (name) => (await ground.succeed("-p", `Work on ${name}-0`))[0]?.session ?? "");
  await together(async (name, index) => {
    for (let turn = 1; turn < turns; turn++) {
      await ground.succeed("-s", `${sessions[index]}`, "-p", `Work on ${name}-${turn}`);
    }
  });
  await together((name) => ground.succeed("-p", `/config set ladders.${name} ["${name}"]`));
  await together((name) => ground.succeed("-p", `/remember note of ${name}`));

  const lines = (name: string): string[] => Deno.readTextFileSync(join(ground.kolkHome, name)).trimEnd().split("\n");
  const [stored = []] = ground.query<{ count: number }>(
    "SELECT count(*) AS count FROM messages WHERE role <> 'compaction' GROUP BY session",
  );
  const counts = {
    "whole sessions": [stored.filter(({ count }) => count === turns * MESSAGES_A_TURN).length, processes],
    "usage lines": [
      lines("logs/usage.jsonl").map((line) => JSON.parse(line)).length,
      ground.model.requests.length,
    ],
    "settings": [Object.keys(JSON.parse(lines("settings.json").join("")).ladders).length, processes],
    "notes": [lines("notes.md").length, processes],
  };
  for (const [what, [found, wanted]] of Object.entries(counts)) {
    if (found !== wanted) throw new Failure(`There are ${found} ${what}, not ${wanted}.`);
  }
  // A torn line throws.
  for (const line of lines("logs/events.jsonl")) JSON.parse(line);
}
