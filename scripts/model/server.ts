import { join } from "node:path";
import type { Environment } from "../../src/platform/environment.ts";
import { ProcessGroups } from "../../src/platform/process_groups.ts";
import { within } from "../../src/util/time.ts";
import { KolkError } from "../../src/protocol/errors.ts";
import type { Context } from "./context.ts";
import { causeIn } from "./run.ts";

export interface Server {
  /** Like `http://127.0.0.1:40123`. */
  origin: string;
  /** Settles when the server has ended, for whatever reason. */
  ended: Promise<unknown>;
  stop(): Promise<void>;
}

export interface Launch {
  name: string;
  argv: string[];
  env: Environment;
  origin: string;
  /** Answers 200 once the server takes requests. */
  healthPath: string;
}

const START_MS = 180_000;
const POLL_MS = 50;

// The server writes its log itself: through a pipe, it would stall whenever we are busy or suspended.
const WITH_LOG = `log=$1; shift; exec "$@" >>"$log" 2>&1`;

export function freeLoopbackUrl(): URL {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return new URL(`http://127.0.0.1:${listener.addr.port}`);
}

/** Starts a server that ends when this process does, and that the terminal's Ctrl+C does not reach. */
export async function startServer(launch: Launch, { folders }: Context): Promise<Server> {
  const { name, argv, env, origin, healthPath } = launch;
  const logPath = join(folders.logs, `${name}.log`);
  for (const folder of [folders.home, folders.logs]) await Deno.mkdir(folder, { recursive: true });
  await Deno.writeTextFile(logPath, "");

  const groups = new ProcessGroups();
  const { output, exited } = await groups.start(["/bin/sh", "-c", WITH_LOG, "sh", logPath, ...argv], {
    cwd: folders.home,
    env: { ...env, HOME: folders.home },
  });
  await output.cancel();
  const server: Server = { origin, ended: exited, stop: () => groups.close() };
  if (await becomesHealthy(origin + healthPath, exited)) return server;

  const cause = causeIn(await Deno.readTextFile(logPath)) ?? "no output";
  await server.stop();
  throw new KolkError(`${name} did not start (${cause}). See ${logPath}.`);
}

async function becomesHealthy(url: string, exited: Promise<number>): Promise<boolean> {
  const signal = AbortSignal.timeout(START_MS);
  while (!signal.aborted && await within(POLL_MS, exited) === undefined) {
    const response = await fetch(url, { signal }).catch(() => undefined);
    await response?.body?.cancel();
    if (response?.ok) return true;
  }
  return false;
}
