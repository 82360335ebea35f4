// `deno task bench`: measures the built binary against a scripted model, beside other agents. See --help.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { loopbackOnly } from "./bench/isolation.ts";
import type { Plan } from "./bench/measure.ts";
import { parseOptions } from "./bench/options.ts";
import { installPeers } from "./bench/peers.ts";
import { requireGnuTime } from "./bench/turn.ts";
import { buildBinary } from "./build/binary.ts";
import { exitWith } from "./build/failure.ts";

await exitWith(async () => {
  const root = fileURLToPath(new URL("..", import.meta.url));
  const { benchmarks, runs, alone, binary } = parseOptions(Deno.args);
  await requireGnuTime();
  const isolation = alone ? [] as const : await loopbackOnly();
  const plan: Plan = {
    benchmarks,
    runs,
    binary: binary ?? await buildBinary(root),
    peers: alone ? undefined : await installPeers(join(root, ".local", "peers")),
  };

  const measure = [
    "run",
    "-A",
    "-q",
    "--frozen",
    "--config",
    join(root, "deno.json"),
    join(root, "scripts", "bench", "measure.ts"),
  ];
  const [program, ...args] = [...isolation, Deno.execPath(), ...measure, JSON.stringify(plan)] as const;
  return (await new Deno.Command(program, { args, stdin: "null" }).spawn().status).code;
});
