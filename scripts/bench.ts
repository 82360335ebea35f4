// `deno task bench`: measures the built binary against a scripted model, beside other agents. See --help.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { fetchPackages } from "./bench/corpus.ts";
import { loopbackOnly } from "./bench/isolation.ts";
import type { Plan } from "./bench/measure.ts";
import { parseOptions } from "./bench/options.ts";
import { installPeers } from "./bench/peers.ts";
import { requireGnuTime } from "./bench/turn.ts";
import { buildBinary } from "./build/binary.ts";
import { exitWith } from "./build/failure.ts";
import { setUpEmbedder } from "./model/mod.ts";

await exitWith(async () => {
  const root = fileURLToPath(new URL("..", import.meta.url));
  const { benchmarks, runs, alone, binary, code } = parseOptions(Deno.args);
  await requireGnuTime();
  const isolation = alone ? [] as const : await loopbackOnly();
  const plan: Plan = {
    benchmarks,
    runs,
    code: code ?? [join(root, "src")],
    packages: join(root, ".local", "packages"),
    binary: binary ?? await buildBinary(root),
    peers: alone ? undefined : await installPeers(join(root, ".local", "peers")),
  };

  // The benchmarks themselves have no network.
  if (benchmarks.some((name) => name === "retrieval" || name === "index")) await fetchPackages(plan.packages);
  if (benchmarks.includes("retrieval")) await setUpEmbedder({ log: console.error });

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
