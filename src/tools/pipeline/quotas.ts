import { afterCall, type Limits, limitsOf, overrun, type QuotaSettings, type Use } from "../../safety/quotas.ts";
import type { SessionTable } from "../../store/sessions.ts";
import { plural } from "../../util/text.ts";
import type { CallContext, Quota } from "./pipeline.ts";

export interface QuotaDeps {
  settings: QuotaSettings;
  sessions: SessionTable;
  session: string;
  /** The current limit of rounds in a turn. */
  rounds(): number;
  now(): number;
}

const UNUSED: Use = { count: 0, recent: [] };
const [STOP, RENEW] = ["No", "Renew it"];

/** Counts a session's calls against its quotas, also across a resume. */
export class Quotas implements Quota {
  #loaded: Map<string, Use> | undefined;
  /** The tools that the user has declined to renew in this turn. */
  readonly #declined = new Set<string>();

  constructor(private readonly deps: QuotaDeps) {}

  get enabled(): boolean {
    return this.deps.settings?.enabled !== false;
  }

  async spend(tool: string, { user, signal }: Pick<CallContext, "user" | "signal">): Promise<string | undefined> {
    if (!this.enabled) return undefined;
    const limits = this.limits(tool);
    const over = overrun(this.use(tool), limits, this.deps.now());
    if (!over) return void this.#uses.set(tool, afterCall(this.use(tool), this.deps.now()));
    const quota = `${tool} has reached its quota of ${plural(limits[over.per], "call")}`;
    if (over.per === "perMinute") {
      const wait = over.seconds < Infinity ? ` Try again in ${over.seconds} s.` : "";
      return `${quota} a minute.${wait} Do more in one call, use another tool, or answer with what you have.`;
    }
    if (user && limits.perSession && !this.#declined.has(tool)) {
      if (await user.choose(`${quota} in this session. Renew it?`, [STOP, RENEW], signal) === RENEW) {
        this.renew([tool]);
        return await this.spend(tool, { user, signal });
      }
      this.#declined.add(tool);
    }
    return `${quota} in this session. Answer with what you have, and say that /quota renew resets it.`;
  }

  /** The tools that have been called. */
  get tools(): string[] {
    return [...this.#uses.keys()];
  }

  use(tool: string): Use {
    return this.#uses.get(tool) ?? UNUSED;
  }

  limits(tool: string): Limits {
    return limitsOf(tool, this.deps.settings, this.deps.rounds());
  }

  renew(tools: readonly string[]): void {
    for (const tool of tools) this.#uses.set(tool, { ...this.use(tool), count: 0 });
    this.save();
  }

  /** This runs when a turn ends, because a write for each call would slow every round. */
  save(): void {
    const { sessions, session } = this.deps;
    this.#declined.clear();
    if (this.#loaded?.size) sessions.setQuotaUse(session, JSON.stringify([...this.#loaded]));
  }

  get #uses(): Map<string, Use> {
    return this.#loaded ??= new Map(JSON.parse(this.deps.sessions.quotaUse(this.deps.session) ?? "[]"));
  }
}
