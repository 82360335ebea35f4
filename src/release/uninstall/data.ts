// Finds kolk's data, and tells it apart from other software's files of the same name in a shared folder.
import { normalizeKeys } from "../../config/normalize.ts";
import type { Paths } from "../../config/paths.ts";
import { settingsSchema } from "../../config/schema.ts";
import { readJsonFile } from "../../config/settings_file.ts";
import { TrustStore } from "../../config/trust.ts";
import { mayExist } from "../../platform/files.ts";
import { absolutePath, dirname, isWithin, join, normalize, realPath } from "../../platform/paths.ts";
import { hasOnlyOwnTables, isOpenElsewhere } from "../../store/database.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";
import { isRecord } from "../../util/validate.ts";
import { NOT_OURS, type Purpose, type UninstallInventory } from "./inventory.ts";

type Test<T> = (subject: T) => boolean | Promise<boolean>;

const data = (description: string): Purpose => ({ description, role: "data" });

const CREDENTIALS = "credentials.json";

/**
 * In `~/.kolk` the name is enough. Elsewhere `isOurs` must also recognize the content, which is impossible for settings
 * and notes.
 */
const FILES: { name: string; description: string; isOurs?: Test<string> }[] = [
  { name: "settings.json", description: "your settings" },
  { name: CREDENTIALS, description: "your keys", isOurs: holdsJson((json) => isRecordOf(json.keys, "backend")) },
  { name: "trust.json", description: "the projects that you trust", isOurs: holdsJson(isTrustList) },
  { name: "notes.md", description: "your notes from /remember" },
];

/** These folders may hold the only copy of the user's work. */
const WORK: Readonly<Record<string, string>> = {
  "skills": "your skills",
  "commands": "your command files",
  "agents": "your custom subagents",
  "rescued": "your files that kolk set aside; these may be the only copies",
  "worktrees": "unmerged work from tasks",
};

/** An entry is kolk's if its name matches and, for common names, it contains one of the `marks`. */
const FOLDERS: { name: string; purpose: Purpose; entries: RegExp; marks?: string[] }[] = [
  {
    name: "snapshots",
    purpose: data("the snapshots for /undo"),
    entries: /^[0-9a-f]{16}$/,
    marks: ["contents.db", "growth"],
  },
  {
    name: "index",
    purpose: { description: "the code indexes", role: "cache" },
    entries: /-[0-9a-f]{16}-\d+\.db(?:-wal|-shm|\.lock)?$/,
  },
  {
    name: "prompt-cache",
    purpose: { description: "the prompt caches of model files", role: "cache" },
    entries: /^(?:[0-9a-f]{32}\.bin|[0-9a-f-]{36}\.part)$/,
  },
];

const SESSION_LOG = /^(?:(?:debug|transcript)-[0-9a-z]{12}(?:\.\d+)?\.jsonl|\.rotation\.lock)$/;
const SHARED_LOG = /^(?:events|usage)(?:\.\d+)?\.jsonl$/;
const LOG_LINE = /^\{"ts":"[^"]+","type":"\w+","session(?:Id)?":/;
const TEMPORARY_FILE = /^(?:\.kolk-(?:\d+_)?\w{8}\.tmp|(?:settings|credentials|trust)\.json\.lock)$/;

export async function findData(inventory: UninstallInventory, paths: Paths): Promise<void> {
  const { home, kolkHome, logs } = paths;
  const isDefault = kolkHome === join(home, ".kolk");
  const databases = await databasesOf(paths);
  if (!await wasUsed(kolkHome, databases)) {
    if (mayExist(kolkHome)) inventory.leave(kolkHome, "kolk has never run with this folder");
    return;
  }
  for (const { name, description, isOurs } of FILES) {
    const path = join(kolkHome, name);
    if (isDefault || await isOurs?.(path)) inventory.add(path, data(description));
    else if (mayExist(path)) inventory.leave(path, "not known to be kolk's");
  }
  for (const [name, description] of Object.entries(WORK)) {
    const folder = join(kolkHome, name);
    if (namesIn(folder).length) inventory.add(folder, { description, role: "work" });
    else if (tryOrUndefined(() => Deno.lstatSync(folder))?.isDirectory) inventory.folders.add(folder);
  }
  for (const path of databases) findDatabase(inventory, path, kolkHome);
  for (const { name, purpose, entries, marks } of FOLDERS) {
    const isMarked = (path: string): boolean => isDefault || !marks || marks.some((mark) => mayExist(join(path, mark)));
    inventory.addEntries(join(kolkHome, name), purpose, (entry, path) => entries.test(entry) && isMarked(path));
  }
  const isLog = (name: string, path: string): boolean =>
    SESSION_LOG.test(name) || (SHARED_LOG.test(name) && ((isDefault && isWithin(kolkHome, path)) || isOwnLog(path)));
  // A log folder that the user configured may be a symlink. A symlink in place of the default folder is not followed.
  for (const folder of new Set([join(kolkHome, "logs"), logs === join(kolkHome, "logs") ? logs : realPath(logs)])) {
    inventory.addEntries(folder, data("logs and usage"), isLog);
  }
  for (const name of namesIn(kolkHome).sort()) {
    if (TEMPORARY_FILE.test(name)) inventory.add(join(kolkHome, name), data("a lock or temporary file"));
    else inventory.leave(join(kolkHome, name), NOT_OURS);
  }
  inventory.folders.add(kolkHome);
  inventory.folders.delete(home);
}

/** Every run creates the database. Stored keys also count, in case it has been deleted. */
async function wasUsed(kolkHome: string, databases: string[]): Promise<boolean> {
  const hasKeys = holdsJson(({ keys }) => isRecordOf(keys, "backend") && Object.keys(Object(keys)).length > 0);
  return databases.some((path) => isOwnDatabase(path, kolkHome)) || await hasKeys(join(kolkHome, CREDENTIALS));
}

/** Every running kolk, of any version, keeps its database open from the start. */
export async function isDataInUse(paths: Paths): Promise<boolean> {
  return (await databasesOf(paths)).some((path) => isOwnDatabase(path, paths.kolkHome) && isOpenElsewhere(path));
}

/** Lists the default database and the `storage.dbPath` of the user and of trusted projects. */
async function databasesOf({ home, kolkHome, settings, trust }: Paths): Promise<string[]> {
  const layers = [await readJsonFile(settings).catch(() => undefined), ...new TrustStore(trust).confirmed()];
  const named = layers.map((layer) => normalizeKeys(settingsSchema, layer, () => {})).flatMap((normalized) =>
    isRecord(normalized) && isRecord(normalized.storage) && typeof normalized.storage.dbPath === "string"
      ? normalized.storage.dbPath
      : []
  );
  return [...new Set(["kolk.db", ...named].map((path) => normalize(absolutePath(path, { cwd: kolkHome, home }))))];
}

/** A corrupt default database is recognized by its locks. A configured path may point to another program's database. */
function isOwnDatabase(path: string, kolkHome: string): boolean {
  const hasLocks = path === join(kolkHome, "kolk.db") && mayExist(`${path}-locks`);
  return Boolean(tryOrUndefined(() => Deno.statSync(path).size > 0 && (hasLocks || hasOnlyOwnTables(path))));
}

function findDatabase(inventory: UninstallInventory, path: string, kolkHome: string): void {
  if (mayExist(path) && !isOwnDatabase(path, kolkHome)) {
    return inventory.leave(path, "it contains tables that are not kolk's");
  }
  inventory.add(path, data("your sessions and memories"), ["-wal", "-shm", "-locks"].map((ending) => path + ending));
  for (let folder = dirname(path); folder !== kolkHome && isWithin(kolkHome, folder); folder = dirname(folder)) {
    inventory.folders.add(folder);
  }
}

function holdsJson(isOurs: Test<Record<string, unknown>>): Test<string> {
  return (path) => readJsonFile(path).then((json) => isRecord(json) && isOurs(json)).catch(() => false);
}

function isTrustList(json: Record<string, unknown>): boolean {
  return Object.entries(json).every(([key, value]) => /[\\/]/.test(key) && isRecord(value));
}

function isRecordOf(value: unknown, key: string): boolean {
  return isRecord(value) && Object.values(value).every((entry) => isRecord(entry) && key in entry);
}

/** Checks the first non-empty line. */
function isOwnLog(path: string): boolean {
  return tryOrUndefined(() => {
    if (!Deno.statSync(path).isFile) return false;
    using file = Deno.openSync(path);
    const bytes = new Uint8Array(1_000_000);
    const first = new TextDecoder().decode(bytes.subarray(0, file.readSync(bytes) ?? 0)).split(/\r?\n/).find(Boolean);
    return first === undefined || LOG_LINE.test(first);
  }) ?? false;
}
