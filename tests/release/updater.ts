// Runs one update as a process of its own, which a test can limit or kill.
import { messageOf } from "../../src/protocol/errors.ts";
import { update } from "../../src/release/update.ts";

const stop = new AbortController();
Deno.addSignalListener("SIGINT", () => stop.abort(new Error("Stopped.")));
const { action, ...deps } = JSON.parse(Deno.args[0]!);
try {
  console.log(await update(action, { ...deps, env: Deno.env.toObject(), signal: stop.signal, progress() {} }));
} catch (error) {
  console.error(messageOf(error));
  Deno.exit(1);
}
