export const MODES = ["chat", "code", "agent"] as const;
export type Mode = typeof MODES[number];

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
