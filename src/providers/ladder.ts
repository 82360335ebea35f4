import { matchesStars } from "../safety/glob.ts";
import { fullName } from "./ollama/model_info.ts";

/** Named lists of models, from strongest to cheapest. An entry may contain `*`. */
export type Ladders = Readonly<Record<string, readonly string[]>>;

interface LadderModel {
  reference: string;
  name: string;
  server: string;
  bytes?: number;
}

/** Rung 0 is a vendor's strongest model. This table only ranks models; providers say which ones exist. */
const FAMILIES: readonly [family: string, isOf: RegExp, rungs: readonly [RegExp, number][]][] = [
  ["claude", /claude|^(?:fable|opus|sonnet|haiku)/, [[/fable/, 0], [/opus/, 1], [/sonnet/, 2], [/haiku/, 3]]],
  ["gpt", /^(?:gpt-\d|o\d|codex)/, [[/nano/, 3], [/mini|spark|^gpt-[34]/, 2], [/pro\b/, 0], [/./, 1]]],
  ["gemini", /^gemini/, [[/ultra/, 0], [/lite/, 3], [/flash/, 2], [/./, 1]]],
  ["grok", /^grok/, [[/mini/, 3], [/fast/, 2], [/./, 1]]],
];
/** The minimum size of an open model on each rung, in billions of parameters. */
const MIN_BILLIONS = [Infinity, Infinity, 200, 60, 20, 6, 0];
/** Assumes the usual 4-bit quantization. */
const BYTES_PER_BILLION = 0.6e9;
const NO_CHAT = /embed|rerank|whisper|minilm|\bbge\b/i;

/** Reads the size from a model's name: 30 for `qwen3-30b-a3b`. */
export function billionsIn(name: string): number | undefined {
  return Number(/(?<![a-z\d.])(\d+(?:\.\d+)?)b(?![a-z\d])/i.exec(name)?.[1]) || undefined;
}

/** Estimates a model's strength from its name or size. Returns undefined for unknown and non-chat models. */
export function estimateRung(
  { name, bytes }: Pick<LadderModel, "name" | "bytes">,
): { family: string; rung: number } | undefined {
  const bare = name.toLowerCase().replace(/.*\//, "");
  const billions = billionsIn(bare) ?? (bytes ?? 0) / BYTES_PER_BILLION;
  if (NO_CHAT.test(bare)) return undefined;
  if (billions) return { family: "open", rung: MIN_BILLIONS.findIndex((least) => billions >= least) };
  const [family, , rungs] = FAMILIES.find(([, isOf]) => isOf.test(bare)) ?? [];
  const rung = rungs?.find(([sign]) => sign.test(bare))?.[1];
  return family && rung !== undefined ? { family, rung } : undefined;
}

/** Whether a name or pattern from the settings refers to this model. */
export function matchesModel(entry: string, { reference, name }: Pick<LadderModel, "reference" | "name">): boolean {
  return [reference, name].some((text) =>
    matchesStars(entry.toLowerCase(), text.toLowerCase()) || fullName(entry).toLowerCase() === text.toLowerCase()
  );
}

export function ownLadderOf(model: LadderModel, ladders: Ladders = {}): readonly string[] | undefined {
  return Object.values(ladders).find((entries) => entries.some((entry) => matchesModel(entry, model)));
}

/** Returns the ladder that contains `model`, from strongest to cheapest, with one model per rung. */
export function ladderOf<T extends LadderModel>(model: T, all: readonly T[], ladders: Ladders = {}): T[] {
  const models = [model, ...all.filter(({ reference }) => reference !== model.reference)];
  const own = ownLadderOf(model, ladders);
  if (own) return [...new Set(own.flatMap((entry) => models.find((other) => matchesModel(entry, other)) ?? []))];
  const beside = models.filter(({ server, name }) => server === model.server && !NO_CHAT.test(name));
  if (model.bytes) return beside.filter(({ bytes }) => bytes).sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0));
  const family = estimateRung(model)?.family;
  const rungs = Map.groupBy(
    beside.filter((other) => estimateRung(other)?.family === family),
    (other) => estimateRung(other)?.rung,
  );
  return family ? [...rungs].sort(([a = 0], [b = 0]) => a - b).flatMap(([, [first]]) => first ?? []) : [model];
}

/** Returns the distance between two models in rungs, or undefined if they cannot be compared. */
export function rungsBetween<T extends LadderModel>(
  from: T,
  to: T,
  all: readonly T[],
  ladders: Ladders = {},
): number | undefined {
  for (const entries of Object.values(ladders)) {
    const [a = -1, b = -1] = [from, to].map((model) => entries.findIndex((entry) => matchesModel(entry, model)));
    if (a >= 0 && b >= 0) return Math.abs(a - b);
  }
  if (ownLadderOf(from, ladders)) return undefined;
  if (fullName(from.name) === fullName(to.name)) return 0;
  if (from.bytes && to.bytes && from.server === to.server) {
    const bySize = ladderOf(from, all);
    return bySize.includes(to) ? Math.abs(bySize.indexOf(from) - bySize.indexOf(to)) : undefined;
  }
  const [a, b] = [estimateRung(from), estimateRung(to)];
  return a && b && Math.abs(a.rung - b.rung);
}

const STEPS = new Map([["strongest", -Infinity], ["stronger", -1], ["cheaper", 1], ["cheapest", Infinity]]);

export function isLadderStep(word: string | undefined): boolean {
  return STEPS.has(word?.toLowerCase() ?? "");
}

/** Takes one step along the ladder, stopping at either end. */
export function climb<T>(ladder: readonly T[], from: T, step: string): T {
  const index = ladder.indexOf(from) + (STEPS.get(step.toLowerCase()) ?? 0);
  return ladder[Math.min(Math.max(index, 0), ladder.length - 1)] ?? from;
}
