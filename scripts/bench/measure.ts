// Runs the benchmarks of a plan. It is a process of its own, so that it can share the agents' network namespace.
import { exitWith } from "../build/failure.ts";
import { inScratchFolder } from "../build/scratch.ts";
import { codex, kolk, pi } from "./agents.ts";
import { type InstalledPeers, PEER_PACKAGES } from "./peers.ts";
import { BENCHMARKS } from "./registry.ts";
import { describeMachine, formatResult, isMet } from "./report.ts";

export interface Plan {
  benchmarks: string[];
  runs: number;
  binary: string;
  packages: string;
  code: string[];
  peers?: InstalledPeers;
}

await exitWith(async () => {
  const { benchmarks, runs, binary, packages, code, peers }: Plan = JSON.parse(Deno.args[0] ?? "");
  const agents = [kolk(binary), ...(peers ? [pi(peers), codex(peers)] : [])];
  console.log(`Machine: ${describeMachine()}`);
  if (peers) console.log(`Peers: ${PEER_PACKAGES.join(", ")}`);

  let allMet = true;
  for (const [name, benchmark] of BENCHMARKS) {
    if (!benchmarks.includes(name)) continue;
    const result = await inScratchFolder(
      "kolk-bench-",
      (scratch) => benchmark({ agents, runs, scratch, packages, code }),
    );
    console.log(`\n${formatResult(result)}`);
    allMet &&= result.targets.every(isMet);
  }
  return allMet ? 0 : 1;
});
