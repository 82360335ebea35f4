import type { Tier } from "../protocol/choices.ts";
import type { Verdict } from "./policy.ts";
import type { Rule } from "./rules.ts";

const MAX_QUOTE = 160;

export type FloorPart = "credentials" | "system" | "settings" | "unrecoverable";

export function byFloor(part: FloorPart, reason: string): Verdict {
  return { outcome: "deny", rule: `floor:${part}`, reason };
}

export function byRule(rule: Rule, subject: string): Verdict {
  const reason = rule.effect === "allow"
    ? ""
    : `The rule ${quote(rule.text)} forbids ${
      quote(subject)
    }. Continue without it, or ask the user to change the rule.`;
  return { outcome: rule.effect, rule: rule.text, reason };
}

export function allowedByTier(tier: Tier): Verdict {
  return { outcome: "allow", rule: `tier:${tier}`, reason: "" };
}

export function askUnlessFullAuto(tier: Tier, reason: string, rule = `tier:${tier}`): Verdict {
  return tier === "full-auto" ? allowedByTier(tier) : { outcome: "ask", rule, reason };
}

export const IRREVERSIBLE = "irreversible";

/** Asks in every tier. `what` is a sentence without its full stop. */
export function askAsIrreversible(what: string): Verdict {
  return { outcome: "ask", rule: IRREVERSIBLE, reason: `${what}, which /undo cannot restore.` };
}

/** Makes a path or a command fit a one-line reason. */
export function quote(text: string): string {
  const line = text.slice(0, MAX_QUOTE).replace(/[\s\p{Cc}]+/gu, " ").replace(/\p{Noncharacter_Code_Point}+/gu, "…");
  return `\`${line}${text.length > MAX_QUOTE ? "…" : ""}\``;
}
