import { succeeds } from "../util/attempt.ts";
import { sleep, within } from "../util/time.ts";
import type { Environment } from "./environment.ts";
import { processesInSession, type SessionLister } from "./process_table.ts";

const GRACE_MS = 1000;
const SWEEP_MS = 500;

// Each input line lists the live groups. The input closes when kolk exits, however it exits.
const REAPER = `trap '' INT TERM HUP
proc=$1
while read -r line; do ids=$line; done
[ -n "$ids" ] || exit 0
signal() {
  for id in $ids; do kill -s $1 -- -$id; done
  [ -z "$proc" ] || for stat in $proc/[0-9]*/stat; do
    read -r line <$stat && set -- $1 \${line%% *} \${line##*) } && case " $ids " in *" $6 "*) kill -s $1 $2; esac
  done
}
signal TERM; sleep 1; signal KILL`;

// The command waits for a line, which is sent once the reaper knows about it.
const GATE = `read -r _ && exec "$@"`;
const NEWLINE = new Uint8Array([10]);

/** A program and its descendants, including other process groups in the same Unix session. */
export interface ProcessGroup {
  readonly id: number;
  /** Standard output and error, interleaved. The stream ends when the last process closes it. */
  readonly output: ReadableStream<Uint8Array<ArrayBuffer>>;
  /** The first process's exit code, as a shell reports it. */
  readonly exited: Promise<number>;
  alive(): boolean;
  interrupt(): void;
  /** Sends SIGTERM to every process, and SIGKILL after a grace period. */
  end(): Promise<void>;
}

/** A group with separate input, output and error pipes. */
export interface PipedGroup extends ProcessGroup {
  readonly input: WritableStreamDefaultWriter<Uint8Array>;
  readonly errors: ReadableStream<Uint8Array<ArrayBuffer>>;
}

export interface StartOptions {
  cwd: string;
  env: Environment;
}

/** The leader of a new Unix session. Its program starts only after `release`. */
export interface HeldProcess extends Pick<ProcessGroup, "id" | "output" | "exited"> {
  release(): Promise<void>;
}

export type Spawn = (argv: string[], options: StartOptions) => HeldProcess | Promise<HeldProcess>;

function spawnGated(gate: string, argv: string[], options: StartOptions, stderr: "null" | "piped"): Deno.ChildProcess {
  const pipes = { stdin: "piped", stdout: "piped", stderr } as const;
  const args = ["-c", gate, "sh", ...argv];
  return new Deno.Command("/bin/sh", { ...options, ...pipes, args, clearEnv: true, detached: true }).spawn();
}

export function spawnHeld(argv: string[], options: StartOptions): HeldProcess {
  const child = spawnGated(`${GATE} </dev/null 2>&1`, argv, options, "null");
  return {
    id: child.pid,
    output: child.stdout,
    exited: child.status.then(({ code }) => code),
    async release(): Promise<void> {
      const gate = child.stdin.getWriter();
      await gate.write(NEWLINE);
      await gate.close();
    },
  };
}

/** Starts programs in their own groups, without a terminal, and ensures that none outlives kolk. */
export interface ProcessGroupManager {
  start(argv: string[], options: StartOptions, confine?: Spawn): Promise<ProcessGroup>;
  startPiped(argv: string[], options: StartOptions): Promise<PipedGroup>;
  close(): Promise<void>;
}

/** Manages Unix process groups, with a reaper process that kills them if kolk dies. */
export class ProcessGroups implements ProcessGroupManager {
  readonly #live = new Set<ProcessGroup>();
  #reaper: WritableStreamDefaultWriter<Uint8Array> | undefined;
  #sweeper: ReturnType<typeof setInterval> | undefined;

  /** Without /proc, the reaper cannot find a session's other groups, so each sweep reports them. */
  constructor(
    private readonly members: SessionLister = processesInSession,
    private readonly hasProc = Deno.build.os === "linux",
  ) {}

  async start(argv: string[], options: StartOptions, spawn: Spawn = spawnHeld): Promise<ProcessGroup> {
    const held = await spawn(argv, options);
    const group = groupOf(held, this.members);
    this.#live.add(group);
    await this.#updateReaper();
    await held.release();
    return group;
  }

  async startPiped(argv: string[], options: StartOptions): Promise<PipedGroup> {
    const child = spawnGated(GATE, argv, options, "piped");
    const input = child.stdin.getWriter();
    const exited = child.status.then(({ code }) => code);
    const held = { id: child.pid, output: child.stdout, exited, release: () => input.write(NEWLINE) };
    return { ...await this.start(argv, options, () => held), input, errors: child.stderr };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#live].map((group) => group.end()));
    await this.#sweep();
    if (this.#sweeper) clearInterval(this.#sweeper);
    await this.#reaper?.close().catch(() => {});
    this.#reaper = undefined;
  }

  /** Forgets finished groups before the system can reuse their ids. */
  async #sweep(): Promise<void> {
    const gone = [...this.#live].filter((group) => !group.alive());
    for (const group of gone) this.#live.delete(group);
    if (gone.length || (!this.hasProc && this.#live.size)) await this.#updateReaper();
  }

  async #updateReaper(): Promise<void> {
    const reaper = this.#reaper ??= this.#startReaper();
    const sessions = [...this.#live].map(({ id }) => id);
    const groups = this.hasProc ? [] : sessions.flatMap(this.members).map(({ group }) => group);
    const line = [...new Set([...sessions, ...groups])].join(" ") + "\n";
    await reaper.write(new TextEncoder().encode(line)).catch(() => {
      // The reaper was killed. The next update starts a new one.
      this.#reaper = undefined;
    });
  }

  #startReaper(): WritableStreamDefaultWriter<Uint8Array> {
    const reaper = new Deno.Command("/bin/sh", {
      args: ["-c", REAPER, "sh", this.hasProc ? "/proc" : ""],
      cwd: "/",
      detached: true,
      stdin: "piped",
      stdout: "null",
      stderr: "null",
    }).spawn();
    reaper.unref();
    clearInterval(this.#sweeper);
    this.#sweeper = setInterval(() => this.#sweep(), SWEEP_MS);
    Deno.unrefTimer(this.#sweeper);
    return reaper.stdin.getWriter();
  }
}

function groupOf({ id, output, exited }: HeldProcess, members: SessionLister): ProcessGroup {
  let gone = false;
  const kill = (pid: number, signal: Deno.Signal | 0): boolean => succeeds(() => Deno.kill(pid, signal));
  let hasExited = false;
  exited.then(() => hasExited = true, () => {});
  const alive = (): boolean => {
    // The result is latched, because the system may reuse the id.
    // A signal also reaches a zombie, which Linux's process table tells apart.
    const maySignal = (): boolean => !(hasExited && Deno.build.os === "linux") && kill(-id, 0);
    gone ||= !maySignal() && !members(id).length;
    return !gone;
  };
  const signalAll = (signal: Deno.Signal): void => {
    for (const group of new Set([id, ...members(id).map(({ group }) => group)])) kill(-group, signal);
  };
  return {
    id,
    output,
    exited,
    alive,
    interrupt: () => void (alive() && kill(-id, "SIGINT")),
    async end(): Promise<void> {
      if (!alive()) return;
      signalAll("SIGTERM");
      for (let waited = 0; waited < GRACE_MS && members(id).length; waited += 10) await sleep(10);
      signalAll("SIGKILL");
      await within(GRACE_MS, exited);
      gone = true;
    },
  };
}
