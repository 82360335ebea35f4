import { EFFORT_LIMITS } from "../config/effort.ts";
import type { Emit } from "../protocol/events.ts";
import type { Arguments } from "../protocol/messages.ts";
import type { CallResult, CallSetting, ToolPipeline } from "../tools/pipeline/pipeline.ts";
import type { RepairedCall } from "../tools/pipeline/repair.ts";
import { summarise } from "../tools/pipeline/summary.ts";
import type { Turn } from "./turn.ts";

/** One of the model's calls, and what came of it. */
export interface ExecutedCall {
  name: string;
  args: Arguments;
  text: string;
  ok: boolean;
  status?: CallResult["status"];
  changed: readonly string[];
  exitCode?: number;
}

/** Is told of each of the model's calls: `started` once it is approved, right before it runs. */
export interface CallObserver {
  started(): void;
  finished(): void;
}

/** Sends one turn's calls through the pipeline, and remembers what the model's own ones did. */
export class CallRunner {
  readonly ran: ExecutedCall[] = [];
  /** Calls that were refused only because nobody could be asked. */
  readonly unapproved = new Set<string>();

  /** The requests to the model so far, by which the log tells the rounds apart. */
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
    const { message: { text, ok, changed }, exitCode, status } = result;
    this.observer?.finished();
    this.ran.push({ name: call.name, args: call.args, text, ok, status, changed, exitCode });
    if (result.neededApproval) this.unapproved.add(summarise(call));
    return result;
  }

  /** For files that are again as they were before the turn. */
  forgetChanges(paths: readonly string[]): void {
    for (const call of this.ran) call.changed = call.changed.filter((path) => !paths.includes(path));
    this.turn.state.forgetChanges(paths);
  }

  /** A call of kolk's own. It is judged as the model's are, but is no part of the history. */
  runInternal(name: string, args: Arguments, setting: Setting): Promise<CallResult> {
    return this.#send(this.pipeline.ownCall(name, args), setting);
  }

  #send(call: RepairedCall, setting: Setting): Promise<CallResult> {
    const { effort, user, signal, emit, log } = this.turn;
    const { shellSeconds } = EFFORT_LIMITS[effort];
    return this.pipeline.run(call, { iteration: this.iteration, shellSeconds, user, signal, emit, log, ...setting });
  }
}

type Setting = Partial<CallSetting> & Pick<CallSetting, "outputLimit">;
