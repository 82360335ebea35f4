import { type Environment, wantsDebugOutput } from "../platform/environment.ts";
import { asKolkError, KolkError, usageError } from "../protocol/errors.ts";
import { parseArguments, UnknownFlag } from "./arguments.ts";
import { EXIT } from "./exit_codes.ts";
import type { Launch } from "./open.ts";
import { Terminal } from "./terminal.ts";
import { VERSION } from "./version.ts";

/** Reads the arguments, loads the one front end that they ask for, and gives the exit code. */
export async function main(argv: readonly string[], env: Environment): Promise<number> {
  const terminal = new Terminal(env);
  const report = (cause: unknown): number => {
    const { kind, message } = asKolkError(cause);
    terminal.note(`kolk: ${message}`, "red");
    if (wantsDebugOutput(env) && cause instanceof Error && !(cause instanceof KolkError)) {
      terminal.note(cause.stack ?? "");
    }
    return EXIT[kind];
  };
  addEventListener("unhandledrejection", ({ reason }) => Deno.exit(report(reason)));
  addEventListener("error", ({ error }) => Deno.exit(report(error)));
  try {
    return await dispatch({ invocation: parseArguments(argv), env, terminal });
  } catch (error) {
    const suggestion = error instanceof UnknownFlag && (await import("./help.ts")).suggestionFor(error.flag);
    return report(suggestion ? usageError(`Unknown option ${error.flag}. ${suggestion}`) : error);
  }
}

async function dispatch(launch: Launch): Promise<number> {
  const { invocation: { action, oneShot, format }, terminal } = launch;
  switch (action) {
    case "version":
      terminal.answer(`kolk ${VERSION}\n`);
      return EXIT.ok;
    case "help":
      terminal.answer(`${(await import("./help.ts")).helpText()}\n`);
      return EXIT.ok;
    case "sessions":
      return (await import("./list_sessions.ts")).listSessions(launch);
    case "serve":
    case "uninstall":
      throw usageError(`This version of kolk has no '${action}'. 'kolk help' lists what it has.`);
    case "run": {
      const onScreen = Deno.stdin.isTerminal() && terminal.answersOnScreen && terminal.notesOnScreen;
      if (onScreen && !oneShot && format === "text") return (await import("./conversation.ts")).converse(launch);
      return (await import("./one_shot.ts")).runOnce(launch);
    }
  }
}
