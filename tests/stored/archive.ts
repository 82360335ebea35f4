// A home folder and its project in one archive, which keeps the modes, empty folders and repositories that git would not.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { CHECKOUT, type Scratch } from "../support/scratch.ts";

export const HOMES = join(CHECKOUT, "tests/stored/homes");
const WITNESS = "witness.json";
/** What stands in an archive for the two things that differ on each run. */
const ANYWHERE = { root: "/stored-root", origin: "http://stored-server" };

/** What the version that wrote a home saw of it. */
export interface Witness {
  at: number;
  sessions: Record<"work" | "fork" | "run" | "paused" | "saga" | "vendor", string>;
  /** The last request of `work` that was not undone. */
  request: { messages: unknown[]; tools: unknown[] };
  events: unknown[];
  requests: number;
  deviceToken: string;
}

export function pack(s: Scratch, witness: Witness, archive: string) {
  s.write({ [join(s.root, WITNESS)]: JSON.stringify(witness) });
  relocate(s.root, [[s.root, ANYWHERE.root], [s.server.origin, ANYWHERE.origin]]);
  tar(
    s,
    "--owner=0",
    "--group=0",
    "--numeric-owner",
    "--exclude=*.sample",
    "-czf",
    archive,
    WITNESS,
    "project",
    "home/.kolk",
  );
}

export function unpack(s: Scratch, archive: string): Witness {
  tar(s, "--no-same-owner", "-xpzf", archive);
  relocate(s.root, [[ANYWHERE.root, s.root], [ANYWHERE.origin, s.server.origin]]);
  return JSON.parse(s.read(join(s.root, WITNESS))!);
}

/** By table, how many rows it has. */
export function rowCounts(database: string): Record<string, number> {
  using db = new DatabaseSync(database);
  return Object.fromEntries(
    tablesOf(db).map((name) => [name, Number(db.prepare(`SELECT count(*) n FROM ${name}`).get()!.n)]),
  );
}

export function schemaOf(database: string) {
  using db = new DatabaseSync(database);
  return db.prepare("SELECT name, sql FROM sqlite_schema ORDER BY name").all();
}

function tar(s: Scratch, ...args: string[]) {
  const { success, stderr } = new Deno.Command("tar", { args, cwd: s.root }).outputSync();
  assert.ok(success, new TextDecoder().decode(stderr));
}

/** It knows no format, so that it cannot hide a change to one. */
function relocate(root: string, pairs: [string, string][]) {
  for (const entry of readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())) {
    const path = join(entry.parentPath, entry.name);
    if (path.endsWith(".db")) relocateDatabase(path, pairs);
    else relocateText(path, pairs);
  }
}

function relocateText(path: string, pairs: [string, string][]) {
  const text = Deno.readTextFileSync(path);
  const moved = pairs.reduce((moved, [from, to]) => moved.replaceAll(from, to), text);
  if (moved !== text && !text.includes("\0")) Deno.writeTextFileSync(path, moved);
}

function relocateDatabase(path: string, pairs: [string, string][]) {
  using db = new DatabaseSync(path);
  for (const table of tablesOf(db)) {
    for (const { name } of db.prepare("SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'").all(table)) {
      const update = db.prepare(
        `UPDATE ${table} SET "${name}" = replace("${name}", ?1, ?2) WHERE instr("${name}", ?1)`,
      );
      for (const pair of pairs) update.run(...pair);
    }
  }
  db.exec("VACUUM");
}

function tablesOf(db: DatabaseSync): string[] {
  return db.prepare("SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB 'sqlite_*'").all()
    .map(({ name }) => String(name));
}
