import { statIfThere } from "../../platform/files.ts";
import { isLocked } from "../../platform/lock.ts";
import { join } from "../../platform/paths.ts";
import { probe } from "../../platform/probe.ts";
import type { ChangeLog } from "../change_log.ts";
import { idOf } from "./change.ts";
import { KEPT_DAYS, STORE_BYTES } from "./limits.ts";
import type { Vault } from "./vault.ts";

/** A turn's changes, or the index of a tree. */
interface Holder {
  usedAt: number;
  ids(): string[] | Promise<string[]>;
  /** Absent where it must stay. */
  drop?(): void;
}

const DAY_MS = 24 * 3600 * 1000;
/** It looks at every saved file, so it runs once a day, and whenever this much has been added. */
const DUE_AFTER_BYTES = STORE_BYTES / 20;

/** Adds what this process has saved to the count that all processes share. */
export function noteGrowth(vault: Vault): void {
  const { objects } = vault;
  if (objects.added) Deno.writeTextFileSync(vault.ledger, `${objects.added}\n`, { append: true });
  objects.added = 0;
}

export function isPruningDue(vault: Vault, now: number): boolean {
  const [since, ...added] = probe(() => Deno.readTextFileSync(vault.ledger))?.split("\n").map(Number) ?? [now];
  return Math.abs(now - (since ?? 0)) > DAY_MS || added.reduce((sum, bytes) => sum + bytes, 0) > DUE_AFTER_BYTES;
}

/** Drops what was used longest ago until the rest fits. It does nothing while a session is using the vault. */
export async function prune(vault: Vault, log: ChangeLog, now: number, limit = STORE_BYTES): Promise<void> {
  const lock = vault.tryAlone();
  if (!lock) return;
  try {
    const unheld = vault.objects.sizes();
    const holders = [...indexesIn(vault), ...turnsIn(log)].sort((a, b) => b.usedAt - a.usedAt);
    let room = limit;
    for (const { usedAt, ids, drop } of holders) {
      const own = [...new Set(await ids())];
      const size = own.reduce((sum, id) => sum + (unheld.get(id) ?? 0), 0);
      if (drop && (size > room || now - usedAt > KEPT_DAYS * DAY_MS)) drop();
      else {
        room -= size;
        for (const id of own) unheld.delete(id);
      }
    }
    for (const id of unheld.keys()) vault.objects.remove(id);
    Deno.writeTextFileSync(vault.ledger, `${now}\n`);
  } finally {
    lock.release();
  }
}

function turnsIn(log: ChangeLog): Holder[] {
  return log.owners().map(({ owner, at }) => ({
    usedAt: at,
    ids: () => log.of(owner).changes.flatMap(({ before, after }) => [idOf(before) ?? [], idOf(after) ?? []].flat()),
    drop: () => log.expire(owner),
  }));
}

function indexesIn(vault: Vault): Holder[] {
  const filesIn = (folder: string): string[] => [...Deno.readDirSync(folder)].map(({ name }) => join(folder, name));
  const stem = (file: string): string => file.replace(/\.[^/]*$/, "");
  const idsIn = async (index: string): Promise<string[]> =>
    (await vault.git(["ls-files", "--stage", "-z"], { index })).match(/(?<= )[0-9a-f]{40}(?= \d\t)/g) ?? [];
  const isIndex = (file: string): boolean => file.endsWith(".index");

  const { open = [], abandoned = [] } = Object.groupBy(
    filesIn(vault.live),
    (file) => isLocked(`${stem(file)}.held`) ? "open" : "abandoned",
  );
  for (const file of abandoned) Deno.removeSync(file);
  return [
    ...open.filter(isIndex).map((index) => ({ usedAt: Number.MAX_VALUE, ids: () => idsIn(index) })),
    ...filesIn(vault.trees).filter(isIndex).map((index): Holder => {
      const modes = `${stem(index)}.modes`;
      const drop = (): void => [modes, index].forEach((file) => probe(() => Deno.removeSync(file)));
      // One that git cannot read is of no use.
      const ids = (): Promise<string[]> => idsIn(index).catch(() => (drop(), []));
      return { usedAt: statIfThere(modes)?.mtime?.getTime() ?? 0, ids, drop };
    }),
  ];
}
