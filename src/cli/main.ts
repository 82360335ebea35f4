import { BUILD } from "../platform/build_info.ts";
import { type Environment, wantsDebugOutput } from "../platform/environment.ts";
import { asKolkError, KolkError } from "../protocol/errors.ts";
import { emptyOutcome } from "../protocol/outcome.ts";
import { parseArguments, UnknownFlag } from "./arguments.ts";
import { EXIT } from "./exit_codes.ts";
import { JsonResult } from "./json_result.ts";
import type { Launch } from "./launch.ts";
import { Terminal } from "./terminal.ts";

/** Reads the arguments, loads the one front end that they ask for, and returns the exit code. */
export async function main(argv: readonly string[], env: Environment): Promise<number> {
  const terminal = new Terminal(env);
  let jsonResult: JsonResult | undefined;
  const report = (cause: unknown): number => {
    const { kind, message } = asKolkError(cause);
    terminal.note(`kolk: ${message}`, "red");
    if (wantsDebugOutput(env) && cause instanceof Error && !(cause instanceof KolkError)) {
      terminal.note(cause.stack ?? "");
    }
    if (kind !== "usage") jsonResult?.print(emptyOutcome("failed", message));
    return EXIT[kind];
  };
  const crash = (event: Event, cause: unknown): void => {
    event.preventDefault();
    terminal.exit(report(cause));
  };
  addEventListener("unhandledrejection", (event) => crash(event, event.reason));
  addEventListener("error", (event) => crash(event, event.error));
  try {
    const invocation = parseArguments(argv);
    if (invocation.action === "run" && invocation.format === "json") jsonResult = new JsonResult(terminal);
    return await dispatch({ invocation, env, terminal, jsonResult });
  } catch (error) {
    return report(error instanceof UnknownFlag ? (await import("./help.ts")).withSuggestion(error) : error);
  } finally {
    await terminal.flush();
  }
}

async function dispatch(launch: Launch): Promise<number> {
  const { invocation: { action, oneShot, plain, format, words }, env, terminal } = launch;
  switch (action) {
    case "version":
      terminal.print(`kolk ${BUILD.version}\n`);
      return EXIT.ok;
    case "help":
      return (await import("./help.ts")).printHelp(launch);
    case "sessions":
      return (await import("./list_sessions.ts")).listSessions(launch);
    case "serve":
      if (launch.invocation.serve.wire === "acp") return (await import("./serve_acp.ts")).serveEditor(launch);
      if (launch.invocation.serve.wire === "stdio") return (await import("./serve.ts")).serveOverPipes(launch);
      return (await import("./serve.ts")).serveHttp(launch);
    case "uninstall":
      return (await import("./uninstall.ts")).uninstall(launch);
    case "run": {
      if (!oneShot && /^[a-z-]+$/i.test(words[0] ?? "")) {
        (await import("./did_you_mean.ts")).rejectMistypedCommand(words);
      }
      const onScreen = Deno.stdin.isTerminal() && terminal.stdoutIsTerminal && terminal.stderrIsTerminal;
      if (!onScreen || oneShot || format !== "text") return (await import("./one_shot.ts")).runOnce(launch);
      if (plain || env.TERM === "dumb") return (await import("./plain/repl.ts")).runRepl(launch);
      return (await import("./full_screen.ts")).openFullScreen(launch);
    }
  }
}
