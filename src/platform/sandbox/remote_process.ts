import { KolkError } from "../../protocol/errors.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { HeldProcess } from "../process_groups.ts";
import { membersOf } from "../process_table.ts";
import type { Report } from "./launcher_wire.ts";

const KILLED = 128 + 9;
const LAST_WORDS = "\n[The sandbox's launcher was ended, and this command with it.]\n";

export function launcherLost(): KolkError {
  return new KolkError("The sandbox's launcher does not answer, so nothing was run. Run the command again.");
}

/** A process that a launcher starts, put together from its reports. */
export class RemoteProcess {
  readonly #held = Promise.withResolvers<HeldProcess>();
  readonly #exit = Promise.withResolvers<number>();
  readonly #output: ReadableStream<Uint8Array<ArrayBuffer>>;
  /** Undefined once the output has ended, or nobody wants more of it. */
  #sink: ReadableStreamDefaultController<Uint8Array<ArrayBuffer>> | undefined;
  /** Undefined before it starts and after it exits. */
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

  take(report: Report): "running" | "over" {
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

  /** Ends it, because its launcher is gone and nobody else can learn its output or exit code. */
  abandon(): void {
    this.#held.reject(launcherLost());
    for (const pid of this.#pid === undefined ? [] : membersOf(this.#pid)) {
      tryOrUndefined(() => Deno.kill(pid, "SIGKILL"));
    }
    this.#sink?.enqueue(new TextEncoder().encode(LAST_WORDS));
    this.#endOutput();
    this.#exit.resolve(KILLED);
  }

  #adopt(pid: number): void {
    // kolk will signal this number from outside the sandbox.
    if (parentOf(pid) !== this.launcherPid) throw new Error(`Process ${pid} is not the launcher's.`);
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
