import { KolkError, usageError } from "../../protocol/errors.ts";
import type { Effect } from "../../protocol/views.ts";
import { type SlashCommand, text } from "./command.ts";

/** A command that the front end carries out. */
function onScreen(name: string, summary: string, effect: Effect): SlashCommand {
  return {
    name,
    summary,
    async run(_, { interactive, refuseIfRelayed, betweenTurns }) {
      refuseIfRelayed();
      if (!interactive) {
        throw usageError(`/${name} works only in the full-screen interface. Run 'kolk' without -p or --plain.`);
      }
      const answer = text("", effect);
      // Leaving a session would end its turn.
      return effect.kind === "open" ? await betweenTurns(() => answer) : answer;
    },
  };
}

export const screenCommands: readonly SlashCommand<"history">[] = [
  onScreen("new", "Start a new session", { kind: "open" }),
  onScreen("clear", "Alias for /new", { kind: "open" }),
  {
    name: "copy",
    summary: "Copy the last answer",
    run(_, { services: { history } }) {
      const last = history.lineage().findLast(({ message }) =>
        message.role === "assistant" && message.model && message.text.trim()
      );
      if (!last) throw new KolkError("There is no answer to copy yet.");
      return text(last.message.text, { kind: "copy", text: last.message.text });
    },
  },
  onScreen("mouse", "Toggle mouse capture", { kind: "mouse" }),
  { ...onScreen("vim", "Toggle vim keys in the input box", { kind: "vim" }), isReplaceable: true },
  onScreen("exit", "Exit kolk", { kind: "exit" }),
  onScreen("quit", "Alias for /exit", { kind: "exit" }),
];
