import * as z from "zod/mini";
import { parseJson } from "../../protocol/validate.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { HeldProcess, StartOptions } from "../process_groups.ts";
import { within } from "../../util/time.ts";
import { cannotConfine } from "./confinement.ts";
import type { Restrictions } from "./landlock.ts";
import { LAUNCHER_ENVIRONMENT, launcherCommand } from "./launcher_command.ts";
import { linesOf, type Report, type Request, toLine } from "./launcher_wire.ts";
import { launcherLost, RemoteProcess } from "./remote_process.ts";

/** A command can stop the launcher with a signal, and must not hang kolk by that. */
const ANSWER_MS = 20_000;

const command = z.int();
const report: z.ZodMiniType<Report> = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("spawned"), command, pid: z.int() }),
  z.object({ type: z.literal("failed"), command, message: z.string() }),
  z.object({ type: z.literal("output"), command, base64: z.string() }),
  z.object({ type: z.literal("drained"), command }),
  z.object({ type: z.literal("exited"), command, code: z.int() }),
]);

/** kolk's side of one launcher. That runs beside the commands, so nothing that it says is trusted. */
export class SandboxLauncher {
  /** Resolves once it is confined, and rejects if it cannot be. */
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
    const held = await within(ANSWER_MS, remote.held);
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
    if (await within(ANSWER_MS, confined)) return;
    await this.close();
    throw cannotConfine((await complaint).trim().split("\n")[0] || "its launcher did not start");
  }

  async #listen(onReady: () => void): Promise<void> {
    try {
      for await (const line of linesOf(this.#child.stdout)) {
        const message = z.parse(report, parseJson(line));
        if (message.type === "ready") onReady();
        else if (this.#commands.get(message.command)?.take(message) === "over") this.#commands.delete(message.command);
      }
    } catch {
      // A launcher that talks nonsense is dealt with as one that has died.
    }
    await this.close();
    for (const remote of this.#commands.values()) remote.abandon();
    this.#commands.clear();
  }

  #send(message: Request | Restrictions): void {
    // If it has died, the end of its output says so.
    this.#input.write(toLine(message)).catch(() => {});
  }
}
