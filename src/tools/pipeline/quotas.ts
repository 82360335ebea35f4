import type { Access } from "../../safety/policy.ts";
import {
  afterCall,
  configuredLimits,
  type Limits,
  limitsOf,
  overrun,
  type QuotaSettings,
  type Use,
} from "../../safety/quotas.ts";
import type { SessionTable } from "../../store/sessions.ts";
import { plural } from "../../util/text.ts";
import type { Clock } from "../../util/time.ts";
import type { CallContext, Quota } from "./pipeline.ts";

export interface QuotaDeps {
  settings: QuotaSettings;
  sessions: SessionTable;
  session: string;
  /** The current limit of rounds in a turn. */
  rounds(): number;
  clock: Clock;
  /** Whether a command line is sure to change nothing. */
  onlyReads(command: string): Promise<boolean>;
  notice(message: string): void;
}

type Waiter = Pick<CallContext, "user" | "signal">;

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

  /** A command that only reads counts as a read, unless the user has set a quota for either. */
  async spend(tool: string, access: Access, context: Waiter): Promise<string | undefined> {
    if (!this.enabled) return undefined;
    const { settings, onlyReads } = this.deps;
    const isRead = access.kind === "command" && !configuredLimits(tool, settings) &&
      !configuredLimits("read", settings) &&
      await onlyReads(access.command);
    return await this.#spend(isRead ? "read" : tool, context);
  }

  async #spend(tool: string, { user, signal }: Waiter): Promise<string | undefined> {
    const limits = this.limits(tool);
    const over = overrun(this.use(tool), limits, this.deps.clock.now());
    if (!over) return void this.#uses.set(tool, afterCall(this.use(tool), this.deps.clock.now()));
    const quota = `${tool} has reached its quota of ${plural(limits[over.per], "call")}`;
    if (over.per === "perMinute" && configuredLimits(tool, this.deps.settings)?.perMinute === undefined) {
      this.deps.notice(`${quota} a minute, so kolk waits ${over.seconds} s. security.rateLimits changes that.`);
      await this.deps.clock.sleep(over.seconds * 1000, signal);
      return await this.#spend(tool, { user, signal });
    }
    if (over.per === "perMinute") {
      const wait = over.seconds < Infinity ? ` Try again in ${over.seconds} s.` : "";
      return `${quota} a minute.${wait} Do more in one call, use another tool, or answer with what you have.`;
    }
    if (user && limits.perSession && !this.#declined.has(tool)) {
      if (await user.choose(`${quota} in this session. Renew it?`, [STOP, RENEW], signal) === RENEW) {
        this.renew([tool]);
        return await this.#spend(tool, { user, signal });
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
