import type { EventBody } from "../../../protocol/events.ts";
import { oneLine, stripEscapes } from "../../../util/text.ts";
import type { Html } from "../layout.ts";
import { approvalCard, pickerCard, questionCard, type Viewer } from "./cards.ts";
import { answer, type Call, entryFor, finishedCall, note, receipt, thoughts } from "./entries.ts";

export const TURNS_PER_PAGE = 20;

export interface StreamingText {
  kind: "answer" | "thoughts" | "output";
  text: string;
}

/** Turns events into final entries, and keeps track of what may still change. */
export class TranscriptState {
  readonly #calls = new Map<string, Call>();
  readonly #prompts = new Map<string, Html>();
  readonly #questions = new Map<string, string>();
  /** A picker can be used only until something else happens, because its options may no longer mean the same. */
  #picker: Html | undefined;
  #entries: Html[] = [];
  #streaming: StreamingText | undefined;
  #isRunning = false;
  #lastError: string | undefined;

  constructor(private readonly viewer: Viewer) {}

  get streaming(): StreamingText | undefined {
    return this.#streaming;
  }

  get cards(): Html[] {
    return [...this.#picker ? [this.#picker] : [], ...this.#prompts.values()];
  }

  get activity(): string | undefined {
    const [call] = this.#calls.values();
    if (this.#prompts.size) return "Waiting for an answer";
    return call ? oneLine(call.summary, 80) : this.#isRunning ? "Working" : undefined;
  }

  takeEntries(): Html[] {
    return this.#entries.splice(0);
  }

  addTurns(turns: readonly EventBody[][], isLastRunning: boolean): void {
    for (const events of turns) {
      this.#endTurn();
      for (const event of events) this.add(event);
    }
    // A slash command can ask a question outside a turn.
    if (!isLastRunning && this.#isRunning) this.#endTurn();
  }

  add(event: EventBody): void {
    const { type, data } = event;
    if (type === "turn.started" || type === "command.finished") this.#picker = undefined;
    switch (type) {
      case "turn.started":
        this.#isRunning = true;
        this.#lastError = undefined;
        break;
      case "turn.finished":
      case "turn.cancelled":
        this.#endTurn();
        // The error that ended the turn has been shown.
        if (data.reason !== this.#lastError) break;
        return void this.#entries.push(receipt({ ...data, reason: undefined }));
      case "error":
        this.#lastError = data.message;
        break;
      case "session.started":
        return this.#prompts.clear();
      case "reasoning.delta":
        return this.#append("thoughts", data.text);
      case "message.delta":
        return this.#append("answer", data.text);
      case "tool.output":
        return this.#append("output", stripEscapes(data.text));
      case "message.completed":
        if (this.#streaming?.kind === "answer") this.#streaming = undefined;
        this.#endStreaming();
        return void (data.text.trim() && this.#entries.push(answer(data.text)));
      case "message.discarded":
        this.#streaming = undefined;
        break;
      case "tool.requested":
        return void this.#calls.set(data.id, { summary: data.summary });
      case "tool.finished":
        this.#endStreaming();
        this.#entries.push(finishedCall(this.#calls.get(data.id) ?? { summary: data.name }, data));
        return void this.#calls.delete(data.id);
      case "permission.requested": {
        const call = this.#calls.get(data.call);
        if (call) call.preview = data.view;
        return void this.#prompts.set(data.id, approvalCard(data, this.viewer));
      }
      case "question.asked":
        this.#questions.set(data.id, oneLine(data.question, 200));
        return void this.#prompts.set(data.id, questionCard(data, this.viewer));
      case "question.answered":
        this.#entries.push(note(`${this.#questions.get(data.id) ?? "Question"} → ${data.answer ?? "dismissed"}`));
        return void this.#prompts.delete(data.id);
      case "permission.resolved":
        return void this.#prompts.delete(data.id);
      case "command.finished":
        if (data.view.kind !== "picker") break;
        if (this.viewer.canSteer) this.#picker = pickerCard(data.view, this.viewer);
        return void this.#entries.push(note(`/${data.name}`));
    }
    const entry = entryFor(event);
    if (entry) this.#entries.push(entry);
  }

  #append(kind: StreamingText["kind"], text: string): void {
    if (this.#streaming?.kind !== kind) this.#endStreaming();
    (this.#streaming ??= { kind, text: "" }).text += text;
  }

  #endStreaming(): void {
    const { kind, text = "" } = this.#streaming ?? {};
    if (text.trim() && kind !== "output") this.#entries.push(kind === "answer" ? answer(text) : thoughts(text));
    this.#streaming = undefined;
  }

  #endTurn(): void {
    this.#endStreaming();
    this.#isRunning = false;
    this.#calls.clear();
    this.#prompts.clear();
  }
}
