import { usageError } from "../protocol/errors.ts";
import type { View } from "../protocol/views.ts";
import { firstWord, type SlashCommand, text } from "./command.ts";

export const checkCommand: SlashCommand = {
  name: "check",
  usage: "[forget]",
  summary: "Show what checks a turn's changes, or forget your answers about it",
  run(args, { settings: { check }, store, session, refuseIfRelayed }): View {
    const [action] = firstWord(args);
    if (action === "forget") {
      refuseIfRelayed();
      store.checks.forget(session.project);
      return text("Forgotten. kolk asks again when it finds a test command in this project.");
    }
    if (action) throw usageError(`/check has no "${action}". Use /check or /check forget.`);
    if (check !== undefined) {
      return text(check ? `The settings name the check: ${check}` : "The settings turn the check off.");
    }
    const rows = store.checks.answers(session.project).map((
      { command, kept },
    ) => [command, kept ? "kept" : "declined"]);
    return rows.length
      ? { kind: "table", columns: ["detected check", "your answer"], rows }
      : text('kolk looks for the tests nearest to the changes. To name a command, set "check" in the settings.');
  },
};
