import type { Dials } from "../commands/command.ts";
import type { Settings } from "../config/schema.ts";
import type { Lock } from "../platform/lock.ts";
import type { Workspace } from "../platform/workspace.ts";
import { KolkError } from "../protocol/errors.ts";
import type { Usage } from "../protocol/events.ts";
import { newSessionId } from "../protocol/ids.ts";
import type { Activity, Choices, SessionRecord } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import type { SessionOptions } from "./options.ts";

/** A session's own row and its lock. A new session gets them with its first turn, so that `/help` leaves no trace. */
export class SessionState {
  readonly id: string;
  #choices: Choices;
  #tier: Dials["tier"];
  #lock: Lock | undefined;

  constructor(
    private readonly store: Store,
    private readonly workspace: Workspace,
    wanted: { options: SessionOptions; settings: Settings },
    resumed?: { record: SessionRecord; lock: Lock },
  ) {
    const { options, settings } = wanted;
    const kept = resumed?.record.choices;
    // A model's name means nothing on another server.
    const sameServer = !options.baseUrl || options.baseUrl === kept?.baseUrl;
    this.id = resumed?.record.id ?? newSessionId();
    this.#lock = resumed?.lock;
    this.#tier = options.tier ?? "ask";
    this.#choices = {
      ...kept,
      mode: options.mode ?? kept?.mode ?? "code",
      effort: options.effort ?? kept?.effort ?? settings.effort?.default ?? "medium",
      model: options.model ?? (sameServer ? kept?.model : undefined),
      baseUrl: options.baseUrl ?? kept?.baseUrl,
    };
  }

  get stored(): boolean {
    return this.#lock !== undefined;
  }

  get choices(): Readonly<Choices> {
    return this.#choices;
  }

  get dials(): Dials {
    const { mode, effort, model } = this.#choices;
    return { mode, effort, model, tier: this.#tier };
  }

  /** Changes choices, and keeps all of them for a resume. */
  choose({ tier, ...choices }: Partial<Dials & Choices>): void {
    this.#tier = tier ?? this.#tier;
    this.#choices = { ...this.#choices, ...choices };
    if (this.stored) this.store.sessions.setChoices(this.id, this.#choices);
  }

  ensureStored(title: string): void {
    if (this.stored) return;
    const lock = this.store.own(this.id);
    if (!lock) throw new KolkError("Another process holds the new session's lock. Try again.");
    const { mode, effort } = this.#choices;
    try {
      // Server and model are kept once they have answered, so that a typing error does not stick to the session.
      this.store.sessions.create({
        id: this.id,
        project: this.workspace.root,
        cwd: this.workspace.cwd,
        title,
        choices: { mode, effort },
      });
    } catch (error) {
      lock.release();
      throw error;
    }
    this.#lock = lock;
  }

  /** For other processes to show. */
  show(activity: Activity, pending: string | null = null): void {
    this.#note(() => this.store.sessions.setActivity(this.id, activity, pending));
  }

  finishTurn(usage: Usage): void {
    this.#note(() => this.store.sessions.addUsage(this.id, usage));
    this.show("idle");
  }

  release(): void {
    this.#lock?.release();
    this.#lock = undefined;
  }

  #note(write: () => void): void {
    try {
      if (this.stored) write();
    } catch {
      // Bookkeeping never fails a turn. The next message that cannot be stored reports the cause.
    }
  }
}
