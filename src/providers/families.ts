// What is known about each family of open models. `models.options` overrides all of it.
import type { ModelOptions } from "../config/schema.ts";
import type { Effort } from "../protocol/choices.ts";
import type { Profile } from "../store/model_tables.ts";
import { billionsIn } from "./ladder.ts";
import { COMMON_LEVELS, stepDown } from "./reasoning_levels.ts";

type Sampling = Pick<ModelOptions, "temperature" | "top_p" | "top_k" | "min_p" | "presence_penalty" | "repeat_penalty">;

interface Family {
  name: RegExp;
  /** The billions of parameters from which the family's models work better with tools than guided. */
  toolsFrom?: number;
  /** The vendor's recommendation, for coding if it makes that distinction. */
  sampling?: Sampling;
  samplingWithoutThinking?: Sampling;
  /** `off` thinks only if configured to, `switch` at every effort but low, and `levels` takes the effort as a level. */
  thinking?: "off" | "switch" | "levels";
}

/** A model of unknown family needs this many billions of parameters to call tools reliably. */
const TOOLS_FROM = 4;
const QWEN_THINKING = { temperature: 0.6, top_p: 0.95, top_k: 20, min_p: 0 };
const QWEN_DIRECT = { temperature: 0.7, top_p: 0.8, top_k: 20, min_p: 0 };
const GEMMA = { temperature: 1, top_p: 0.95, top_k: 64 };

/** The first match wins. */
const FAMILIES: readonly Family[] = [
  { name: /smollm-?3/, toolsFrom: Infinity, sampling: { temperature: 0.6, top_p: 0.95 }, thinking: "off" },
  { name: /granite-?4\.2(?!b)/, toolsFrom: 3 },
  { name: /minicpm-?5/, toolsFrom: 2 },
  { name: /lfm-?2/, toolsFrom: 10 },
  { name: /gemma-?4.*e2b/, toolsFrom: Infinity, sampling: GEMMA },
  { name: /gemma-?[34](?![\db])/, sampling: GEMMA },
  { name: /qwen-?3-coder[-:](?:30b|480b|latest)|qwen-?3-coder$/, sampling: { ...QWEN_DIRECT, repeat_penalty: 1.05 } },
  {
    name: /qwen-?3\.[56](?!b)/,
    toolsFrom: 3,
    sampling: { ...QWEN_THINKING, presence_penalty: 0 },
    samplingWithoutThinking: { ...QWEN_DIRECT, presence_penalty: 1.5 },
    thinking: "switch",
  },
  { name: /qwen-?3[-:]\d.*instruct/, sampling: QWEN_DIRECT },
  {
    name: /qwen-?3(?:[-:]\d|:latest|$)/,
    sampling: QWEN_THINKING,
    samplingWithoutThinking: QWEN_DIRECT,
    thinking: "switch",
  },
  { name: /gpt-?oss/, thinking: "levels" },
];

/** `/localia check` asks for this many edits. */
const CHECKED_EDITS = 3;

interface SizedModel {
  id: string;
  parameters: number | undefined;
}

/** The folders of a model file, or the publisher of a model, say nothing about its family or size. */
function ownName(model: string): string {
  return model.toLowerCase().replace(/^.*[/\\]/, "").replaceAll("_", "-");
}

function familyOf(model: string): Family | undefined {
  return FAMILIES.find(({ name }) => name.test(ownName(model)));
}

/** A check overrides the family if most of its edits failed, or if all of them were right. */
export function needsGuidance(model: SizedModel, checked?: Profile): boolean {
  if (checked?.guided) return true;
  if (checked && checked.edits.landed >= CHECKED_EDITS) return false;
  const toolsFrom = familyOf(model.id)?.toolsFrom ?? TOOLS_FROM;
  return toolsFrom === Infinity || billionsOf(model) < toolsFrom;
}

/** Falls back on the size in a name such as `qwen2.5-coder-1.5b`. A model without one is assumed to be large. */
export function billionsOf({ id, parameters }: SizedModel): number {
  if (parameters) return parameters / 1e9;
  const name = ownName(id);
  const millions = Number(/(?<![a-z\d.])(\d+(?:\.\d+)?)m(?![a-z\d])/.exec(name)?.[1]);
  // A suffix such as `-1m` is a context window, not a size.
  return billionsIn(name) ?? (millions >= 100 ? millions / 1000 : Infinity);
}

/** Fills in the family's sampling and thinking settings, for a server that accepts them all. */
export function withFamilyOptions(model: string, own: ModelOptions, effort: Effort): ModelOptions {
  const family = familyOf(model);
  const thinking = own.thinking ?? defaultThinking(family, effort);
  return { ...thinking === false && family?.samplingWithoutThinking || family?.sampling, ...own, thinking };
}

/** Fills in only the family's settings that are part of OpenAI's API, because strict servers reject the others. */
export function withStandardFamilyOptions(model: string, own: ModelOptions): ModelOptions {
  const { temperature, top_p, presence_penalty } = withFamilyOptions(model, own, "medium");
  return { ...own, temperature, top_p, presence_penalty };
}

function defaultThinking(family: Family | undefined, effort: Effort): ModelOptions["thinking"] {
  if (family?.thinking === "levels") return stepDown(effort, COMMON_LEVELS) as ModelOptions["thinking"];
  return family?.thinking === "off" || (family?.thinking === "switch" && effort === "low") ? false : undefined;
}

/** Returns the sampling fields of a request. Ollama and llama-server use the same names. */
export function samplingOf(options: ModelOptions, temperature = options.temperature): Sampling {
  const { top_p, top_k, min_p, presence_penalty, repeat_penalty } = options;
  return { temperature, top_p, top_k, min_p, presence_penalty, repeat_penalty };
}
