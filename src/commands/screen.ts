import { KolkError, usageError } from "../protocol/errors.ts";
import type { Effect } from "../protocol/views.ts";
import { type SlashCommand, text } from "./command.ts";

/** A command that the front end carries out. */
function onScreen(name: string, summary: string, effect: Effect): SlashCommand {
  return {
    name,
    summary,
    async run(_, { interactive, refuseIfRelayed, betweenTurns }) {
      refuseIfRelayed();
      if (!interactive) throw usageError(`/${name} works in the full-screen session. Start that with 'kolk'.`);
      const answer = text("", effect);
      // Leaving a session would end its turn.
      return effect.kind === "open" ? await betweenTurns(() => answer) : answer;
    },
  };
}

export const screenCommands: readonly SlashCommand[] = [
  onScreen("new", "Start a new session", { kind: "open" }),
  onScreen("clear", "The same as /new", { kind: "open" }),
  {
    name: "copy",
    summary: "Copy the last answer",
    run(_, { history }) {
      const last = history.lineage().findLast(({ message }) =>
        message.role === "assistant" && message.model && message.text.trim()
      );
      if (!last) throw new KolkError("There is no answer to copy yet.");
      return text(last.message.text, { kind: "copy", text: last.message.text });
    },
  },
  onScreen("mouse", "Give the mouse to the terminal, or take it back", { kind: "mouse" }),
  onScreen("exit", "Leave kolk", { kind: "exit" }),
  onScreen("quit", "The same as /exit", { kind: "exit" }),
];
