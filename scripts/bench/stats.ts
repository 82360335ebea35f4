// The peak memory of `kolk -p /stats` over a long history, beside a short one.
import { join } from "node:path";
import { formatCount } from "../../src/util/format.ts";
import { UsageLog } from "../../src/store/usage_log.ts";
import { Failure } from "../build/failure.ts";
import type { Benchmark } from "./benchmark.ts";
import { median, sampleInterleaved } from "./sampling.ts";
import { prepareFolder, runTurn } from "./turn.ts";

const SIZES = [10_000, 100_000, 1_000_000];
/** In a long run V8 grows its space for new objects to 64 MB, which doubles the memory. The history itself is 250 MB. */
const LIMIT = 2.5;
const MAX_RUNS = 3;
const YEAR_MS = 365 * 86_400_000;
const MODELS = 20;
const RATED_EVERY = 20;

export const stats: Benchmark = async ({ agents: [kolk], runs, scratch }) => {
  if (!kolk) throw new Failure("There is no kolk to measure.");
  for (const lines of SIZES) {
    await prepareFolder(join(scratch, String(lines)), { "README.md": "" });
    writeHistory(join(scratch, String(lines), "home", ".kolk", "logs"), lines);
  }
  const counted = Math.min(runs, MAX_RUNS);
  const samples = await sampleInterleaved(SIZES, counted, async (lines) => {
    const { stdout, stderr, startedAt, peakMegabytes } = await runTurn(
      kolk,
      join(scratch, String(lines)),
      "/stats",
      [],
    );
    const requests = `${formatCount(lines - lines / RATED_EVERY)} requests`;
    if (!stdout.includes(` ${requests}`)) throw new Failure(`/stats did not count ${requests}: ${stdout}${stderr}`);
    return { peakMegabytes, seconds: (performance.now() - startedAt) / 1000 };
  });
  const figures = [...samples].map(([lines, taken]) => ({
    lines,
    megabytes: median(taken.map(({ peakMegabytes }) => peakMegabytes)),
    seconds: median(taken.map(({ seconds }) => seconds)),
  }));
  return {
    title: `/stats: median of ${counted} after a warm-up`,
    table: [
      ["usage lines", "memory, MB", "time, s"],
      ...figures.map(({ lines, megabytes, seconds }) => [formatCount(lines), megabytes.toFixed(0), seconds.toFixed(1)]),
    ],
    targets: [{
      label: "memory, longest history / shortest",
      ratio: (figures.at(-1)?.megabytes ?? NaN) / (figures[0]?.megabytes ?? NaN),
      limit: LIMIT,
    }],
  };
};

/** A year of use, through kolk's own writer, so that it is rotated as a real one is. */
function writeHistory(folder: string, lines: number): void {
  let at = Date.now() - YEAR_MS;
  const log = new UsageLog(folder, () => at += YEAR_MS / lines);
  for (let line = 0; line < lines; line++) {
    const turn = Math.floor(line / RATED_EVERY);
    const origin = {
      session: `session-${turn >> 2}`,
      turn: `turn-${turn}`,
      model: `openrouter:lab/model-${turn % MODELS}`,
    };
    if ((line + 1) % RATED_EVERY === 0) log.add({ type: "rating", ...origin, rating: 1 + turn % 5 });
    else {
      const used = { input_tokens: line % 90_000, output_tokens: line % 900, cost_usd: 0.0123 };
      log.addRequest({ ...origin, billing: "paid", mode: "code", effort: "medium" }, {
        ...used,
        duration_ms: line * 7919 % 60_000,
      });
    }
  }
  log.close();
}
