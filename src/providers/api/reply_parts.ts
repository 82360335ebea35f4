// The native APIs return a reply as a list of parts, and want its reasoning back in the same place among them.
import type { Api } from "../../protocol/choices.ts";
import type { AssistantMessage, SealedReasoning, ToolCall } from "../../protocol/messages.ts";

type Part = Record<string, unknown>;

/** These stand for the text and the calls, which the message itself holds. */
export const TEXT = "text";
export const CALL = "call";

/** Returns undefined if the parts say nothing that the message does not. */
export function seal(server: string, api: Api, parts: Part[]): SealedReasoning | undefined {
  const isPlain = parts.every(({ type, phase }) => (type === TEXT || type === CALL) && !phase);
  return isPlain ? undefined : { server, api, details: parts, signatures: [] };
}

export interface PartRenderer<T> {
  text(text: string, part: Part): T;
  call(call: ToolCall): T;
  /** Returns nothing for reasoning that cannot be sent back. */
  reasoning(part: Part): T[];
}

/** Renders a message in its original order. Its text and calls may have been repaired since, and then come last. */
export function renderParts<T>({ text, calls, sealed }: AssistantMessage, render: PartRenderer<T>): T[] {
  const [texts, waiting] = [text.trim() ? [text] : [], [...calls]];
  const parts: Part[] = [...sealed?.details ?? [], { type: TEXT }, ...calls.map(() => ({ type: CALL }))];
  return parts.flatMap((part) =>
    part.type === TEXT
      ? texts.splice(0).map((text) => render.text(text, part))
      : part.type === CALL
      ? waiting.splice(0, 1).map(render.call)
      : render.reasoning(part)
  );
}
