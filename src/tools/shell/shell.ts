import type { Settings } from "../../config/schema.ts";
import { capture } from "../../platform/capture.ts";
import { type Environment, ON_WINDOWS, without } from "../../platform/environment.ts";
import { fileError } from "../../platform/files.ts";
import { join, relative } from "../../platform/paths.ts";
import { type PipedGroup, type ProcessGroup, ProcessGroups, type StartOptions } from "../../platform/process_groups.ts";
import { findShell } from "../../platform/programs.ts";
import { JobObjects } from "../../platform/windows/job_objects.ts";
import { providerKeyVariables } from "../../providers/keys/variables.ts";
import { OWN_SECRETS, type Scrub } from "../../safety/scrubber.ts";
import { oneLine } from "../../util/text.ts";
import { within } from "../../util/time.ts";
import { describeEnd, Job } from "./job.ts";
import type { RunContext } from "../tool.ts";
import { reportingPipeline } from "./pipeline_status.ts";
import type { Sandbox } from "./sandbox.ts";
import { withStreams } from "./split_output.ts";

const CAPTURE_LIMIT_MS = 10_000;
const REPORT_BYTES = 2000;

/** Nobody is there to answer a pager, an editor or a password prompt. */
const UNATTENDED = {
  TERM: "dumb",
  NO_COLOR: "1",
  PAGER: "cat",
  GIT_PAGER: "cat",
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  // Its notice would bury the end of a failing test run.
  NPM_CONFIG_UPDATE_NOTIFIER: "false",
  DEBIAN_FRONTEND: "noninteractive",
  PYTHONUNBUFFERED: "1",
};

/**
 * Returns the environment of commands, hooks and MCP servers. Provider keys are removed, unless `security.passEnv`
 * lists the variable or a settings file has `declared` it.
 */
export function commandEnvironment(
  env: Environment,
  cwd: string,
  settings: Settings,
  declared: Environment = {},
): Environment {
  const keys = providerKeyVariables(env, settings).filter((name) => !settings.security?.passEnv?.includes(name));
  return { ...without({ ...without(env, keys), ...declared }, OWN_SECRETS), ...UNATTENDED, PWD: cwd };
}

/** Starts a session's commands and keeps its background jobs. All of them end when it closes. */
export class Shell {
  readonly #groups = ON_WINDOWS ? new JobObjects() : new ProcessGroups();
  readonly #jobs = new Map<string, Job>();
  readonly #unconfined = new WeakSet<Job>();
  /** Called when a background job ends by itself. */
  onJobEnd: ((message: string) => void) | undefined;
  #program: string | undefined;
  #copy: { cwd: string; variables: Environment; sandbox?: Sandbox } | undefined;

  constructor(
    private readonly workspace: { readonly cwd: string },
    readonly env: Environment,
    readonly sandbox: Sandbox,
  ) {}

  get jobs(): ReadonlyMap<string, Job> {
    return this.#jobs;
  }

  get hasRunningJobs(): boolean {
    return this.#jobs.values().some(({ running }) => running);
  }

  /** The ids of the running jobs that began while the sandbox was off. */
  get unconfinedJobs(): string[] {
    return [...this.#jobs].filter(([, job]) => this.#unconfined.has(job) && job.running).map(([id]) => id);
  }

  /** The shell executable. */
  get program(): string {
    return this.#program ??= findShell(this.env);
  }

  async start(
    command: string,
    variables: Environment = {},
    keeps: { all?: boolean; streams?: boolean; pipelineStatus?: boolean } = {},
  ): Promise<Job> {
    const script = keeps.pipelineStatus ? reportingPipeline(command, this.program) : command;
    // The sandbox has one pipe for both streams.
    const group = keeps.streams && !this.sandbox.isOn() && !this.#copy
      ? withStreams(await this.startPiped(`exec </dev/null; ${script}`, variables))
      : await this.startGroup(script, variables);
    return this.#asJob(command, group, keeps.all);
  }

  /** Starts one of the user's own commands, which never runs in a copy of the project. */
  async startInProject(command: string): Promise<Job> {
    return this.#asJob(command, await this.#startIn(this.workspace.cwd, command, {}));
  }

  #asJob(command: string, group: ProcessGroup, keepsAll?: boolean): Job {
    const job = new Job(command, group, keepsAll);
    if (!this.sandbox.isOn()) this.#unconfined.add(job);
    return job;
  }

  /** Starts a command whose output the caller reads. */
  startGroup(command: string, variables: Environment = {}): Promise<ProcessGroup> {
    const copy = this.#copy;
    return this.#startIn((copy ?? this.workspace).cwd, command, { ...copy?.variables, ...variables }, copy?.sandbox);
  }

  #startIn(cwd: string, command: string, variables: Environment, sandbox = this.sandbox): Promise<ProcessGroup> {
    return this.#groups.start(
      [this.program, "-c", command],
      { cwd, env: { ...this.env, ...variables } },
      sandbox.isOn() ? sandbox.spawn : undefined,
    ).catch((error) => {
      throw fileError(`start a command in ${cwd}`, error);
    });
  }

  /** Starts a command with pipes, outside the sandbox. */
  startPiped(command: string, variables: Environment = {}): Promise<PipedGroup> {
    return this.startUnconfined([this.program, "-c", command], {
      cwd: this.workspace.cwd,
      env: { ...this.env, ...variables },
    });
  }

  /**
   * During `work`, commands run in a copy of the project, and in `sandbox` if there is one. Their text is unchanged, so
   * approvals still apply.
   */
  async inCopy<T>(
    root: string,
    copy: string,
    variables: Environment,
    work: () => Promise<T>,
    sandbox?: Sandbox,
  ): Promise<T> {
    const cwd = join(copy, relative(root, this.workspace.cwd));
    Deno.mkdirSync(cwd, { recursive: true });
    this.#copy = { cwd, variables: { ...variables, PWD: cwd }, sandbox };
    return await work().finally(() => this.#copy = undefined);
  }

  /** Sets variables for all later commands. The floor reads the same object, so it sees them too. */
  export(variables: Environment): void {
    Object.assign(this.env, variables);
  }

  /** Starts one of the user's own programs, such as a hook or an MCP server, outside the sandbox. */
  startUnconfined(argv: string[], options: StartOptions): Promise<PipedGroup> {
    return this.#groups.startPiped(argv, options).catch((error) => {
      throw fileError(`start a program in ${options.cwd}`, error);
    });
  }

  /** Like the platform's `capture`, but sandboxed when commands are, because git runs whatever a command configured. */
  readonly capture: typeof capture = async (
    program,
    args,
    { cwd = this.workspace.cwd, env = this.env, signal } = {},
  ) => {
    if (!this.sandbox.isOn()) return await capture(program, args, { cwd, env, signal });
    const argv = ["/bin/sh", "-c", 'exec "$@" 2>/dev/null', "sh", program, ...args];
    const group = await this.#groups.start(argv, { cwd, env }, this.sandbox.spawn).catch(() => undefined);
    if (!group) return undefined;
    const ended = Promise.all([group.exited, new Response(group.output).text()]);
    const ending = await within(signal ? Infinity : CAPTURE_LIMIT_MS, ended, signal).catch(() => undefined);
    if (!ending) await group.end();
    return ending?.[0] === 0 ? ending[1] : undefined;
  };

  /** Registers a background job, and returns its id. */
  addJob(job: Job): string {
    const id = String(this.#jobs.size + 1);
    this.#jobs.set(id, job);
    if (job.exitCode === undefined) {
      job.finished.then(() => job.running || job.stopped || this.onJobEnd?.(endOf(id, job)));
    }
    return id;
  }

  /** Describes the background jobs whose end the model has not heard of, with their last output. */
  takeJobReports(scrub: Scrub, save?: RunContext["save"]): string[] {
    return [...this.#jobs].filter(([, job]) => !job.isReported && !job.running).map(([id, job]) => {
      job.isReported = true;
      return `[${endOf(id, job)}]\n${job.takeOutput(REPORT_BYTES, scrub, save)}`.trimEnd();
    });
  }

  async close(): Promise<void> {
    this.onJobEnd = undefined;
    await this.#groups.close();
    await this.sandbox.close();
  }
}

function endOf(id: string, job: Job): string {
  return `Background job ${id} (${oneLine(job.command, 80)}) ${describeEnd(job)}.`;
}
