import * as z from "zod/mini";
import { KolkError } from "../../protocol/errors.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { within } from "../../util/time.ts";
import { parseJson } from "../../util/validate.ts";
import type { HeldProcess, StartOptions } from "../process_groups.ts";
import { processesInSession } from "../process_table.ts";
import { cannotConfine } from "./confinement.ts";
import type { Restrictions } from "./landlock.ts";
import {
  LAUNCHER_ENVIRONMENT,
  launcherCommand,
  linesOf,
  type Report,
  type Request,
  toLine,
} from "./launcher_protocol.ts";

/** A command can stop the launcher with a signal, and that must not hang kolk. */
const REPLY_TIMEOUT_MS = 20_000;

const command = z.int();
const report: z.ZodMiniType<Report> = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("spawned"), command, pid: z.int() }),
  z.object({ type: z.literal("failed"), command, message: z.string() }),
  z.object({ type: z.literal("output"), command, base64: z.string() }),
  z.object({ type: z.literal("drained"), command }),
  z.object({ type: z.literal("exited"), command, code: z.int() }),
]);

/** Starts a launcher process and sends it commands. It shares their sandbox, so its reports are not trusted. */
export class SandboxLauncher {
  readonly ready: Promise<void>;
  readonly #child: Deno.ChildProcess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #commands = new Map<number, RemoteProcess>();
  #started = 0;
  #usable = true;

  constructor(restrictions: Restrictions) {
    const [program, ...args] = launcherCommand("confine");
    const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    const place = { cwd: "/", env: LAUNCHER_ENVIRONMENT, clearEnv: true, detached: true };
    this.#child = new Deno.Command(program, { args, ...place, ...pipes }).spawn();
    this.#input = this.#child.stdin.getWriter();
    this.#send(restrictions);
    this.ready = this.#awaitReadiness();
  }

  get usable(): boolean {
    return this.#usable;
  }

  get idle(): boolean {
    return this.#commands.size === 0;
  }

  async spawn(argv: string[], options: StartOptions): Promise<HeldProcess> {
    if (!this.#usable) throw launcherLost();
    const command = ++this.#started;
    const remote = new RemoteProcess(this.#child.pid, (type) => this.#send({ type, command }));
    this.#commands.set(command, remote);
    this.#send({ type: "spawn", command, argv, options });
    const held = await within(REPLY_TIMEOUT_MS, remote.held);
    if (held) return held;
    await this.close();
    throw launcherLost();
  }

  async close(): Promise<void> {
    this.#usable = false;
    tryOrUndefined(() => this.#child.kill("SIGKILL"));
    await this.#input.close().catch(() => {});
    await this.#child.status;
  }

  async #awaitReadiness(): Promise<void> {
    const complaint = new Response(this.#child.stderr).text();
    const confined = new Promise<boolean>((resolve) => this.#listen(() => resolve(true)).then(() => resolve(false)));
    if (await within(REPLY_TIMEOUT_MS, confined)) return;
    await this.close();
    throw cannotConfine((await complaint).trim().split("\n")[0] || "its launcher did not start");
  }

  async #listen(onReady: () => void): Promise<void> {
    try {
      for await (const line of linesOf(this.#child.stdout)) {
        const message = z.parse(report, parseJson(line));
        if (message.type === "ready") onReady();
        else if (this.#commands.get(message.command)?.onReport(message) === "over") {
          this.#commands.delete(message.command);
        }
      }
    } catch {
      // A launcher that sends an invalid message is treated as dead.
    }
    await this.close();
    for (const remote of this.#commands.values()) remote.abandon();
    this.#commands.clear();
  }

  #send(message: Request | Restrictions): void {
    // A dead launcher is detected when its output ends.
    this.#input.write(toLine(message)).catch(() => {});
  }
}

const KILLED = 128 + 9;
const LAUNCHER_DIED_NOTE = "\n[The sandbox's launcher exited, so this command was killed.]\n";

function launcherLost(): KolkError {
  return new KolkError("The sandbox's launcher is not responding, so nothing was run. Run the command again.");
}

/** Represents a process that the launcher started, based on the launcher's reports. */
class RemoteProcess {
  readonly #held = Promise.withResolvers<HeldProcess>();
  readonly #exit = Promise.withResolvers<number>();
  readonly #output: ReadableStream<Uint8Array<ArrayBuffer>>;
  #sink: ReadableStreamDefaultController<Uint8Array<ArrayBuffer>> | undefined;
  #pid: number | undefined;

  constructor(private readonly launcherPid: number, private readonly ask: (type: "release" | "discard") => void) {
    this.#output = new ReadableStream({
      start: (controller) => void (this.#sink = controller),
      cancel: () => {
        this.#sink = undefined;
        ask("discard");
      },
    });
  }

  get held(): Promise<HeldProcess> {
    return this.#held.promise;
  }

  onReport(report: Report): "running" | "over" {
    switch (report.type) {
      case "failed":
        this.#held.reject(new Error(report.message));
        return "over";
      case "spawned":
        this.#adopt(report.pid);
        break;
      case "output":
        this.#sink?.enqueue(Uint8Array.fromBase64(report.base64));
        break;
      case "drained":
        this.#endOutput();
        break;
      case "exited":
        this.#pid = undefined;
        this.#exit.resolve(report.code);
    }
    return this.#pid === undefined && !this.#sink ? "over" : "running";
  }

  /** Kills the process, because its output and exit code are lost along with the launcher. */
  abandon(): void {
    this.#held.reject(launcherLost());
    for (const { pid } of this.#pid === undefined ? [] : processesInSession(this.#pid)) {
      tryOrUndefined(() => Deno.kill(pid, "SIGKILL"));
    }
    this.#sink?.enqueue(new TextEncoder().encode(LAUNCHER_DIED_NOTE));
    this.#endOutput();
    this.#exit.resolve(KILLED);
  }

  #adopt(pid: number): void {
    // kolk will signal this pid from outside the sandbox.
    if (parentOf(pid) !== this.launcherPid) throw new Error(`Process ${pid} is not a child of the launcher.`);
    this.#pid = pid;
    const release = (): Promise<void> => Promise.resolve(this.ask("release"));
    this.#held.resolve({ id: pid, output: this.#output, exited: this.#exit.promise, release });
  }

  #endOutput(): void {
    this.#sink?.close();
    this.#sink = undefined;
  }
}

function parentOf(pid: number): number {
  return Number(/^PPid:\s*(\d+)/m.exec(Deno.readTextFileSync(`/proc/${pid}/status`))?.[1]);
}
