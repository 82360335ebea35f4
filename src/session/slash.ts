import type { CommandContext } from "../commands/command.ts";
import { BUILTIN_COMMANDS, findCommand } from "../commands/registry.ts";
import { asKolkError, usageError } from "../protocol/errors.ts";
import type { EventData } from "../protocol/events.ts";
import { parseSlash } from "../protocol/slash.ts";
import type { Ingredients, SessionParts } from "./wiring.ts";

/** Runs one slash command against a session. It never throws. */
export async function runSlashCommand(
  line: string,
  { store, configuration }: Ingredients,
  { state, shell, models, scrub }: SessionParts,
  { turnDials, signal }: { turnDials: CommandContext["turn"]; signal: AbortSignal },
): Promise<EventData<"command.finished">> {
  const { name = "", args = "" } = parseSlash(line) ?? {};
  try {
    if (!name) throw usageError("A command starts with a slash. /help lists the commands.");
    const view = await findCommand(BUILTIN_COMMANDS, name).run(args, {
      session: { id: state.id, project: configuration.workspace.root },
      store,
      shell,
      commands: BUILTIN_COMMANDS,
      dials: () => state.dials,
      turn: turnDials,
      models: () => models.list(signal),
    });
    return { name, status: "ok", view };
  } catch (cause) {
    const { kind, message } = asKolkError(cause);
    return { name, status: kind, view: { kind: "text", text: scrub(message) } };
  }
}
