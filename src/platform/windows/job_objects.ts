// Windows has no process groups to signal. A job object holds a program and its descendants, and the system kills them
// when the job's handle closes, which happens however kolk exits.
import { KolkError } from "../../protocol/errors.ts";
import { within } from "../../util/time.ts";
import type { PipedGroup, ProcessGroup, ProcessGroupManager, Spawn, StartOptions } from "../process_groups.ts";
import { launchOf } from "./programs.ts";

const KERNEL = {
  CreateJobObjectW: { parameters: ["pointer", "pointer"], result: "pointer" },
  SetInformationJobObject: { parameters: ["pointer", "i32", "buffer", "u32"], result: "i32" },
  QueryInformationJobObject: { parameters: ["pointer", "i32", "buffer", "u32", "pointer"], result: "i32" },
  OpenProcess: { parameters: ["u32", "i32", "u32"], result: "pointer" },
  AssignProcessToJobObject: { parameters: ["pointer", "pointer"], result: "i32" },
  TerminateJobObject: { parameters: ["pointer", "u32"], result: "i32" },
  CloseHandle: { parameters: ["pointer"], result: "i32" },
} as const;

export type Kernel = Deno.DynamicLibrary<typeof KERNEL>["symbols"];

/** JOBOBJECT_EXTENDED_LIMIT_INFORMATION and JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, as 32-bit words. */
const LIMITS = { kind: 9, words: 36, flags: 4 };
const ACCOUNTS = { kind: 1, words: 12, activeProcesses: 10 };
const KILL_ON_JOB_CLOSE = 0x2000;
const SET_QUOTA_AND_TERMINATE = 0x101;
const KILLED = 137;
const GRACE_MS = 1000;

/** Manages process trees on Windows, with one job object for each. */
export class JobObjects implements ProcessGroupManager {
  readonly #live = new Set<ProcessGroup>();
  #kernel: Kernel | undefined;

  constructor(private readonly openKernel = (): Kernel => Deno.dlopen("kernel32.dll", KERNEL).symbols) {}

  // deno-lint-ignore require-await -- A failure must come as a rejection.
  async start(argv: string[], options: StartOptions, confine?: Spawn): Promise<ProcessGroup> {
    if (confine) throw new KolkError("Windows has no sandbox for commands. Turn it off, or use WSL.");
    return this.#spawn(launchOf(argv, options.env, "exec 2>&1; "), options.cwd, "null").group;
  }

  // deno-lint-ignore require-await -- A failure must come as a rejection.
  async startPiped(argv: string[], options: StartOptions): Promise<PipedGroup> {
    const { group, child } = this.#spawn(launchOf(argv, options.env), options.cwd, "piped");
    return { ...group, input: child.stdin.getWriter(), errors: child.stderr };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#live].map((group) => group.end()));
  }

  #spawn({ argv: [program = "", ...args], env }: ReturnType<typeof launchOf>, cwd: string, pipes: "null" | "piped") {
    for (const group of this.#live) if (!group.alive()) this.#live.delete(group);
    const kernel = this.#kernel ??= this.openKernel();
    // The job is created first, so that the program joins it before it can start a child.
    const job = kernel.CreateJobObjectW(null, null);
    const limits = new Uint32Array(LIMITS.words).with(LIMITS.flags, KILL_ON_JOB_CLOSE);
    kernel.SetInformationJobObject(job, LIMITS.kind, limits, limits.byteLength);
    try {
      const streams = { stdin: pipes, stdout: "piped", stderr: pipes } as const;
      const child = new Deno.Command(program, { args, cwd, env, clearEnv: true, ...streams }).spawn();
      const process = kernel.OpenProcess(SET_QUOTA_AND_TERMINATE, 0, child.pid);
      const isHeld = kernel.AssignProcessToJobObject(job, process);
      kernel.CloseHandle(process);
      const group = groupOf(kernel, job, child, Boolean(isHeld));
      this.#live.add(group);
      return { group, child };
    } catch (error) {
      kernel.CloseHandle(job);
      throw error;
    }
  }
}

/** A program that could not join the job, for example because it already exited, is killed directly. */
function groupOf(kernel: Kernel, job: Deno.PointerValue, child: Deno.ChildProcess, isHeld: boolean): ProcessGroup {
  let [isOpen, runsLoose] = [true, !isHeld];
  const exited = child.status.then(({ code }) => code).finally(() => runsLoose = false);
  const alive = (): boolean => {
    if (!isOpen) return false;
    const accounts = new Uint32Array(ACCOUNTS.words);
    kernel.QueryInformationJobObject(job, ACCOUNTS.kind, accounts, accounts.byteLength, null);
    isOpen = runsLoose || Boolean(accounts[ACCOUNTS.activeProcesses]);
    if (!isOpen) kernel.CloseHandle(job);
    return isOpen;
  };
  const end = async (): Promise<void> => {
    if (!alive()) return;
    kernel.TerminateJobObject(job, KILLED);
    if (runsLoose) child.kill("SIGKILL");
    kernel.CloseHandle(job);
    isOpen = false;
    await within(GRACE_MS, exited);
  };
  return { id: child.pid, output: child.stdout, exited, alive, interrupt: () => void end(), end };
}
