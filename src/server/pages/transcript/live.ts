import { html, raw } from "hono/html";
import type { EventBody } from "../../../protocol/events.ts";
import type { Transcript } from "../../../session/serving/stored_sessions.ts";
import { printable } from "../../../util/text.ts";
import { Heartbeat, HIDE_PREVIOUS, MAX_STREAM_CHARS } from "../live_frame.ts";
import { FORM_TARGET, statusRow, type Viewer } from "./cards.ts";
import { note } from "./entries.ts";
import { renderMarkdown, settledLength } from "./markdown.ts";
import { type StreamingText, TranscriptState, TURNS_PER_PAGE } from "./state.ts";

/** The unfinished part of an answer is sent again and again, so a long one is sent less often. */
const DRAFT_CHARS_PER_MS = 5;

interface Tail {
  /** Identifies its cards and status. */
  key: string;
  streaming: StreamingText | undefined;
  /** How much of the streaming text is on the page for good, and how much including the draft. */
  settled: number;
  shown: number;
}

/**
 * Renders events into a page that has no script and so can only be appended to. Final content becomes an entry. Content
 * that may still change goes into a tail, which is hidden when the next one is sent.
 */
export class LiveTranscript {
  readonly #state: TranscriptState;
  readonly #heartbeat: Heartbeat;
  #tail: Tail | undefined;
  #isEmpty = true;
  #chars = 0;
  #isOutdated = false;

  constructor(private readonly viewer: Viewer, now: () => number) {
    this.#state = new TranscriptState(viewer);
    this.#heartbeat = new Heartbeat(`sessions/${viewer.session}/transcript`, now);
  }

  /** A reload would lose the reader's place, so a large page waits for the end of the turn while it can. */
  get needsReload(): boolean {
    return this.#isOutdated || this.#chars > MAX_STREAM_CHARS * (this.#state.activity ? 2 : 1);
  }

  start({ turns, isRunning }: Transcript): string {
    this.#state.addTurns(turns.slice(-TURNS_PER_PAGE), isRunning);
    const earlier = turns.length > TURNS_PER_PAGE && html`
      <a class="small" href="sessions/${this.viewer.session}/history" target="_top">Read from the start</a>
    `;
    const opening = html`${raw('<div class="reel">')}<iframe hidden name="${FORM_TARGET}"></iframe>${earlier}`;
    return `${opening}${this.#piece()}`;
  }

  add(events: readonly EventBody[]): string {
    for (const event of events) this.#state.add(event);
    this.#isOutdated ||= events.some(requiresReload);
    const piece = this.#piece();
    this.#chars += piece.length;
    return piece;
  }

  /** Returns the markup to append. The tail's elements stay open, so that streaming text can be added to them. */
  #piece(): string {
    const { cards, activity, streaming } = this.#state;
    const entries = this.#state.takeEntries().join("");
    this.#isEmpty &&= !entries;
    const [before, key] = [this.#tail, `${activity}${cards.join("")}`];
    if (before && !entries && before.key === key && before.streaming === streaming) return this.#flow(before, false);
    const tail = this.#tail = { key, streaming, settled: 0, shown: 0 };
    const status = activity ? statusRow(activity, this.viewer) : this.#isEmpty && note("No messages yet.");
    const opening = `<div class="tail">${html`${cards}${status}`}<div class="flow ${
      FLOW_CLASSES[streaming?.kind ?? "none"]
    }">`;
    return `${before ? `</div></div>${HIDE_PREVIOUS}` : ""}${entries}${opening}${this.#flow(tail, true)}`;
  }

  #flow(tail: Tail, isNew: boolean): string {
    const heartbeat = this.#heartbeat;
    const { kind, text = "" } = tail.streaming ?? {};
    const rest = text.slice(tail.settled);
    const isDue = isNew || heartbeat.isDue;
    if (kind !== "answer") {
      tail.settled = text.length;
      return `${html`${printable(rest)}`}${isDue ? heartbeat.next() : ""}`;
    }
    const hasNews = text.length > tail.shown && heartbeat.sinceLastMs >= rest.length / DRAFT_CHARS_PER_MS;
    if (!isDue && !hasNews) return "";
    const length = settledLength(rest);
    tail.settled += length;
    tail.shown = text.length;
    return heartbeat.next(renderMarkdown(rest.slice(0, length)), raw(renderMarkdown(rest.slice(length))));
  }
}

const FLOW_CLASSES = { answer: "answer", thoughts: "plain thoughts-flow", output: "plain output-flow", none: "idle" };

function requiresReload({ type, data }: EventBody): boolean {
  return type === "warning" ? data.reload === true : type === "command.finished" && data.effect?.kind === "reload";
}
