import assert from "node:assert/strict";
import { join } from "node:path";
import { Recorder } from "../../src/agent/undo/recorder.ts";
import { Git } from "../../src/platform/git.ts";
import { realPath } from "../../src/platform/paths.ts";
import { idOf } from "../../src/store/snapshots/change.ts";
import { isPruningDue, noteGrowth, prune } from "../../src/store/snapshots/prune.ts";
import { Vault } from "../../src/store/snapshots/vault.ts";
import { Store } from "../../src/store/store.ts";
import { scenario, type Scratch } from "../support/scratch.ts";
import { act, bash, said, write } from "./support.ts";

const DAY = 24 * 3600 * 1000;
const NEVER = new AbortController().signal;

async function parts(s: Scratch, deadlineMs?: number) {
  const database = join(s.kolkHome, "kolk.db");
  const store = await Store.open(database);
  const vault = new Vault(s.kolkHome, database, s.env);
  const { home, kolkHome, project: root, env } = s;
  const places = { home, kolkHome, ownFiles: [], root, cwd: root, env, realPath };
  const warnings: string[] = [];
  const warn = (message: string) => warnings.push(message);
  const recorder = new Recorder({
    store,
    vault,
    places,
    git: new Git(root, env),
    warn,
    hasRunningJobs: () => false,
    deadlineMs,
  });
  s.after(() => recorder.close().finally(() => store.db.close()));
  return { store, vault, recorder, warnings };
}

const noise = () => crypto.getRandomValues(new Uint8Array(60_000)).toBase64();

scenario("pruning drops the oldest turns until the store fits, and undo says so", async (s) => {
  const driver = await s.open();
  for (const name of ["old", "mid", "new"]) await act(s, driver, [write(name, noise())]);
  const { store, vault } = await parts(s);
  const size = () => [...vault.objects.sizes().values()].reduce((sum, bytes) => sum + bytes, 0);
  assert.ok(size() > 170_000);
  await vault.using(() => prune(vault, store.changes, Date.now(), 0));
  assert.equal(vault.objects.sizes().size, 3, "it pruned while the vault was in use");

  await prune(vault, store.changes, Date.now(), 170_000);
  assert.ok(size() <= 170_000);
  assert.match(await said(driver, "/undo all"), /Removed: new, mid\n.*pruned/);
  await said(driver, "/redo all");
  await prune(vault, store.changes, Date.now() + 31 * DAY);
  assert.equal(size(), 0);
});

scenario("pruning spares the tree of a session that is open, and not that of one that has ended", async (s) => {
  s.repository({ "a.txt": "a" });
  const driver = await s.open();
  await act(s, driver, [bash("touch first")]);
  const { store, vault } = await parts(s);
  await prune(vault, store.changes, Date.now(), 0);
  await act(s, driver, [bash("rm a.txt")]);
  await said(driver, "/undo");
  assert.equal(s.read("a.txt"), "a");

  await act(s, driver, [bash("touch second")]);
  await driver.session.close();
  await prune(vault, store.changes, Date.now(), 0);
  assert.equal(vault.objects.sizes().size, 0);
  const later = await s.open();
  await act(s, later, [bash("rm a.txt")]);
  await said(later, "/undo");
  assert.equal(s.read("a.txt"), "a");
});

scenario("pruning is due after a day, or after much was added", async (s) => {
  const { vault } = await parts(s);
  await vault.using(() => {});
  assert.deepEqual([0, 2 * DAY].map((later) => isPruningDue(vault, Date.now() + later)), [false, true]);
  for (const due of [false, true]) {
    vault.objects.added = 60e6;
    noteGrowth(vault);
    assert.equal(isPruningDue(vault, Date.now()), due);
  }
});

scenario("past its deadline a command runs, and is marked as not undoable", async (s) => {
  s.repository({ "a.txt": "a" });
  const { store, recorder, warnings } = await parts(s, 0);
  const { changed } = await recorder.command("turn", "make", NEVER, () => (s.write({ "a.txt": "b" }), { text: "" }));
  assert.deepEqual(changed, [s.path("a.txt")]);
  assert.match(warnings.join(), /`make` cannot be undone, because its snapshot took over 0 s/);
  assert.deepEqual(store.changes.of("turn"), { changes: [], gaps: warnings, harm: 1 });
});

scenario("a call is on record before it runs, in case kolk is killed", async (s) => {
  s.repository({ "a.txt": "a" });
  const { store, vault, recorder } = await parts(s);
  await recorder.file("one", s.path("a.txt"), () => {
    assert.deepEqual([...vault.objects.get(idOf(store.changes.of("one").changes[0]!.before)!)], [97]);
    return { text: "" };
  });
  await recorder.command("two", "make", NEVER, () => {
    assert.match(store.changes.of("two").gaps.join(), /kolk ended during `make`/);
    return { text: "" };
  });
  assert.deepEqual(store.changes.of("one").changes, []);
  assert.doesNotMatch(store.changes.of("two").gaps.join(), /ended/);
});

scenario("a home folder that is a repository is never copied, nor kolk's own folder in a project", async (s) => {
  s.repository({ "a.txt": "a" });
  s.env.KOLK_HOME = s.path("state");
  const inside = await s.open();
  assert.deepEqual((await act(s, inside, [bash("touch b")])).files_changed, ["b"]);

  s.env.HOME = s.project;
  const atHome = await s.open();
  await act(s, atHome, [bash("touch c")]);
  assert.match(await said(atHome, "/undo"), /whole home folder/);
});

scenario("where snapshots cannot be stored, calls still run and the user is told", async (s) => {
  s.repository({ "a.txt": "a" });
  s.write({ [join(s.kolkHome, "snapshots")]: "not a folder" });
  const driver = await s.open();
  assert.deepEqual((await act(s, driver, [write("b", ""), bash("touch c")])).files_changed, ["b", "c"]);
  assert.equal(driver.all("warning").filter(({ message }) => /cannot be undone/.test(message)).length, 2);
});
