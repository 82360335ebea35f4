import { messageOf } from "../../protocol/errors.ts";
import { judge } from "../../safety/judge.ts";
import type { Policy } from "../../safety/policy.ts";
import { oneLine, quoteWord } from "../../util/text.ts";
import { within } from "../../util/time.ts";
import { plainText } from "../files/search_candidates.ts";
import { CallRefused, type KeptApprovals, PermissionGate } from "../pipeline/permission_gate.ts";
import type { CallContext } from "../pipeline/pipeline.ts";
import { startServerProcess } from "../shell/server_process.ts";
import type { Shell } from "../shell/shell.ts";
import type { FileChange, PathResolver } from "../tool.ts";
import { ErrorTracker } from "./error_tracker.ts";
import { findServer, type FoundServer, languageOf } from "./servers.ts";

export interface DiagnosticsDeps {
  shell: Shell;
  resolver: PathResolver;
  approvals: KeptApprovals;
  policy(): Policy;
  isHidden(path: string): boolean;
  /** The files that the model has seen, the latest last. */
  seenPaths(): string[];
  /** The files that the turn has changed. */
  changedPaths(): string[];
  notice(message: string): void;
}

type Context = Pick<CallContext, "user" | "signal" | "log" | "iteration"> & { call: string };

interface RunningServer {
  name: string;
  tracker: ErrorTracker;
  isConfined: boolean;
  stop(): Promise<void>;
}

/** What comes later is reported with the result of a later call. */
const DEADLINE_MS = 5000;
const MAX_SERVERS = 4;
const MAX_OTHER_FILES = 10;
const MAX_FILE_BYTES = 500_000;
const MAX_ERRORS = 10;

/** Reports the errors that the model's edits cause, using the language servers that are installed. */
export class Diagnostics {
  /** By command and root. The latest to be used is last. */
  readonly #running = new Map<string, RunningServer>();
  /** The commands that have failed, or that the user has declined. */
  readonly #givenUp = new Set<string>();

  constructor(private readonly deps: DiagnosticsDeps) {}

  /** Never throws, because the file has been written whatever happens here. */
  async review(change: FileChange, context: Context): Promise<string | undefined> {
    const { resolver, shell, seenPaths, changedPaths, isHidden } = this.deps;
    const found = findServer(change.path, resolver.workspace, shell.env);
    if (!found || this.#givenUp.has(found.command) || change.after.length > MAX_FILE_BYTES) return undefined;
    const server = await this.#serverFor(found, context).catch((error) => this.#giveUp(found, error, context));
    if (!server) return undefined;

    const isRelated = (path: string): boolean =>
      path !== change.path && path.startsWith(`${found.root}/`) && !!languageOf(found.kind, path) && !isHidden(path);
    const others = new Map(
      seenPaths().filter(isRelated).slice(-MAX_OTHER_FILES).flatMap((path) => {
        const text = plainText(path, MAX_FILE_BYTES);
        return text === undefined ? [] : [[path, text] as const];
      }),
    );
    // A server that has missed one deadline is not waited for again until it has caught up.
    const waitMs = server.tracker.isBusy ? 0 : DEADLINE_MS;
    const checked = server.tracker.check(change, others, changedPaths().filter(isRelated))
      .catch((error) => this.#running.get(keyOf(found)) === server && this.#giveUp(found, error, context));
    await within(waitMs, checked, context.signal).catch(() => {});
    return this.#report(server);
  }

  /** Returns the errors that arrived after their call's deadline. */
  takeLateReports(): string[] {
    return [...this.#running.values()].flatMap((server) => this.#report(server) ?? []);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#running.keys()].map((key) => this.#stop(key)));
  }

  #report({ name, tracker }: RunningServer): string | undefined {
    const errors = tracker.takeNewErrors();
    const lines = errors.slice(0, MAX_ERRORS)
      .map(({ path, line, message }) => `${this.deps.resolver.show(path)}:${line}: ${oneLine(message, 300)}`);
    if (errors.length > MAX_ERRORS) lines.push(`… and ${errors.length - MAX_ERRORS} more`);
    return lines.length ? `New errors from ${name}:\n${lines.join("\n")}` : undefined;
  }

  /** A language server runs the project's plugins and build scripts, so it is a command like any other. */
  async #serverFor(found: FoundServer, context: Context): Promise<RunningServer | undefined> {
    const { shell, policy } = this.deps;
    const key = keyOf(found);
    const known = this.#running.get(key);
    const { outcome } = await judge("bash", { kind: "command", command: found.command }, policy());
    if (known && outcome !== "deny" && known.isConfined === shell.sandbox.isOn()) {
      this.#running.delete(key);
      return this.#running.set(key, known).get(key);
    }
    await this.#stop(key);
    if (outcome === "deny") return undefined;
    if (outcome === "ask") await this.#askToStart(found, context);
    for (const oldest of [...this.#running.keys()].slice(0, 1 - MAX_SERVERS)) await this.#stop(oldest);

    const { LanguageClient } = await import("./language_client.ts");
    const process = await startServerProcess(shell, found.command, found.kind.variables);
    const client = new LanguageClient(found, process);
    const ready = client.initialize();
    // The tracker reports the failure.
    ready.catch(() => {});
    const server = {
      name: found.kind.program.replace(/-langserver$/, ""),
      tracker: new ErrorTracker(client, ready),
      isConfined: shell.sandbox.isOn(),
      stop: (): Promise<void> => (client.dispose(), process.end()),
    };
    this.#running.set(key, server);
    return server;
  }

  #askToStart({ command }: FoundServer, { call, user, signal, log, iteration }: Context): Promise<void> {
    const { policy, approvals } = this.deps;
    const text = `${command}\nThis language server checks edits for errors, and may run the project's code.`;
    return new PermissionGate({
      call: { id: call, name: "bash", summary: `bash ${command}` },
      policy,
      approvals,
      user,
      signal,
      onDecision: (outcome, via) => log("gate_decision", { iteration, toolName: "diagnostics", outcome, via }),
    }).admit({ access: { kind: "command", command }, preview: () => Promise.resolve({ kind: "text", text }) });
  }

  async #giveUp(found: FoundServer, error: unknown, { signal }: Context): Promise<undefined> {
    const { command } = found;
    if (error instanceof CallRefused ? error.outcome === "needs_approval" : !signal.aborted) {
      const why = error instanceof CallRefused
        ? `needs approval. To allow it, add --allow ${quoteWord(`bash(${command})`)}`
        : `failed (${oneLine(messageOf(error), 200)}). Run it in a terminal to see why, or set "diagnostics" to false`;
      this.deps.notice(`Edits are not checked for type errors, because \`${command}\` ${why}.`);
    }
    if (!signal.aborted) this.#givenUp.add(command);
    await this.#stop(keyOf(found));
    return undefined;
  }

  async #stop(key: string): Promise<void> {
    const server = this.#running.get(key);
    this.#running.delete(key);
    await server?.stop();
  }
}

function keyOf({ command, root }: FoundServer): string {
  return `${command} in ${root}`;
}
