import { html } from "hono/html";
import type { EventBody, SessionEvent } from "../../../protocol/events.ts";
import { oneLine, printable, stripEscapes } from "../../../util/text.ts";
import { type Html, pageStart } from "../layout.ts";
import { approvalCard, questionCard, statusRow } from "./approval_cards.ts";
import { answer, type Call, entryFor, finishedCall, note, thoughts } from "./entries.ts";

const EARLIER_EVENTS = 400;
/** Past this size the page reloads between turns, which frees its hidden elements. */
const MAX_CHARS = 2_000_000;

interface StreamingText {
  kind: "answer" | "thoughts" | "output";
  text: string;
}

/**
 * Renders events into a page that has no script and so can only be appended to. Final content becomes an entry. Content
 * that may still change goes into a tail, which the style sheet hides as soon as anything follows it.
 */
export class LiveTranscript {
  readonly #calls = new Map<string, Call>();
  readonly #cards = new Map<string, Html>();
  #entries: Html[] = [];
  #streaming: StreamingText | undefined;
  #activity: string | undefined;
  #isEmpty = true;
  #tail: { fixed: string; flow: StreamingText | undefined } | undefined;
  #unsent = "";
  #chars = 0;
  #isOutdated = false;

  /** `newest` is the last `seq` that existed when the page was requested. */
  constructor(private readonly canSteer: boolean, private readonly newest: number) {}

  get needsReload(): boolean {
    return this.#isOutdated || (this.#chars > MAX_CHARS && this.#activity === undefined);
  }

  start(earlier: readonly EventBody[]): string {
    if (earlier.length > EARLIER_EVENTS) this.#entries.push(note("The start of this conversation is not shown."));
    for (const event of earlier.slice(-EARLIER_EVENTS)) this.#onEvent(event);
    this.#endTurn();
    return `${pageStart({ title: "Transcript" })}<div class="reel">${this.#piece()}`;
  }

  add(events: readonly SessionEvent[]): string {
    for (const event of events) {
      this.#onEvent(event);
      this.#isOutdated ||= event.seq > this.newest && requiresReload(event);
    }
    const piece = this.#piece();
    if ((events[0]?.seq ?? 0) > this.newest) this.#chars += piece.length;
    return piece;
  }

  #onEvent(event: EventBody): void {
    const { type, data } = event;
    switch (type) {
      case "turn.started":
        this.#activity = "Working";
        break;
      case "turn.finished":
      case "turn.cancelled":
        this.#endTurn();
        break;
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
        return void this.#cards.set(data.id, approvalCard(data, this.canSteer));
      }
      case "question.asked":
        return void this.#cards.set(data.id, questionCard(data, this.canSteer));
      case "question.answered":
        this.#entries.push(note(data.answer === null ? "The question was dismissed." : `Answered: ${data.answer}`));
        return void this.#cards.delete(data.id);
      case "permission.resolved":
        return void this.#cards.delete(data.id);
    }
    const entry = entryFor(event);
    if (entry) this.#entries.push(entry);
  }

  #append(kind: StreamingText["kind"], text: string): void {
    if (this.#streaming?.kind !== kind) this.#endStreaming();
    (this.#streaming ??= { kind, text: "" }).text += text;
    this.#unsent += text;
  }

  #endStreaming(): void {
    const { kind, text = "" } = this.#streaming ?? {};
    if (text.trim() && kind !== "output") this.#entries.push(kind === "answer" ? answer(text) : thoughts(text));
    this.#streaming = undefined;
  }

  #endTurn(): void {
    this.#endStreaming();
    this.#activity = undefined;
    this.#calls.clear();
    this.#cards.clear();
  }

  /** Returns the markup to append. The tail's elements stay open, so that streaming text can be added to them. */
  #piece(): string {
    const entries = this.#entries.splice(0).join("");
    this.#isEmpty &&= !entries;
    const [before, flow, fixed] = [this.#tail, this.#streaming, String(this.#fixedPart())];
    const [text, unsent] = [flow?.text ?? "", flow ? this.#unsent : ""];
    this.#tail = { fixed, flow };
    this.#unsent = "";
    if (before && !entries && before.fixed === fixed && before.flow === flow) {
      return String(html`${printable(unsent)}`);
    }
    const opening = `<div class="tail">${fixed}<div class="flow plain ${flow?.kind ?? ""}-flow">`;
    return `${before ? "</div></div>" : ""}${entries}${opening}${html`${printable(text)}`}`;
  }

  #fixedPart(): Html {
    const [call] = this.#calls.values();
    const activity = this.#cards.size ? "Waiting for an answer" : call ? oneLine(call.summary, 80) : this.#activity;
    return html`
      ${[...this.#cards.values()]}
      ${activity ? statusRow(activity, this.canSteer) : this.#isEmpty && note("No messages yet.")}
    `;
  }
}

function requiresReload({ type, data }: EventBody): boolean {
  return type === "warning" ? data.reload === true : type === "command.finished" && data.effect?.kind === "reload";
}
