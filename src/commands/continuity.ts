import { usageError } from "../protocol/errors.ts";
import { pauseOf, type Resumption } from "../store/pauses.ts";
import type { Store } from "../store/store.ts";
import type { SlashCommand, TurnCommand } from "./command.ts";
import { needsSession } from "./needs_session.ts";

/** Undefined where no turn is kept. */
export function resumeWish(
  store: Store,
  session: string,
  elsewhere?: Resumption["elsewhere"],
): TurnCommand | undefined {
  const pause = pauseOf(store, session);
  return pause &&
    { kind: "turn", prompt: pause.prompt, shown: pause.shown, plan: pause.plan, resumption: { pause, elsewhere } };
}

export const continueCommand: SlashCommand = {
  name: "continue",
  usage: "[<n>]",
  summary: "Go on with a turn that a limit has stopped, on an equivalent model",
  run(args, context): Promise<TurnCommand> {
    const { store, session } = context;
    context.refuseIfRelayed();
    needsSession("continue", context, args);
    return context.betweenTurns(() => {
      const { chain } = pauseOf(store, session.id) ?? {};
      const picked = /^\d+$/.test(args) ? chain?.[Number(args) - 1] : undefined;
      if (chain && args && !picked) {
        const numbers = chain.map((reference, index) => `${index + 1} for ${reference}`).join(", ");
        throw usageError(`/continue takes ${numbers || "no number here, since nothing was recommended"}.`);
      }
      const wish = resumeWish(store, session.id, { picked });
      if (!wish) throw usageError("No turn is waiting on a limit. To go on after an answer, just write to the model.");
      return wish;
    });
  },
};
