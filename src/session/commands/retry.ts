import { messageOf, usageError } from "../../protocol/errors.ts";
import { isLadderStep } from "../../providers/ladder.ts";
import type { Checkpoint } from "../../store/checkpoints.ts";
import { type Pause, pauseOf, savePause } from "../../store/pauses.ts";
import {
  type Answer,
  type CommandContext,
  type Fallback,
  requireSession,
  type SlashCommand,
  type TurnCommand,
} from "./command.ts";
import { resolveModel } from "./resolve_model.ts";
import { restoreReplacedTurn, undoLastTurn } from "./undo.ts";

type Uses = "history" | "models" | "sessionId" | "store" | "undo" | "workspace";
type Context = CommandContext<Uses>;

export const retryCommand: SlashCommand<Uses> = {
  name: "retry",
  usage: "[<model> | stronger | back]",
  summary: "Undo the last turn and run it again, optionally on another model",
  run(name, context): Promise<Answer | TurnCommand> {
    context.refuseIfRelayed();
    requireSession("retry", context, name);
    return context.betweenTurns<Answer | TurnCommand>(() =>
      name.toLowerCase() === "back" ? restoreReplacedTurn(context) : retry(name, context)
    );
  },
};

async function retry(name: string, context: Context): Promise<TurnCommand> {
  const { store, sessionId } = context.services;
  const [last] = store.checkpoints.active(sessionId);
  if (!last) throw usageError("There is no turn to retry.");
  // The model is resolved first, so that nothing is undone if it is unavailable.
  const { reference, billing } = await resolveModel(name || undefined, context);
  const isLadderEnd = isLadderStep(name) && reference === (await resolveModel(undefined, context)).reference;
  const scope = isLadderEnd ? `, because no other model is available as "${name}"` : name && ", for this turn only";
  const pause = pauseOf(store, sessionId);
  const taken = await undoLastTurn(context);
  store.checkpoints.shelve(sessionId);
  const typedLength = last.prompt.length - last.piped;
  const input = last.prompt.slice(typedLength).replace(/^\n\n/, "") || undefined;
  return {
    kind: "turn",
    prompt: last.prompt.slice(0, typedLength),
    plan: last.planned > 0,
    again: { model: name ? reference : undefined, input },
    fallback: fallbackTo(last, pause, context),
    notice: `${taken}\nRetrying with ${reference} (${billing})${scope}. ` +
      "/retry back restores the earlier attempt.",
  };
}

/** A retry that produces nothing must not lose the turn that it replaced. */
function fallbackTo(replaced: Checkpoint, pause: Pause | undefined, context: Context): Fallback {
  const { emit, services: { store, history, sessionId } } = context;
  const isDue = (): boolean => {
    const [last] = store.checkpoints.active(sessionId);
    if (!last || last.id < replaced.id) return true;
    const roles = history.lineage().filter(({ turn }) => turn === last.turn).map(({ message }) => message.role);
    // Messages before the prompt are only padding that keeps the roles alternating.
    return !roles.includes("assistant", roles.indexOf("user") + 1) && !store.changes.of(last.turn).changes.length;
  };
  const restore = async (): Promise<void> => {
    if (!isDue()) return;
    const answer = await restoreReplacedTurn(context, "keep");
    store.checkpoints.dropShelved(sessionId);
    savePause(store, sessionId, pause);
    emit("warning", { message: `The retry got no answer. ${answer.text}`, reload: true });
  };
  let settled: Promise<void> | undefined;
  const settle = (): Promise<void> =>
    settled ??= restore().catch((error) => emit("warning", { message: messageOf(error) }));
  return { isDue, settle };
}
