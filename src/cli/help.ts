// Loading commander takes longer than the rest of a launch, so it is used only to wrap help and suggest flags.
import { Command, Help } from "commander";
import { BUILD, describeBuild } from "../platform/build_info.ts";
import { type KolkError, messageOf, usageError } from "../protocol/errors.ts";
import type { CommandHelp } from "../session/client.ts";
import { COMMAND_ALIASES, COMMAND_GROUPS, slashNames } from "../session/commands/groups.ts";
import { BUILTIN_COMMANDS } from "../session/commands/registry.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import type { UnknownFlag } from "./arguments.ts";
import { completionScript } from "./completions.ts";
import { slashCommandHint } from "./did_you_mean.ts";
import { EXIT } from "./exit_codes.ts";
import { FLAG_LIST, spellingsOf, type Verb, VERB_NAMES, VERBS } from "./flags.ts";
import type { Launch } from "./launch.ts";

type Row = readonly [term: string, meaning: string];

/** A paragraph, and the rows below it. */
type Section = readonly [heading: string, rows?: readonly Row[]];

const WIDTH = { min: 60, max: 110, maxTerm: 30 };

const ABOUT = "kolk is a terminal coding agent for the model on your own machine. It detects Ollama automatically; " +
  "any OpenAI-compatible server, key or subscription works too.";

const USAGE_ROWS: readonly Row[] = [
  ["kolk [prompt]", "start a session; runs one turn if stdin or stdout is not a terminal"],
  ["kolk -p <prompt>", "run one turn, or one slash command, and exit"],
  ["kolk -r", "resume the latest session in this directory"],
];

const USUAL_FLAGS = ["model", "permission", "effort", "allow", "output-format"];

const EXIT_MEANINGS: Record<keyof typeof EXIT, string> = {
  ok: "success",
  failed: "the turn failed, or the project's check still fails",
  usage: "invalid usage or settings",
  stopped: "stopped by a limit",
  needs_approval: "a tool call needed approval in a non-interactive run",
  interrupted: "interrupted",
};

export function printHelp({ invocation: { words, completions }, terminal }: Launch): number {
  const columns = terminal.stdoutIsTerminal ? tryOrUndefined(() => Deno.consoleSize().columns) : undefined;
  // `kolk serve --help` has a topic too, and a prompt before `--help` has none.
  const topic = words[0] === "help" && words[1] || VERB_NAMES.find((verb) => verb !== "help" && verb === words[0]);
  terminal.print(completions ? completionScript(completions) : helpText(topic, columns));
  return EXIT.ok;
}

/** `topic` is a command of either kind, or a flag without its dashes. */
export function helpText(topic?: string, columns = WIDTH.max): string {
  const width = Math.min(Math.max(columns, WIDTH.min), WIDTH.max);
  return `${
    (!topic ? overview() : topic.toLowerCase() === "all" ? allSections() : sectionsOn(topic)).map((section) =>
      draw(section, width)
    ).join("\n\n")
  }\n`;
}

function introduction(): Section[] {
  return [
    [`${ABOUT}\nkolk ${describeBuild(BUILD)}. Copyright the kolk authors. Licence: MIT.`],
    ["Usage:", [...USAGE_ROWS, ...VERB_NAMES.map(verbRow)]],
  ];
}

/** Describes what is needed every day, and only names the rest. */
function overview(): Section[] {
  const [[, daily] = ["", []], ...others] = COMMAND_GROUPS;
  const described = BUILTIN_COMMANDS.filter(({ name }) => daily.includes(name));
  const [usual, rare] = [true, false].map((isUsual) =>
    FLAG_LIST.filter(({ name, verb }) => !verb && USUAL_FLAGS.includes(name) === isUsual)
  );
  return [
    ...introduction(),
    ["Slash commands (in a session, or after -p):", [
      ...described.map(({ name, summary }): Row => [`/${name}`, summary]),
      ...others.map(([title, names]): Row => [title, slashNames(names)]),
    ]],
    ["Options:", [...usual!.map(flagRow), ["More", rare!.map(({ name }) => `--${name}`).join(" ")]]],
  ];
}

function allSections(): Section[] {
  return [
    ...introduction(),
    [optionsHeading(undefined), flagRows(undefined)],
    ...VERB_NAMES.flatMap(optionsOf),
    ...COMMAND_GROUPS.map(([title, names]): Section => [
      `Slash commands, ${title.toLowerCase()}:`,
      BUILTIN_COMMANDS.filter(({ name }) => names.includes(name)).map(slashRow),
    ]),
    ["Exit codes:", Object.entries(EXIT_MEANINGS).map(([name, text]) => [`${EXIT[name as keyof typeof EXIT]}`, text])],
  ];
}

function sectionsOn(topic: string): Section[] {
  const word = topic.toLowerCase();
  const verb = VERB_NAMES.find((name) => name === word);
  const bare = word.replace(/^\//, "");
  const slash = BUILTIN_COMMANDS.find(({ name }) => name === (COMMAND_ALIASES.get(bare)?.split(" ")[0] ?? bare));
  const flags = verb ? [] : FLAG_LIST.filter(({ name }) => name === word);
  if (!verb && !slash && !flags.length) {
    throw usageError("Unknown command. 'kolk help' lists the commands; to send a prompt, put it in quotes after -p.");
  }
  return [
    ...verb ? [["Usage:", [verbRow(verb)]] as const, ...optionsOf(verb)] : [],
    ...flags.map((flag): Section => [optionsHeading(flag.verb), [flagRow(flag)]]),
    ...slash ? [["Slash commands (in a session, or after -p):", [slashRow(slash)]] as const] : [],
  ];
}

function verbRow(verb: Verb): Row {
  return [`kolk ${verb}`, VERBS[verb]];
}

function slashRow({ name, usage, summary }: CommandHelp): Row {
  return [usage ? `/${name} ${usage}` : `/${name}`, summary];
}

function optionsOf(verb: Verb): Section[] {
  const rows = flagRows(verb);
  return rows.length ? [[optionsHeading(verb), rows]] : [];
}

function optionsHeading(verb: Verb | undefined): string {
  return verb ? `Options for 'kolk ${verb}':` : "Options:";
}

function flagRows(verb: Verb | undefined): Row[] {
  return FLAG_LIST.filter((flag) => flag.verb === verb).map(flagRow);
}

function flagRow(flag: typeof FLAG_LIST[number]): Row {
  return [
    spellingsOf(flag).join(", ") + (flag.value ? ` <${flag.value}>` : ""),
    flag.choices ? flag.help.replace(/(?= \(default)|$/, `: ${flag.choices.join(", ")}`) : flag.help,
  ];
}

function draw([heading, rows = []]: Section, width: number): string {
  const wrapper = Object.assign(new Help(), { minWidthToWrap: 1 });
  const termWidth = Math.min(WIDTH.maxTerm, Math.max(...rows.map(([term]) => term.length)));
  const lines = rows.map(([term, meaning]) => {
    const margin = `\n${" ".repeat(termWidth + 4)}`;
    const wrapped = wrapper.boxWrap(meaning, width - termWidth - 4).replaceAll("\n", margin);
    return `  ${term.length > termWidth ? term + margin : term.padEnd(termWidth + 2)}${wrapped}`;
  });
  return [wrapper.boxWrap(heading, width), ...lines].join("\n");
}

/** What other programs call kolk's flags. */
const FLAG_SYNONYMS = new Map(Object.entries({
  "-v": "--version",
  "--max-turns": "--max-rounds",
  "--max-budget-usd": "--max-cost",
  "--json-schema": "--output-schema",
  "--allowedtools": "--allow",
  "--allowed-tools": "--allow",
  "--permission-mode": "-P",
}));

/** Suggests the slash command that takes this flag, or else a similar flag. */
export function withSuggestion(error: UnknownFlag): KolkError {
  const moved = slashCommandHint(error.words, error.flag);
  if (moved) return usageError(moved);
  const ours = FLAG_SYNONYMS.get(error.flag.toLowerCase());
  if (ours) return usageError(`Unknown option ${error.flag}. Did you mean ${ours}?`);
  const program = new Command().helpOption(false).exitOverride().configureOutput({ writeErr: () => {} });
  for (const flag of FLAG_LIST) program.option(spellingsOf(flag).join(", "));
  try {
    program.parse([error.flag], { from: "user" });
  } catch (refusal) {
    const suggestion = /Did you mean.*\?/.exec(messageOf(refusal))?.[0];
    if (suggestion) return usageError(`Unknown option ${error.flag}. ${suggestion}`);
  }
  return error;
}
