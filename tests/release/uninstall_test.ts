import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { RunFolder } from "../../src/orchestration/worktrees/run_folder.ts";
import { prepareUninstall, type Uninstallation } from "../../src/session/uninstall.ts";
import { Store } from "../../src/store/store.ts";
import { AUTO, CHECKOUT, KOLK, scenario, type Scratch } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { treeOf } from "./support.ts";

/** Here, and not in the real temporary folder, is where a self-extracting kolk would have unpacked. */
const optionsOf = (s: Scratch, keepData = false) => ({ env: { ...s.env, TMPDIR: s.root }, cwd: s.cwd, keepData });

function uninstall(s: Scratch, input: string | null, ...flags: string[]) {
  s.env.TMPDIR = s.root;
  return s.spawn([...KOLK, "uninstall", ...flags], input);
}

/** Has the real kolk write every kind of file that it knows. */
async function use(s: Scratch, kolkHome = s.kolkHome) {
  if (!existsSync(s.path(".git"))) s.repository({ "a.py": "def one():\n    return 1\n" });
  s.serve([call("bash", { command: "echo 2 > a.py" })]);
  await s.prompt("Go", "--debug", ...AUTO);
  for (const line of ["/remember I like tabs", "/config set effort.default high", "/index"]) await s.prompt(line);
  s.write({ "a.py": "mine\n" });
  await s.prompt("/undo force", "-r");
  const run = new RunFolder(join(kolkHome, "worktrees"));
  run.keep(run.make("task"));
  await run.close();
  s.write({ [join(kolkHome, "credentials.json")]: '{"keys":{"groq":{"backend":"file","key":"k"}}}' });
}

scenario("uninstall lists each path with its size, and only a yes deletes", async (s) => {
  await use(s);
  s.write({ "../home/.kolk/skills/a/SKILL.md": "Do it" });
  const before = treeOf(s.home);
  const refusals = ["", "\n", "no\n", "yes please\n", "ye", "no\nyes\n", `${" ".repeat(500)}yes\n`];
  for (const answer of refusals) {
    const { code, stdout } = await uninstall(s, answer).done;
    assert.match(stdout, /^ +5 bytes {2}\S+\/\.kolk\/skills +your skills$/m);
    for (const name of ["settings.json", "kolk.db", "notes.md", "logs", "index", "snapshots", "rescued", "worktrees"]) {
      assert.match(stdout, new RegExp(`(bytes|B)  ${s.kolkHome}/${name} +\\w`));
    }
    assert.match(stdout, /Permanently delete .*\? \[y\/N\] \nNothing was deleted\.\n$/);
    assert.equal(code, 1);
  }
  assert.deepEqual(treeOf(s.home), before);

  const { code, stdout } = await uninstall(s, "\ufeff YES\r\n").done;
  assert.match(stdout, /running from a checkout. The checkout and its Deno are not removed/);
  assert.match(stdout, /^Kept:\n[^]*\/\.kolk\/rescued +your files .* only copies$/m);
  const work = before.filter((name) => /^\.gitconfig|^\.kolk(?:$|\/(?:skills|rescued|worktrees))/.test(name));
  assert.deepEqual([code, treeOf(s.home), s.read("a.py") !== null], [0, work, true]);
  assert.match((await uninstall(s, null).done).stdout, /^Nothing to delete/m);
  assert.deepEqual(treeOf(s.home), work);
});

scenario("--keep-data deletes only what can be made again, and the session goes on", async (s) => {
  await use(s);
  s.write({ [`../home/.cache/kolk/${"a".repeat(16)}/deno`]: "", "../home/.cache/kolk/.unpacking.a1B2c3/x": "" });
  const data = treeOf(s.kolkHome).filter((name) => !name.startsWith("index"));
  assert.match((await uninstall(s, "y", "--keep-data").done).stdout, /^Kept:\n.*settings\.json/m);
  assert.deepEqual([treeOf(s.kolkHome), treeOf(join(s.home, ".cache"))], [data, []]);
  assert.equal((await s.prompt("Go on", "-r", ...AUTO)).code, 0);
});

scenario("in a folder that is shared, and with logs and store elsewhere, only kolk's own files go", async (s) => {
  const common = s.path("../common");
  Object.assign(s.env, { KOLK_HOME: common, KOLK_LOG_DIR: s.path("../var") });
  const theirs = ["taxes.pdf", "index/page.html", "snapshots/monday.png", "worktrees/run-20260101/a", "rescued/cat"];
  s.write(Object.fromEntries([...theirs, "skills/cv.md", "commands/a.go"].map((name) => [join(common, name), "x"])));
  s.write({ "../var/other.log": "x", "../common/logs/events.jsonl": '{"event":"click"}\n', "../home/.kolk/a": "" });
  s.write({ "../common/notes.md": "- buy milk\n" });
  const before = [treeOf(common), treeOf(s.path("../var")), treeOf(s.home)];
  s.settings({ Storage: { dbpath: "data/deep/mine.db" } }, join(common, "settings.json"));
  await use(s, common);
  assert.ok(existsSync(join(common, "data/deep/mine.db")) && existsSync(s.path("../var/usage.jsonl")));
  const { stdout } = await uninstall(s, "yes\n").done;
  const isWork = (name: string) => /^(?:rescued|worktrees)\//.test(name) && !before[0]!.includes(name);
  const left = treeOf(common).filter((name) => name !== "settings.json" && !isWork(name));
  assert.deepEqual([left, treeOf(s.path("../var")), treeOf(s.home)], before);
  assert.match(stdout, /^Left alone:\n[^]*settings\.json +not known to be kolk's/m);
});

scenario("of another KOLK_HOME only the notes stay, since they may have been anyone's list", async (s) => {
  s.env.KOLK_HOME = s.path("../own");
  s.write({ "../own/notes.md": "- buy milk\n", [`../own/snapshots/${"a".repeat(16)}/contents.db`]: "" });
  await s.prompt("/remember I like tabs");
  await uninstall(s, "yes\n").done;
  assert.deepEqual(treeOf(s.env.KOLK_HOME), ["notes.md"]);
});

scenario("nothing goes in a folder that kolk never used, whatever the names in it", async (s) => {
  const names = ["notes.md", "kolk.db", "settings.json.lock", "logs/debug-202601011200.jsonl", "logs/usage.jsonl"];
  for (const folder of [s.kolkHome, s.path("../shared")]) {
    s.env.KOLK_HOME = folder;
    s.write(Object.fromEntries(names.map((name) => [join(folder, name), "- mine\n"])));
    s.write({ [join(folder, "settings.json")]: '{"hooks":{}}', [join(folder, "trust.json")]: "{}" });
    Deno.mkdirSync(join(folder, "index"));
    const before = treeOf(folder);
    assert.match((await uninstall(s, "yes\n").done).stdout, /kolk has never run with this folder/);
    assert.deepEqual(treeOf(folder), before);
  }
});

scenario("other programs' files stay, though they have the names of kolk's", async (s) => {
  s.env.KOLK_HOME = s.project;
  (await Store.open(s.path("kolk.db"))).db.close();
  const doomedBesideStore = ({ toDelete: doomed }: Uninstallation) =>
    doomed.map(({ path }) => path).filter((path) => path !== s.path("kolk.db"));
  s.write({
    "settings.json": '{"theme":"dark","editor.fontSize":12}',
    "credentials.json": '{"installed":{"client_id":"1"}}',
    "trust.json": '{"anchors":[]}',
    "notes.md": "# My novel\n- chapter one\n",
  });
  assert.deepEqual(doomedBesideStore(await prepareUninstall(optionsOf(s))), []);

  const foreign = new DatabaseSync(s.path("app.db"));
  foreign.exec("CREATE TABLE customers (name)");
  foreign.close();
  for (const dbPath of ["app.db", "notes.md", "~"]) {
    s.write({ "trust.json": JSON.stringify({ "/a/project": { storage: { dbPath } } }) });
    const plan = await prepareUninstall(optionsOf(s));
    assert.deepEqual(doomedBesideStore(plan), [s.path("trust.json")]);
    assert.ok(plan.foreign.some(({ path }) => path === (dbPath === "~" ? s.home : s.path(dbPath))));
  }
});

scenario("no link is followed, and broken settings stop nothing", async (s) => {
  const outside = s.path("../outside");
  s.write({ "../outside/events.jsonl": "", [`../outside/${"a".repeat(16)}/growth`]: "" });
  (await Store.open(join(outside, "kolk.db"))).db.close();
  s.settings("{ broken");
  Deno.mkdirSync(join(s.kolkHome, "kolk.db-locks"));
  const before = treeOf(outside);
  const links = ["logs", "snapshots", "kolk.db", `index/a-${"a".repeat(16)}-1.db`];
  for (const link of [...links, "../.cache/kolk/" + "b".repeat(16)].map((name) => join(s.kolkHome, name))) {
    Deno.mkdirSync(dirname(link), { recursive: true });
    Deno.symlinkSync(link.endsWith(".db") ? join(outside, "kolk.db") : outside, link);
  }
  const { code, stdout } = await uninstall(s, "y\n").done;
  assert.match(stdout, /\/logs +a link, which is not followed/);
  const left = [...Deno.readDirSync(s.kolkHome)].map(({ name }) => name).sort();
  assert.deepEqual([code, treeOf(outside), left], [0, before, ["index", "kolk.db", "logs", "snapshots"]]);
});

scenario("the program goes with the link that called it, and npm's is left to npm", async (s) => {
  const [path, calledAs] = [s.path("bin/kolk"), s.path("link")];
  s.write({ [path]: "", "bin/.kolk-new-a1b2c3d4": "", "bin/other": "" });
  Deno.symlinkSync(path, calledAs);
  assert.deepEqual((await prepareUninstall(optionsOf(s), { kind: "npm" })).toDelete, []);
  const plan = await prepareUninstall(optionsOf(s), { kind: "self-extracting", path, calledAs, unpacked: "" });
  assert.deepEqual([await plan.execute(), treeOf(s.project)], [[], ["bin", "bin/other"]]);
});

scenario(
  "nothing is deleted while another kolk is open, be it one that has had no turn and came after the question",
  async (s) => {
    await s.prompt("Go");
    const plan = await prepareUninstall(optionsOf(s));
    const driver = await s.open();
    await assert.rejects(plan.execute(), /Another kolk is still running/);
    assert.match((await uninstall(s, "yes\n").done).stderr, /Another kolk is still running/);
    assert.equal((await driver.turn("Still here?")).status, "ok");
  },
);

Deno.test("every name that the source puts into kolk's home is known to uninstall", () => {
  const source = join(CHECKOUT, "src");
  const known = readFileSync(join(source, "release/uninstall/data.ts"), "utf8");
  const names = treeOf(source).filter((file) => file.endsWith(".ts")).flatMap((file) =>
    [...readFileSync(join(source, file), "utf8").matchAll(/join\([\w.#]*kolkHome, "([^"/]+)/g)].map(([, name]) => name)
  );
  assert.ok(names.includes("trust.json"));
  assert.deepEqual(names.filter((name) => !known.includes(`"${name}"`)), []);
});
