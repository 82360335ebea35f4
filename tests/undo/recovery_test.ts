// Kills and failures in the middle of a command, a restore or a check on the original files.
import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { TurnChangeTracker } from "../../src/agent/undo/change_tracker.ts";
import { AUTO, KOLK, scenario, type Scratch, until } from "../support/scratch.ts";
import { act, bash, failed, picture, rescued, said, undoServices } from "./support.ts";

const MANY = Array.from({ length: 1500 }, (_, n) => `d/${String(n).padStart(4, "0")}`);

async function killedDuring(s: Scratch, command: string) {
  s.serve([bash(`${command}; touch ../done; sleep 30`)]);
  const { child, done } = s.spawn([...KOLK, ...s.flags, ...AUTO, "-p", "Go"]);
  await until("the command", () => s.read("../done") !== null);
  child.kill("SIGKILL");
  await done;
}

scenario("a command during which kolk was killed is undone from the snapshot before it", async (s) => {
  s.write({ "a.txt": "a", "b.txt": "b" });
  const before = picture(s.project);
  await killedDuring(s, "echo x > a.txt; mv b.txt c.txt");
  assert.equal((await s.prompt("/undo", "-r")).code, 0);
  assert.deepEqual(picture(s.project), before);
});

scenario("what the user changed long after such a kill is asked about", async (s) => {
  s.write({ "a.txt": "a", "mine.txt": "old" });
  await killedDuring(s, "rm a.txt");
  using db = new DatabaseSync(join(s.kolkHome, "kolk.db"));
  db.exec("UPDATE file_changes SET created_at = created_at - 3600000");
  s.write({ "mine.txt": "new" });
  assert.match((await s.prompt("/undo", "-r")).stderr, /possibly yours: mine.txt/);
  await s.prompt("/undo keep", "-r");
  assert.deepEqual([s.read("a.txt"), s.read("mine.txt")], ["a", "new"]);
});

scenario("a kill in the middle of a restore loses nothing, and the next command finishes it", async (s) => {
  s.write(Object.fromEntries(MANY.map((path) => [path, path])));
  const before = picture(s.project);
  s.serve([bash("for file in d/*; do echo changed > $file; done")]);
  await s.turn("First");
  const after = picture(s.project);
  const { child, done } = s.spawn([...KOLK, "-r", "-p", "/undo"]);
  for (const end = Date.now() + 30_000; s.read(MANY[0]!) !== MANY[0] && Date.now() < end;);
  child.kill("SIGKILL");
  await done;
  assert.equal(s.read(MANY.at(-1)!), "changed\n", "the kill came too late");

  assert.match((await s.prompt("/undo", "-r")).stdout, /^Finished the restore/);
  assert.deepEqual(picture(s.project), before);
  await s.prompt("/redo", "-r");
  assert.deepEqual(picture(s.project), after);
});

async function blockedUndo(s: Scratch) {
  s.write({ "d/a.txt": "a" });
  const driver = await s.open();
  await act(s, driver, [bash("touch first")]);
  await act(s, driver, [bash("mv d/a.txt b.txt")]);
  Deno.removeSync(s.path("d"));
  s.write({ d: "a file in the folder's place" });
  assert.match(await failed(driver, "/undo"), /Cannot restore d\/a.txt[^]*run \/undo again/);
  assert.equal(s.read("b.txt"), "a");
  return driver;
}

scenario("an undo that failed can be repeated, and takes back no further turn", async (s) => {
  const driver = await blockedUndo(s);
  assert.match(await failed(driver, "/undo"), /still not finished/);
  Deno.removeSync(s.path("d"));
  await said(driver, "/undo");
  assert.deepEqual(["d/a.txt", "b.txt", "first"].map((path) => s.read(path)), ["a", null, ""]);
});

scenario("giving up on a failed undo keeps the version that could not be put back", async (s) => {
  const driver = await blockedUndo(s);
  assert.equal(s.read(`${rescued(await said(driver, "/undo keep"))}/earlier-versions/d/a.txt.~1~`), "a");
  assert.match(await said(driver, "/undo"), /Removed: first/);
});

async function changedTurn(s: Scratch) {
  s.write({ "a.txt": "old", "gone.txt": "old" });
  const services = await undoServices(s);
  s.after(services.close);
  const tracker = new TurnChangeTracker("turn", services.undo);
  const setting = { emit: () => {}, signal: new AbortController().signal, user: undefined };
  await tracker.track({ kind: "mcp", tool: "edit" }, setting, () => {
    s.write({ "a.txt": "new", "new/b.txt": "new" });
    Deno.removeSync(s.path("gone.txt"));
    return { text: "" };
  });
  return { ...services, tracker, files: () => ["a.txt", "gone.txt", "new/b.txt"].map((path) => s.read(path)) };
}

scenario(
  "a check sees the original files, and the turn's come back, with a copy of any written meanwhile",
  async (s) => {
    const { tracker, files, warnings } = await changedTurn(s);
    assert.deepEqual(
      await tracker.without(
        tracker.changes().filter(({ path }) => path === "gone.txt"),
        () => Promise.resolve(files()),
      ),
      ["new", "old", "new"],
    );
    await tracker.without(tracker.changes(), () => {
      assert.deepEqual(files(), ["old", "old", null]);
      return Promise.resolve(s.write({ "a.txt": "saved meanwhile" }));
    });
    assert.deepEqual(files(), ["new", null, "new"]);
    assert.equal(s.read(`${/is in (.*)/.exec(warnings.join())![1]}/earlier-versions/a.txt.~1~`), "saved meanwhile");
    const originals = await Promise.all(["a.txt", "new/b.txt", "other"].map((path) => tracker.original(path)));
    assert.deepEqual(originals.map((bytes) => bytes && new TextDecoder().decode(bytes)), ["old", null, undefined]);
  },
);

scenario("the turn's files come back after a kill during a check on the original ones", async (s) => {
  const { tracker, files } = await changedTurn(s);
  const [started, killed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const check = tracker.without(tracker.changes(), () => (started.resolve(), killed.promise));
  await started.promise;
  const later = await undoServices(s);
  await later.undo.restorer.finish("turn", true);
  await later.close();
  assert.deepEqual(files(), ["new", null, "new"]);
  killed.resolve();
  await check;
});
