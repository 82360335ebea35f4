import { EFFORT_LIMITS } from "../../config/effort_limits.ts";
import type { PromptFile } from "../../extensions/prompts/prompt_file.ts";
import type { Variables } from "../../extensions/prompts/template.ts";
import { within } from "../../util/time.ts";
import { fenced, quoteWord } from "../../util/text.ts";
import { allocateBudget } from "../../context/budget.ts";
import { judge } from "../../safety/judge.ts";
import type { Policy } from "../../safety/policy.ts";
import { parseRule, READ_ONLY_RULE } from "../../safety/rules.ts";
import { IRREVERSIBLE, quote } from "../../safety/verdicts.ts";
import { clip, sizeOf } from "../../tools/output.ts";
import type { CommandContext } from "../command.ts";

interface Occasion {
  args: string;
  /** By number. */
  words: (string | undefined)[];
  variables: Variables;
  scope: PromptFile["scope"];
}

interface Invocation {
  script: string;
  variables: Variables;
  words: string[];
}

/** All outputs together take a third of the window, at three bytes to a token. */
const MAX_BYTES = 48_000;

/** Runs a file's !`commands`, in order. Gives by command what is to stand in its place, unless it was refused. */
export async function outputsOf(
  commands: readonly string[],
  occasion: Occasion,
  context: CommandContext,
): Promise<Map<string, string>> {
  if (!commands.length) return new Map();
  const { window } = await context.model();
  await context.shell.sandbox.verify();
  const outputs: [string, string][] = [];
  for (const command of commands) {
    if (await isAllowed(command, occasion, context)) outputs.push([command, await run(command, occasion, context)]);
  }
  const shares = allocateBudget(outputs.map(([, text]) => sizeOf(text)), Math.min(window, MAX_BYTES));
  return new Map(outputs.map(([command, whole], index) => {
    const text = clip(whole, shares[index] ?? 0);
    if (text !== whole) {
      context.emit("warning", { message: `The output of ${quote(command)} is cut to fit the window.` });
    }
    // In code, an `@` is no mention.
    return [command, /[\n@`]/.test(text) ? `\n${fenced(text)}\n` : text];
  }));
}

/** The arguments reach a command as variables and as `$0`, `$1` and so on, so that nothing in them is ever code. */
function invocationOf(command: string, { args, words, variables }: Occasion, home: string): Invocation {
  return {
    script: command.replace(/\$ARGUMENTS\[(\d+)\]/g, "$${$1}"),
    variables: { ...variables, ARGUMENTS: args },
    words: words.map((word = "") => word.startsWith("~/") ? home + word.slice(1) : word),
  };
}

/** The user's own need no approval. Those that kolk ships have been approved by nobody, so they may only read. */
async function isAllowed(command: string, occasion: Occasion, context: CommandContext): Promise<boolean> {
  const { places, rules, plan, git } = context.policy();
  const { script, variables, words } = invocationOf(command, occasion, context.paths.home);
  const env = { ...places.env, ...variables, ...Object.fromEntries(words.entries()), "@": words.slice(1).join(" ") };
  const policy: Policy = occasion.scope === "built-in"
    ? { tier: "ask", rules: [parseRule(READ_ONLY_RULE, "session"), ...rules], places, git }
    : { tier: "full-auto", rules, plan, git, places: { ...places, env: { ...env, "*": env["@"] } } };
  const { outcome, rule, reason } = await judge("bash", { kind: "command", command: script }, policy);
  if (outcome === "allow") return true;
  // The rest of a reason is advice for a model.
  const why = outcome === "deny" || rule === IRREVERSIBLE
    ? reason.replace(/(?<=\.)\s[^`]*$/, "")
    : "It could show what you deny reading.";
  context.emit("warning", { message: `${quote(command)} was not run. ${why}` });
  return false;
}

async function run(command: string, occasion: Occasion, context: CommandContext): Promise<string> {
  const { shell, scrub, signal, progress, emit, sessionSettings: dials } = context;
  const seconds = EFFORT_LIMITS[dials().effort].shellSeconds;
  const { script, variables, words: [first = "", ...others] } = invocationOf(command, occasion, context.paths.home);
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
  return [scrub(job.takeOutput(MAX_BYTES, scrub)).trimEnd(), failure && `[It ${failure}.]`].filter(Boolean).join("\n");
}
