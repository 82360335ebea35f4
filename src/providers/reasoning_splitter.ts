import type { OnDelta } from "./model.ts";

const TAGS: readonly (readonly [open: string, close: string])[] = [
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
];

/**
 * Separates a streamed reply's reasoning from its answer. A server without a reasoning parser leaves `<think>` at the
 * start of the content, possibly split across chunks. Later in the answer, the tag is ordinary text.
 */
export class ReasoningSplitter {
  #text = "";
  #reasoning = "";
  #held = "";
  #closingTag = "";
  #state: "start" | "thinking" | "answer" = "start";

  constructor(private readonly onDelta: OnDelta) {}

  addReasoning(piece: string): void {
    if (!piece) return;
    this.#reasoning += piece;
    this.onDelta("reasoning", piece);
  }

  addContent(piece: string): void {
    this.#held += piece;
    if (this.#state === "start") this.#readStart();
    if (this.#state === "thinking") this.#readThinking();
    if (this.#state === "answer") this.#release();
  }

  finish(): { text: string; reasoning: string } {
    if (this.#state === "thinking") this.addReasoning(this.#held);
    else this.#release();
    // Some templates put the opening tag into the prompt, so that only the closing one arrives.
    const unopened = this.#reasoning || this.#text.includes("<think>")
      ? null
      : /^<\/think>[ \t]*(\r?\n|$)/m.exec(this.#text);
    if (!unopened || insideCodeBlock(this.#text.slice(0, unopened.index)) || insideCall(this.#text, unopened.index)) {
      return { text: this.#text, reasoning: this.#reasoning };
    }
    return {
      text: this.#text.slice(unopened.index + unopened[0].length).trimStart(),
      reasoning: this.#text.slice(0, unopened.index),
    };
  }

  #readStart(): void {
    const start = this.#held.trimStart();
    const [open, close] = TAGS.find(([tag]) => start.startsWith(tag)) ?? [];
    if (open && close) {
      this.#held = start.slice(open.length);
      this.#closingTag = close;
      this.#state = "thinking";
    } else if (!TAGS.some(([tag]) => tag.startsWith(start))) {
      this.#state = "answer";
    }
  }

  #readThinking(): void {
    const close = this.#closingTag;
    const end = this.#held.indexOf(close);
    const lastBracket = this.#held.lastIndexOf(close.charAt(0));
    const mayBeTag = lastBracket >= 0 && close.startsWith(this.#held.slice(lastBracket));
    const certain = end >= 0 ? end : mayBeTag ? lastBracket : this.#held.length;
    this.addReasoning(this.#held.slice(0, certain));
    this.#held = this.#held.slice(end >= 0 ? end + close.length : certain);
    if (end >= 0) this.#state = "answer";
  }

  #release(): void {
    // The blank lines between reasoning and answer belong to neither.
    const piece = this.#text ? this.#held : this.#held.replace(/^\s*\n/, "");
    this.#held = "";
    if (!piece) return;
    this.#text += piece;
    this.onDelta("text", piece);
  }
}

function insideCodeBlock(before: string): boolean {
  return (before.match(/^[ \t]*```/gm)?.length ?? 0) % 2 === 1;
}

/** Whether this position lies between an opening and a closing tool call tag. */
function insideCall(text: string, at: number): boolean {
  const tags = /<\/?(?:tool_call|function|invoke|parameter|arg_value)\b/g;
  const before = text.slice(0, at).match(tags)?.at(-1);
  return before !== undefined && !before.startsWith("</") &&
    (text.slice(at).match(tags)?.[0].startsWith("</") ?? false);
}
