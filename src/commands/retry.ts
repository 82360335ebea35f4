import { messageOf, usageError } from "../protocol/errors.ts";
import type { Checkpoint } from "../store/checkpoints.ts";
import { type Pause, pauseOf, savePause } from "../store/pauses.ts";
import type { Answer, CommandContext, Fallback, SlashCommand, TurnCommand } from "./command.ts";
import { needsSession } from "./needs_session.ts";
import { bringBackReplaced, takeBackTurn } from "./undo.ts";
import { usable } from "./usable_model.ts";

export const retryCommand: SlashCommand = {
  name: "retry",
  usage: "[<model> | stronger | back]",
  summary: "Take back the last turn and run it again, for once on another model",
  run(name, context): Promise<Answer | TurnCommand> {
    context.refuseIfRelayed();
    needsSession("retry", context, name);
    return context.betweenTurns<Answer | TurnCommand>(() =>
      name.toLowerCase() === "back" ? bringBackReplaced(context) : retry(name, context)
    );
  },
};

async function retry(name: string, context: CommandContext): Promise<TurnCommand> {
  const { store, session } = context;
  const [last] = store.checkpoints.active(session.id);
  if (!last) throw usageError("There is no turn to try again.");
  // Nothing is taken back for a model that cannot be used.
  const { reference, billing } = await usable(name || undefined, context);
  const pause = pauseOf(store, session.id);
  const taken = await takeBackTurn(context);
  store.checkpoints.shelve(session.id);
  const typedLength = last.prompt.length - last.piped;
  const input = last.prompt.slice(typedLength).replace(/^\n\n/, "") || undefined;
  return {
    kind: "turn",
    prompt: last.prompt.slice(0, typedLength),
    plan: last.planned > 0,
    again: { model: name ? reference : undefined, input },
    fallback: fallbackTo(last, pause, context),
    notice: `${taken}\nTrying again with ${reference} (${billing})${name && ", for this turn only"}. ` +
      "/retry back returns to the earlier try.",
  };
}

/** A retry that brings nothing must not cost the turn that it was to replace. */
function fallbackTo(replaced: Checkpoint, pause: Pause | undefined, context: CommandContext): Fallback {
  const { store, session, history, emit } = context;
  const isDue = (): boolean => {
    const [last] = store.checkpoints.active(session.id);
    if (!last || last.id < replaced.id) return true;
    const roles = history.lineage().filter(({ turn }) => turn === last.turn).map(({ message }) => message.role);
    // What stands before the prompt only keeps the roles in order.
    return !roles.includes("assistant", roles.indexOf("user") + 1) && !store.changes.of(last.turn).changes.length;
  };
  const restore = async (): Promise<void> => {
    if (!isDue()) return;
    const answer = await bringBackReplaced(context, "keep");
    store.checkpoints.dropShelved(session.id);
    savePause(store, session.id, pause);
    emit("warning", { message: `The retry got no answer. ${answer.text}`, reload: true });
  };
  let settled: Promise<void> | undefined;
  const settle = (): Promise<void> =>
    settled ??= restore().catch((error) => emit("warning", { message: messageOf(error) }));
  return { isDue, settle };
}
