import { type CommandContext, text, type TurnCommand } from "../commands/command.ts";
import { findCommand, isFileCommand } from "../commands/registry.ts";
import type { Extensions } from "../extensions/extensions.ts";
import { asKolkError, KolkError, usageError } from "../protocol/errors.ts";
import type { EventData, Usage } from "../protocol/events.ts";
import { parseSlash } from "../protocol/slash.ts";
import { isLadderStep } from "../providers/ladder.ts";
import { reloadUserSettings } from "./configuration.ts";
import type { SessionServices } from "./services.ts";

/** What only the running session can give to a command. */
type FromSession = Pick<
  CommandContext,
  "changeSettings" | "signal" | "user" | "emit" | "betweenTurns" | "refuseIfRelayed" | "input"
>;

/** For a name that could also be the start of a prompt. */
export async function namesFileCommand(line: string, extensions: Extensions): Promise<boolean> {
  await extensions.refresh();
  return parseSlash(line, (name) => isFileCommand(name, extensions.library)) !== undefined;
}

/** Runs one slash command against a session. It never throws. */
export async function runSlashCommand(
  line: string,
  parts: SessionServices,
  live: FromSession,
): Promise<EventData<"command.finished"> & { next?: TurnCommand }> {
  const { state, shell, models, history, features, logs, prompts, scrub, rules, quotas, undo } = parts;
  const { name = "", args = "" } = parseSlash(line, () => true) ?? {};
  const { extensions, init: { store, configuration, options, paths, env, clock } } = parts;
  try {
    if (!name) throw usageError("A command starts with a slash. /help lists the commands.");
    await extensions.refresh();
    const answer = await findCommand(name, extensions.library).run(args, {
      session: { id: state.id, project: configuration.workspace.root, cwd: configuration.workspace.cwd },
      interactive: options.interactive ?? false,
      servesPages: options.servesPages ?? false,
      paths,
      env,
      store,
      shell,
      extensions,
      trustsProject: configuration.trustsProject,
      policy: parts.policy,
      async rereadSettings(): Promise<void> {
        const { settings, declared } = await reloadUserSettings(paths, configuration);
        state.continuity = settings.continuity;
        await extensions.declare(declared);
      },
      sessionSettings: () => state.settings,
      settings: configuration.settings,
      features,
      history,
      rules,
      quotas,
      scrub,
      secrets: parts.secrets,
      resolver: parts.resolver,
      isHidden: parts.isHidden,
      recall: parts.context,
      indexing: parts.indexing,
      keep: (title) => state.ensureStored(scrub(title)),
      undoStack: () => undo.undoStack(),
      log: logs.forTurn(""),
      progress: (text) => live.emit("command.progress", { name, text }),
      prefix: () => prompts.prefix(state.settings.mode),
      models,
      lane: async () => (await (await import("./subagents.ts")).openRouting(parts, live.signal)).router.lane(),
      usage: parts.usage,
      clock,
      source: () => models.source(),
      model: () => models.model(live.signal),
      connection: (name, signal) => models.connection(name, signal, isLadderStep(name) ? live.user : undefined),
      ...live,
      emit(type, data): void {
        // No turn is there to count it.
        if (type === "usage.reported") store.sessions.addUsage(state.id, data as Usage);
        live.emit(type, data);
      },
    });
    if (answer.kind === "turn") {
      return { name, status: "ok", view: text(""), next: answer, ...answer.again && { effect: { kind: "reload" } } };
    }
    const { effect, ...view } = answer;
    return { name, status: "ok", view, ...effect && { effect } };
  } catch (cause) {
    const { kind, message } = live.signal.aborted ? new KolkError("Interrupted.") : asKolkError(cause);
    return { name, status: kind, view: text(scrub(message)) };
  }
}
