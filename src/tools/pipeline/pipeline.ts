import { mayExist } from "../../platform/files.ts";
import { basename, relative } from "../../platform/paths.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import type { Emit, EventData } from "../../protocol/events.ts";
import type { Arguments, Attachment, ToolMessage } from "../../protocol/messages.ts";
import type { UserPrompter } from "../../protocol/user_prompter.ts";
import type { Reply } from "../../providers/model.ts";
import type { Access, Policy } from "../../safety/policy.ts";
import { type Scrub, scrubStrings } from "../../safety/scrubber.ts";
import type { Log } from "../../store/turn_log.ts";
import { meantPath } from "../calls/invented_path.ts";
import { isEditor } from "../calls/names.ts";
import { MissingPath } from "../files/inspect.ts";
import type { SeenFiles } from "../files/seen_files.ts";
import { clip } from "../output.ts";
import type { WorkingDirectory } from "../shell/working_directory.ts";
import type { PathResolver, PreparedCall, RunContext, ToolOutput } from "../tool.ts";
import { signature, type Toolbox } from "../toolbox.ts";
import type { KeptApprovals } from "./approvals.ts";
import { CallRefused, type HookDecision, PermissionGate } from "./permission_gate.ts";
import { liveOutput } from "./live_output.ts";
import { newCallId, repairCalls, type RepairedCall } from "./repair.ts";
import { summarise } from "./summary.ts";

export type Call = { id: string; name: string; args: Arguments };

export interface BeforeCall {
  /** Why it must not run. */
  block?: string;
  args?: Arguments;
  wish?: HookDecision;
  /** Goes to the model with the result. */
  context?: string;
}

export interface CallHooks {
  before(call: Call, access: Access, signal: AbortSignal): Promise<BeforeCall>;
  /** Gives what to add to the result. */
  after(call: Call, access: Access, output: ToolOutput, signal: AbortSignal): Promise<Partial<ToolOutput>>;
}

export interface Quota {
  /** Counts the call, or gives the reason why it is over budget. */
  spend(tool: string, setting: CallSetting): string | undefined | Promise<string | undefined>;
}

export interface CallRecorder {
  /** Runs a call so that what it changes can be taken back, and tells which files those are. */
  track(access: Access, setting: TrackingContext, run: () => ToolOutput | Promise<ToolOutput>): Promise<ToolOutput>;
}

export interface CallSecrets {
  /** Gives the scrubber for the call's output, which may know more than the session's. */
  beforeCall(call: Call, cwd: string): Scrub;
  /** The call may have made a secret file, and printed it. */
  afterCall(changed: readonly string[]): void;
  variablesFor(call: Call): Record<string, string>;
}

export type TrackingContext = Pick<CallSetting, "emit" | "signal" | "user">;

export interface PipelineParts {
  toolbox: Toolbox;
  resolver: PathResolver;
  policy(): Policy;
  /** For the model's calls, where it may do less than kolk itself. */
  narrowed?(): Policy;
  scrub: Scrub;
  secrets?: CallSecrets;
  /** Calls are taken only as they are. */
  strict?: boolean;
  /** The project's files that the model may read. */
  paths?(signal: AbortSignal, wanted: (real: string) => boolean): Promise<string[]>;
  /** A call that can show its change beforehand also reports it afterwards. */
  patches?: boolean;
  hooks?(): CallHooks | undefined;
  quota?: Quota;
  approvals?: KeptApprovals;
  recorder?: CallRecorder;
  seen?: SeenFiles;
  workingDirectory?: WorkingDirectory;
}

export interface CallSetting {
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
  status: Ending["status"];
  exitCode?: number;
  facts?: ToolOutput["facts"];
  /** It was refused only because nobody could be asked. */
  neededApproval: boolean;
}

type Ending = ToolOutput & { status: EventData<"tool.finished">["status"]; patch?: string };

const LONGEST_PATCH = 200_000;

/**
 * The one path of every tool call:
 * repair → validate → hook → floor → rules and tier → quota → run → hook → scrub → record.
 */
export class ToolPipeline {
  constructor(private readonly parts: PipelineParts) {}

  /** Whether a model could mean one of the tools by this name. */
  isTool(name: string): boolean {
    return isEditor(name) || this.parts.toolbox.meant(name) !== undefined;
  }

  /** A step of its own, because the history gets the clean calls before any of them runs. */
  repair(reply: Pick<Reply, "calls" | "cutOff">, isTaken: (id: string) => boolean): RepairedCall[] {
    const { toolbox, resolver, strict = false } = this.parts;
    return repairCalls(reply, {
      toolbox,
      isTaken,
      strict,
      meantPath: (path) => meantPath(path, resolver.workspace, mayExist),
    });
  }

  /** A call that kolk makes itself, which needs no repair and counts against no quota. */
  ownCall(name: string, args: Arguments): RepairedCall {
    // A check from the settings may have a token in its command.
    const shown = name === "bash" ? scrubStrings(args, this.parts.scrub) : args;
    return { name, args, own: true, stored: { id: newCallId(), name, args: shown } };
  }

  /** Never throws: whatever goes wrong is the call's result. */
  async run({ stored, name, args, problem, own = false }: RepairedCall, setting: CallSetting): Promise<CallResult> {
    const { secrets, resolver } = this.parts;
    const { emit, log, iteration, signal } = setting;
    const call = { id: stored.id, name, args };
    const started = performance.now();
    const scrub = secrets?.beforeCall(call, resolver.workspace.cwd) ?? this.parts.scrub;
    const shown = own ? stored : call;
    emit("tool.requested", { ...shown, summary: summarise(shown) });

    const ending: Ending = problem
      ? { status: "failed", text: problem }
      : await this.#attempt(call, own, setting, scrub).catch(async (error) =>
        error instanceof MissingPath && !own && !signal.aborted
          ? { status: "failed", text: error.message + await this.#hintFor(error, setting) }
          : endingOf(error, signal)
      );

    secrets?.afterCall(ending.changed ?? []);
    const news = own ? "" : this.parts.workingDirectory?.takeNews();
    const text = clip(scrub(news ? `${ending.text}\n${news}` : ending.text), setting.outputLimit);
    const changed = (ending.changed ?? []).map((path) => relative(resolver.workspace.root, path));
    const ok = ending.status === "ok";
    const durationMs = Math.round(performance.now() - started);
    const { status, exitCode } = ending;
    emit("tool.finished", {
      id: call.id,
      name,
      status,
      output: text,
      changed,
      exit_code: exitCode,
      ...ok && changed.length && ending.patch && { patch: ending.patch },
      duration_ms: durationMs,
    });
    log("tool_call", { iteration, name, success: ok, durationMs });
    const attached = ending.images?.map((image): Attachment => ({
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
      facts: ending.facts,
      neededApproval: ending.neededApproval ?? false,
    };
  }

  async #attempt(requested: Call, own: boolean, setting: CallSetting, scrub: Scrub): Promise<Ending> {
    if (!own) this.parts.workingDirectory?.prepareCall();
    const hooks = this.parts.hooks?.();
    const { quota, approvals, recorder, secrets, narrowed } = this.parts;
    const usual = !own && narrowed || this.parts.policy;
    const policy = (): Policy => {
      const given = usual();
      return setting.grants ? { ...given, rules: [...setting.grants, ...given.rules] } : given;
    };
    const { signal, user, emit, log, iteration, outputLimit, shellSeconds } = setting;
    const { id, name } = requested;
    let prepared = this.#validate(requested);
    const hooked = await hooks?.before(requested, prepared.access, signal);
    const call = { id, name, args: hooked?.args ?? requested.args };
    const gate = new PermissionGate({
      call: { id, name, summary: summarise(call) },
      policy,
      approvals,
      user,
      signal,
      onDecision: (outcome, via) => log("gate_decision", { iteration, toolName: name, outcome, via }),
    });
    if (hooked?.block !== undefined) gate.refuse("blocked", "hook", hooked.block);
    if (hooked?.args) prepared = this.#validate(call);

    await gate.admit(prepared, hooked?.wish);
    const overBudget = own ? undefined : await quota?.spend(name, setting);
    if (overBudget) gate.refuse("rate_limited", "quota", overBudget);

    const patch = this.parts.patches ? await patchOf(prepared) : undefined;
    signal.throwIfAborted();
    emit("tool.started", { id });
    const run = (): ToolOutput | Promise<ToolOutput> =>
      prepared.run({
        signal,
        outputLimit,
        shellSeconds,
        variables: { ...setting.variables, ...secrets?.variablesFor(call) },
        user,
        scrub,
        progress: liveOutput(outputLimit, scrub, (text) => emit("tool.output", { id, text })),
        permit: (access) => gate.admit({ access }),
      });
    const covered = async (): Promise<ToolOutput> => await (recorder?.track(prepared.access, setting, run) ?? run());
    const output = await (this.parts.seen?.across(prepared.access, covered, own) ?? covered());
    if (signal.aborted && output.failed) return { ...output, status: "cancelled" };

    // What the call did stands, whatever becomes of the hook.
    const added = await hooks?.after(call, prepared.access, output, signal)
      .catch((error): ToolOutput => ({ text: signal.aborted ? "" : `A hook failed: ${messageOf(error)}` }));
    return {
      ...output,
      text: [output.text, hooked?.context, added?.text].filter(Boolean).join("\n"),
      changed: [...new Set([...output.changed ?? [], ...added?.changed ?? []])],
      status: output.failed ? "failed" : "ok",
      patch,
    };
  }

  /** Spares the model a round of searching. */
  async #hintFor({ shown }: MissingPath, { signal, log, iteration }: CallSetting): Promise<string> {
    const { paths, strict } = this.parts;
    if (strict || !paths) return "";
    const { namesakes } = await import("../calls/namesakes.ts");
    const name = new RegExp(`/${RegExp.escape(basename(shown))}(?:/|$)`, "i");
    const found = namesakes(shown, await paths(signal, (real) => name.test(real)).catch(() => []));
    if (!found.length) return "";
    log("retry", { iteration, kind: "deterministic" });
    return ` The project has: ${found.join(", ")}`;
  }

  #validate({ name, args }: Call): PreparedCall {
    const { toolbox, resolver } = this.parts;
    const tool = toolbox.find(name);
    if (!tool) throw toolbox.noSuchTool(name);
    const prepared = tool.prepare(args, resolver);
    if (prepared.problem === undefined) return prepared.value;
    throw new KolkError(`Wrong arguments (${prepared.problem}), so nothing was done. Call ${signature(tool.spec())}.`);
  }
}

async function patchOf({ preview }: PreparedCall): Promise<string | undefined> {
  // The run meets the same failure, and reports it.
  const view = await preview?.().catch(() => undefined);
  return view?.kind === "diff" && view.patch.length <= LONGEST_PATCH ? view.patch : undefined;
}

function endingOf(error: unknown, signal: AbortSignal): Ending {
  if (error instanceof CallRefused) {
    return { status: "refused", text: error.message, neededApproval: error.outcome === "needs_approval" };
  }
  if (signal.aborted) return { status: "cancelled", text: "Interrupted before it finished." };
  return {
    status: "failed",
    text: error instanceof KolkError ? error.message : `It failed: ${messageOf(error)}. Try another way.`,
  };
}
