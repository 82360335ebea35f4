import { promptKind, promptPrefixFor } from "../agent/system_prompt.ts";
import type { Turn } from "../agent/turn.ts";
import type { ProjectNotes } from "../context/project_notes.ts";
import type { Extensions } from "../extensions/extensions.ts";
import { costOf } from "../extensions/prompt_section.ts";
import type { Mode } from "../protocol/choices.ts";
import type { Attachment, PromptPrefix } from "../protocol/messages.ts";
import type { Model } from "../providers/model.ts";
import type { Store } from "../store/store.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { SessionModels } from "./models.ts";

export interface PromptBuilderDeps {
  sessionId: string;
  store: Store;
  toolbox: Toolbox;
  extensions: Extensions;
  context: { notes: ProjectNotes };
  models: SessionModels;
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
    const kind = promptKind(mode, models.guided);
    return store.sessions.prefix(session, kind) ?? this.#fresh(kind);
  }

  async prepare({ mode, signal, emit }: Turn, model: Model): Promise<{ prefix: PromptPrefix; news: Attachment[] }> {
    const { store, sessionId: session, extensions, models } = this.deps;
    const kind = promptKind(mode, models.guided);
    const hasTools = kind !== "chat" && kind !== "guided";
    await extensions.refresh();
    const servers = hasTools && extensions.hasServers ? await extensions.servers() : undefined;
    await servers?.start(signal);
    if (kind === "guided" && extensions.hasServers && !this.#warnedAboutMcp) {
      this.#warnedAboutMcp = true;
      const remedy = `To offer it tools, set models.options.${model.name}.guided to false.`;
      emit("warning", { message: `${model.name} is guided, so no MCP server is started for it. ${remedy}` });
    }
    const frozen = store.sessions.prefix(session, kind);
    if (frozen) return { prefix: frozen, news: hasTools ? extensions.announceNew(frozen, model.window) : [] };

    const prefix = store.sessions.freezePrefix(session, kind, this.#fresh(kind));
    const loaded = new Set(prefix.tools.map(({ name }) => name));
    for (const { name, tools } of servers?.all ?? []) {
      const rest = tools.filter((tool) => !loaded.has(tool.name)).map((tool) => tool.spec());
      const message =
        `MCP ${name}: ${tools.length - rest.length} of ${tools.length} tools are included in every request. ` +
        `The model looks up the rest, which would cost ${costOf(rest)} tokens.`;
      if (rest.length) emit("notice", { message });
    }
    return { prefix, news: [] };
  }

  #fresh(kind: Mode | "guided"): PromptPrefix {
    const { toolbox, context: { notes }, extensions, models: { window = USUAL_WINDOW } } = this.deps;
    return promptPrefixFor(kind, toolbox, notes.load(window), extensions.promptSection(window));
  }
}
