import { EFFORT_LIMITS } from "../../config/effort_limits.ts";
import { TrustStore } from "../../config/trust.ts";
import { allocateBudget } from "../../context/budget.ts";
import { splitToolList, translateRule } from "../../extensions/claude_rules.ts";
import type { PromptFile } from "../../extensions/prompts/prompt_file.ts";
import { commandsIn, fill, numbered, type Variables, variablesFor } from "../../extensions/prompts/template.ts";
import { KolkError } from "../../protocol/errors.ts";
import { judge } from "../../safety/judge.ts";
import type { Policy } from "../../safety/policy.ts";
import { IRREVERSIBLE, quote } from "../../safety/verdicts.ts";
import { clip, sizeOf } from "../../tools/output.ts";
import { fenced, quoteWord } from "../../util/text.ts";
import { within } from "../../util/time.ts";
import type { CommandContext, TurnCommand } from "./command.ts";

type Context = CommandContext<
  | "extensions"
  | "models"
  | "paths"
  | "policy"
  | "scrub"
  | "sessionId"
  | "shell"
  | "state"
  | "trustsProject"
  | "workspace"
>;

const [WITHOUT, TRUST] = ["Continue without them", "Trust them until they change"];

/** Builds the turn for a skill or a command file. */
export async function invoke(file: PromptFile, args: string, context: Context): Promise<TurnCommand> {
  const { extensions, sessionId, workspace } = context.services;
  const commands = commandsIn(file.body);
  const grants = splitToolList(file.allowedTools).flatMap((tool) => translateRule("allow", tool).rule ?? []);
  const trusted = await isTrusted(file, { runs: commands, allows: grants.map(({ text }) => text) }, context);
  const variables = variablesFor(file, { id: sessionId, project: workspace.root });
  const outputs = await outputsOf(trusted ? commands : [], {
    args,
    words: numbered(file.body, args),
    variables,
  }, context);
  extensions.open(file);
  return {
    kind: "turn",
    prompt: fill(file, args, variables, outputs),
    terms: { grants: trusted ? grants : [], isDialogue: !file.expectsTools },
  };
}

/** A project's file is an ordinary prompt, but the commands and permissions in it need the user's trust. */
async function isTrusted(
  { scope, path }: PromptFile,
  requested: { runs: string[]; allows: string[] },
  { user, emit, signal, services: { paths, trustsProject } }: Context,
): Promise<boolean> {
  const store = new TrustStore(paths.trust);
  const lines = [
    ...requested.runs.map((command) => `  run ${command}`),
    ...requested.allows.map((rule) => `  ${rule}`),
  ];
  if (scope !== "project" || !lines.length || trustsProject || store.trusts(path, requested)) return true;
  if (!user) {
    const remedy = "To use them, confirm them in a terminal, or pass --trust-project.";
    emit("warning", {
      message: `${path} is not trusted, so its !\`commands\` and allowed-tools are ignored. ${remedy}`,
    });
    return false;
  }
  emit("warning", { message: `${path} requests permission to do this without asking:\n${lines.join("\n")}` });
  const answer = await user.choose("Trust these?", [WITHOUT, TRUST], signal);
  if (answer === null) throw new KolkError("Nothing was run.");
  if (answer !== TRUST) return false;
  await store.confirm(path, requested);
  return true;
}

interface FileArguments {
  args: string;
  /** The positional arguments. */
  words: (string | undefined)[];
  variables: Variables;
}

interface ShellScript {
  script: string;
  variables: Variables;
  words: string[];
}

/** All outputs together take a third of the window, at three bytes to a token. */
const MAX_BYTES = 48_000;

/** Runs a file's !`commands` in order. Returns the output of each one that was allowed. */
async function outputsOf(
  commands: readonly string[],
  given: FileArguments,
  context: Context,
): Promise<Map<string, string>> {
  const { models, shell } = context.services;
  if (!commands.length) return new Map();
  const { window } = await models.model(context.signal);
  await shell.sandbox.verify();
  const outputs: [string, string][] = [];
  for (const command of commands) {
    if (await isAllowed(command, given, context)) outputs.push([command, await run(command, given, context)]);
  }
  const shares = allocateBudget(outputs.map(([, text]) => sizeOf(text)), Math.min(window, MAX_BYTES));
  return new Map(outputs.map(([command, whole], index) => {
    const text = clip(whole, shares[index] ?? 0);
    if (text !== whole) {
      context.emit("warning", { message: `The output of ${quote(command)} was truncated to fit the context window.` });
    }
    // An `@` inside a code block is not treated as a mention.
    return [command, /[\n@`]/.test(text) ? `\n${fenced(text)}\n` : text];
  }));
}

/** The arguments reach a command as variables and as `$0`, `$1` and so on, so that nothing in them is ever code. */
function scriptFor(command: string, { args, words, variables }: FileArguments, home: string): ShellScript {
  return {
    script: command.replace(/\$ARGUMENTS\[(\d+)\]/g, "$${$1}"),
    variables: { ...variables, ARGUMENTS: args },
    words: words.map((word = "") => word.startsWith("~/") ? home + word.slice(1) : word),
  };
}

/** The user's own commands need no approval. */
async function isAllowed(command: string, given: FileArguments, context: Context): Promise<boolean> {
  const { policy, paths } = context.services;
  const { places, rules, plan, git } = policy();
  const { script, variables, words } = scriptFor(command, given, paths.home);
  const env = { ...places.env, ...variables, ...Object.fromEntries(words.entries()), "@": words.slice(1).join(" ") };
  const inlinePolicy: Policy = {
    tier: "full-auto",
    rules,
    plan,
    git,
    places: { ...places, env: { ...env, "*": env["@"] } },
  };
  const { outcome, rule, reason } = await judge("bash", { kind: "command", command: script }, inlinePolicy);
  if (outcome === "allow") return true;
  // The rest of a reason is advice for a model.
  const why = outcome === "deny" || rule === IRREVERSIBLE
    ? reason.replace(/(?<=\.)\s[^`]*$/, "")
    : "It could reveal files that your rules deny.";
  context.emit("warning", { message: `${quote(command)} was not run. ${why}` });
  return false;
}

async function run(command: string, given: FileArguments, context: Context): Promise<string> {
  const { signal, progress, emit, services: { shell, scrub, state, paths } } = context;
  const seconds = EFFORT_LIMITS[state.settings.effort].shellSeconds;
  const { script, variables, words: [first = "", ...others] } = scriptFor(command, given, paths.home);
  const settings = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  progress(`running ${quote(command)}`);
  const job = await shell.start(
    ["env", ...settings, shell.program, "-c", script, first, ...others].map(quoteWord).join(" "),
  );
  await within(seconds * 1000, job.finished, signal).finally(() => job.running && job.stop());
  const failure = job.stopped && job.exitCode !== 0
    ? `timed out after ${seconds} s`
    : job.exitCode && `exited with ${job.exitCode}`;
  if (failure) emit("warning", { message: `${quote(command)} ${failure}.` });
  return [scrub(job.takeOutput(MAX_BYTES, scrub)).trimEnd(), failure && `[Command ${failure}.]`].filter(Boolean).join(
    "\n",
  );
}
