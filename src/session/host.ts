import { databasePath, type Paths, preparePaths } from "../config/paths.ts";
import type { Environment } from "../platform/environment.ts";
import { statIfExists } from "../platform/files.ts";
import { isWithin } from "../platform/paths.ts";
import { KolkError, usageError } from "../protocol/errors.ts";
import type { SessionSummary } from "../protocol/session_summary.ts";
import type { UsageReport } from "../protocol/usage_report.ts";
import type { View } from "../protocol/views.ts";
import { parseRule } from "../safety/rules.ts";
import type { LockWait } from "../store/database.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { Store } from "../store/store.ts";
import { type Clock, WALL_CLOCK } from "../util/time.ts";
import type { SessionClient } from "./client.ts";
import type { Settings } from "../config/schema.ts";
import { type Configuration, configure, reloadUserSettings, type TrustOptions, withServers } from "./configuration.ts";
import type { SessionOptions } from "./options.ts";
import type { PoolOptions } from "./serving/session_pool.ts";
import type { SessionService } from "./serving/session_service.ts";
import { resolveAddedDirs, withRunOptions } from "./run_options.ts";
import { Session } from "./session.ts";

export interface HostOptions extends TrustOptions {
  env: Environment;
  cwd: string;
  clock?: Clock;
  lockWait?: LockWait;
  /** By name, other addresses for the services that take a key. */
  addresses?: Record<string, string>;
}

/** Opens sessions for front ends, with the settings and the store for one directory. Many can be open at once. */
export class SessionHost {
  #hasOpened = false;

  private constructor(
    private readonly options: HostOptions,
    private readonly paths: Paths,
    private configuration: Configuration,
    private readonly store: Store,
  ) {}

  static async open(options: HostOptions): Promise<SessionHost> {
    const paths = preparePaths(options.env, options.cwd);
    const configuration = await configure(paths, options.cwd, options);
    const database = databasePath(paths, configuration.settings.storage?.dbPath);
    const store = await Store.open(database, options.clock?.now, options.lockWait);
    return new SessionHost(options, paths, configuration, store);
  }

  async openSession(given: SessionOptions): Promise<SessionClient> {
    const from = { cwd: this.options.cwd, home: this.paths.home };
    const options = { ...given, addedDirs: resolveAddedDirs(given.addedDirs ?? [], from) };
    const flagRules = (options.allow ?? []).map((text) => parseRule(text, "flag"));
    // An earlier session may have added a server or a rule.
    if (this.#hasOpened) this.configuration = await reloadUserSettings(this.paths, this.configuration);
    this.#hasOpened = true;
    const found = options.resume && this.#find(options.resume);
    const base = found ? await this.#configurationFor(found) : this.configuration;
    const configuration = {
      ...withServers(base, options.mcpServers),
      rules: [...base.rules, ...flagRules],
      settings: withRunOptions(base.settings, options),
    };
    const { env, clock = WALL_CLOCK, addresses = {} } = this.options;
    const init = { env, clock, addresses, paths: this.paths, store: this.store, configuration, options };
    if (!found) return new Session(init);

    const lock = await this.store.claim(found.id);
    if (!lock && options.interactive) {
      throw new KolkError(
        `Session ${found.id} is open in another kolk. Close it there, or work on a copy: kolk -s ${found.id} -p "/sessions fork"`,
      );
    }
    if (!lock) return new (await import("./remote_session.ts")).RemoteSession(this.store, found.id);
    try {
      const { root, cwd } = configuration.workspace;
      if (root !== found.project || cwd !== found.cwd) this.store.sessions.move(found.id, root, cwd);
      // Read again: its last owner may have added to it since.
      return new Session({ ...init, resumed: { record: this.store.sessions.get(found.id) ?? found, lock } });
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  /** The settings of the full-screen interface. */
  get interfaceSettings(): Pick<Settings, "keybindings" | "vim"> {
    return this.configuration.settings;
  }

  /** Every stored session, newest first. */
  async sessions(): Promise<{ summaries: SessionSummary[]; table: Extract<View, { kind: "table" }> }> {
    const { overview, overviewTable } = await import("./summaries.ts");
    const summaries = await overview(this.store, this.options.env);
    return { summaries, table: overviewTable(summaries) };
  }

  /** Returns the service for a server. Without `pool`, it only reaches sessions that are open in other processes. */
  async service(pool?: PoolOptions): Promise<SessionService> {
    const { SessionService } = await import("./serving/session_service.ts");
    return new SessionService(
      this.store,
      this.options,
      (options) => this.openSession(options),
      pool,
    );
  }

  /** What the logs say of the last `days`, today included, or of all time. */
  async usage(days?: number, signal?: AbortSignal): Promise<UsageReport> {
    const { usageReport } = await import("../store/stats/report.ts");
    return await usageReport(this.paths.logs, { days, now: (this.options.clock ?? WALL_CLOCK).now(), signal });
  }

  /** Like `sessions`, but it tries no lock and starts no git. `updated_at` is in milliseconds. */
  stored(): Pick<SessionRecord, "id" | "title" | "cwd" | "updated_at">[] {
    return this.store.sessions.list();
  }

  close(): void {
    this.store.db.close();
  }

  #find(wanted: NonNullable<SessionOptions["resume"]>): SessionRecord {
    const { cwd } = this.configuration.workspace;
    const [found, another] = wanted === "latest"
      ? [this.store.sessions.latestIn(cwd)]
      : this.store.sessions.startingWith(wanted.id.trim().toLowerCase());
    if (found && !another) return found;
    if (wanted === "latest") {
      throw usageError(`There is no session to resume in ${cwd}. Leave out -r, or pick one from 'kolk sessions'.`);
    }
    throw usageError(
      `${found ? "Several sessions start with" : "There is no session"} "${wanted.id}". 'kolk sessions' lists the ids.`,
    );
  }

  /** A session resumes in its own directory, because the paths in its history are relative to it. */
  async #configurationFor({ cwd }: SessionRecord): Promise<Configuration> {
    const here = this.configuration;
    if (cwd === here.workspace.cwd) return here;
    if (!statIfExists(cwd)?.isDirectory) {
      return {
        ...here,
        warnings: [
          ...here.warnings,
          `The session's directory ${cwd} no longer exists, so the session continues in the current one.`,
        ],
      };
    }
    // The flag vouches for the project that it was given in, not for another.
    const there = await configure(this.paths, cwd, {
      confirmTrust: this.options.confirmTrust,
      trustProject: this.options.trustProject && isWithin(here.workspace.root, cwd),
    });
    return { ...there, warnings: [...there.warnings, `This session works in its own directory, ${cwd}.`] };
  }
}
