import type { PromptLibrary } from "../extensions/prompts/library.ts";
import type { EventBody } from "../protocol/events.ts";
import type { MessageNode } from "../store/messages.ts";
import type { Store } from "../store/store.ts";
import { summarizeCall } from "../tools/pipeline/call_summary.ts";
import type { SessionReader } from "./client.ts";
import { listCommands } from "./commands/registry.ts";

const MAX_PROMPTS = 500;

export function readerFor(
  store: Store,
  session: { id: string; project: string },
  files: () => Promise<string[]>,
  library?: PromptLibrary,
): SessionReader {
  return {
    commands: () => listCommands(library?.files ?? []),
    transcript: () => transcriptOf(store, session.id),
    prompts: () => store.checkpoints.promptsIn(session.project, MAX_PROMPTS),
    files,
  };
}

/** The messages say what the conversation is. Events, while they are kept, add each call's diff and each receipt. */
function transcriptOf(store: Store, session: string): EventBody[] {
  const prompts = promptsOf(store, session);
  const recorded = Map.groupBy(store.events.all(session), ({ turn }) => turn);
  const lineage = store.messages.lineage(store.sessions.get(session)?.head ?? null);
  let run = 0;
  const turns = Map.groupBy(lineage, ({ turn }, index) => turn === lineage[index - 1]?.turn ? run : ++run);
  return [...turns.values()].flatMap((nodes) => {
    const events = recorded.get(nodes[0]!.turn) ?? [];
    const results = new Map(events.flatMap((event) => event.type === "tool.finished" ? [[event.data.id, event]] : []));
    const ending = events.findLast(isTurnEnd);
    return asEvents(prompts, nodes)
      .map((event): EventBody => event.type === "tool.finished" && results.get(event.data.id) || event)
      .concat(ending ?? []);
  });
}

export function isTurnEnd({ type }: EventBody): boolean {
  return type === "turn.finished" || type === "turn.cancelled";
}

/** Maps each turn to its prompt as the user typed it. */
export function promptsOf(store: Store, session: string): Map<string, string> {
  return new Map(store.checkpoints.active(session).map(({ turn, prompt }) => [turn, prompt]));
}

/** What kolk itself told the model within a turn is left out, and so is what it added to a prompt. */
export function asEvents(prompts: ReadonlyMap<string, string>, nodes: readonly MessageNode[]): EventBody[] {
  const begun = new Set<string>();
  return nodes.flatMap(({ turn, message }): EventBody[] => {
    if (message.role === "tool") {
      const { callId: id, name, ok, status = ok ? "ok" : "failed", text: output, changed } = message;
      return [{
        type: "tool.finished",
        data: { id, name, status, output, changed, duration_ms: 0 },
      }];
    }
    if (message.role === "user") {
      if (message.steering) return [{ type: "notice", data: { message: `Sent during the turn: ${message.steering}` } }];
      if (!turn || begun.has(turn)) return [];
      begun.add(turn);
      const prompt = prompts.get(turn) ?? message.text;
      return [{ type: "turn.started", data: { prompt, mode: "code", effort: "medium", permission: "ask" } }];
    }
    const { text, calls, model, reasoning } = message;
    return [
      ...reasoning ? [{ type: "reasoning.delta", data: { text: reasoning } } as const] : [],
      ...model ? [{ type: "message.completed", data: { text, calls: calls.length } } as const] : [],
      ...calls.map((call) => ({ type: "tool.requested", data: { ...call, summary: summarizeCall(call) } } as const)),
    ];
  });
}
