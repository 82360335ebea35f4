import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { describeCompaction, describeSwitch } from "../../protocol/event_text.ts";
import type { EventBody, EventData, TurnOutcome } from "../../protocol/events.ts";
import { describeCheck } from "../../protocol/outcome.ts";
import type { Effect } from "../../protocol/views.ts";
import { randomId } from "../../util/ids.ts";
import { quoteWord } from "../../util/text.ts";
import { markdownOf, quoted } from "./markdown.ts";
import { AcpToolCallCards } from "./tool_calls.ts";

type ChunkKind = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";

/** Converts a session's events, live or replayed, into ACP updates. */
export class AcpEventMapper {
  readonly cards: AcpToolCallCards;
  #message: { kind: ChunkKind; id: string; isOver: boolean } | undefined;
  #hasStreamed = false;

  constructor(
    private readonly update: (update: SessionUpdate) => void,
    private readonly options: { cwd: () => string; hasNotices: boolean },
  ) {
    this.cards = new AcpToolCallCards((card) => {
      if (card.sessionUpdate === "tool_call") this.#message = undefined;
      update(card);
    }, options.cwd);
  }

  /** Starts a new message after a prompt that the editor displays itself. */
  beginAnswer(): void {
    this.#message = undefined;
  }

  onEvent(event: EventBody): void {
    this.cards.onEvent(event);
    const { type, data } = event;
    switch (type) {
      case "turn.started":
        return data.continued ? undefined : this.#wholeMessage("user_message_chunk", data.prompt);
      case "reasoning.delta":
        return this.#chunk("agent_thought_chunk", data.text);
      case "message.delta":
        this.#hasStreamed = true;
        return this.#chunk("agent_message_chunk", data.text);
      case "message.completed":
        if (!this.#hasStreamed) this.#chunk("agent_message_chunk", data.text);
        return this.#endReply();
      case "message.discarded":
        // The protocol cannot retract text.
        if (this.#hasStreamed && data.reason !== "interrupted") this.note(`Disregard the above: ${data.reason}.`);
        return this.#endReply();
      case "notice":
        return this.#notice("info", data.message);
      case "warning":
        return this.#notice("warning", data.message);
      case "provider.switched":
        return this.#notice("warning", describeSwitch(data));
      case "context.compacted":
        // The command's own output already reports it.
        if (data.kind === "manual") return;
        return this.#notice("info", describeCompaction(data));
      case "command.finished":
        return this.#answer(data);
      case "turn.finished":
        return this.#conclude(data);
      case "turn.cancelled":
        return this.#endReply();
    }
  }

  note(text: string): void {
    this.#wholeMessage("agent_message_chunk", quoted(text));
  }

  #notice(severity: "info" | "warning", title: string): void {
    if (this.options.hasNotices) this.update({ sessionUpdate: "notice", severity, title });
    else this.note(title);
  }

  #answer({ view, effect }: EventData<"command.finished">): void {
    const instead = effect && unsupportedEffectNote(effect);
    if (instead) this.note(instead);
    else this.#wholeMessage("agent_message_chunk", markdownOf(view));
  }

  #conclude({ check, reason }: TurnOutcome): void {
    const notes = [check && describeCheck(check), reason].filter(Boolean);
    if (notes.length) this.note(notes.join("\n"));
  }

  #wholeMessage(kind: ChunkKind, text: string): void {
    this.#closeMessage();
    this.#chunk(kind, text);
    this.#closeMessage();
  }

  #endReply(): void {
    this.#hasStreamed = false;
    this.#closeMessage();
  }

  #closeMessage(): void {
    if (this.#message) this.#message.isOver = true;
  }

  #chunk(kind: ChunkKind, text: string): void {
    if (!text) return;
    const last = this.#message?.kind === kind ? this.#message : undefined;
    const { id } = this.#message = last && !last.isOver ? last : { kind, id: randomId(12), isOver: false };
    // An editor without message ids joins all text of the same kind.
    const gap = last?.isOver ? "\n\n" : "";
    this.update({ sessionUpdate: kind, messageId: id, content: { type: "text", text: gap + text } });
  }
}

function unsupportedEffectNote(effect: Effect): string | undefined {
  switch (effect.kind) {
    case "open":
      return effect.session
        ? `Open session ${effect.session} from the editor's list of threads.`
        : "Start a new thread in the editor for that.";
    case "lend":
      return `This needs a terminal. Run it in one: ${effect.argv.map(quoteWord).join(" ")}`;
    case "exit":
    case "mouse":
      return "That command works only in kolk's terminal interface.";
    case "copy":
    case "reload":
      return undefined;
  }
}
