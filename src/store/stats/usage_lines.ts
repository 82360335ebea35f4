import * as z from "zod/mini";
import { readLog } from "../jsonl_reader.ts";
import { Meter, MetersByName } from "./meter.ts";

export interface UsageOrigin {
  session: string;
  turn: string | null;
  /** Includes the provider prefix, as `/model` accepts it. */
  model: string;
}

export const amount = z.number().check(z.gte(0), z.lte(Number.MAX_SAFE_INTEGER));
const origin = { ts: z.string(), session: z.string(), turn: z.nullable(z.string()), model: z.string() };

export const usageLine = z.discriminatedUnion("type", [
  z.object({
    ...origin,
    type: z.literal("request"),
    billing: z.string(),
    mode: z.string(),
    effort: z.string(),
    input_tokens: amount,
    output_tokens: amount,
    cost_usd: amount,
    latency_ms: amount,
  }),
  z.object({ ...origin, type: z.literal("rating"), rating: z.int().check(z.gte(1), z.lte(5)) }),
]);

type RatingLine = Extract<z.infer<typeof usageLine>, { type: "rating" }>;

/** Only a session's last turn can be rated, so a second rating follows the first closely. */
const REMEMBERED_TURNS = 1000;

/** Applies ratings to meters, replacing any earlier rating of the same turn. */
export class RatedTurns {
  readonly #recent = new Map<string, { rating: number; meters: Meter[] }>();

  add({ session, turn, rating }: RatingLine, meters: Meter[]): void {
    const key = `${session} ${turn}`;
    const earlier = this.#recent.get(key);
    earlier?.meters.forEach((meter) => meter.rate(earlier.rating, -1));
    meters.forEach((meter) => meter.rate(rating, 1));
    this.#recent.set(key, { rating, meters });
    if (this.#recent.size > REMEMBERED_TURNS) this.#recent.delete(this.#recent.keys().next().value ?? "");
  }
}

export async function lastRequestOf(path: string, session: string): Promise<UsageOrigin | undefined> {
  let last: UsageOrigin | undefined;
  await readLog(path, (value) => {
    const line = z.safeParse(usageLine, value).data;
    if (line?.session === session && line.turn) last = line;
  }, { containing: JSON.stringify(session) });
  return last;
}

export async function meanRatings(path: string): Promise<Map<string, number>> {
  const models = new MetersByName(() => new Meter());
  const turns = new RatedTurns();
  await readLog(path, (value) => {
    const line = z.safeParse(usageLine, value).data;
    if (line?.type === "rating") turns.add(line, [models.of(line.model)]);
  }, { containing: '"rating"' });
  return new Map(
    models.list((meter) => meter.tally()).flatMap(({ name, rating }) => rating ? [[name, rating.mean]] : []),
  );
}
