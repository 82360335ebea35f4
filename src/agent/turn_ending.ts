// What stands between an answer and the end of its turn, whichever runner has it.
import type { Attachment } from "../protocol/messages.ts";
import type { Turn } from "./turn.ts";

/** What the user has typed meanwhile, unless a hook blocks it. */
export async function takeSteering(turn: Turn): Promise<{ text: string; context: Attachment[] }> {
  const { hooks, signal, emit } = turn;
  const text = turn.takeSteering().join("\n\n");
  const { block, context = [] } = text && await hooks?.prompt(text, signal) || {};
  if (block === undefined) return { text, context };
  emit("notice", { message: block });
  emit("warning", { message: `This did not reach the model: ${text}`, unsent: text });
  return { text: "", context: [] };
}

export function fixRequest(complaint: string): string {
  return `${complaint}\nMend the cause. Do not weaken the tests.`;
}

/** Undefined where no Stop hook objects. One can send the model back once a turn. */
export async function askStopHooks(
  { hooks, signal, emit, overBudget }: Turn,
  stop: { answer: string; again: boolean; changed: string[] },
): Promise<{ reason: string; prompt: string; isOverruled: boolean } | undefined> {
  const reason = await hooks?.stop(stop, signal);
  if (reason === undefined) return undefined;
  const isOverruled = stop.again || overBudget() !== undefined;
  if (isOverruled) emit("warning", { message: `The turn ends, though a Stop hook objects: ${reason}` });
  else emit("notice", { message: `A Stop hook has the model go on: ${reason}` });
  return { reason, prompt: `A Stop hook of the user's says:\n${reason}`, isOverruled };
}
