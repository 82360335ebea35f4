import type { CommandContext } from "../commands/command.ts";
import { BUILTIN_COMMANDS, findCommand } from "../commands/registry.ts";
import { asKolkError, KolkError, usageError } from "../protocol/errors.ts";
import type { EventData } from "../protocol/events.ts";
import { parseSlash } from "../protocol/slash.ts";
import type { Ingredients, SessionParts } from "./wiring.ts";

/** What only the running session can give to a command. */
export type Live = Pick<CommandContext, "turn" | "signal" | "person" | "emit" | "betweenTurns">;

/** Runs one slash command against a session. It never throws. */
export async function runSlashCommand(
  line: string,
  { store, configuration }: Ingredients,
  { state, shell, models, history, mechanisms, logs, preamble, scrub }: SessionParts,
  live: Live,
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
      settings: configuration.settings,
      mechanisms,
      history,
      log: logs.forTurn(""),
      progress: (text) => live.emit("command.progress", { name, text }),
      preamble: () => preamble(state.dials.mode),
      source: () => models.source(),
      model: () => models.model(live.signal),
      connection: (name, signal) => models.connection(name, signal),
      models: () => models.list(live.signal),
      ...live,
    });
    return { name, status: "ok", view };
  } catch (cause) {
    const { kind, message } = live.signal.aborted ? new KolkError("Interrupted.") : asKolkError(cause);
    return { name, status: kind, view: { kind: "text", text: scrub(message) } };
  }
}
