import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { scenario } from "../support/scratch.ts";

scenario("another program's database is refused in one line, and keeps what it has", async (s) => {
  const dbPath = s.path("julia.db");
  using db = new DatabaseSync(dbPath);
  db.exec("CREATE TABLE messages (content); INSERT INTO messages VALUES ('kept')");
  s.settings({ storage: { dbPath } });
  const { code, stderr } = await s.prompt("Hi");
  assert.equal(code, 1);
  assert.match(stderr, /^kolk: [^\n]*another program's database[^\n]*storage\.dbPath[^\n]*\n$/);
  assert.deepEqual(db.prepare("SELECT name FROM sqlite_schema").all().map(({ name }) => name), ["messages"]);
  assert.equal(db.prepare("SELECT content FROM messages").get()?.content, "kept");
});
