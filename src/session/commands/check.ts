import { usageError } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import { firstWord, type SlashCommand, text } from "./command.ts";

export const checkCommand: SlashCommand<"settings" | "store" | "workspace"> = {
  name: "check",
  usage: "[forget]",
  summary: "Show the command that checks changes, or forget your answers about it",
  run(args, { refuseIfRelayed, services: { settings: { check }, store, workspace } }): View {
    const [action] = firstWord(args);
    if (action === "forget") {
      refuseIfRelayed();
      store.checks.forget(workspace.root);
      return text("Answers forgotten. kolk will ask again when it finds a test command in this project.");
    }
    if (action) throw usageError(`Unknown action "${action}". Use /check or /check forget.`);
    if (check !== undefined) {
      return text(check ? `Check command from the settings: ${check}` : "The check is disabled in the settings.");
    }
    const rows = store.checks.answers(workspace.root).map((
      { command, kept },
    ) => [command, kept ? "kept" : "declined"]);
    return rows.length ? { kind: "table", columns: ["detected check", "your answer"], rows } : text(
      'kolk looks for the tests nearest to the changes. To use a specific command, set "check" in the settings.',
    );
  },
};
