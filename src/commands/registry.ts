import type { PromptLibrary } from "../extensions/prompts/library.ts";
import { type PromptFile, slug } from "../extensions/prompts/prompt_file.ts";
import { usageError } from "../protocol/errors.ts";
import type { View } from "../protocol/views.ts";
import type { SlashCommand } from "./command.ts";
import { checkCommand } from "./check.ts";
import { indexCommand } from "./code_index.ts";
import { configCommand } from "./config.ts";
import { contextCommands } from "./context.ts";
import { continueCommand } from "./continuity.ts";
import { deviceCommands } from "./devices.ts";
import { dialCommands } from "./dials.ts";
import { diffCommand } from "./diff.ts";
import { doctorCommand } from "./doctor.ts";
import { draftCommands } from "./drafts.ts";
import { hooksCommand } from "./hooks.ts";
import { importCommand } from "./import.ts";
import { jobsCommand } from "./jobs.ts";
import { keyCommand } from "./key.ts";
import { locateCommand } from "./locate.ts";
import { localiaCommand } from "./localia.ts";
import { mcpCommand } from "./mcp.ts";
import { memoryCommand } from "./memory.ts";
import { modelCommands } from "./model.ts";
import { notesCommands } from "./notes.ts";
import { planCommand } from "./plan.ts";
import { subscriptionCommands } from "./plans.ts";
import { commandFor } from "./prompt_files.ts";
import { quotaCommand } from "./quota.ts";
import { rulesCommand } from "./rules.ts";
import { runCommands } from "./runs.ts";
import { sagaCommand } from "./saga.ts";
import { sandboxCommand } from "./sandbox.ts";
import { screenCommands } from "./screen.ts";
import { sessionCommands } from "./sessions.ts";
import { shellCommand } from "./shell.ts";
import { skillsCommand } from "./skills.ts";
import { statsCommand } from "./stats.ts";
import { backCommand, undoCommands } from "./undo.ts";
import { updateCommand } from "./update.ts";

function helpView(commands: readonly SlashCommand[]): View {
  const rows = commands.map(({ name, usage, summary }) => [usage ? `/${name} ${usage}` : `/${name}`, summary]);
  return { kind: "table", columns: ["command", "what it does"], rows };
}

const helpCommand: SlashCommand = {
  name: "help",
  summary: "List the slash commands",
  run: (_, { extensions }) => helpView(allCommands(extensions.library.files)),
};

export const BUILTIN_COMMANDS: readonly SlashCommand[] = [
  helpCommand,
  ...modelCommands,
  continueCommand,
  keyCommand,
  ...subscriptionCommands,
  ...dialCommands,
  rulesCommand,
  planCommand,
  ...runCommands,
  sagaCommand,
  sandboxCommand,
  quotaCommand,
  statsCommand,
  diffCommand,
  ...undoCommands,
  backCommand,
  ...draftCommands,
  checkCommand,
  ...sessionCommands,
  ...deviceCommands,
  ...contextCommands,
  ...notesCommands,
  memoryCommand,
  indexCommand,
  locateCommand,
  mcpCommand,
  hooksCommand,
  skillsCommand,
  importCommand,
  jobsCommand,
  shellCommand,
  localiaCommand,
  configCommand,
  doctorCommand,
  updateCommand,
  ...screenCommands,
];

/** A file that has a built-in command's name goes by its origin too, as in `/project:commit`. */
function nameOf({ name, scope }: PromptFile): string {
  return isBuiltinCommand(name) ? `${scope === "project" ? scope : "user"}:${name}` : name;
}

export function isBuiltinCommand(word: string): boolean {
  return BUILTIN_COMMANDS.some(({ name }) => name === word);
}

export function allCommands(files: readonly PromptFile[]): SlashCommand[] {
  const invocable = files.filter(({ userInvocable }) => userInvocable);
  return [...BUILTIN_COMMANDS, ...invocable.map((file) => commandFor(file, nameOf(file)))];
}

/** A skill is also found by its folder's name, and a command in a subfolder by its file's, where no other has that. */
function commandNamed(name: string, files: readonly PromptFile[]): SlashCommand | undefined {
  const [only, another] = files.filter(({ label, userInvocable }) =>
    userInvocable && slug(label).split(":").at(-1) === name
  );
  return allCommands(files).find((command) => command.name === name) ??
    (only && !another ? commandFor(only, name) : undefined);
}

/** A skipped file counts, so that the user hears why it cannot run. */
export function isFileCommand(name: string, { files, skipped }: Pick<PromptLibrary, "files" | "skipped">): boolean {
  return commandNamed(name, files) !== undefined || skipped.some(({ label }) => slug(label) === name);
}

export function findCommand(name: string, { files, skipped }: Pick<PromptLibrary, "files" | "skipped">): SlashCommand {
  const command = commandNamed(name, files);
  // A file that was meant to replace the default must not go unnoticed.
  const isDefault = files.some((file) => file.name === name && file.scope === "built-in" && file.userInvocable);
  const broken = skipped.find(({ label }) => slug(label) === name);
  if (command && !(isDefault && broken)) return command;
  if (broken) throw usageError(`/${name} cannot run, since ${broken.path} is skipped: ${broken.reason}.`);
  const isForModel = files.some((file) => file.name === name);
  throw usageError(
    `There is no command /${name}. ${isForModel ? "Only the model can load that skill." : "/help lists the commands."}`,
  );
}
