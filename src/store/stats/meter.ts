// Accumulators whose memory use does not depend on the number of log lines.
import type { Latency, Named, Tally } from "../../protocol/usage_report.ts";
import { oneLine } from "../../util/text.ts";

/** Each bucket is this much wider than the one before, which bounds a percentile's error. */
const BUCKET_GROWTH = Math.log(1.05);
/** The last bucket holds everything from about seven hours up. */
const BUCKETS = 350;

/** Estimates latency percentiles from a histogram. */
export class DurationStats {
  readonly #counts = new Uint32Array(BUCKETS);
  readonly #sums = new Float64Array(BUCKETS);

  add(ms: number): void {
    this.#fill(Math.min(BUCKETS - 1, Math.floor(Math.log1p(ms) / BUCKET_GROWTH)), 1, ms);
  }

  merge(other: DurationStats): void {
    other.#counts.forEach((count, bucket) => this.#fill(bucket, count, other.#sums[bucket] ?? 0));
  }

  latency(): Latency | undefined {
    const all = this.#counts.reduce((sum, count) => sum + count, 0);
    const percentile = (percent: number): number => {
      let seen = 0;
      const bucket = this.#counts.findIndex((count) => (seen += count) * 100 >= all * percent);
      return Math.round((this.#sums[bucket] ?? 0) / (this.#counts[bucket] ?? 1));
    };
    return all ? { median_ms: percentile(50), p95_ms: percentile(95) } : undefined;
  }

  #fill(bucket: number, count: number, ms: number): void {
    this.#counts[bucket] = (this.#counts[bucket] ?? 0) + count;
    this.#sums[bucket] = (this.#sums[bucket] ?? 0) + ms;
  }
}

type Sums = Omit<Tally, "latency" | "rating">;

/** Totals the tokens, cost, latency and ratings of a set of requests. */
export class Meter {
  readonly #sums: Sums = { requests: 0, input_tokens: 0, output_tokens: 0, cost_usd: 0, estimated_usd: 0 };
  readonly #durations = new DurationStats();
  #ratings = 0;
  #stars = 0;

  add(request: Sums, ms: number): void {
    this.#addSums(request);
    this.#durations.add(ms);
  }

  /** A weight of -1 removes a rating. */
  rate(rating: number, weight: 1 | -1): void {
    this.#ratings += weight;
    this.#stars += weight * rating;
  }

  merge(other: Meter): void {
    this.#addSums(other.#sums);
    this.#durations.merge(other.#durations);
    this.#ratings += other.#ratings;
    this.#stars += other.#stars;
  }

  tally(): Tally {
    const latency = this.#durations.latency();
    const rating = this.#ratings ? { mean: this.#stars / this.#ratings, count: this.#ratings } : undefined;
    return { ...this.#sums, ...latency && { latency }, ...rating && { rating } };
  }

  #addSums(more: Sums): void {
    const sums = this.#sums;
    sums.requests += more.requests;
    sums.input_tokens += more.input_tokens;
    sums.output_tokens += more.output_tokens;
    sums.cost_usd += more.cost_usd;
    sums.estimated_usd += more.estimated_usd;
  }
}

const MAX_NAMES = 1000;
const MAX_NAME_LENGTH = 200;
const OTHERS = "(others)";

/** Keeps one accumulator per name. A model can invent any number of tool names, so those past a limit share one. */
export class MetersByName<T> {
  readonly #groups = new Map<string, T>();

  constructor(private readonly create: () => T) {}

  of(name: string): T {
    const known = this.#groups.get(name);
    if (known) return known;
    const short = oneLine(name, MAX_NAME_LENGTH);
    const key = this.#groups.has(short) || this.#groups.size < MAX_NAMES ? short : OTHERS;
    const group = this.#groups.get(key) ?? this.create();
    this.#groups.set(key, group);
    return group;
  }

  list<Summary>(summarise: (group: T) => Summary): Named<Summary>[] {
    return [...this.#groups].map(([name, group]) => ({ name, ...summarise(group) }));
  }
}
