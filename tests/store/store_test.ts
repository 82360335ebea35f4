import assert from "node:assert/strict";
import { History } from "../../src/agent/history.ts";
import { Database } from "../../src/store/database.ts";
import { EVENTS_KEPT } from "../../src/store/events.ts";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { Store } from "../../src/store/store.ts";
import { scenario, type Scratch } from "../support/scratch.ts";

async function openStore(s: Scratch): Promise<Store> {
  const store = await Store.open(s.path("kolk.db"));
  s.after(() => store.db.close());
  store.sessions.create({ id: "s", project: "/p", cwd: "/p", title: "T", choices: { mode: "code", effort: "low" } });
  return store;
}

scenario("migrations run once, in order and whole, and a newer file opens in an older kolk", async (s) => {
  await openStore(s);
  const next = [...MIGRATIONS, "ALTER TABLE sessions ADD COLUMN extra TEXT DEFAULT 'new'"];
  await assert.rejects(Database.open(s.path("kolk.db"), [...next, "NOT SQL"]), /session store/);
  for (const migrations of [next, next, MIGRATIONS]) {
    const db = await Database.open(s.path("kolk.db"), migrations);
    assert.deepEqual({ ...db.get("SELECT title, extra FROM sessions") as object }, { title: "T", extra: "new" });
    db.close();
  }
  for (const migration of MIGRATIONS) assert.doesNotMatch(migration, /\b(DROP|RENAME|DELETE)\b/i);
});

scenario("history is a tree: a head moves, a fork shares its past, and nothing is lost", async (s) => {
  const store = await openStore(s);
  const history = new History(store, "s", null);
  const texts = (id: string) => new History(store, id, store.sessions.get(id)!.head).messages.map(({ text }) => text);
  history.appendPrompt("t", "Q");
  const asked = history.head;
  history.append("t", { role: "assistant", text: "A", calls: [] });
  store.sessions.fork("s", "fork", "F");
  history.moveTo(asked);
  history.append("t", { role: "assistant", text: "B", calls: [] });
  assert.deepEqual([texts("s"), texts("fork")], [["Q", "B"], ["Q", "A"]]);
});

scenario("a resume reads from the newest compaction, with the messages that it keeps", async (s) => {
  const store = await openStore(s);
  const origin = { session: "s", turn: "t" };
  const task = store.messages.add(null, origin, { role: "user", text: "Task" });
  const dropped = store.messages.add(task, origin, { role: "assistant", text: "Long", calls: [] });
  const compaction = store.messages.add(dropped, origin, { role: "compaction", summary: "Short", keeps: [task] });
  const head = store.messages.add(compaction, origin, { role: "assistant", text: "After", calls: [] });
  const { messages } = new History(store, "s", head);
  assert.deepEqual(messages.map(({ role }) => role), ["user", "assistant", "user", "assistant"]);
  assert.match(messages.map(({ text }) => text).join("|"), /Short\|Understood.\|Task\|After$/);
});

scenario("old events are pruned, and the newest stay", async (s) => {
  const { db, events } = await openStore(s);
  db.transaction(() => {
    for (let seq = 1; seq <= EVENTS_KEPT + 5; seq++) {
      events.add({ v: 1, seq, ts: "", session: "s", turn: null, type: "session.ended", data: {} });
    }
  });
  events.prune("s");
  assert.deepEqual(
    [4, 5, EVENTS_KEPT + 5].map((seq) => events.after("s", seq)).map((kept) => [kept.length, kept[0]?.seq]),
    [[EVENTS_KEPT, 6], [EVENTS_KEPT, 6], [0, undefined]],
  );
});

scenario("a session stored under any earlier schema opens whole, and goes on", async (s) => {
  for (let version = 1; version < MIGRATIONS.length; version++) {
    s.env.KOLK_HOME = s.path(`../v${version}`);
    const db = await Database.open(`${s.env.KOLK_HOME}/kolk.db`, MIGRATIONS.slice(0, version));
    db.run(
      "INSERT INTO sessions (id, project, cwd, title, created_at, updated_at, head, choices) VALUES ('s', ?1, ?1, 'T', 1, 1, 1, ?2)",
      ...[s.project, '{"mode":"code","effort":"low"}'],
    );
    db.run("INSERT INTO messages VALUES (1, NULL, 's', 't', 1, 'user', ?)", '{"role":"user","text":"Earlier"}');
    db.close();
    const driver = await s.open({ resume: "latest" });
    await driver.turn("Undone");
    await driver.command("/undo all");
    await driver.turn("Later");
    assert.deepEqual(s.server.messages.filter(({ role }) => role === "user").map(({ content }) => content), [
      "Earlier",
      "Later",
    ]);
  }
});

scenario("letter case counts neither in a search nor between memories, in any alphabet", async (s) => {
  const { messages, memories } = await openStore(s);
  messages.add(null, { session: "s", turn: "t" }, { role: "user", text: "Привет, Änderung" });
  for (const words of ["привет", "ÄNDERUNG", "änderung"]) assert.equal(messages.search("/p", words).length, 1, words);

  const fact = { category: "user", importance: 1, project: null };
  memories.save({ ...fact, content: "Écris en français" }, "t");
  const id = memories.save({ ...fact, content: "écris en français" }, "u");
  assert.deepEqual(memories.knownIn("/p").map(({ id }) => id), [id]);
  memories.remove(id);
  memories.undo("u");
  assert.deepEqual(memories.knownIn("/p"), []);
});
