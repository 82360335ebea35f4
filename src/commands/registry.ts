import { usageError } from "../protocol/errors.ts";
import type { View } from "../protocol/views.ts";
import type { SlashCommand } from "./command.ts";
import { checkCommand } from "./check.ts";
import { indexCommand } from "./code_index.ts";
import { configCommand } from "./config.ts";
import { contextCommands } from "./context.ts";
import { dialCommands } from "./dials.ts";
import { diffCommand } from "./diff.ts";
import { doctorCommand } from "./doctor.ts";
import { draftCommands } from "./drafts.ts";
import { jobsCommand } from "./jobs.ts";
import { localiaCommand } from "./localia.ts";
import { memoryCommand } from "./memory.ts";
import { notesCommands } from "./notes.ts";
import { planCommand } from "./plan.ts";
import { quotaCommand } from "./quota.ts";
import { rulesCommand } from "./rules.ts";
import { sandboxCommand } from "./sandbox.ts";
import { screenCommands } from "./screen.ts";
import { sessionCommands } from "./sessions.ts";
import { shellCommand } from "./shell.ts";
import { backCommand, undoCommands } from "./undo.ts";

export function helpView(commands: readonly SlashCommand[]): View {
  const rows = commands.map(({ name, usage, summary }) => [usage ? `/${name} ${usage}` : `/${name}`, summary]);
  return { kind: "table", columns: ["command", "what it does"], rows };
}

const helpCommand: SlashCommand = {
  name: "help",
  summary: "List the slash commands",
  run: (_, { commands }) => helpView(commands),
};

export const BUILTIN_COMMANDS: readonly SlashCommand[] = [
  helpCommand,
  ...dialCommands,
  rulesCommand,
  planCommand,
  sandboxCommand,
  quotaCommand,
  diffCommand,
  ...undoCommands,
  backCommand,
  ...draftCommands,
  checkCommand,
  ...sessionCommands,
  ...contextCommands,
  ...notesCommands,
  memoryCommand,
  indexCommand,
  jobsCommand,
  shellCommand,
  localiaCommand,
  configCommand,
  doctorCommand,
  ...screenCommands,
];

export function findCommand(commands: readonly SlashCommand[], name: string): SlashCommand {
  const command = commands.find((candidate) => candidate.name === name);
  if (!command) throw usageError(`There is no command /${name}. /help lists the commands.`);
  return command;
}
