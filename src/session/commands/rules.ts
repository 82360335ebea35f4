import { matchChoice, RULE_SCOPES, type RuleScope } from "../../protocol/choices.ts";
import { usageError } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import { parseRule, READ_ONLY_RULE } from "../../safety/rules.ts";
import type { ListedRule } from "../../tools/pipeline/permission_rules.ts";
import { type CommandContext, firstWord, type SlashCommand, text } from "./command.ts";

const KEPT_FOR: Record<RuleScope, string> = {
  session: "this session",
  project: "this project",
  everywhere: "every project",
};

export const rulesCommand: SlashCommand<"rules"> = {
  name: "rules",
  usage: "[[<scope>] <rule> | remove <number>]",
  summary: "List permission rules, remove one, or save one for the session, the project or everywhere",
  async run(args, context): Promise<View> {
    const { rules } = context.services;
    rules.reload();
    if (!args) return list(rules.all);
    context.refuseIfRelayed();
    const [word, rest] = firstWord(args);
    if (word === "remove") return await remove(rest, context);
    const scope = matchChoice(RULE_SCOPES, word);
    const rule = await rules.keep(scope ? rest : args, scope ?? "project", false);
    const earlier = rules.all.slice(0, rules.all.findLastIndex(({ text }) => text === rule.text));
    const denies = earlier.filter(({ effect, tool }) =>
      rule.effect === "allow" && effect === "deny" && tool === rule.tool
    );
    const warning = denies.length
      ? `\nWhere both match, it overrides: ${denies.map(({ text }) => text).join(", ")}`
      : "";
    return text(`Saved for ${KEPT_FOR[scope ?? "project"]}: ${rule.text}${warning}`);
  },
};

function list(rules: readonly ListedRule[]): View {
  if (!rules.length) {
    return text(`There are no rules. For the usual read-only commands: /rules everywhere ${READ_ONLY_RULE}`);
  }
  const rows = rules.map(({ text, scope, source }, index) => [
    String(index + 1),
    text,
    scope ? KEPT_FOR[scope] : source === "flag" ? "this run" : "this project (settings file)",
  ]);
  return { kind: "table", columns: ["no.", "rule (the last match wins)", "scope"], rows };
}

async function remove(which: string, { services: { rules } }: CommandContext<"rules">): Promise<View> {
  const spelt = /^\d*$/.test(which) ? undefined : parseRule(which, "flag").text;
  const rule = spelt ? rules.all.findLast(({ text }) => text === spelt) : rules.all[Number(which) - 1];
  if (!rule) throw usageError(`There is no rule "${which}". /rules lists them with their numbers.`);
  await rules.remove(rule);
  return text(`Removed: ${rule.text}`);
}
