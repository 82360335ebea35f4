import { fileError } from "../platform/files.ts";
import { isLocked, type Lock, tryLock } from "../platform/lock.ts";
import { join } from "../platform/paths.ts";
import { sleep } from "../util/time.ts";
import { ChangeLog } from "./change_log.ts";
import { TurnCheckpoints } from "./checkpoints.ts";
import { Cooldowns } from "./cooldowns.ts";
import { Database, type LockWait } from "./database.ts";
import { DeviceTable } from "./devices.ts";
import { EventTable } from "./events.ts";
import { CommandInbox } from "./inbox.ts";
import { Memories } from "./memories.ts";
import { MessageTree } from "./messages.ts";
import { ModelCatalogCache, ModelProfiles, ModelWindows } from "./model_tables.ts";
import { ProjectChecks } from "./project_checks.ts";
import { RunTable } from "./runs.ts";
import { SavedRules } from "./saved_rules.ts";
import { SessionFacts } from "./session_facts.ts";
import { SessionTable } from "./sessions.ts";

const LOCK_RETRY_MS = 30;

/** Gives access to the database's tables, and to the locks that record which process owns each session. */
export class Store {
  readonly sessions: SessionTable;
  readonly messages: MessageTree;
  readonly events: EventTable;
  readonly inbox: CommandInbox;
  readonly windows: ModelWindows;
  readonly profiles: ModelProfiles;
  readonly checks: ProjectChecks;
  readonly checkpoints: TurnCheckpoints;
  readonly changes: ChangeLog;
  readonly rules: SavedRules;
  readonly memories: Memories;
  readonly cooldowns: Cooldowns;
  readonly facts: SessionFacts;
  readonly catalogs: ModelCatalogCache;
  readonly runs: RunTable;
  readonly devices: DeviceTable;
  /** The locks are next to the database, so that every process using it sees the same ones. */
  readonly locksFolder: string;

  private constructor(readonly db: Database, readonly now: () => number) {
    this.sessions = new SessionTable(db, now);
    this.messages = new MessageTree(db, now);
    this.events = new EventTable(db);
    this.inbox = new CommandInbox(db);
    this.windows = new ModelWindows(db);
    this.profiles = new ModelProfiles(db, now);
    this.checks = new ProjectChecks(db);
    this.checkpoints = new TurnCheckpoints(db);
    this.changes = new ChangeLog(db, now);
    this.rules = new SavedRules(db);
    this.memories = new Memories(db, now);
    this.cooldowns = new Cooldowns(db, now);
    this.facts = new SessionFacts(db);
    this.catalogs = new ModelCatalogCache(db, now);
    this.runs = new RunTable(db, now);
    this.devices = new DeviceTable(db, now);
    this.locksFolder = `${db.path}-locks`;
  }

  static async open(path: string, now: () => number = Date.now, wait?: LockWait): Promise<Store> {
    return new Store(await Database.open(path, undefined, undefined, wait), now);
  }

  /** Locks the session for this process. Returns undefined if another process owns it. */
  own(session: string): Lock | undefined {
    try {
      Deno.mkdirSync(this.locksFolder, { recursive: true, mode: 0o700 });
      return tryLock(join(this.locksFolder, session));
    } catch (error) {
      throw fileError(`lock the session in ${this.locksFolder}`, error);
    }
  }

  /** Like `own`, but retries once, because `isOwned` in another process holds the lock for an instant. */
  async claim(session: string): Promise<Lock | undefined> {
    return this.own(session) ?? await sleep(LOCK_RETRY_MS).then(() => this.own(session));
  }

  isOwned(session: string): boolean {
    return isLocked(join(this.locksFolder, session));
  }

  hasRunningTurn(): boolean {
    return this.sessions.running().some((id) => this.isOwned(id));
  }

  closeInterruptedRuns(): void {
    this.runs.settle((session) => !this.isOwned(session));
  }

  /** Returns true only on the first call for each notice, across all sessions. */
  isFirstNotice(notice: string): boolean {
    return this.db.run("INSERT OR IGNORE INTO notices (notice) VALUES (?)", notice) > 0;
  }
}
