import { fileURLToPath } from "node:url";
import { Failure } from "../../build/failure.ts";
import { attempt } from "../../build/programs.ts";
import type { Ground } from "./ground.ts";

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

/** Gives the ground a session of so many turns, a multiple of ten, and the memory after each tenth of them. */
export async function takeTurns(ground: Ground, turns: number): Promise<Deno.MemoryUsage[]> {
  const { denoDir } = JSON.parse((await attempt(Deno.execPath(), ["info", "--json"])).stdout);
  const flags = ["-Aq", "--frozen", "--v8-flags=--expose-gc", "--config", here("../../../deno.json")];
  const { success, stdout, stderr } = await attempt(
    Deno.execPath(),
    ["run", ...flags, here("many_turns.ts"), ground.model.baseUrl, `${turns}`],
    { cwd: ground.project, clearEnv: true, env: { ...ground.env, DENO_DIR: denoDir } },
  );
  if (!success) throw new Failure(`The long session failed: ${stderr}`);
  return stdout.trim().split("\n").map((line) => JSON.parse(line));
}

/** From the start of `kolk -r` to its first request. */
export async function resume(ground: Ground): Promise<{ ms: number; bytes: number }> {
  ground.model.requests.length = 0;
  const start = performance.now();
  await ground.succeed("-r", "-p", "Look at resumed");
  const [first] = ground.model.requests;
  return { ms: (first?.arrivedAt ?? NaN) - start, bytes: first?.body.length ?? NaN };
}
