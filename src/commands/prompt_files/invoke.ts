import { TrustStore } from "../../config/trust.ts";
import { splitToolList, translateRule } from "../../extensions/claude_rules.ts";
import type { PromptFile } from "../../extensions/prompts/prompt_file.ts";
import { commandsIn, fill, numbered, variablesFor } from "../../extensions/prompts/template.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { CommandContext, TurnCommand } from "../command.ts";
import { outputsOf } from "./inline_commands.ts";

const [WITHOUT, TRUST] = ["Go on without them", "Trust them until they change"];

/** The turn that a skill or a command file stands for. */
export async function invoke(file: PromptFile, args: string, context: CommandContext): Promise<TurnCommand> {
  const { extensions, session } = context;
  const commands = commandsIn(file.body);
  const grants = splitToolList(file.allowedTools).flatMap((tool) => translateRule("allow", tool).rule ?? []);
  const trusted = await isTrusted(file, { runs: commands, allows: grants.map(({ text }) => text) }, context);
  const variables = variablesFor(file, session);
  const outputs = await outputsOf(trusted ? commands : [], {
    args,
    words: numbered(file.body, args),
    variables,
    scope: file.scope,
  }, context);
  extensions.open(file);
  return {
    kind: "turn",
    prompt: fill(file, args, variables, outputs),
    terms: { grants: trusted ? grants : [], isDialogue: !file.expectsTools },
  };
}

/** A clone's file is a prompt like any other, but what it would run or allow needs a yes. */
async function isTrusted(
  { scope, path }: PromptFile,
  powers: { runs: string[]; allows: string[] },
  { paths, trustsProject, user, emit, signal }: CommandContext,
): Promise<boolean> {
  const store = new TrustStore(paths.trust);
  const lines = [...powers.runs.map((command) => `  run ${command}`), ...powers.allows.map((rule) => `  ${rule}`)];
  if (scope !== "project" || !lines.length || trustsProject || store.trusts(path, powers)) return true;
  if (!user) {
    const remedy = "To use them, confirm them in a terminal, or pass --trust-project.";
    emit("warning", {
      message: `${path} is not trusted, so its !\`commands\` and allowed-tools are ignored. ${remedy}`,
    });
    return false;
  }
  emit("warning", { message: `${path} wants to, without asking:\n${lines.join("\n")}` });
  const answer = await user.choose("Trust these?", [WITHOUT, TRUST], signal);
  if (answer === null) throw new KolkError("Nothing was run.");
  if (answer !== TRUST) return false;
  await store.confirm(path, powers);
  return true;
}
