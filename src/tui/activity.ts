import { describeReading } from "../protocol/event_text.ts";
import type { EventBody, EventData } from "../protocol/events.ts";
import { describeSearch } from "../protocol/outcome.ts";

export type Status = EventData<"session.status">;

/** A reply that came faster than this says nothing of the model's speed. */
const MIN_MEASURE_MS = 300;

/** Tracks what the session is doing, from its events. Times are in milliseconds since the epoch. */
export class SessionActivity {
  status: Status | undefined;
  tokensPerSecond: number | undefined;
  coolsUntil: number | undefined;
  turnStartedAt: number | undefined;
  isChecking = false;
  #phase: { what: string; since: number } | undefined;
  /** The commands that the user runs beside a turn, which say nothing of what the turn is doing. */
  readonly #ownCommands = new Set<string>();
  #firstWordAt: number | undefined;

  /** Undefined when there is nothing to wait for. */
  get phase(): { what: string; since: number } | undefined {
    if (this.#phase?.what !== "waiting") return this.#phase;
    const words = {
      loading: `loading ${this.status?.model}`,
      ready: "reading the prompt",
      remote: "waiting for the model",
    };
    return { ...this.#phase, what: words[this.status?.local ?? "remote"] };
  }

  /** No event announces a slash command, so the view reports it. A running turn's phase takes precedence. */
  showCommand(what: string, now: number): void {
    if (this.turnStartedAt === undefined) this.#enter(what, now);
  }

  endCommand(): void {
    if (this.turnStartedAt === undefined) this.#phase = undefined;
  }

  onEvent({ type, data }: EventBody, now: number): void {
    switch (type) {
      case "session.status":
        if (this.#phase && this.status?.local === "loading" && data.local !== "loading") this.#phase.since = now;
        this.coolsUntil = data.cools_until ? Date.parse(data.cools_until) : undefined;
        return void (this.status = data);
      case "turn.started":
        this.turnStartedAt = now;
        return this.#enter("waiting", now);
      case "prompt.progress":
        return void (this.#phase = { what: describeReading(data), since: this.#phase?.since ?? now });
      case "context.progress":
        if (this.turnStartedAt === undefined) return;
        return void (this.#phase = { what: data.text || "waiting", since: data.text && this.#phase?.since || now });
      case "reasoning.delta":
      case "message.delta":
        this.#firstWordAt ??= now;
        return this.#enter(type === "message.delta" ? "writing" : "thinking", now);
      case "usage.reported":
        this.status &&= { ...this.status, cost_usd: this.status.cost_usd + data.cost_usd };
        return data.subagent ? undefined : this.#measure(data, now);
      case "check.started":
        return void (this.isChecking = true);
      case "tool.requested":
        if (data.name === "shell" && this.turnStartedAt !== undefined) this.#ownCommands.add(data.id);
        return;
      case "tool.started":
        if (this.#ownCommands.has(data.id)) return;
        return this.#enter(this.isChecking ? "checking" : "running", now);
      case "tool.finished":
        if (this.#ownCommands.delete(data.id)) return;
        this.isChecking = false;
        return this.#enter(this.turnStartedAt === undefined ? undefined : "waiting", now);
      case "message.discarded":
        this.#firstWordAt = undefined;
        return this.#enter("waiting", now);
      case "search.progress":
        return this.#enter(describeSearch(data), this.#phase?.what.startsWith("searching") ? this.#phase.since : now);
      case "command.progress":
        return this.showCommand(data.text, this.#phase?.since ?? now);
      case "provider.limit":
        return void (this.coolsUntil = data.resets_at ? Date.parse(data.resets_at) : undefined);
      case "turn.finished":
      case "turn.cancelled":
        this.turnStartedAt = this.#firstWordAt = undefined;
        return this.#enter(undefined, now);
    }
  }

  #measure({ input_tokens, output_tokens, window }: EventData<"usage.reported">, now: number): void {
    const writing = now - (this.#firstWordAt ?? now);
    if (writing >= MIN_MEASURE_MS) this.tokensPerSecond = output_tokens / writing * 1000;
    this.#firstWordAt = this.coolsUntil = undefined;
    this.status &&= { ...this.status, window, context_tokens: input_tokens + output_tokens };
  }

  #enter(what: string | undefined, now: number): void {
    if (what !== this.#phase?.what) this.#phase = what === undefined ? undefined : { what, since: now };
  }
}
