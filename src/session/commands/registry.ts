import type { PromptLibrary, Skipped } from "../../extensions/prompts/library.ts";
import { type PromptFile, slug } from "../../extensions/prompts/prompt_file.ts";
import { asKolkError, KolkError, usageError } from "../../protocol/errors.ts";
import type { EventData } from "../../protocol/events.ts";
import { parseSlash } from "../../protocol/slash.ts";
import type { View } from "../../protocol/views.ts";
import { oneLine } from "../../util/text.ts";
import { isTypoOf } from "../../util/typos.ts";
import type { CommandHelp } from "../client.ts";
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
import { COMMAND_ALIASES, COMMAND_GROUPS, COMMAND_SYNONYMS, inGroupOrder, slashNames } from "./groups.ts";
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
import { statusCommand } from "./status.ts";
import { backCommand, undoCommands } from "./undo.ts";
import { updateCommand } from "./update.ts";

type Command = SlashCommand<ServiceName>;

const OWN_GROUP = "Yours";

function helpRow({ name, usage, summary }: Command): string[] {
  return [usage ? `/${name} ${usage}` : `/${name}`, summary];
}

/** Describes the daily commands and the user's own, and only names the rest. */
function overviewRows(commands: readonly Command[]): string[][] {
  const [[, daily] = ["", []], ...others] = COMMAND_GROUPS;
  return [
    ...commands.filter((one) => daily.includes(one.name) || !BUILTIN_COMMANDS.includes(one)).map(helpRow),
    ...others.map(([title, names]) => [title, slashNames(names)]),
    ["More help", "/help <command> describes one, /help all describes all, and ? shows the keys"],
  ];
}

const helpCommand: SlashCommand<"extensions"> = {
  name: "help",
  usage: "[<command> | all]",
  summary: "List the slash commands, or describe one",
  run(args, { interactive, services: { extensions: { library } } }): View {
    const [name] = firstWord(args.replace(/^\//, ""));
    const commands = name && name !== "all" ? [findCommand(name, library)] : allCommands(library.files);
    const rows = interactive && !name ? overviewRows(commands) : commands.map(helpRow);
    return { kind: "table", columns: ["command", "description"], rows };
  },
};

const WAYS_TO_SIGN_IN = [
  ["A Claude or ChatGPT subscription", "/plogin"],
  ["An API key", "/key"],
  ["OpenRouter, in a browser", "/key login"],
] as const;

export const BUILTIN_COMMANDS: readonly Command[] = inGroupOrder<Command>([
  helpCommand,
  statusCommand,
  {
    name: "btw",
    usage: "<question>",
    summary: "Ask a side question, which is not added to the conversation",
    isReplaceable: true,
    run: async (question, context) => (await import("./btw.ts")).askAside(question, context),
  },
  {
    name: "review",
    usage: "[<base> | <commit>] [<paths>]",
    summary: "Review uncommitted changes, a branch or a commit",
    isReplaceable: true,
    run: async (args, context) => (await import("./review.ts")).review(args, context),
  },
  {
    name: "login",
    summary: "Sign in with a subscription or an API key",
    isReplaceable: true,
    run: () => ({
      kind: "picker",
      title: "Sign in with",
      options: WAYS_TO_SIGN_IN.map(([label, command]) => ({ label, command, detail: command, current: false })),
    }),
  },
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
    summary: "Draft a commit of the staged or this session's changes",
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
]);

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

/** Whether a name always means a built-in command, whatever files there are. */
export function isBuiltinCommand(word: string): boolean {
  return BUILTIN_COMMANDS.some(({ name, isReplaceable }) => name === word && !isReplaceable);
}

export function allCommands(files: readonly PromptFile[]): Command[] {
  const invocable = files.filter(({ userInvocable }) => userInvocable);
  const own = invocable.map((file) => commandFor(file, nameOf(file)));
  return [...BUILTIN_COMMANDS.filter(({ name }) => !own.some((one) => one.name === name)), ...own];
}

/** Lists everything that can be typed: the daily commands, the user's own, the other groups, and then the aliases. */
export function listCommands(files: readonly PromptFile[]): CommandHelp[] {
  const commands = allCommands(files);
  const groupOf = (command: Command): string =>
    BUILTIN_COMMANDS.includes(command) && COMMAND_GROUPS.find(([, names]) => names.includes(command.name))?.[0] ||
    OWN_GROUP;
  const isEarly = (command: Command): boolean => [COMMAND_GROUPS[0]?.[0], OWN_GROUP].includes(groupOf(command));
  const aliases = [...COMMAND_ALIASES.keys()].filter((alias) => !commands.some(({ name }) => name === alias));
  return [
    ...[...commands.filter(isEarly), ...commands.filter((one) => !isEarly(one))]
      .map((one) => ({ name: one.name, usage: one.usage, summary: one.summary, group: groupOf(one) })),
    ...aliases.map((name) => ({ name, summary: aliasNamed(name)?.summary ?? "" })),
  ];
}

/** A skill also matches its folder's name, and a command in a subfolder its file's name, if that is unambiguous. */
function commandNamed(name: string, files: readonly PromptFile[]): Command | undefined {
  const [only, another] = files.filter(({ label, userInvocable }) =>
    userInvocable && slug(label).split(":").at(-1) === name
  );
  const exact = allCommands(files).find((command) => command.name === name);
  return only && !another && (!exact || exact.isReplaceable) ? commandFor(only, name) : exact ?? aliasNamed(name);
}

function aliasNamed(alias: string): Command | undefined {
  const line = COMMAND_ALIASES.get(alias) ?? "";
  const [name, action] = firstWord(line);
  const target = BUILTIN_COMMANDS.find((command) => command.name === name);
  return target && {
    name: alias,
    summary: `Alias for /${line}`,
    isReplaceable: true,
    run: (args, context) => target.run(`${action} ${args}`.trim(), context),
  };
}

/** A skipped file counts too, so that the user is told why it cannot run. */
export function isFileCommand(name: string, { files, skipped }: Pick<PromptLibrary, "files" | "skipped">): boolean {
  return commandNamed(name, files) !== undefined || skippedNamed(name, skipped) !== undefined;
}

function skippedNamed(name: string, skipped: readonly Skipped[]): Skipped | undefined {
  return skipped.find(({ kind, label }) => kind !== "agent" && slug(label) === name);
}

function findCommand(
  name: string,
  { files, skipped }: Pick<PromptLibrary, "files" | "skipped">,
): Command {
  const command = commandNamed(name, files);
  // A file that was meant to replace the default must not go unnoticed.
  const broken = skippedNamed(name, skipped);
  if (command && !(command.isReplaceable && broken)) return command;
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

/** Wraps a skill or a command file as a slash command. */
function commandFor(file: PromptFile, name: string): Command {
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
