import { join } from "node:path";
import type { Benchmark } from "../benchmark.ts";
import { median, sampleInterleaved } from "../sampling.ts";
import { Ground } from "./ground.ts";
import { soakKills } from "./kills.ts";
import { resume, takeTurns } from "./long_session.ts";
import { soakSharedHome } from "./shared_home.ts";

const TURNS = { short: 10, long: 1000 };
const KILLS = 200;
const SHARING = { processes: 8, turns: 25 };

export const soak: Benchmark = async ({ agents: [kolk], runs, scratch }) => {
  const [binary = ""] = kolk?.launch({ home: "", baseUrl: "", prompt: "" }).command ?? [];
  // A self-extracting build unpacks once, and not in each new home.
  const program = { command: [binary], env: { XDG_CACHE_HOME: join(scratch, "cache") } };

  await using short = await Ground.prepare(join(scratch, "short"), program);
  await using long = await Ground.prepare(join(scratch, "long"), program);
  await takeTurns(short, TURNS.short);
  const memory = await takeTurns(long, TURNS.long);
  const resumes = await sampleInterleaved([short, long], runs, resume);
  const [shortMs = NaN, longMs = NaN] = [...resumes.values()].map((samples) => median(samples.map(({ ms }) => ms)));
  const megabytes = (tenths: number, kind: "heapUsed" | "rss"): number => (memory[tenths - 1]?.[kind] ?? NaN) / 2 ** 20;

  const seed = Date.now() % 1e6;
  console.error(`The kills have the seed ${seed}.`);
  const checked = await soakKills(program, join(scratch, "kills"), KILLS, seed);
  await soakSharedHome(program, join(scratch, "shared"), SHARING.processes, SHARING.turns);

  return {
    title: `${KILLS} kills lost none of ${checked} finished messages, and ${SHARING.processes} processes took ` +
      `${SHARING.turns} turns each in one home. A session of ${TURNS.long} turns:`,
    table: [
      ["", "early", "at the end"],
      [`resume, ms; early is ${TURNS.short} turns`, shortMs.toFixed(0), longMs.toFixed(0)],
      ["live heap, MB; early is turn 300", megabytes(3, "heapUsed").toFixed(1), megabytes(10, "heapUsed").toFixed(1)],
      ["resident, MB", megabytes(3, "rss").toFixed(0), megabytes(10, "rss").toFixed(0)],
    ],
    targets: [
      { label: "resume, long / short", ratio: longMs / shortMs, limit: 1.2 },
      { label: "live heap, end / early", ratio: megabytes(10, "heapUsed") / megabytes(3, "heapUsed"), limit: 1.15 },
    ],
  };
};
