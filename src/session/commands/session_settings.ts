import { EFFORT_LIMITS } from "../../config/effort_limits.ts";
import { EFFORTS, matchChoice, MODES, THEMES, type Tier, TIERS } from "../../protocol/choices.ts";
import { messageOf, usageError } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import type { SessionSettings } from "../state.ts";
import { type Answer, type CommandContext, type SlashCommand, text, type TurnCommand } from "./command.ts";

const DURATIONS: Partial<Record<keyof SessionSettings, string>> = {
  tier: "until kolk exits",
  theme: "until kolk exits. To save it, run /config set theme",
};

const TIER_SUMMARIES: Record<Tier, string> = {
  "ask": "Ask before each change and command",
  "auto-approve": "Edit project files without asking, but ask before commands",
  "full-auto": "Run edits and commands without asking",
};

const DETAILS: Readonly<Record<string, string>> = {
  ...TIER_SUMMARIES,
  chat: "Talk only, with no tools",
  code: "Read and change files, and run commands",
  agent: "Plan tasks, and run them in parallel with subagents",
  ...Object.fromEntries(
    Object.entries(EFFORT_LIMITS).map((
      [effort, { toolRounds, shellSeconds }],
    ) => [effort, `${toolRounds} tool rounds, ${shellSeconds} s per command`]),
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

function settingCommand<Key extends "mode" | "effort" | "tier" | "theme">(
  name: string,
  key: Key,
  title: string,
  choices: readonly SessionSettings[Key][],
): SlashCommand<"state"> {
  return {
    name,
    usage: `[${choices.join(" | ")}]`,
    summary: `Show or set the ${title.toLowerCase()}`,
    run(args, context): View {
      const { state } = context.services;
      if (!args) return picker(name, title, choices, state.settings[key]);
      const choice = matchChoice(choices, args);
      if (!choice) throw usageError(`Invalid value "${args}" for /${name}. Use one of: ${choices.join(", ")}.`);
      context.changeSettings({ [key]: choice });
      return text(`${title}: ${choice}, ${DURATIONS[key] ?? "for this session"}.`);
    },
  };
}

const mode = settingCommand("mode", "mode", "Mode", MODES);
const permissions = settingCommand("permissions", "tier", "Permission tier", TIERS);

export const settingCommands: SlashCommand<"models" | "settings" | "state" | "warn">[] = [
  {
    ...mode,
    async run(args, context): Promise<Answer | TurnCommand> {
      const answer = await mode.run(args, context);
      if (matchChoice(MODES, args) !== "agent" || answer.kind !== "text") return answer;
      const lane = await describeLane(context).catch((error) => `No model is available yet. ${messageOf(error)}`);
      return text(`${answer.text}\n${lane}`);
    },
  },
  settingCommand("effort", "effort", "Effort", EFFORTS),
  permissions,
  ...TIERS.map((tier): SlashCommand<"state"> => ({
    name: tier,
    summary: TIER_SUMMARIES[tier],
    run: (_, context) => permissions.run(tier, context),
  })),
  settingCommand("theme", "theme", "Theme", THEMES),
];

async function describeLane({ services, signal }: CommandContext<"models" | "settings" | "warn">): Promise<string> {
  const { openRouting } = await import("../subagents.ts");
  return (await openRouting(services, signal)).router.lane();
}
