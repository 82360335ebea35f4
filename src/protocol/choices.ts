export const MODES = ["chat", "code", "agent"] as const;
export type Mode = typeof MODES[number];

export const TIERS = ["ask", "auto-approve", "full-auto"] as const;
export type Tier = typeof TIERS[number];

export const EFFORTS = ["low", "medium", "high", "max", "ultra"] as const;
export type Effort = typeof EFFORTS[number];

const EFFORT_ALIASES = new Map([["quick", "low"], ["standard", "medium"], ["deep", "high"]]);

/** The word of `choices` that someone meant by `word`, whatever its letter case. */
export function matchChoice<T extends string>(choices: readonly T[], word: string): T | undefined {
  const lower = word.trim().toLowerCase();
  const spellings = [lower, EFFORT_ALIASES.get(lower)];
  return choices.find((choice) => spellings.includes(choice.toLowerCase()));
}

/** For how long, and where, a rule is kept. */
export const RULE_SCOPES = ["session", "project", "everywhere"] as const;
export type RuleScope = typeof RULE_SCOPES[number];

export const THEMES = ["kolkrabbi", "nord", "quiet"] as const;
export type ThemeName = typeof THEMES[number];

/** What a paired device may do: only look, steer the session that it paired with, or steer every live one. */
export const GRANTS = ["watch", "steer", "steer-all"] as const;
export type Grant = typeof GRANTS[number];
