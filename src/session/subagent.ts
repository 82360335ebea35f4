import type { Subagent, SubagentResult, TaskPrompt } from "../orchestration/parts.ts";
import type { EventBody } from "../protocol/events.ts";
import { ProviderError } from "../providers/errors.ts";
import type { SessionServices } from "./parts.ts";
import type { TurnManager } from "./turn_manager.ts";

/** Drives a subagent's session through its task, and keeps what its run wants to know. */
export class SubagentDriver implements Subagent {
  readonly session: string;
  #turn: string | undefined;
  #limit: string | undefined;
  #isChecking = false;
  #checkOutput: string | undefined;
  readonly #changed = new Set<string>();

  constructor(
    private readonly parts: SessionServices,
    private readonly turns: TurnManager,
    readonly close: () => Promise<void>,
  ) {
    this.session = parts.state.id;
  }

  onEvent({ type, data }: EventBody): void {
    if (type === "provider.limit") this.#limit = data.kind;
    if (type === "check.started") this.#isChecking = true;
    if (type !== "tool.finished" || !this.#isChecking) return;
    this.#isChecking = false;
    // Of several checks, the one that fails says most.
    if (data.status !== "ok") this.#checkOutput = data.output;
  }

  async work({ typed, input }: TaskPrompt, signal: AbortSignal, model?: string): Promise<SubagentResult> {
    const { turns, parts: { state, models } } = this;
    signal.throwIfAborted();
    if (model) state.choose({ model });
    this.#limit = undefined;
    const cancel = (): void => turns.running?.cancel();
    signal.addEventListener("abort", cancel);
    const done = turns.runAlone({ prompt: typed, input, goesOn: this.#turn });
    const running = turns.running;
    this.#turn ??= running?.id;
    const outcome = await done.finally(() => signal.removeEventListener("abort", cancel));
    outcome.files_changed.forEach((path) => this.#changed.add(path));
    const error = running?.error;
    const fault = error instanceof ProviderError ? error.fault : error && !models.current ? "unusable" : undefined;
    return {
      ...outcome,
      reason: running?.end?.advice ? this.parts.scrub(running.end.reason ?? "") : outcome.reason,
      files_changed: [...this.#changed],
      fault: this.#limit ?? fault,
      checkOutput: this.#checkOutput,
    };
  }
}
