import type { Settings } from "../config/schema.ts";
import { enablesSandbox } from "../config/trust.ts";
import type { Lock } from "../platform/lock.ts";
import type { Workspace } from "../platform/workspace.ts";
import { type Effort, matchChoice, type Mode, type ThemeName, THEMES, type Tier } from "../protocol/choices.ts";
import { KolkError } from "../protocol/errors.ts";
import type { Usage } from "../protocol/events.ts";
import { parseReference, SERVER } from "../providers/model_reference.ts";
import { type Activity, type Choices, type SessionRecord, TITLE_LENGTH } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import { newSessionId } from "../util/ids.ts";
import { oneLine } from "../util/text.ts";
import type { SessionOptions } from "./options.ts";

/** The settings that the user can change while a session is open. */
export interface SessionSettings {
  mode: Mode;
  effort: Effort;
  tier: Tier;
  sandbox: boolean;
  /** Turns are read-only until the user accepts the plan. */
  plan: boolean;
  theme: ThemeName;
  /** Undefined lets kolk choose the model. */
  model?: string;
}

type SubagentInfo = { parent: string; options: { title: string; readOnly: boolean } };

/** Holds a session's settings, database row and lock. The row comes with the first turn, so `/help` leaves no trace. */
export class SessionState {
  readonly id: string;
  /** A setting has changed since the session was opened. */
  hasChangedSettings = false;
  continuity: Settings["continuity"];
  #choices: Choices;
  /** The mode to resume in after a one-shot chat run. Chat mode would answer without changing anything. */
  #modeForResume: Mode | undefined;
  #tier: SessionSettings["tier"];
  #sandbox: boolean;
  #theme: ThemeName;
  #lock: Lock | undefined;
  readonly #subagent: SubagentInfo | undefined;

  constructor(
    private readonly store: Store,
    private readonly workspace: Workspace,
    wanted: { options: SessionOptions; settings: Settings; subagent?: SubagentInfo },
    resumed?: { record: SessionRecord; lock: Lock },
  ) {
    const { options, settings, subagent } = wanted;
    this.#subagent = subagent;
    const kept = resumed?.record.choices;
    // A model's name means nothing on another server.
    const sameServer = !options.baseUrl || options.baseUrl === kept?.baseUrl;
    this.id = resumed?.record.id ?? newSessionId();
    this.#lock = resumed?.lock;
    this.#tier = options.tier ?? "ask";
    this.continuity = settings.continuity;
    this.#theme = matchChoice(THEMES, settings.theme ?? "") ?? "kolkrabbi";
    if (options.oneShot && options.mode === "chat") this.#modeForResume = kept?.mode ?? "code";
    this.#choices = {
      ...kept,
      mode: options.mode ?? kept?.mode ?? "code",
      effort: options.effort ?? kept?.effort ?? settings.effort?.default ?? "medium",
      model: options.model ?? (sameServer ? kept?.model : undefined),
      lastModel: sameServer || parseReference(kept?.lastModel).provider === SERVER ? kept?.lastModel : undefined,
      baseUrl: options.baseUrl ?? kept?.baseUrl,
      sandbox: options.sandbox || kept?.sandbox,
      ...subagent && { plan: subagent.options.readOnly },
    };
    this.#sandbox = this.#choices.sandbox || enablesSandbox(settings.sandbox);
  }

  get stored(): boolean {
    return this.#lock !== undefined;
  }

  get choices(): Readonly<Choices> {
    return this.#choices;
  }

  /** The server that a flag named, without any password in its address. */
  get publicBaseUrl(): string | undefined {
    return this.#choices.baseUrl?.replace(/^(\w+:\/\/)?[^/]*@/, "$1");
  }

  get settings(): SessionSettings {
    const { mode, effort, model, plan = false } = this.#choices;
    return { mode, effort, model, plan, tier: this.#tier, sandbox: this.#sandbox, theme: this.#theme };
  }

  /** Changes choices, and keeps just those for a resume. */
  choose({ tier, theme, ...choices }: Partial<SessionSettings>): void {
    this.hasChangedSettings = true;
    if (choices.mode) this.#modeForResume = undefined;
    this.#theme = theme ?? this.#theme;
    this.#tier = tier ?? this.#tier;
    this.#sandbox = choices.sandbox ?? this.#sandbox;
    this.#choices = { ...this.#choices, ...choices };
    this.#keep(choices);
  }

  /** Keeps the flags' choices too, now that their server has answered. */
  connected(model: string | undefined): void {
    this.#choices.lastModel = model;
    this.#keep({ ...this.#choices, mode: this.#modeForResume ?? this.#choices.mode, baseUrl: this.publicBaseUrl });
  }

  /** An empty title leaves the naming to a later call. */
  ensureStored(title: string): void {
    if (this.stored) {
      if (this.store.sessions.get(this.id)?.title === "") this.store.sessions.rename(this.id, title);
      return;
    }
    const lock = this.store.own(this.id);
    if (!lock) throw new KolkError("Another process holds the new session's lock. Try again.");
    const { mode, effort, sandbox, plan } = this.#choices;
    try {
      // Server and model are kept once they have answered, so that a typing error does not stick to the session.
      this.store.sessions.create({
        id: this.id,
        project: this.workspace.root,
        cwd: this.workspace.cwd,
        title: this.#subagent?.options.title ?? title,
        parent: this.#subagent?.parent,
        choices: { mode: this.#modeForResume ?? mode, effort, sandbox, plan },
      });
    } catch (error) {
      lock.release();
      throw error;
    }
    this.#lock = lock;
  }

  /** Stores the activity for other processes to show. */
  setActivity(activity: Activity, pending: string | null = null): void {
    this.tryWrite(() => this.store.sessions.setActivity(this.id, activity, pending));
  }

  finishTurn(usage: Usage): void {
    this.tryWrite(() => this.store.sessions.addUsage(this.id, usage));
    this.setActivity("idle");
  }

  /** Derives a title from the prompts, unless the session already has one from the user or from an earlier call. */
  updateTitle(leastTurns: number): void {
    this.tryWrite(() => {
      const prompts = this.store.checkpoints.firstPrompts(this.id);
      const current = this.store.sessions.get(this.id)?.title;
      const isMakeshift = current === oneLine(prompts[0] ?? "", TITLE_LENGTH) || current?.startsWith("!");
      const title = isMakeshift && prompts.length >= leastTurns && titleFrom(prompts);
      if (title) this.store.sessions.rename(this.id, title);
    });
  }

  /** This runs when a session closes, where it delays nobody. */
  pruneStore(): void {
    if (this.#subagent) return;
    this.tryWrite(() => this.store.closeInterruptedRuns());
    this.tryWrite(() =>
      this.store.db.transaction(() => this.store.sessions.retireIdle().forEach((id) => this.store.events.retire(id)))
    );
  }

  release(): void {
    this.#lock?.release();
    this.#lock = undefined;
  }

  #keep(choices: Partial<Choices>): void {
    const kept = this.stored && this.store.sessions.get(this.id)?.choices;
    if (kept) this.store.sessions.setChoices(this.id, { ...kept, ...choices });
  }

  /** Runs a bookkeeping write, which must never fail a turn. */
  tryWrite(write: () => void): void {
    try {
      if (this.stored) write();
    } catch {
      // The next message that cannot be stored reports the cause.
    }
  }
}

const COURTESY =
  /^(?:(?:hi|hello|hey|ok(?:ay)?|so|now|please|(?:can|could|would) you|i (?:want|need|would like)(?: you)? to|let's|help me)\b[\s,.!]*)+/i;

/** Derives a title from the first meaningful prompt. Asking the model would evict its cache. */
export function titleFrom(prompts: readonly string[]): string | undefined {
  for (const prompt of prompts) {
    const prose = prompt.slice(0, 2000).replace(/```[^]*?(?:```|$)/g, " ").trim().replace(COURTESY, "");
    const sentence = prose.split(/(?<=[.?!])\s+|\n/)[0]?.replace(/(?:,? please)?[.?!:\s]*$/i, "") ?? "";
    if (sentence.length < 12 && !/\P{Script=Latin}{4}/u.test(sentence)) continue;
    const clipped = sentence.length > TITLE_LENGTH
      ? `${sentence.slice(0, TITLE_LENGTH - 1).replace(/\s+\S*$/, "")}…`
      : sentence;
    return oneLine(clipped.replace(/^\p{Ll}(?=\p{Ll}*\s)/u, (letter) => letter.toUpperCase()), TITLE_LENGTH);
  }
  return undefined;
}
