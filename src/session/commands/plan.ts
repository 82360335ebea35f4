import { usageError } from "../../protocol/errors.ts";
import type { Store } from "../../store/store.ts";
import { type SlashCommand, text, type TurnCommand } from "./command.ts";

export const planCommand: SlashCommand<"sessionId" | "store"> = {
  name: "plan",
  usage: "[<prompt> | go | off]",
  summary: "Plan in read-only mode; /plan go carries out the plan",
  async run(args, context) {
    const { store, sessionId } = context.services;
    const word = args.toLowerCase();
    if (!word || word === "on" || word === "off") {
      context.changeSettings({ plan: word !== "off" });
      return text(
        word === "off"
          ? "Plan mode is off."
          : "Plan mode is on: turns are read-only. /plan go carries out the plan; /plan off discards it.",
      );
    }
    context.refuseIfRelayed();
    return await context.betweenTurns((): TurnCommand => {
      if (word !== "go") return { kind: "turn", prompt: args, plan: true };
      const prompt = carryOutPrompt(store, sessionId);
      context.changeSettings({ plan: false });
      return { kind: "turn", prompt };
    });
  },
};

/** The prompt repeats the request, because a guided model is shown the files that its prompt names. */
function carryOutPrompt(store: Store, session: string): string {
  const last = store.checkpoints.active(session).find(({ planned }) => planned);
  if (!last) throw usageError("There is no plan yet. Ask for one with /plan <prompt>; in a one-shot run, add -r.");
  return `Now carry out your plan for this request:\n${last.prompt}`;
}
