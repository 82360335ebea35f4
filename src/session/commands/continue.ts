import { usageError } from "../../protocol/errors.ts";
import { pauseOf, type Resumption } from "../../store/pauses.ts";
import type { Store } from "../../store/store.ts";
import { requireSession, type SlashCommand, type TurnCommand } from "./command.ts";

/** Returns the request that resumes the session's paused turn, if it has one. */
export function pausedTurn(
  store: Store,
  session: string,
  elsewhere?: Resumption["elsewhere"],
): TurnCommand | undefined {
  const pause = pauseOf(store, session);
  return pause &&
    { kind: "turn", prompt: pause.prompt, shown: pause.shown, plan: pause.plan, resumption: { pause, elsewhere } };
}

export const continueCommand: SlashCommand<"sessionId" | "store" | "workspace"> = {
  name: "continue",
  usage: "[<n>]",
  summary: "Continue a turn that a limit paused, on an equivalent model",
  run(args, context): Promise<TurnCommand> {
    const { store, sessionId } = context.services;
    context.refuseIfRelayed();
    requireSession("continue", context, args);
    return context.betweenTurns(() => {
      const { chain } = pauseOf(store, sessionId) ?? {};
      const picked = /^\d+$/.test(args) ? chain?.[Number(args) - 1] : undefined;
      if (chain && args && !picked) {
        const numbers = chain.map((reference, index) => `${index + 1} for ${reference}`).join(", ");
        throw usageError(`/continue takes ${numbers || "no number here, because no model was recommended"}.`);
      }
      const request = pausedTurn(store, sessionId, { picked });
      if (!request) throw usageError("No turn is waiting on a limit. To continue the conversation, send a prompt.");
      return request;
    });
  },
};
