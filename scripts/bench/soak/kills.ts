// SIGKILL at random moments of a turn that reads, writes and runs a command.
import { join } from "node:path";
import * as fc from "fast-check";
import type { Message } from "../../../src/protocol/messages.ts";
import { Failure } from "../../build/failure.ts";
import { attempt } from "../../build/programs.ts";
import { Ground, messagesOf, type Program, type Run } from "./ground.ts";

/** Few, so that some kills hit the making of a home, and no session is compacted. */
const RUNS_A_HOME = 10;
const KILLED = 137;

const HISTORIES = `WITH RECURSIVE path (id) AS (
  SELECT head FROM sessions UNION SELECT parent FROM messages JOIN path USING (id)
) SELECT body FROM messages JOIN path USING (id) ORDER BY id`;
const EVENT_GAPS = "SELECT session AS body FROM events GROUP BY session HAVING count(*) <> max(seq)";

/** Throws at the first loss. Gives how many finished messages were looked for. */
export async function soakKills(program: Program, folder: string, count: number, seed: number): Promise<number> {
  let turnMs = await timeOfTurn(program, join(folder, "timing"));
  const moments = await fc.sample(fc.noBias(fc.nat(1000)), { seed, numRuns: count * 10 });
  let checked = 0;
  for (let kills = 0; kills < count;) {
    await using ground = await Ground.prepare(join(folder, `home-${moments.length}`), program);
    let isStored = false;
    for (let runs = 0; runs < RUNS_A_HOME && kills < count; runs++) {
      const tag = `turn-${moments.length}`;
      ground.model.requests.length = 0;
      const afterMs = turnMs * (moments.pop() ?? 0) / 1000;
      const run = await ground.run([...isStored ? ["-r"] : [], "-p", `Work on ${tag}`], afterMs);
      // The machine's speed changes, so the span follows it: a little down after a miss, and up after a hit.
      turnMs *= run.code === KILLED ? 1.02 : 0.85;
      if (run.code === KILLED) kills++;
      else if (run.code) throw new Failure(`After a kill, kolk gave ${run.code}: ${run.stderr}`);
      const [histories = [], gaps, sessions] = ground.query<{ body: string }>(
        HISTORIES,
        EVENT_GAPS,
        "SELECT 1 FROM sessions",
      );
      if (gaps?.length) throw new Failure(`The stored events have a gap after ${tag}.`);
      checked += requireKept(ground, run, histories.map(({ body }) => JSON.parse(body)));
      isStored = Boolean(sessions?.length);
    }
    await requireWorking(ground, isStored);
  }
  return checked;
}

async function timeOfTurn(program: Program, folder: string): Promise<number> {
  await using ground = await Ground.prepare(folder, program);
  await ground.succeed("-p", "Work on warm-up");
  const start = performance.now();
  await ground.succeed("-r", "-p", "Work on timing");
  return performance.now() - start;
}

/** A message is finished once kolk has sent it to the model or told of it. The last request holds all earlier turns. */
function requireKept(ground: Ground, { events }: Run, stored: Message[]): number {
  const request = ground.model.requests.at(-1);
  const sent = (request ? messagesOf(request.body) : []).filter(({ role }) => role !== "system");
  const lost = sent.find(({ role, content }, at) =>
    stored[at]?.role !== role || !(content ?? "").includes(stored[at].text)
  );
  if (lost) throw new Failure(`A message that was sent is not stored: ${JSON.stringify(lost)}`);
  const told = events.filter(({ type }) => type === "message.completed" || type === "tool.finished").length;
  const kept = stored.length - 1 - stored.findLastIndex(({ role }) => role === "user");
  if (told > kept) throw new Failure(`${told} messages were reported, and ${kept} stored.`);
  return sent.length;
}

/** The session goes on with a history that a strict server takes, and /undo still takes a turn back. */
async function requireWorking(ground: Ground, isStored: boolean): Promise<void> {
  await ground.succeed(...isStored ? ["-r"] : [], "-p", "Work on last");
  const messages = messagesOf(ground.model.requests.at(-1)?.body ?? new Uint8Array());
  const calls = messages.flatMap(({ tool_calls = [] }) => tool_calls);
  if (calls.length !== messages.filter(({ role }) => role === "tool").length) {
    throw new Failure("A call has no result.");
  }
  await ground.succeed("-r", "-p", "/undo");
  const { stdout } = await attempt("git", ["status", "--porcelain"], { cwd: ground.project, env: ground.env });
  const left = stdout.split("\n").filter((line) => line && !/^\?\? turn-\d+\.(copy\.)?txt$/.test(line));
  if (left.length) throw new Failure(`The project holds more than the killed turns' files: ${left}`);
}
