import { EFFORT_LIMITS } from "../config/effort_limits.ts";
import { EFFORTS, matchChoice, MODES, THEMES, type Tier, TIERS } from "../protocol/choices.ts";
import { messageOf, usageError } from "../protocol/errors.ts";
import type { View } from "../protocol/views.ts";
import { type Answer, type SessionSettings, type SlashCommand, text, type TurnCommand } from "./command.ts";

const LASTS: Partial<Record<keyof SessionSettings, string>> = {
  tier: "until this kolk exits",
  theme: "for now; /config set theme keeps it",
};

const TIER_SUMMARIES: Record<Tier, string> = {
  "ask": "Ask before each change and command",
  "auto-approve": "Change the project's files unasked, and ask before commands",
  "full-auto": "Ask nothing",
};

const DETAILS: Readonly<Record<string, string>> = {
  ...TIER_SUMMARIES,
  chat: "Talk only, with no tools",
  code: "Read and change files, and run commands",
  agent: "Plan tasks, and have subagents do them side by side",
  ...Object.fromEntries(
    Object.entries(EFFORT_LIMITS).map((
      [effort, { toolRounds, shellSeconds }],
    ) => [effort, `${toolRounds} tool rounds, ${shellSeconds} s a command`]),
  ),
};

function picker(command: string, title: string, labels: readonly string[], current: string | undefined): View {
  const options = labels.map((label) => ({
    label,
    command: `/${command} ${label}`,
    current: label === current,
    ...DETAILS[label] && { detail: DETAILS[label] },
  }));
  return { kind: "picker", title, options };
}

function dial<Key extends "mode" | "effort" | "tier" | "theme">(
  name: string,
  key: Key,
  title: string,
  choices: readonly SessionSettings[Key][],
): SlashCommand {
  return {
    name,
    usage: `[${choices.join(" | ")}]`,
    summary: `Show or set the ${title.toLowerCase()}`,
    run(args, context): View {
      if (!args) return picker(name, title, choices, context.sessionSettings()[key]);
      const choice = matchChoice(choices, args);
      if (!choice) throw usageError(`/${name} does not take "${args}". Use one of: ${choices.join(", ")}.`);
      context.changeSettings({ [key]: choice });
      return text(`${title}: ${choice}, ${LASTS[key] ?? "for this session"}.`);
    },
  };
}

const mode = dial("mode", "mode", "Mode", MODES);
const permissions = dial("permissions", "tier", "Permission tier", TIERS);

export const dialCommands: SlashCommand[] = [
  {
    ...mode,
    async run(args, context): Promise<Answer | TurnCommand> {
      const answer = await mode.run(args, context);
      if (matchChoice(MODES, args) !== "agent" || answer.kind !== "text") return answer;
      const lane = await context.lane().catch((error) => `No model is there yet. ${messageOf(error)}`);
      return text(`${answer.text}\n${lane}`);
    },
  },
  dial("effort", "effort", "Effort", EFFORTS),
  permissions,
  ...TIERS.map((tier): SlashCommand => ({
    name: tier,
    summary: TIER_SUMMARIES[tier],
    run: (_, context) => permissions.run(tier, context),
  })),
  dial("theme", "theme", "Theme", THEMES),
];
