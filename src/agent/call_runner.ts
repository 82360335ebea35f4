import { EFFORT_LIMITS } from "../config/effort_limits.ts";
import type { Emit } from "../protocol/events.ts";
import type { Arguments } from "../protocol/messages.ts";
import { summarizeCall } from "../tools/pipeline/call_summary.ts";
import type { CallContext, CallResult, ToolPipeline } from "../tools/pipeline/pipeline.ts";
import type { RepairedCall } from "../tools/pipeline/repair.ts";
import type { Turn } from "./turn.ts";

/** One of the model's calls, with its result. */
export interface ExecutedCall {
  name: string;
  args: Arguments;
  text: string;
  ok: boolean;
  status?: CallResult["status"];
  changed: readonly string[];
  exitCode?: number;
  facts?: CallResult["facts"];
}

/** Observes the model's calls. `started` comes after the approval, right before the call runs. */
export interface CallObserver {
  started(): void;
  finished(): void;
}

/** Sends one turn's calls through the pipeline, and remembers what the model's own ones did. */
export class CallRunner {
  readonly ran: ExecutedCall[] = [];
  /** Calls that were refused only because the run is non-interactive. */
  readonly unapproved = new Set<string>();

  /** The number of model requests so far, which identifies a round in the log. */
  iteration = 0;
  observer: CallObserver | undefined;

  constructor(private readonly turn: Turn, private readonly pipeline: ToolPipeline) {
    // What was changed before a pause or a change of model must be checked too.
    for (const { turn: id, message } of turn.continued ? turn.history.lineage() : []) {
      if (id === turn.id && message.role === "tool") this.ran.push({ ...message, args: {} });
    }
  }

  /** Relative to the project. */
  get changed(): string[] {
    return [...new Set(this.ran.flatMap(({ changed }) => changed))];
  }

  async run(call: RepairedCall, outputLimit: number): Promise<CallResult> {
    const emit: Emit = (type, data) => {
      if (type === "tool.started") this.observer?.started();
      this.turn.emit(type, data);
    };
    const result = await this.#send(call, { outputLimit, emit });
    const { message: { text, ok, changed }, exitCode, status, facts } = result;
    this.observer?.finished();
    this.ran.push({ name: call.name, args: call.args, text, ok, status, changed, exitCode, facts });
    if (result.neededApproval) this.unapproved.add(summarizeCall(call));
    return result;
  }

  /** Drops files that have been restored to their state before the turn. */
  forgetChanges(paths: readonly string[]): void {
    for (const call of this.ran) call.changed = call.changed.filter((path) => !paths.includes(path));
    this.turn.state.forgetChanges(paths);
  }

  /** Runs a call of kolk's own. It passes the same permission checks, but is not added to the history. */
  runInternal(name: string, args: Arguments, setting: Setting): Promise<CallResult> {
    return this.#send(this.pipeline.internalCall(name, args), setting);
  }

  #send(call: RepairedCall, setting: Setting): Promise<CallResult> {
    const { effort, user, signal, emit, log } = this.turn;
    const { shellSeconds } = EFFORT_LIMITS[effort];
    return this.pipeline.run(call, { iteration: this.iteration, shellSeconds, user, signal, emit, log, ...setting });
  }
}

type Setting = Partial<CallContext> & Pick<CallContext, "outputLimit">;
