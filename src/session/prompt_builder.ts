import { describeSession } from "../agent/full_prompt.ts";
import type { History } from "../agent/history.ts";
import { promptKind, promptPrefixFor } from "../agent/system_prompt.ts";
import type { Turn } from "../agent/turn.ts";
import type { ProjectNotes } from "../context/project_notes.ts";
import type { Extensions } from "../extensions/extensions.ts";
import { costOf } from "../extensions/prompt_section.ts";
import type { Workspace } from "../platform/workspace.ts";
import type { Mode, PromptKind } from "../protocol/choices.ts";
import { type Attachment, attachmentsOf, type PromptPrefix } from "../protocol/messages.ts";
import type { Model } from "../providers/model.ts";
import type { Store } from "../store/store.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { Clock } from "../util/time.ts";
import type { SessionModels } from "./models.ts";
import type { SessionOptions } from "./options.ts";
import { addedInstructions } from "./run_options.ts";

export interface PromptBuilderDeps {
  init: { options: SessionOptions };
  sessionId: string;
  store: Store;
  toolbox: Toolbox;
  extensions: Extensions;
  context: { notes: ProjectNotes };
  models: SessionModels;
  workspace: Workspace;
  clock: Clock;
  history: History;
  session: { user(): unknown };
}

/** The window to assume when a prompt prefix is measured before any model is connected. */
const USUAL_WINDOW = 8192;

/** Builds the system prompt and tool list, and freezes them on a mode's first turn. */
export class PromptBuilder {
  #warnedAboutMcp = false;

  constructor(private readonly deps: PromptBuilderDeps) {}

  /** Returns the frozen prefix, or the one that a turn would freeze now. */
  prefix(mode: Mode): PromptPrefix {
    const { store, sessionId: session, models } = this.deps;
    const kind = promptKind(mode, models);
    return this.#forThisRun(store.sessions.prefix(session, kind) ?? this.#fresh(kind));
  }

  async prepare({ mode, signal, emit }: Turn, model: Model): Promise<{ prefix: PromptPrefix; news: Attachment[] }> {
    const { store, sessionId: session, extensions, models } = this.deps;
    const kind = promptKind(mode, models);
    const hasTools = kind !== "chat" && kind !== "guided";
    const servers = hasTools && extensions.hasServers ? await extensions.servers() : undefined;
    await servers?.start(signal);
    if (kind === "guided" && extensions.hasServers && !this.#warnedAboutMcp) {
      this.#warnedAboutMcp = true;
      const remedy = `To offer it tools, set models.options.${model.name}.guided to false.`;
      emit("warning", { message: `${model.name} is guided, so no MCP server is started for it. ${remedy}` });
    }
    const frozen = store.sessions.prefix(session, kind);
    if (frozen) {
      return {
        prefix: this.#forThisRun(frozen),
        news: hasTools ? [...extensions.announceNew(frozen, model.window), ...this.#changedFacts(frozen)] : [],
      };
    }

    const prefix = store.sessions.freezePrefix(session, kind, this.#fresh(kind));
    const loaded = new Set(prefix.tools.map(({ name }) => name));
    for (const { name, tools } of servers?.all ?? []) {
      const rest = tools.filter((tool) => !loaded.has(tool.name)).map((tool) => tool.spec());
      const message =
        `MCP ${name}: ${tools.length - rest.length} of ${tools.length} tools are included in every request. ` +
        `The model looks up the rest, which would cost ${costOf(rest)} tokens.`;
      if (rest.length) emit("notice", { message });
    }
    return { prefix: this.#forThisRun(prefix), news: [] };
  }

  #forThisRun(prefix: PromptPrefix): PromptPrefix {
    const added = addedInstructions(this.deps.init.options);
    return added ? { ...prefix, system: `${prefix.system}\n\n${added}` } : prefix;
  }

  #fresh(kind: PromptKind): PromptPrefix {
    const { toolbox, context: { notes }, extensions, models: { window = USUAL_WINDOW } } = this.deps;
    return promptPrefixFor(kind, toolbox, notes.load(window), extensions.promptSection(window), this.#sessionFacts());
  }

  #sessionFacts(): string {
    const { workspace: { cwd, root }, clock, session } = this.deps;
    return describeSession({ cwd, root, now: clock.now(), isAttended: session.user() !== undefined });
  }

  /** A session may be resumed on another day, or without a person. The frozen prefix stays, to keep the cache. */
  #changedFacts({ session }: PromptPrefix): Attachment[] {
    if (!session) return [];
    const text = this.#sessionFacts();
    const known = this.deps.history.messages.flatMap(attachmentsOf).findLast(({ kind }) => kind === "session");
    return (known?.text ?? session) === text ? [] : [{ kind: "session", text }];
  }
}
