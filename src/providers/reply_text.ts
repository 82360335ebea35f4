import type { OnDelta } from "./model.ts";

const OPEN = "<think>";
const CLOSE = "</think>";

/**
 * Collects a reply's text and keeps reasoning apart from the answer. A server with no parser for it leaves
 * `<think>` at the start of the content, split anywhere. Later in an answer the tag is only text.
 */
export class ReplyText {
  #text = "";
  #reasoning = "";
  #held = "";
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
    const unopened = this.#reasoning || this.#text.includes(OPEN)
      ? null
      : /^<\/think>[ \t]*(\r?\n|$)/m.exec(this.#text);
    if (!unopened || insideCodeBlock(this.#text.slice(0, unopened.index))) {
      return { text: this.#text, reasoning: this.#reasoning };
    }
    return {
      text: this.#text.slice(unopened.index + unopened[0].length).trimStart(),
      reasoning: this.#text.slice(0, unopened.index),
    };
  }

  #readStart(): void {
    const start = this.#held.trimStart();
    if (start.startsWith(OPEN)) {
      this.#held = start.slice(OPEN.length);
      this.#state = "thinking";
    } else if (!OPEN.startsWith(start)) {
      this.#state = "answer";
    }
  }

  #readThinking(): void {
    const end = this.#held.indexOf(CLOSE);
    const lastBracket = this.#held.lastIndexOf("<");
    const mayBeTag = lastBracket >= 0 && CLOSE.startsWith(this.#held.slice(lastBracket));
    const certain = end >= 0 ? end : mayBeTag ? lastBracket : this.#held.length;
    this.addReasoning(this.#held.slice(0, certain));
    this.#held = this.#held.slice(end >= 0 ? end + CLOSE.length : certain);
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
  return (before.match(/^\s*```/gm)?.length ?? 0) % 2 === 1;
}
