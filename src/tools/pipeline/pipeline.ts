import { basename, relative } from "../../platform/paths.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import type { Emit, EventData } from "../../protocol/events.ts";
import type { Arguments, Attachment, ToolMessage } from "../../protocol/messages.ts";
import type { UserPrompter } from "../../protocol/user_prompter.ts";
import type { Reply } from "../../providers/model.ts";
import type { Access, Policy } from "../../safety/policy.ts";
import { type Scrub, scrubStrings } from "../../safety/scrubber.ts";
import type { Log } from "../../store/turn_log.ts";
import { Mutex } from "../../util/mutex.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { Stopwatch } from "../../util/time.ts";
import { isEditor } from "../calls/tool_aliases.ts";
import { MissingPathError } from "../files/file_info.ts";
import type { SeenFiles } from "../files/seen_files.ts";
import { clip, liveOutput, sizeOf } from "../output.ts";
import type { SavedOutput } from "../saved_output.ts";
import type { WorkingDirectory } from "../shell/working_directory.ts";
import type { FileChange, PathResolver, PreparedCall, RunContext, ToolOutput } from "../tool.ts";
import { signature, type Toolbox } from "../toolbox.ts";
import { summarizeCall } from "./call_summary.ts";
import { CallRefused, type HookDecision, type KeptApprovals, PermissionGate } from "./permission_gate.ts";
import { newCallId, repairCalls, type RepairedCall } from "./repair.ts";

export type Call = { id: string; name: string; args: Arguments };

export interface BeforeCall {
  /** The reason why the call must not run. */
  block?: string;
  args?: Arguments;
  decision?: HookDecision;
  /** Text that is added to the result for the model. */
  context?: string;
}

export interface CallHooks {
  before(call: Call, access: Access, signal: AbortSignal): Promise<BeforeCall>;
  wantsStreams?(call: Call): boolean;
  /** Returns what to add to the result. */
  after(call: Call, access: Access, output: ToolOutput, signal: AbortSignal): Promise<Partial<ToolOutput>>;
}

export interface Quota {
  /** Counts the call, or returns the reason why it is over quota. */
  spend(tool: string, access: Access, context: CallContext): string | undefined | Promise<string | undefined>;
}

export type RunCall = () => ToolOutput | Promise<ToolOutput>;

export interface CallRecorder {
  /** Runs a call so that its changes can be undone, and reports the changed files. */
  track(access: Access, context: TrackingContext, run: RunCall): Promise<ToolOutput>;
}

export interface CallSecrets {
  /** Returns the scrubber for the call's output, which may know more secrets than the session's. */
  beforeCall(call: Call, cwd: string): Scrub;
  /** The call may have made a secret file, and printed it. */
  afterCall(changed: readonly string[]): void;
  variablesFor(call: Call): Record<string, string>;
}

export type TrackingContext = Pick<CallContext, "emit" | "signal" | "user">;

export interface PipelineDeps {
  toolbox: Toolbox;
  resolver: PathResolver;
  policy(): Policy;
  /** A stricter policy for the model's calls, as opposed to kolk's own. */
  modelPolicy?(): Policy;
  scrub: Scrub;
  secrets?: CallSecrets;
  /** Disables the repair of calls. */
  strict?: boolean;
  /** Lists the project's files that the model may read. */
  paths?(signal: AbortSignal, wanted: (real: string) => boolean): Promise<string[]>;
  /** Whether `tool.finished` includes the diff of calls that have a preview. */
  patches?: boolean;
  hooks?(): CallHooks | undefined;
  quota?: Quota;
  approvals?: KeptApprovals;
  recorder?: CallRecorder;
  seen?: SeenFiles;
  workingDirectory?: WorkingDirectory;
  savedOutput?: SavedOutput;
  /** Whether a command line is sure to change nothing. */
  onlyReads?(command: string): Promise<boolean>;
  /** Describes the errors that a change has caused. It never throws. */
  diagnose?(file: FileChange, context: CallContext & { call: string }): Promise<string | undefined>;
  /** Returns what the model has yet to hear of, such as a background job that has ended. */
  takeNews?(): string[];
}

export interface CallContext {
  iteration: number;
  outputLimit: number;
  shellSeconds: number;
  variables?: RunContext["variables"];
  /** Allow rules for this call alone. They override no deny. */
  grants?: Policy["rules"];
  user: UserPrompter | undefined;
  signal: AbortSignal;
  emit: Emit;
  log: Log;
}

export interface CallResult {
  message: ToolMessage;
  status: CallOutcome["status"];
  exitCode?: number;
  facts?: ToolOutput["facts"];
  /** The call was refused only because the run is non-interactive. */
  neededApproval: boolean;
}

type CallOutcome = ToolOutput & { status: EventData<"tool.finished">["status"]; patch?: string };

const MAX_PATCH_LENGTH = 200_000;

/**
 * Runs every tool call through the same steps:
 * repair → validate → hook → floor → rules and tier → quota → run → hook → scrub → record.
 */
export class ToolPipeline {
  /** Calls may run side by side, but the user gets one question at a time, and an answer may settle the next. */
  readonly #admission = new Mutex();

  constructor(private readonly deps: PipelineDeps) {}

  /** Whether a model could mean one of the tools by this name. */
  isTool(name: string): boolean {
    return isEditor(name) || this.deps.toolbox.resolve(name) !== undefined;
  }

  /** This is separate from `run` because the history stores the repaired calls before any of them runs. */
  repair(reply: Pick<Reply, "calls" | "cutOff">, isTaken: (id: string) => boolean): RepairedCall[] {
    const { toolbox, resolver, strict = false } = this.deps;
    return repairCalls(reply, { toolbox, isTaken, strict, workspace: resolver.workspace });
  }

  /** Whether a call changes nothing, so that its place among other such calls does not matter. */
  async onlyReads({ name, args, problem }: RepairedCall): Promise<boolean> {
    const prepared = problem ? undefined : tryOrUndefined(() => this.#validate({ id: "", name, args }));
    const { access, isReadOnly = false } = prepared ?? {};
    if (access?.kind === "command") return !args.background && (await this.deps.onlyReads?.(access.command) ?? false);
    return access?.kind === "read" || access?.kind === "network" || isReadOnly;
  }

  /** A call that kolk makes itself, which needs no repair and counts against no quota. */
  internalCall(name: string, args: Arguments): RepairedCall {
    // A check from the settings may have a token in its command.
    const shown = name === "bash" ? scrubStrings(args, this.deps.scrub) : args;
    return { name, args, internal: true, stored: { id: newCallId(), name, args: shown } };
  }

  /** Never throws: whatever goes wrong is the call's result. */
  async run(
    { stored, name, args, problem, ignored = [], internal = false }: RepairedCall,
    context: CallContext,
  ): Promise<CallResult> {
    const { secrets, resolver } = this.deps;
    const { emit, log, iteration } = context;
    const call = { id: stored.id, name, args };
    const stopwatch = new Stopwatch();
    const scrub = secrets?.beforeCall(call, resolver.workspace.cwd) ?? this.deps.scrub;
    const shown = internal ? stored : call;
    emit("tool.requested", { ...shown, summary: summarizeCall(shown) });

    const outcome: CallOutcome = problem
      ? { status: "failed", text: problem }
      : await this.#attempt(call, internal, context, scrub, stopwatch).catch((error) =>
        this.#failure(error, internal, context)
      );

    secrets?.afterCall(outcome.changed ?? []);
    const notices = internal ? [] : [
      ignored.length && `[${name} has no argument ${ignored.join(" or ")}, so that was ignored.]`,
      this.deps.workingDirectory?.takeNotice(),
      ...this.deps.takeNews?.() ?? [],
    ];
    const text = this.#fit(
      scrub(outcome.text),
      scrub(notices.filter(Boolean).join("\n")),
      context.outputLimit,
      internal,
    );
    const changed = (outcome.changed ?? []).map((path) => relative(resolver.workspace.root, path));
    const ok = outcome.status === "ok";
    const durationMs = stopwatch.elapsedMs;
    const { status, exitCode } = outcome;
    emit("tool.finished", {
      id: call.id,
      name,
      status,
      output: text,
      changed,
      exit_code: exitCode,
      ...ok && changed.length && outcome.patch && { patch: outcome.patch },
      duration_ms: durationMs,
    });
    log("tool_call", { iteration, name, success: ok, status, durationMs });
    const attached = outcome.images?.map((image): Attachment => ({
      kind: "image",
      text: `[image from ${name}]`,
      image,
    }));
    return {
      message: {
        role: "tool",
        callId: call.id,
        name: stored.name,
        text,
        ok,
        status,
        changed,
        ...attached?.length && { attached },
      },
      status,
      exitCode,
      facts: outcome.facts,
      neededApproval: outcome.neededApproval ?? false,
    };
  }

  /** Output that does not fit is saved, so that the model can search it without making the call again. */
  #fit(output: string, notices: string, limit: number, internal: boolean): string {
    const shownNotices = notices && `\n${clip(notices, limit / 2)}`;
    const room = limit - sizeOf(shownNotices);
    const advice = internal || sizeOf(output) <= room ? undefined : this.deps.savedOutput?.save(output);
    return clip(output, room, advice) + shownNotices;
  }

  async #attempt(
    requested: Call,
    internal: boolean,
    context: CallContext,
    scrub: Scrub,
    stopwatch: Stopwatch,
  ): Promise<CallOutcome> {
    if (!internal) this.deps.workingDirectory?.prepareCall();
    const hooks = this.deps.hooks?.();
    const { quota, approvals, recorder, secrets, modelPolicy, savedOutput, diagnose } = this.deps;
    const usual = !internal && modelPolicy || this.deps.policy;
    const policy = (): Policy => {
      const given = usual();
      return context.grants ? { ...given, rules: [...context.grants, ...given.rules] } : given;
    };
    const { signal, user, emit, log, iteration, outputLimit, shellSeconds } = context;
    const { id, name } = requested;
    let prepared = this.#validate(requested);
    const hooked = await hooks?.before(requested, prepared.access, signal);
    const call = { id, name, args: hooked?.args ?? requested.args };
    const gate = new PermissionGate({
      call: { id, name, summary: summarizeCall(call) },
      policy,
      approvals,
      user,
      signal,
      onDecision: (outcome, via) => log("gate_decision", { iteration, toolName: name, outcome, via }),
    });
    if (hooked?.block !== undefined) gate.refuse("blocked", "hook", hooked.block);
    if (hooked?.args) prepared = this.#validate(call);

    const admit = (work: () => Promise<void>): Promise<void> => stopwatch.excluding(() => this.#admission.run(work));
    await admit(async () => {
      signal.throwIfAborted();
      await gate.admit(prepared, hooked?.decision);
      const overBudget = internal ? undefined : await quota?.spend(name, prepared.access, context);
      if (overBudget) gate.refuse("rate_limited", "quota", overBudget);
    });

    const patch = this.deps.patches ? await patchOf(prepared) : undefined;
    signal.throwIfAborted();
    emit("tool.started", { id });
    const run: RunCall = () =>
      prepared.run({
        signal,
        outputLimit,
        shellSeconds,
        variables: { ...context.variables, ...secrets?.variablesFor(call) },
        keepsStreams: hooks?.wantsStreams?.(call),
        user: user && { choose: (...question) => stopwatch.excluding(() => user.choose(...question)) },
        scrub,
        progress: liveOutput(outputLimit, scrub, (text) => emit("tool.output", { id, text })),
        permit: (access) => admit(() => gate.admit({ access })),
        save: internal ? undefined : savedOutput?.save,
      });
    const tracked = async (): Promise<ToolOutput> => await (recorder?.track(prepared.access, context, run) ?? run());
    const output = await (this.deps.seen?.trackCall(prepared.access, tracked, internal) ?? tracked())
      .catch(async (error): Promise<ToolOutput> => {
        if (signal.aborted || error instanceof CallRefused) throw error;
        return { ...await this.#failure(error, internal, context), failed: true, threw: true };
      });
    if (signal.aborted && output.failed) return { ...output, status: "cancelled" };

    // A failing hook does not fail the call.
    const added = await hooks?.after(call, prepared.access, output, signal)
      .catch((error): ToolOutput => ({ text: signal.aborted ? "" : `A hook failed: ${messageOf(error)}` }));
    const errors = output.written && !internal ? await diagnose?.(output.written, { ...context, call: id }) : undefined;
    return {
      ...output,
      text: [output.text, errors, hooked?.context, added?.text].filter(Boolean).join("\n"),
      changed: [...new Set([...output.changed ?? [], ...added?.changed ?? []])],
      status: output.failed ? "failed" : "ok",
      patch,
    };
  }

  async #failure(error: unknown, internal: boolean, context: CallContext): Promise<CallOutcome> {
    return error instanceof MissingPathError && !internal && !context.signal.aborted
      ? { status: "failed", text: error.message + await this.#suggestPaths(error, context) }
      : outcomeOf(error, context.signal);
  }

  /** Suggesting similar paths saves the model a round of searching. */
  async #suggestPaths({ shown }: MissingPathError, { signal, log, iteration }: CallContext): Promise<string> {
    const { paths, strict } = this.deps;
    if (strict || !paths) return "";
    const { similarPaths } = await import("../files/similar_paths.ts");
    const name = new RegExp(`/${RegExp.escape(basename(shown))}(?:/|$)`, "i");
    const found = similarPaths(shown, await paths(signal, (real) => name.test(real)).catch(() => []));
    if (!found.length) return "";
    log("retry", { iteration, kind: "deterministic" });
    return ` The project has: ${found.join(", ")}`;
  }

  #validate({ name, args }: Call): PreparedCall {
    const { toolbox, resolver } = this.deps;
    const tool = toolbox.find(name);
    if (!tool) throw toolbox.unknownToolError(name);
    const prepared = tool.prepare(args, resolver);
    if (prepared.problem === undefined) return prepared.value;
    throw new KolkError(
      `Invalid arguments (${prepared.problem}), so nothing was done. Call ${signature(tool.spec())}.`,
    );
  }
}

async function patchOf({ preview }: PreparedCall): Promise<string | undefined> {
  // The run meets the same failure, and reports it.
  const view = await preview?.().catch(() => undefined);
  return view?.kind === "diff" && view.patch.length <= MAX_PATCH_LENGTH ? view.patch : undefined;
}

function outcomeOf(error: unknown, signal: AbortSignal): CallOutcome {
  if (error instanceof CallRefused) {
    return { status: "refused", text: error.message, neededApproval: error.outcome === "needs_approval" };
  }
  if (signal.aborted) return { status: "cancelled", text: "Interrupted before it finished." };
  return {
    status: "failed",
    text: error instanceof KolkError ? error.message : `The call failed: ${messageOf(error)}. Try another way.`,
  };
}
