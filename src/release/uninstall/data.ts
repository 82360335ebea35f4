// All that kolk stores, and how to tell it from what others keep under the same names in a folder that is shared.
import type { Paths } from "../../config/paths.ts";
import { respell } from "../../config/respell.ts";
import { settingsSchema } from "../../config/schema.ts";
import { checkSettings, readJsonFile } from "../../config/settings_file.ts";
import { TrustStore } from "../../config/trust.ts";
import { mayExist } from "../../platform/files.ts";
import { absolutePath, dirname, isWithin, join, normalize, realPath } from "../../platform/paths.ts";
import { namesIn, probe } from "../../platform/probe.ts";
import { isRecord } from "../../protocol/validate.ts";
import { hasOnlyOwnTables, isOpenElsewhere } from "../../store/database.ts";
import { type Inventory, NOT_OURS, type Purpose } from "./inventory.ts";

type Test<T> = (subject: T) => boolean | Promise<boolean>;

const data = (holds: string): Purpose => ({ holds, role: "data" });

const NOTES = "your notes from /remember";

/** In `~/.kolk` the name is enough. Elsewhere, `isOurs` must know the content too. */
const FILES: { name: string; holds: string; isOurs: Test<string> }[] = [
  { name: "settings.json", holds: "your settings", isOurs: holdsJson(isSettings) },
  { name: "credentials.json", holds: "your keys", isOurs: holdsJson((json) => isRecordOf(json.keys, "backend")) },
  { name: "trust.json", holds: "the projects that you trust", isOurs: holdsJson(isTrustList) },
  { name: "notes.md", holds: NOTES, isOurs: () => false },
  { name: "skills", holds: "your skills", isOurs: () => false },
  { name: "commands", holds: "your command files", isOurs: () => false },
];

/** A folder's entry is kolk's by its name, and by a `mark` within it where others may well use such a name. */
const FOLDERS: { name: string; purpose: Purpose; entries: RegExp; mark?: string }[] = [
  { name: "snapshots", purpose: data("the snapshots for /undo"), entries: /^[0-9a-f]{16}$/, mark: "growth" },
  { name: "rescued", purpose: data("your files that /undo set aside"), entries: /^\d{4}-\d\d-\d\d-[0-9a-z]{4}$/ },
  { name: "worktrees", purpose: data("work of tasks that has not landed"), entries: /^run-\w{8}$/, mark: ".lock" },
  {
    name: "index",
    purpose: { holds: "the code indexes", role: "cache" },
    entries: /-[0-9a-f]{16}-\d+\.db(?:-wal|-shm|\.lock)?$/,
  },
];

const SESSION_LOG = /^(?:(?:debug|transcript)-[0-9a-z]{12}(?:\.\d+)?\.jsonl|\.rotation\.lock)$/;
const SHARED_LOG = /^(?:events|usage)(?:\.\d+)?\.jsonl$/;
const LOG_LINE = /^\{"ts":"[^"]+","type":"\w+","session(?:Id)?":/;
const SCRAP = /^(?:\.kolk-(?:\d+_)?\w{8}\.tmp|(?:settings|credentials|trust)\.json\.lock)$/;

export async function findData(inventory: Inventory, paths: Paths): Promise<void> {
  const { home, kolkHome, logs, notes } = paths;
  const isDefault = kolkHome === join(home, ".kolk");
  for (const { name, holds, isOurs } of FILES) {
    const path = join(kolkHome, name);
    if (isDefault || await isOurs(path)) inventory.add(path, data(holds));
    else if (mayExist(path)) inventory.leave(path, "not known to be kolk's");
  }
  for (const path of await databasesOf(paths)) findDatabase(inventory, path, kolkHome);
  for (const { name, purpose, entries, mark } of FOLDERS) {
    inventory.addEntries(
      join(kolkHome, name),
      purpose,
      (entry, path) => entries.test(entry) && (isDefault || !mark || mayExist(join(path, mark))),
    );
  }
  const isLog = (name: string, path: string): boolean =>
    SESSION_LOG.test(name) || (SHARED_LOG.test(name) && ((isDefault && isWithin(kolkHome, path)) || isOwnLog(path)));
  // The folder that the user names may be a link. One that has taken the place of kolk's own is not followed.
  for (const folder of new Set([join(kolkHome, "logs"), logs === join(kolkHome, "logs") ? logs : realPath(logs)])) {
    inventory.addEntries(folder, data("logs and usage"), isLog);
  }
  for (const name of namesIn(kolkHome).sort()) {
    if (SCRAP.test(name)) inventory.add(join(kolkHome, name), data("a lock or a draft"));
    else inventory.leave(join(kolkHome, name), NOT_OURS);
  }
  // Anyone's list looks like kolk's notes, so it counts as those only in a folder that kolk has to itself.
  const isShared = inventory.strangers.some(({ path }) => path !== notes && isWithin(kolkHome, path));
  if (!isShared && isRemembered(notes)) inventory.add(notes, data(NOTES));
  inventory.folders.add(kolkHome);
  inventory.folders.delete(home);
}

/** Every running kolk has its store open, whatever its version or form, and also before its first turn. */
export async function isDataInUse(paths: Paths): Promise<boolean> {
  return (await databasesOf(paths)).some((path) =>
    mayExist(path) && !isForeign(path, paths.kolkHome) && isOpenElsewhere(path)
  );
}

/** The default one, the user's `storage.dbPath`, and those of trusted projects. Broken settings name none. */
async function databasesOf({ home, kolkHome, settings, trust }: Paths): Promise<string[]> {
  const layers = [await readJsonFile(settings).catch(() => undefined), ...new TrustStore(trust).confirmed()];
  const named = layers.map((layer) => respell(settingsSchema, layer, () => {})).flatMap((spelt) =>
    isRecord(spelt) && isRecord(spelt.storage) && typeof spelt.storage.dbPath === "string" ? spelt.storage.dbPath : []
  );
  return [...new Set(["kolk.db", ...named].map((path) => normalize(absolutePath(path, { cwd: kolkHome, home }))))];
}

function isForeign(database: string, kolkHome: string): boolean {
  return database !== join(kolkHome, "kolk.db") && mayExist(database) && !probe(() => hasOnlyOwnTables(database));
}

function findDatabase(inventory: Inventory, path: string, kolkHome: string): void {
  if (isForeign(path, kolkHome)) {
    return inventory.leave(path, "storage.dbPath names it, but it holds more than kolk's tables");
  }
  inventory.add(path, data("your sessions and memories"), ["-wal", "-shm", "-locks"].map((ending) => path + ending));
  for (let folder = dirname(path); folder !== kolkHome && isWithin(kolkHome, folder); folder = dirname(folder)) {
    inventory.folders.add(folder);
  }
}

function holdsJson(isOurs: Test<Record<string, unknown>>): Test<string> {
  return (path) => readJsonFile(path).then((json) => isRecord(json) && isOurs(json)).catch(() => false);
}

/** Another program's settings may share a key or two with kolk's, such as `theme`, but not all. */
async function isSettings(json: Record<string, unknown>): Promise<boolean> {
  return Object.keys(await checkSettings(json, "", () => {})).length === Object.keys(json).length;
}

function isTrustList(json: Record<string, unknown>): boolean {
  return Object.entries(json).every(([key, value]) => /[\\/]/.test(key) && isRecord(value));
}

function isRecordOf(value: unknown, key: string): boolean {
  return isRecord(value) && Object.values(value).every((entry) => isRecord(entry) && key in entry);
}

function isRemembered(path: string): boolean {
  return firstLines(path)?.every((line) => line.startsWith("- ")) ?? false;
}

function isOwnLog(path: string): boolean {
  return firstLines(path)?.slice(0, 1).every((line) => LOG_LINE.test(line)) ?? false;
}

/** Those that are not empty, in the first megabyte of a plain file. */
function firstLines(path: string): string[] | undefined {
  if (!probe(() => Deno.statSync(path))?.isFile) return undefined;
  return probe(() => {
    using file = Deno.openSync(path);
    const bytes = new Uint8Array(1_000_000);
    return new TextDecoder().decode(bytes.subarray(0, file.readSync(bytes) ?? 0)).split(/\r?\n/).filter(Boolean);
  });
}
