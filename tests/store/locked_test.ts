import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { Database } from "../../src/store/database.ts";
import { scenario, type Scratch } from "../support/scratch.ts";

const LOCKS = { writer: "BEGIN IMMEDIATE", exclusive: "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE" };

function lock(s: Scratch, sql: string): DatabaseSync {
  const holder = new DatabaseSync(join(s.kolkHome, "kolk.db"));
  s.after(() => holder.isOpen && holder.close());
  holder.exec(sql);
  return holder;
}

for (const [kind, sql] of Object.entries(LOCKS)) {
  scenario(`a run says that it waits for a lock, and stops at its --timeout: ${kind}`, async (s) => {
    await s.prompt("One");
    lock(s, sql);
    const { code, stderr } = await s.prompt("Two", "--timeout", "1.5");
    assert.equal(code, 3);
    assert.match(stderr, /Waiting for the session store .* locked[^]*--timeout/);
    if (kind === "writer") assert.match((await s.kolk("sessions")).stdout, /One/);
  });
}

scenario("opening goes on when the lock is released, and a later lock is waited for only once", async (s) => {
  const path = join(s.kolkHome, "kolk.db");
  (await Database.open(path)).close();
  const holder = lock(s, LOCKS.exclusive);
  let waits = 0;
  const wait = { deadline: Infinity, notify: () => void (waits++ ? wait.deadline = 0 : holder.close()) };
  const db = await Database.open(path, undefined, undefined, wait);
  s.after(() => db.close());
  const writer = lock(s, LOCKS.writer);
  const write = () => db.run("INSERT INTO notices (notice) VALUES ('a')");
  assert.throws(write, /has locked it/);
  wait.deadline = Infinity;
  assert.throws(write, /has locked it/);
  assert.equal(waits, 2);
  writer.close();
  assert.equal(write(), 1);
});
