export const MODES = ["chat", "code", "agent"] as const;
export type Mode = typeof MODES[number];

/** A session has one frozen prompt prefix for each of these. */
export type PromptKind = Mode | "guided" | "full code" | "full agent";

export const TIERS = ["ask", "auto-approve", "full-auto"] as const;
export type Tier = typeof TIERS[number];

export const EFFORTS = ["low", "medium", "high", "max", "ultra"] as const;
export type Effort = typeof EFFORTS[number];

const EFFORT_ALIASES = new Map([["quick", "low"], ["standard", "medium"], ["deep", "high"]]);

/** Finds the choice that `word` names, ignoring case and accepting the old effort names. */
export function matchChoice<T extends string>(choices: readonly T[], word: string): T | undefined {
  const lower = word.trim().toLowerCase();
  const spellings = [lower, EFFORT_ALIASES.get(lower)];
  return choices.find((choice) => spellings.includes(choice.toLowerCase()));
}

export const RULE_SCOPES = ["session", "project", "everywhere"] as const;
export type RuleScope = typeof RULE_SCOPES[number];

export const THEMES = ["kolkrabbi", "nord", "quiet"] as const;
export type ThemeName = typeof THEMES[number];

/** What a paired device may do: watch, steer the session it paired with, or steer any live session. */
export const GRANTS = ["watch", "steer", "steer-all"] as const;
export type Grant = typeof GRANTS[number];

/** The HTTP APIs of model servers: Chat Completions, OpenAI's Responses and Anthropic's Messages. */
export const APIS = ["chat", "responses", "messages"] as const;
export type Api = typeof APIS[number];

/** A `small` model gets nudges and a thinking limit. A `large` one gets the full prompt, and all tools. */
export const MODEL_SIZES = ["small", "medium", "large"] as const;
export type ModelSize = typeof MODEL_SIZES[number];

export const RESERVED_SERVICE_NAMES = ["openrouter", "anthropic", "openai", "google", "xai", "groq"] as const;
/** The hosted services, in order of preference. An endpoint of the same name takes the place of an unreserved one. */
export const SERVICE_NAMES = [
  ...RESERVED_SERVICE_NAMES,
  "deepseek",
  "mistral",
  "moonshot",
  "zai",
  "together",
  "fireworks",
  "cerebras",
  "nvidia",
  "huggingface",
] as const;
