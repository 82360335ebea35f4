import { usageError } from "../protocol/errors.ts";
import type { Store } from "../store/store.ts";
import { type SlashCommand, text, type TurnCommand } from "./command.ts";

export const planCommand: SlashCommand = {
  name: "plan",
  usage: "[<prompt> | go | off]",
  summary: "Have the model only read, and answer with a plan; go carries it out",
  async run(args, context) {
    const word = args.toLowerCase();
    if (!word || word === "on" || word === "off") {
      context.changeSettings({ plan: word !== "off" });
      return text(
        word === "off"
          ? "Planning is off."
          : "Planning: turns only read. /plan go carries the plan out; /plan off drops it.",
      );
    }
    context.refuseIfRelayed();
    return await context.betweenTurns((): TurnCommand => {
      if (word !== "go") return { kind: "turn", prompt: args, plan: true };
      const prompt = carryOutPrompt(context.store, context.session.id);
      context.changeSettings({ plan: false });
      return { kind: "turn", prompt };
    });
  },
};

/** It repeats the request, since a guided model is shown the files that its prompt names. */
function carryOutPrompt(store: Store, session: string): string {
  const [last] = store.checkpoints.active(session);
  if (!last) throw usageError("There is no plan yet. Ask for one with /plan <prompt>; in a one-shot run, add -r.");
  return `Now carry out your plan for this request:\n${last.prompt}`;
}
