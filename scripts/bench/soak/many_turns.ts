// A process that takes many turns in one session, and prints its memory after each tenth of them.
import { SessionHost } from "../../../src/session/host.ts";
import { MODEL } from "../model_server.ts";
import { isTrouble } from "./ground.ts";

declare const gc: () => void;

const [baseUrl, count] = Deno.args;
const turns = Number(count);
const host = await SessionHost.open({ env: Deno.env.toObject(), cwd: Deno.cwd() });
const session = await host.openSession({ baseUrl, model: MODEL, tier: "full-auto" });
session.subscribe((event) => {
  if (!isTrouble(event)) return;
  console.error(JSON.stringify(event));
  Deno.exit(1);
});
for (let turn = 1; turn <= turns; turn++) {
  await session.send({ type: "turn.start", data: { prompt: `${turn % 10 ? "Look at" : "Work on"} turn-${turn}` } });
  if (turn % (turns / 10)) continue;
  gc();
  console.log(JSON.stringify(Deno.memoryUsage()));
}
await session.close();
host.close();
