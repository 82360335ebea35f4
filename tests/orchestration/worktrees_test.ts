import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { ABANDONED_DAYS, KEPT_DAYS, sweep } from "../../src/orchestration/worktrees/run_folder.ts";
import { type Worktree, WorktreeManager } from "../../src/orchestration/worktrees/worktree_manager.ts";
import { isWithin } from "../../src/platform/paths.ts";
import { KolkError } from "../../src/protocol/errors.ts";
import { type Change, inverted } from "../../src/store/snapshots/change.ts";
import { restore } from "../../src/store/snapshots/restore.ts";
import { scenario, Scratch } from "../support/scratch.ts";
import { picture, undoServices } from "../undo/support.ts";

const DAY_MS = 24 * 3600 * 1000;
const LINES = "1\n2\n3\n4\n5\n6\n7\n";

async function run(s: Scratch, where: Record<string, string> = {}) {
  const { undo: services, snapshots, git, store, close } = await undoServices(s, where);
  const apply = (changes: Change[]) => Promise.resolve(services.restorer.apply("turn", changes));
  const trees = new WorktreeManager({ undo: services, git, apply });
  s.after(() => trees.close().finally(close));
  const open = async (name = "task") => trees.open(await trees.seed(), name);
  const undo = (changes: Change[]) => restore(where.root ?? s.project, inverted(changes), snapshots);
  return { trees, snapshots, store, open, undo };
}

/** Runs a script in a worktree, or in the project. */
async function sh(s: Scratch, script: string, tree?: Worktree): Promise<string> {
  const folder = tree?.workspace.root ?? s.project;
  const { code, stdout, stderr } = await s.spawn(["sh", "-c", `cd "$0" || exit; ${script}`, folder]).done;
  assert.equal(code, 0, stderr);
  return stdout;
}

async function landed(tree: Worktree): Promise<Change[]> {
  const landing = await tree.merge();
  assert.ok("changes" in landing, JSON.stringify(landing));
  return landing.changes;
}

const paths = (changes: Change[]) => changes.map(({ path }) => path);
const stamps = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => `${name} ${Deno.lstatSync(join(folder, name)).mtime?.getTime()}`);

scenario("a worktree has the uncommitted work and a git of its own, and the user's is not touched", async (s) => {
  s.repository({ "src/a.txt": LINES, "gone.txt": "x", ".gitignore": ".env\n", ".gitattributes": "* text=auto\n" });
  s.write({ "src/a.txt": `${LINES}8\n`, "new.txt": "new\r\n", ".env": "SECRET=1" });
  await sh(
    s,
    "rm gone.txt; chmod 600 new.txt; ln -s new.txt link; mkdir empty; find .git -exec touch -t 202001010000 {} +",
  );
  const before = stamps(s.path(".git"));
  const { trees, open } = await run(s, { cwd: s.path("src") });
  assert.equal(await trees.obstacle(), undefined);
  const tree = await open("../../Fix it!\0");
  const { root, cwd } = tree.workspace;
  assert.ok(isWithin(join(s.kolkHome, "worktrees"), root));
  assert.match(root, /\/fix-it-\w{4}$/);
  assert.equal(cwd, join(root, "src"));
  assert.equal(await sh(s, "cat .env; git ls-files .env", tree), "SECRET=1");
  assert.deepEqual(picture(root), picture(s.project));
  assert.deepEqual(await tree.changes(), []);
  assert.equal(
    await sh(s, "git status --short; git log --format=%s", tree),
    "Uncommitted work from before this task\nStart\n",
  );
  assert.match(await sh(s, "git fsck && echo 9 >> src/a.txt && git diff", tree), /\n 8\n\+9\n$/);
  assert.deepEqual(paths(await landed(tree)), ["src/a.txt"]);
  await trees.close();
  assert.equal(s.read("src/a.txt"), `${LINES}8\n9\n`);
  assert.deepEqual(stamps(s.path(".git")), before);
  assert.deepEqual(readdirSync(join(s.kolkHome, "worktrees")), []);
});

scenario("every kind of change lands, also once the task has committed it, and can be taken back", async (s) => {
  s.repository({ "old/a": "a", "run.sh": "", "file": "f", "folder/x": "x", "bin": "\0\x01" });
  const start = picture(s.project);
  const { open, undo } = await run(s);
  const tree = await open();
  assert.equal(await sh(s, "git log --format=%s", tree), "Start\n");
  await sh(
    s,
    `mv old new; chmod +x run.sh; rm -r file folder; mkdir -p file/empty .kolk; ln -s new folder
    printf '\\0\\377' > bin; for name in file/y '-é "*' 'two\nlines' .kolk/settings.json .mcp.json; do echo > "./$name"; done
    git add -A; git commit -qm Mine`,
    tree,
  );
  const changes = await landed(tree);
  assert.deepEqual(picture(s.project), picture(tree.workspace.root));
  assert.deepEqual(changes, await tree.changes());
  assert.equal(undo(changes).size, 0);
  assert.deepEqual(picture(s.project), start);
});

scenario("tasks that change one file are merged, and one that clashes lands nothing and can be kept", async (s) => {
  s.repository({ "a.txt": LINES });
  const { trees, open } = await run(s);
  const [first, last, clash] = await Promise.all([open(), open(), open()]);
  s.write({ [join(first.workspace.root, "a.txt")]: LINES.replace("1", "one") });
  s.write({ [join(last.workspace.root, "a.txt")]: LINES.replace("7", "seven") });
  await sh(s, "chmod +x a.txt", last);
  await sh(s, "echo other > a.txt; echo > b.txt", clash);
  const [, , refused, later] = await Promise.all([landed(first), landed(last), clash.merge(), open()]);
  assert.deepEqual(refused, { conflicts: ["a.txt"] });
  assert.equal(s.read("a.txt"), "one\n2\n3\n4\n5\n6\nseven\n");
  assert.equal(s.read("b.txt"), null);
  await sh(s, "test -x a.txt");
  assert.deepEqual(picture(later.workspace.root), picture(s.project));
  const kept = clash.keep();
  await clash.remove();
  await trees.close();
  assert.ok(!existsSync(first.workspace.root));
  assert.equal(await sh(s, "git status --short", clash), " M a.txt\n?? b.txt\n");
  assert.equal(kept, clash.workspace.root);
});

for (
  const [what, task, user, conflicts] of [
    ["an edit of a deleted file", "echo x > d/a", "rm d/a", ["d/a"]],
    ["deleting an edited file", "rm d/a", "echo x > d/a", ["d/a"]],
    ["two binary edits", "printf 'x' >> bin", "printf '\\0y\\n2\\n3\\n4\\n' > bin", ["bin"]],
    ["a new file over an ignored one", "echo > .gitignore; echo x > .env", "echo y > .env", [".env"]],
    ["a file in place of a folder that has grown", "rm -r d; echo > d", "echo > d/b", ["d"]],
    ["a folder in place of a new file", "mkdir n; echo > n/a", "echo > n", ["n", "n/a"]],
    ["a write through a link", "echo > d/b", "mv d ../outside; ln -s ../outside d", ["d/b"]],
    ["a repository of its own", "git init -q sub; echo > sub/a", "true", ["sub"]],
    ["a name for git's own folder", "mkdir .GIT; echo > .GIT/config", "true", [".GIT", ".GIT/config"]],
    ["a name that is not UTF-8", "echo > $(printf 'x\\377')", "true", ["x\ufffd"]],
  ] as const
) {
  scenario(`nothing lands with ${what}`, async (s) => {
    s.repository({ "d/a": "a", "bin": "\0\n2\n3\n4\n", ".gitignore": ".env\n" });
    const tree = await (await run(s)).open();
    await sh(s, `${task}; echo > fine`, tree);
    await sh(s, user);
    const before = picture(s.project);
    assert.deepEqual(await tree.merge(), { conflicts });
    assert.deepEqual(picture(s.project), before);
  }, Deno.build.os !== "linux" && what.startsWith("a name"));
}

for (const leave of ["git checkout -q main", "git reset -q --hard HEAD~", "git checkout -q --detach HEAD~2"]) {
  scenario(`the user's work stays when a task leaves its branch with '${leave}'`, async (s) => {
    s.repository({ "a.txt": LINES, "removed.txt": "x" });
    await sh(s, "git branch -M main; echo later > later.txt; git add .; git commit -qm Later");
    await sh(s, "sed -i.bak s/1/mine/ a.txt; rm removed.txt; mkdir new; echo untracked > new/u.txt");
    const before = picture(s.project);
    const tree = await (await run(s)).open();
    await sh(s, `${leave}; echo 8 >> a.txt; echo n > n.txt`, tree);
    assert.deepEqual(paths(await landed(tree)), ["a.txt", "n.txt"]);
    assert.equal(s.read("a.txt"), `${LINES.replace("1", "mine")}8\n`);
    const after = picture(s.project);
    assert.deepEqual(after, { ...before, "a.txt": after["a.txt"], "n.txt": after["n.txt"] });
  });
}

scenario("ignored files land, and one that clashes is left out without stopping the rest", async (s) => {
  s.repository({ ".gitignore": ".env\n*.log\n" });
  const tree = await (await run(s)).open();
  await sh(s, "echo PORT=1 > .env; echo task > test.log; echo > a", tree);
  s.write({ "test.log": "user" });
  const landing = await tree.merge();
  assert.ok("changes" in landing);
  assert.deepEqual([paths(landing.changes), landing.leftOut, s.read("test.log")], [
    [".env", "a"],
    ["test.log"],
    "user",
  ]);
});

scenario("a landing that fails halfway is taken back", async (s) => {
  s.repository({ "a": "a", "gone": "g", "z": "z" });
  const { open, snapshots, store } = await run(s);
  const tree = await open();
  await sh(s, "echo 1 > a; rm gone; mkdir m; echo 2 > m/n; echo 3 > z", tree);
  await new Promise((resolve) => setTimeout(resolve, 30));
  await tree.changes();
  const damaged = snapshots.contents.put(new TextEncoder().encode("3\n"));
  using db = new DatabaseSync(join(snapshots.folder, "contents.db"));
  db.prepare("UPDATE contents SET data = x'00' WHERE id = ?").run(damaged);
  const before = picture(s.project);
  assert.deepEqual(await tree.merge(), { conflicts: ["z"] });
  assert.deepEqual(store.changes.of("turn").changes, []);
  assert.deepEqual(picture(s.project), before);
});

scenario("a folder stays for the user's files, and comes back for the task's", async (s) => {
  s.repository({ "d/a": "a", "e/a": "a" });
  const tree = await (await run(s)).open();
  await sh(s, "rm -r d; echo > e/new", tree);
  await sh(s, "echo > d/mine; rm -r e");
  assert.deepEqual(paths(await landed(tree)), ["d/a", "e", "e/new"]);
  assert.equal(s.read("d/mine"), "\n");
});

scenario("an empty folder lands beside a new file in a folder that was empty", async (s) => {
  await sh(s, "git init -q; mkdir d");
  const tree = await (await run(s)).open();
  await sh(s, "mkdir d/empty; echo > d/file", tree);
  assert.deepEqual(paths(await landed(tree)), ["d/empty", "d/file"]);
});

scenario("dependency folders are linked, are no change, and outlive the worktree", async (s) => {
  s.repository({
    ".gitignore": "node_modules/\npy/\ndist/\n*.log\n",
    "web [1]/package.json": "{}",
    "vendor/kept.go": "",
  });
  s.write({
    "node_modules/.pnpm/x/index.js": "x",
    "web [1]/node_modules/y/index.js": "y",
    "py/pyvenv.cfg": "",
    "py/lib/python3.12/site-packages/own.pth": `${s.path("py/lib")}\n${s.project}-other\n`,
    "dist/out.js": "",
  });
  await sh(s, "ln -s .pnpm/x node_modules/x; ln -s ../../node_modules/x 'web [1]/node_modules/x'");
  const tree = await (await run(s)).open();
  assert.deepEqual(tree.linked, ["node_modules", "py", "web [1]/node_modules"]);
  assert.equal(await sh(s, "git status --short; cat node_modules/x/index.js; test ! -e dist", tree), "x");
  assert.deepEqual(await tree.changes(), []);
  await sh(s, "rm .gitignore py; mkdir py; echo > py/a", tree);
  assert.deepEqual(paths(await tree.changes()), [".gitignore"]);
  await sh(s, "git checkout -q .gitignore; mkdir dist new; touch dist/a new/a new/b.log", tree);
  await tree.changes();
  assert.deepEqual(tree.generated(), ["dist"]);
  await tree.remove();
  assert.ok(!existsSync(tree.workspace.root));
  assert.equal(s.read("node_modules/x/index.js"), "x");
});

const SITE = ".venv/lib/python3.12/site-packages";
for (
  const [script, obstacle] of [
    ["rm -rf .git", "this is not a git repository"],
    ["git init -q sub", "sub is a submodule or a nested repository"],
    ["mkdir -p node_modules/@me; ln -s ../../lib node_modules/@me/lib", "node_modules points back into the project"],
    [`mkdir -p ${SITE}; echo "$PWD/lib" > ${SITE}/_lib.pth`, ".venv points back into the project"],
    [
      `mkdir -p ${SITE}; echo "M = {'a': '$PWD/lib'}" > ${SITE}/__editable___a_finder.py`,
      ".venv points back into the project",
    ],
    [
      `mkdir -p vendor/composer; echo '$baseDir . "/lib"' > vendor/composer/autoload_psr4.php`,
      "vendor points back into the project",
    ],
    ["dd if=/dev/null of=huge bs=1000000 seek=4001", "huge cannot be copied"],
    ...Deno.build.os === "linux" ? [["echo > $(printf 'x\\377')", "x\ufffd cannot be copied"] as const] : [],
  ] as const
) {
  scenario(`writers take turns where ${obstacle}`, async (s) => {
    s.repository({ ".gitignore": "node_modules\n.venv\nvendor\n", "lib/a": "" });
    await sh(s, script);
    const { trees, open } = await run(s);
    assert.equal(await trees.obstacle(), obstacle);
    await assert.rejects(open(), (error) => error instanceof KolkError && error.message.includes(obstacle));
  });
}

scenario("a working directory in a build folder, and a home that cannot hold worktrees, are obstacles", async (s) => {
  s.repository({ ".gitignore": "dist\n" });
  s.write({ "dist/a": "" });
  assert.match(await (await run(s, { cwd: s.path("dist") })).trees.obstacle() ?? "", /dependency or build folder/);
  s.write({ "../other/worktrees": "a file" });
  assert.match(
    await (await run(s, { kolkHome: s.path("../other") })).trees.obstacle() ?? "",
    /^kolk cannot use .*not a folder$/,
  );
});

scenario("a large file is there; a new one lands, and so does a changed one", async (s) => {
  s.repository({ "a": "" });
  s.write({ "data/big": new Uint8Array(11e6) });
  const { open } = await run(s);
  const [adds, edits] = await Promise.all([open(), open()]);
  await sh(s, "cp data/big copy", adds);
  assert.deepEqual(paths(await landed(adds)), ["copy"]);
  assert.equal(Deno.statSync(s.path("copy")).size, 11e6);
  await sh(s, "echo >> data/big", edits);
  assert.deepEqual(paths(await landed(edits)), ["data/big"]);
});

scenario("a file that became ignored after a snapshot is not committed, and a tracked one is", async (s) => {
  s.repository({ "tracked.env": "t" });
  s.write({ ".env": "SECRET=1" });
  const { open } = await run(s);
  await open();
  s.write({ ".gitignore": "*.env\n" });
  assert.equal(await sh(s, "git ls-files", await open()), ".gitignore\ntracked.env\n");
});

for (
  const [kind, script, log] of [
    ["an empty repository", "git init -q ../p", 1],
    [
      "a shallow clone",
      "git commit -q --allow-empty -m Two; git clone -q --depth 1 file://$PWD ../p; echo > ../p/b",
      2,
    ],
    ["a linked worktree with a detached head", "git worktree add -q --detach ../p; echo > ../p/b", 2],
    [
      "a SHA-256 repository",
      "git init -q --object-format=sha256 ../p; cd ../p; echo > a; git add a; git commit -qm A",
      1,
    ],
  ] as const
) {
  scenario(`git works in a worktree of ${kind}`, async (s) => {
    s.repository({ "a": "a" });
    await sh(s, script);
    const tree = await (await run(s, { root: s.path("../p") })).open();
    assert.equal(Number(await sh(s, "git fsck >&2 && git status --short && git log --oneline | wc -l", tree)), log);
    await sh(s, "echo new > new", tree);
    assert.deepEqual(paths(await landed(tree)), ["new"]);
  });
}

scenario("with kolk's home in the project, nothing lands in it and git never reaches the project", async (s) => {
  s.repository({ "a": "" });
  const { open } = await run(s, { kolkHome: s.path("own") });
  await open();
  const tree = await open();
  await sh(s, "test ! -e own && rm -rf .git && ! git status && mkdir own && echo {} > own/settings.json", tree);
  assert.deepEqual(await tree.merge(), { conflicts: ["own", "own/settings.json"] });
});

scenario("the store is not pruned while a run lasts, and closing waits for what is opening", async (s) => {
  s.repository({ "a": "" });
  const { trees, snapshots } = await run(s);
  const seed = await trees.seed();
  assert.equal(snapshots.tryLockExclusive(), undefined);
  await Promise.all([trees.open(seed, ""), trees.close()]);
  await assert.rejects(trees.open(seed, "late"), /the run has ended/);
  assert.deepEqual(readdirSync(join(s.kolkHome, "worktrees")), []);
  snapshots.tryLockExclusive()!.release();
});

scenario("a sweep spares a live run, and gives kept and abandoned work their time", async (s) => {
  s.repository({ "a": "" });
  const parent = join(s.kolkHome, "worktrees");
  s.write({ [join(parent, "run-abcdefgh/task/work")]: "", [join(parent, "mine/work")]: "" });
  const [live, ended] = [await run(s), await run(s)];
  const folders = [join(parent, "run-abcdefgh"), (await ended.open()).keep(), (await live.open()).workspace.root];
  await ended.trees.close();
  const leftAfter = async (days: number) => {
    await sweep(parent, Date.now() + days * DAY_MS);
    return folders.map((folder) => existsSync(folder));
  };
  assert.deepEqual(await leftAfter(ABANDONED_DAYS - 1), [true, true, true]);
  assert.deepEqual(await leftAfter(ABANDONED_DAYS + 1), [false, true, true]);
  assert.deepEqual(await leftAfter(KEPT_DAYS + 1), [false, false, true]);
  assert.ok(existsSync(join(parent, "mine/work")));
});

// Few names, so that files, folders and links often take each other's place.
const path = fc.array(fc.constantFrom("a", "b c", "é"), { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const place = (at: string) => `mkdir -p "$(dirname '${at}')"; rm -rf '${at}'`;
const operation = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.tuple(path, fc.constantFrom("", "x", "\\0")).map(([at, text]) =>
      `${place(at)}; printf '${text}' > '${at}'`
    ),
  },
  path.map((at) => `rm -rf '${at}'`),
  path.map((at) => `${place(at)}; mkdir '${at}'`),
  path.map((at) => `[ -f '${at}' ] && chmod +x '${at}'`),
  fc.tuple(path, path).map(([at, to]) => `${place(at)}; ln -s '${to}' '${at}'`),
  fc.tuple(path, path).map(([from, to]) => `mv '${from}' '${to}'`),
);
const script = fc.array(operation, { minLength: 1, maxLength: 5 }).map((all) => [...all, "true"].join("\n"));

Deno.test({
  name: "any work lands whole or not at all, and can be taken back",
  sanitizeOps: false,
  sanitizeResources: false,
}, async () => {
  const property = fc.asyncProperty(script, script, script, async (start, one, other) => {
    const s = new Scratch();
    try {
      await sh(s, `git init -q; ${start}`);
      const { open, undo } = await run(s);
      const [first, second] = await Promise.all([open(), open()]);
      const original = picture(s.project);
      assert.deepEqual(picture(first.workspace.root), original);
      await Promise.all([sh(s, one, first), sh(s, other, second)]);
      const changes = await landed(first);
      const between = picture(s.project);
      assert.deepEqual(between, picture(first.workspace.root));
      const landing = await second.merge();
      if ("changes" in landing) {
        assert.deepEqual(await second.merge(), { changes: [], leftOut: [] });
        assert.equal(undo(landing.changes).size, 0);
      }
      assert.deepEqual(picture(s.project), between);
      assert.equal(undo(changes).size, 0);
      assert.deepEqual(picture(s.project), original);
    } finally {
      await s.dispose();
    }
  });
  await fc.assert(property, { seed: 9, numRuns: Number(Deno.env.get("KOLK_PROPERTY_RUNS") ?? 20), endOnFailure: true });
});
