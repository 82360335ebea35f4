import { distance } from "fastest-levenshtein";
import type { PromptLibrary } from "../../extensions/prompts/library.ts";
import { type PromptFile, slug } from "../../extensions/prompts/prompt_file.ts";
import { asKolkError, KolkError, usageError } from "../../protocol/errors.ts";
import type { EventData } from "../../protocol/events.ts";
import { parseSlash } from "../../protocol/slash.ts";
import type { View } from "../../protocol/views.ts";
import { oneLine } from "../../util/text.ts";
import { checkCommand } from "./check.ts";
import { indexCommand } from "./code_index.ts";
import {
  type CommandContext,
  firstWord,
  type ServiceName,
  type SlashCommand,
  text,
  type TurnCommand,
} from "./command.ts";
import { configCommand } from "./config.ts";
import { compactCommand, contextCommand } from "./context.ts";
import { continueCommand } from "./continue.ts";
import { deviceCommands } from "./devices.ts";
import { diffCommand } from "./diff.ts";
import { doctorCommand } from "./doctor.ts";
import { hooksCommand } from "./hooks.ts";
import { locateCommand } from "./locate.ts";
import { memoryCommand } from "./memory.ts";
import { ladderCommand, modelCommand, rateCommand } from "./model.ts";
import { initCommand, rememberCommand } from "./notes.ts";
import { planCommand } from "./plan.ts";
import { quotaCommand } from "./quota.ts";
import { retryCommand } from "./retry.ts";
import { rulesCommand } from "./rules.ts";
import { runsCommand, triesCommand } from "./runs.ts";
import { sagaCommand } from "./saga.ts";
import { sandboxCommand } from "./sandbox.ts";
import { screenCommands } from "./screen.ts";
import { settingCommands } from "./session_settings.ts";
import { sessionCommands } from "./sessions.ts";
import { jobsCommand, shellCommand } from "./shell.ts";
import { skillsCommand } from "./skills.ts";
import { backCommand, undoCommands } from "./undo.ts";
import { updateCommand } from "./update.ts";

/** What other tools call kolk's commands. These names are only suggested, and never run. */
export const COMMAND_SYNONYMS: ReadonlyMap<string, string> = new Map(Object.entries({
  cost: "stats",
  dashboard: "dash",
  keys: "key",
  login: "plogin",
  models: "model",
  upgrade: "update",
}));

function helpView(commands: readonly SlashCommand<ServiceName>[]): View {
  const rows = commands.map(({ name, usage, summary }) => [usage ? `/${name} ${usage}` : `/${name}`, summary]);
  return { kind: "table", columns: ["command", "description"], rows };
}

const helpCommand: SlashCommand<"extensions"> = {
  name: "help",
  usage: "[<command>]",
  summary: "List the slash commands, or describe one",
  run(args, { services: { extensions: { library } } }) {
    const [name] = firstWord(args.replace(/^\//, ""));
    return helpView(name ? [findCommand(name, library)] : allCommands(library.files));
  },
};

export const BUILTIN_COMMANDS: readonly SlashCommand<ServiceName>[] = [
  helpCommand,
  modelCommand,
  ladderCommand,
  retryCommand,
  rateCommand,
  continueCommand,
  {
    name: "key",
    usage: "[provider] [key] | login | remove | --why",
    summary: "Store an API key, get one from OpenRouter, or show which key is used",
    run: async (args, context) => (await import("./key/key.ts")).runKey(args, context),
  },
  {
    name: "plans",
    usage: "[<filter>]",
    summary: "List the subscriptions that kolk can use, and their status",
    run: async (filter, context) => (await import("./subscriptions.ts")).listPlans(filter, context),
  },
  {
    name: "plogin",
    usage: "[claude | codex]",
    summary: "Sign in to a subscription, through the vendor's CLI",
    run: async (args, context) => (await import("./subscriptions.ts")).login(args, context),
  },
  {
    name: "pmodels",
    usage: "[<filter>]",
    summary: "List the models of your subscriptions, and their status",
    run: async (filter, context) => (await import("./subscriptions.ts")).listModels(filter, context),
  },
  ...settingCommands,
  rulesCommand,
  planCommand,
  runsCommand,
  triesCommand,
  sagaCommand,
  sandboxCommand,
  quotaCommand,
  {
    name: "stats",
    usage: "[<days>]",
    summary: "Show spend, tokens, latency and ratings by model and day, plus tool and check activity",
    run: async (args, context) => (await import("./stats.ts")).runStats(args, context),
  },
  diffCommand,
  ...undoCommands,
  backCommand,
  {
    name: "commit",
    usage: "[<hint>]",
    summary: "Draft a commit message from the staged changes, and show the command",
    run: async (hint, context) => (await import("./commit_and_pr.ts")).draftCommit(hint, context),
  },
  {
    name: "pr",
    usage: "[<base branch>]",
    summary: "Draft a pull request from this branch's commits, and show the command",
    run: async (base, context) => (await import("./commit_and_pr.ts")).draftPullRequest(base, context),
  },
  checkCommand,
  ...sessionCommands,
  ...deviceCommands,
  compactCommand,
  contextCommand,
  initCommand,
  rememberCommand,
  memoryCommand,
  indexCommand,
  locateCommand,
  {
    name: "mcp",
    usage: "[add | remove | login | <server>]",
    summary: "List the MCP servers, add, remove or sign in to one, or show its tools and prompts",
    run: async (args, context) => (await import("./mcp.ts")).runMcp(args, context),
  },
  hooksCommand,
  skillsCommand,
  {
    name: "import",
    usage: "[all | <kind> | <numbers>]",
    summary: "List or import hooks, MCP servers, skills and rules from Claude Code and Julia Code",
    run: async (args, context) => (await import("./import.ts")).runImport(args, context),
  },
  jobsCommand,
  shellCommand,
  {
    name: "localia",
    usage: "[plan|pull|check|forget] [model]",
    summary: "See what this machine can run, pull a model that fits, or test one",
    run: async (args, context) => (await import("./localia/localia.ts")).runLocalia(args, context),
  },
  configCommand,
  doctorCommand,
  updateCommand,
  ...screenCommands,
];

/** Runs one slash command. It never throws. `next` is the turn that the command starts, if any. */
export async function runSlashCommand(
  line: string,
  context: CommandContext<ServiceName>,
): Promise<EventData<"command.finished"> & { next?: TurnCommand }> {
  const { extensions, scrub } = context.services;
  const { name = "", args = "" } = parseSlash(line, () => true) ?? {};
  try {
    if (!name) throw usageError("A command starts with a slash. /help lists the commands.");
    await extensions.refresh();
    const answer = await findCommand(name, extensions.library).run(args, context);
    if (answer.kind === "turn") {
      return { name, status: "ok", view: text(""), next: answer, ...answer.again && { effect: { kind: "reload" } } };
    }
    const { effect, ...view } = answer;
    return { name, status: "ok", view, ...effect && { effect } };
  } catch (cause) {
    const { kind, message } = context.signal.aborted ? new KolkError("Interrupted.") : asKolkError(cause);
    return { name, status: kind, view: text(scrub(message)) };
  }
}

/** A file with the name of a built-in command is prefixed with its scope, as in `/project:commit`. */
function nameOf({ name, scope }: PromptFile): string {
  return isBuiltinCommand(name) ? `${scope === "project" ? scope : "user"}:${name}` : name;
}

export function isBuiltinCommand(word: string): boolean {
  return BUILTIN_COMMANDS.some(({ name }) => name === word);
}

export function allCommands(files: readonly PromptFile[]): SlashCommand<ServiceName>[] {
  const invocable = files.filter(({ userInvocable }) => userInvocable);
  return [...BUILTIN_COMMANDS, ...invocable.map((file) => commandFor(file, nameOf(file)))];
}

/** A skill also matches its folder's name, and a command in a subfolder its file's name, if that is unambiguous. */
function commandNamed(name: string, files: readonly PromptFile[]): SlashCommand<ServiceName> | undefined {
  const [only, another] = files.filter(({ label, userInvocable }) =>
    userInvocable && slug(label).split(":").at(-1) === name
  );
  return allCommands(files).find((command) => command.name === name) ??
    (only && !another ? commandFor(only, name) : undefined);
}

/** A skipped file counts too, so that the user is told why it cannot run. */
export function isFileCommand(name: string, { files, skipped }: Pick<PromptLibrary, "files" | "skipped">): boolean {
  return commandNamed(name, files) !== undefined || skipped.some(({ label }) => slug(label) === name);
}

function findCommand(
  name: string,
  { files, skipped }: Pick<PromptLibrary, "files" | "skipped">,
): SlashCommand<ServiceName> {
  const command = commandNamed(name, files);
  // A file that was meant to replace the default must not go unnoticed.
  const isDefault = files.some((file) => file.name === name && file.scope === "built-in" && file.userInvocable);
  const broken = skipped.find(({ label }) => slug(label) === name);
  if (command && !(isDefault && broken)) return command;
  if (broken) throw usageError(`/${name} cannot run, because ${broken.path} is skipped: ${broken.reason}.`);
  if (name.startsWith("mcp__")) {
    return {
      name,
      summary: "",
      run: async (args, context) => (await import("./mcp_prompt.ts")).runMcpPrompt(name, args, context),
    };
  }
  if (files.some((file) => file.name === name)) {
    throw usageError(`Unknown command /${name}. Only the model can load that skill.`);
  }
  const meant = COMMAND_SYNONYMS.get(name) ?? allCommands(files).find((known) => isTypoOf(name, known.name))?.name;
  throw usageError(`Unknown command /${name}. ${meant ? `Did you mean /${meant}? ` : ""}/help lists the commands.`);
}

/** At most one letter is missing, extra, wrong or misplaced. */
export function isTypoOf(word: string, target: string): boolean {
  const sorted = (letters: string): string => [...letters].sort().join("");
  return distance(word, target) <= (sorted(word) === sorted(target) ? 2 : 1);
}

/** Wraps a skill or a command file as a slash command. */
function commandFor(file: PromptFile, name: string): SlashCommand<ServiceName> {
  return {
    name,
    usage: oneLine(file.argumentHint, 40) || undefined,
    summary: oneLine(file.description, 100) + (file.scope === "built-in" ? "" : ` (${file.scope})`),
    run(args, context): Promise<TurnCommand> {
      context.refuseIfRelayed();
      return context.betweenTurns(async () => {
        const { invoke } = await import("./prompt_file.ts");
        return { ...await invoke(file, args, context), shown: `/${name} ${args}`.trim() };
      });
    },
  };
}
