import type { Environment } from "../platform/environment.ts";
import { fromSystem } from "../platform/paths.ts";
import { usageError } from "../protocol/errors.ts";
import { SessionHost } from "../session/host.ts";
import type { Invocation } from "./arguments.ts";
import { EXIT } from "./exit_codes.ts";
import type { JsonResult } from "./json_result.ts";
import type { Terminal } from "./terminal.ts";

export interface Launch {
  invocation: Invocation;
  env: Environment;
  terminal: Terminal;
  /** Set when the run must print one JSON object. */
  jsonResult: JsonResult | undefined;
}

/** Opens kolk's settings and store for the working directory, and closes them after `use`. */
export async function withHost<T>(
  { invocation, env, terminal }: Launch,
  attended: boolean,
  use: (host: SessionHost) => Promise<T>,
  halt?: AbortSignal,
): Promise<T> {
  const confirmTrust = async (file: string, settings: string): Promise<boolean> => {
    const answer = await (await import("./plain/dialogs.ts")).askTrust(terminal, file, settings, halt);
    halt?.throwIfAborted();
    return answer ?? terminal.exit(EXIT.interrupted);
  };
  const { action, timeoutSeconds } = invocation;
  let isOpening = true;
  const host = await SessionHost.open({
    lockWait: {
      signal: halt,
      deadline: halt && timeoutSeconds ? timeoutSeconds * 1000 : undefined,
      toWrite: action !== "sessions",
      // An attended session may own the screen once it is open, and its turn reports a failed wait.
      notify: (message) => (isOpening || halt || !attended) && terminal.noteSync(`kolk: ${message}`, "yellow"),
    },
    env,
    cwd: workingDirectory(),
    trustProject: invocation.trustProject,
    confirmTrust: attended ? confirmTrust : undefined,
  });
  isOpening = false;
  try {
    return await use(host);
  } finally {
    host.close();
  }
}

export function workingDirectory(): string {
  try {
    return fromSystem(Deno.cwd());
  } catch {
    throw usageError("The working directory no longer exists. Change to an existing directory.");
  }
}
