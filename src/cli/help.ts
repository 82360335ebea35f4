// commander takes longer to load than all the rest of a launch, so it only words the help and the usage errors.
import { Command } from "commander";
import { messageOf } from "../protocol/errors.ts";
import { drawView } from "../protocol/view_text.ts";
import { builtinCommandsView } from "../session/help.ts";
import { FLAG_LIST } from "./flags.ts";
import { VERSION } from "./version.ts";

const WAYS_TO_START = `Commands:
  kolk [prompt]      open a session; one turn only when stdin or stdout is no terminal
  kolk -p <prompt>   run one turn, or one slash command, and exit
  kolk sessions      list the stored sessions
  kolk help          print this help`;

const EXIT_CODES = `Exit codes:
  0 finished   1 failed   2 bad usage or settings   3 stopped by a limit
  4 a call needed approval and nobody could be asked   130 interrupted`;

function program(): Command {
  const command = new Command("kolk").usage("[options] [prompt]").helpOption(false);
  for (const { name, short, value, help } of FLAG_LIST) {
    command.option([short && `-${short},`, `--${name}`, value && `<${value}>`].filter(Boolean).join(" "), help);
  }
  return command;
}

export function helpText(): string {
  return [
    `kolk ${VERSION}: a terminal coding agent for the model on your own machine.`,
    program().configureHelp({ helpWidth: 100 }).helpInformation().trimEnd(),
    WAYS_TO_START,
    `Slash commands work wherever a prompt does:\n${drawView(builtinCommandsView()).replace(/^/gm, "  ")}`,
    EXIT_CODES,
  ].join("\n\n");
}

/** "Did you mean --model?" for a flag that is nearly right. */
export function suggestionFor(flag: string): string | undefined {
  try {
    program().exitOverride().configureOutput({ writeErr: () => {} }).parse([flag], { from: "user" });
    return undefined;
  } catch (error) {
    return /Did you mean.*\?/.exec(messageOf(error))?.[0];
  }
}
