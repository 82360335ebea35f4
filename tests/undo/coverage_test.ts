// What a snapshot includes, and what an undo does about the rest.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { scenario, type Scratch, until } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { act, bash, failed, picture, rescued, said, write } from "./support.ts";

async function sh(s: Scratch, script: string): Promise<string> {
  const { code, stdout, stderr } = await s.spawn(["sh", "-c", script]).done;
  assert.equal(code, 0, stderr);
  return stdout;
}

/** A script hides what it does from the permission rules, which would ask about some of it. */
function script(s: Scratch, text: string) {
  s.write({ "../script.sh": text });
  return bash(`sh '${s.path("../script.sh")}'`);
}

for (const hasGit of [true, false]) {
  scenario(
    `ignored, large and nested files and folder modes come back ${hasGit ? "with" : "without"} git`,
    async (s) => {
      s.write({ ".gitignore": ".env\ndata/\n*.log\n", "a.txt": "a" });
      if (hasGit) s.repository({});
      const large = new Uint8Array(3_500_000).map((_, at) => at % 251);
      s.write({
        ".env": "1",
        "data/big.bin": large,
        "run.log": "1",
        "sub/n.txt": "n",
        "private/p": "p",
        "locked/l": "l",
      });
      await sh(s, "git -C sub init -q; chmod 700 private; chmod 555 locked");
      const before = picture(s.project);
      const driver = await s.open();
      const wreck = "echo 2 | tee -a .env run.log data/big.bin sub/n.txt a.txt; chmod u+w locked; rm -r private locked";
      const { files_changed } = await act(s, driver, [bash(wreck)]);
      assert.deepEqual(files_changed.sort(), ["a.txt", "locked/l", "private/p", "sub/n.txt"]);
      const after = picture(s.project);
      assert.doesNotMatch(await said(driver, "/diff"), /\.env|run\.log/);
      await said(driver, "/undo");
      assert.deepEqual(picture(s.project), before);
      await said(driver, "/redo");
      assert.deepEqual(picture(s.project), after);
    },
  );
}

scenario("dependency and build folders are left out, unless they hold sources", async (s) => {
  s.repository({ ".gitignore": "/dist\n/target\n", "build/make.js": "1", "web/node_modules/patched.js": "1" });
  s.write({ "target/kept": "1", "dist/out.js": "1", "node_modules/x/i.js": "1", "env/pyvenv.cfg": "", "env/lib": "1" });
  s.write({ "tool/pyvenv.cfg": "", "tool/setup.py": "1" });
  s.git("add", "-f", "target/kept");
  const [sources, generated] = [
    ["build/make.js", "web/node_modules/patched.js", "target/kept", "tool/setup.py"],
    ["dist/out.js", "node_modules/x/i.js", "env/lib"],
  ];
  const driver = await s.open();
  await act(s, driver, [script(s, `echo 2 | tee ${[...sources, ...generated].join(" ")}`)]);
  await said(driver, "/undo");
  assert.deepEqual([sources, generated].map((paths) => paths.map((path) => s.read(path))), [
    ["1", "1", "1", "1"],
    ["2\n", "2\n", "2\n"],
  ]);

  await act(s, driver, [bash("echo 3 > node_modules/x/i.js; rm -r dist")]);
  await said(driver, "/undo");
  assert.deepEqual([s.read("node_modules/x/i.js"), s.read("dist/out.js")], ["2\n", "2\n"], "named paths are saved");

  await act(s, driver, [script(s, "rm -r node_modules")]);
  assert.match(await failed(driver, "/undo"), /Removed and not restored.*: node_modules\./);
  assert.ok(!existsSync(s.path("node_modules")));
});

scenario(
  "a folder that only comes into view is not taken for new, and one that is hidden is still restored",
  async (s) => {
    s.repository({ ".gitignore": "dist\n" });
    s.write({ "dist/x": "1", "build/y": "1" });
    const driver = await s.open();
    await act(s, driver, [script(s, "echo build > .gitignore; rm build/y")]);
    await said(driver, "/undo");
    assert.deepEqual([s.read("dist/x"), s.read("build/y")], ["1", "1"]);
  },
);

scenario("a moved folder comes back with its repository and its dependencies", async (s) => {
  s.write({ "app/a.js": "a", "app/node_modules/x/i.js": "x" });
  await sh(s, "cd app; git init -q; git add a.js; git commit -qm A");
  const before = picture(s.project);
  const driver = await s.open();
  await act(s, driver, [script(s, "mv app web")]);
  const after = picture(s.project);
  await said(driver, "/undo");
  assert.deepEqual(picture(s.project), before);
  await said(driver, "/redo");
  assert.deepEqual(picture(s.project), after);
});

scenario("git's settings and hooks come back, and the rest of its state is named", async (s) => {
  s.repository({ "a.txt": "a" });
  s.write({ ".git/hooks/pre-push": "mine" });
  const config = s.read(".git/config");
  const driver = await s.open();
  const change = "git config core.pager x; rm .git/hooks/pre-push; echo x > .git/hooks/post-merge; git branch b";
  assert.deepEqual((await act(s, driver, [script(s, change)])).files_changed, []);
  assert.match(await said(driver, "/undo"), /Git's own state/);
  const found = [".git/config", ".git/hooks/pre-push", ".git/hooks/post-merge"].map((path) => s.read(path));
  assert.deepEqual(found, [config, "mine", null]);

  await act(s, driver, [bash("git init -q new")]);
  s.write({ "new/mine.txt": "mine" });
  assert.match(await said(driver, "/undo"), /new repository was left in place: new\/.git/);
  await sh(s, "test -f new/.git/config");
});

scenario("an undone clone is moved away with its history, so that it can be redone or made again", async (s) => {
  s.repository({ "d/a.txt": "a" });
  const driver = await s.open();
  await act(s, driver, [bash("git clone -q . lib/dep")]);
  const folder = rescued(await said(driver, "/undo"));
  assert.equal(existsSync(s.path("lib")), false);
  assert.equal(await sh(s, `cd '${folder}/lib/dep' && git show HEAD:d/a.txt`), "a");
  await said(driver, "/redo");
  assert.equal(await sh(s, "test -d lib/dep/.git && git -C lib/dep status --short"), "");
  await said(driver, "/undo");
  assert.equal(existsSync(s.path("lib")), false);
});

scenario("a folder that was moved in, and was too large to save where it was, is not removed", async (s) => {
  await sh(s, "mkdir ../photos; cd ../photos; seq 2001 | xargs touch");
  const driver = await s.open();
  await act(s, driver, [bash("mv ../photos assets; touch new")]);
  assert.match(await failed(driver, "/undo"), /photos was too large to save, and is now assets/);
  assert.deepEqual([s.read("assets/2001"), s.read("new")], ["", null]);
});

for (const wipe of ["rm -rf .git", "rm -rf .git/objects", "rm -rf .git; git init -q", "find .git -type f -delete"]) {
  scenario(`undo restores the files and fails after a script's '${wipe}'`, async (s) => {
    s.repository({ "a.txt": "a" });
    const driver = await s.open();
    await act(s, driver, [script(s, `rm a.txt; ${wipe}`)]);
    assert.match(await failed(driver, "/undo"), /Lost: the git history in \.git/);
    assert.equal(s.read("a.txt"), "a");
  });
}

scenario("undo names the command that brings back a stash that a script dropped", async (s) => {
  s.repository({ "a.txt": "a" });
  await sh(s, "echo mine > a.txt; git stash -q");
  const driver = await s.open();
  await act(s, driver, [script(s, "git stash clear")]);
  await sh(s, `${/'(git stash store \w+)'/.exec(await failed(driver, "/undo"))![1]}; git stash pop`);
  assert.equal(s.read("a.txt"), "mine\n");
});

scenario("what a command names outside the project is restored too", async (s) => {
  s.write({ "../far/logo.svg": "logo", "../far/notes": "notes", "../far/assets/a/b": "b", "out.txt": "out" });
  const before = [picture(s.project), picture(s.path("../far"))];
  const driver = await s.open();
  await act(s, driver, [bash("mv ../far/logo.svg ../far/assets .; echo x > ../far/notes; mv out.txt ../far/new.txt")]);
  assert.equal(s.read("assets/a/b"), "b");
  await said(driver, "/undo");
  assert.deepEqual([picture(s.project), picture(s.path("../far"))], before);
});

scenario("all that an undo removes, overwrites or skips is kept as plain files, also after later turns", async (s) => {
  s.write({ "a.txt": "start", "../far": "only copy" });
  const driver = await s.open();
  await act(s, driver, [write("a.txt", "first")]);
  await act(s, driver, [write("a.txt", "second"), script(s, "mv ../far near")]);
  const folder = rescued(await said(driver, "/undo 2"));
  await act(s, driver, [write("a.txt", "third")]);
  const kept = ["a.txt", "near", "earlier-versions/a.txt.~1~"].map((path) => s.read(`${folder}/${path}`));
  assert.deepEqual([s.read("near"), ...kept], [null, "second", "only copy", "first"]);
});

scenario("an ignored file that has changed since is kept without a question", async (s) => {
  s.repository({ ".gitignore": "*.log\n" });
  s.write({ "dev.log": "1" });
  const driver = await s.open();
  await act(s, driver, [script(s, "echo 2 > dev.log; touch a")]);
  s.write({ "dev.log": "3" });
  assert.match(await said(driver, "/undo"), /Kept, with the later changes: dev.log/);
  assert.deepEqual([s.read("dev.log"), s.read("a")], ["3", null]);
  await said(driver, "/redo");
  await said(driver, "/undo force");
  assert.equal(s.read("dev.log"), "1");
});

for (
  const [path, command] of [[".env", "cp example .env"], ["data/db", "rm -r data"], [
    "../far",
    "echo x > ../far",
  ]] as const
) {
  scenario(`an undo does not pass over ${path} when a command named it and it has changed since`, async (s) => {
    s.repository({ ".gitignore": ".env\ndata\n", "example": "" });
    s.write({ [path]: "mine" });
    const driver = await s.open();
    await act(s, driver, [bash(command)]);
    s.write({ [path]: "later" });
    assert.match(await failed(driver, "/undo"), /Nothing was changed.*undo force/);
    const folder = rescued(await said(driver, "/undo force"));
    assert.deepEqual([s.read(path), folder !== undefined], ["mine", true]);
  });
}

scenario("git's settings and hooks are restored from a linked worktree", async (s) => {
  s.repository({ "a.txt": "a" });
  await sh(s, "mv .git ../main.git; rm a.txt; git -C ../main.git worktree add -q ../project");
  s.write({ "../main.git/hooks/pre-push": "mine" });
  const config = s.read("../main.git/config");
  const driver = await s.open();
  const hooks = "$(git rev-parse --git-path hooks)";
  await act(s, driver, [
    script(s, `git config user.name Other; echo x > ${hooks}/pre-push; echo x > ${hooks}/pre-commit`),
  ]);
  assert.notEqual(s.read("../main.git/config"), config);
  await said(driver, "/undo");
  const now = ["config", "hooks/pre-push", "hooks/pre-commit"].map((name) => s.read(`../main.git/${name}`));
  assert.deepEqual(now, [config, "mine", null]);
});

scenario("an undo fails when what has replaced a file cannot be kept, and copies the file out", async (s) => {
  s.write({ "a.txt": "mine" });
  const driver = await s.open();
  await act(s, driver, [bash("rm a.txt; mkfifo a.txt")]);
  const report = await failed(driver, "/undo");
  assert.match(report, /Not restored.*: a.txt\./);
  assert.equal(s.read(`${rescued(report)}/earlier-versions/a.txt.~1~`), "mine");
});

scenario("what the turn's background job changes after its call is part of the turn", async (s) => {
  s.write({ "a.txt": "a", "b.txt": "b" });
  const driver = await s.open();
  const job =
    "until [ -e ../go ]; do sleep 0.02; done; echo x > a.txt; until [ -e ../on ]; do sleep 0.02; done; rm b.txt";
  const release = () => {
    s.write({ "../go": "" });
    while (s.read("a.txt") !== "x\n");
  };
  await act(s, driver, [call("bash", { command: job, background: true }), release]);
  s.write({ "../on": "" });
  await until("the job's change after the turn", () => s.read("b.txt") === null);
  const report = await said(driver, "/undo");
  assert.deepEqual([s.read("a.txt"), s.read(`${rescued(report)}/earlier-versions/b.txt.~1~`)], ["a", "b"]);
});

scenario("a file that is rewritten at once, at the same size and with its old time, is still noticed", async (s) => {
  s.write({ "a.txt": "aaa", "stamp": "" });
  await sh(s, "touch -t 202001010000 a.txt stamp");
  const driver = await s.open();
  await act(s, driver, ["bbb", "ccc"].map((text) => script(s, `printf ${text} > a.txt; touch -r stamp a.txt`)));
  await said(driver, "/undo");
  assert.equal(s.read("a.txt"), "aaa");
});

scenario("changes are still undone after a command renamed the project", async (s) => {
  s.repository({ "a.txt": "a" });
  const driver = await s.open();
  await act(s, driver, [script(s, `echo x > a.txt; mv '${s.project}' '${s.project}-new'`)]);
  await said(driver, "/undo");
  assert.equal(s.read(`${s.project}-new/a.txt`), "a");
});
