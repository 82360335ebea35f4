import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { confined } from "../sandbox/support.ts";
import { AUTO, KOLK, scenario, type Scratch, until } from "../support/scratch.ts";
import { bash, chapter, CHECK, hook, outcomes, project, status, subjects, write } from "./support.ts";

/** Green if each file that needs.list names is there. */
const NEEDS = { check: `xargs cat <needs.list && ${CHECK}` };

const MISSING_FROM_COMMIT: Record<string, (s: Scratch) => string> = {
  "the user's untracked file": (s) => (s.write({ "helper.js": "mine" }), "echo helper.js >needs.list"),
  "an ignored file of its own": () => "echo x >helper.log; echo helper.log >needs.list",
  "a file in a nested repository": () => "git init -q sub; echo x >sub/helper; echo sub/helper >needs.list",
};

for (const [name, arrange] of Object.entries(MISSING_FROM_COMMIT)) {
  scenario(`a chapter that passes only with ${name} is not committed, and stays`, async (s) => {
    project(s, { "needs.list": "a.txt\n", ".gitignore": "*.log\n" }, NEEDS);
    chapter(s, "Use the helper", bash(arrange(s)));
    assert.match((await s.turn("/saga Go")).reason!, /fails on the commit alone.*(helper|sub)/);
    assert.deepEqual([subjects(s), outcomes(s)], [["Start"], ["uncommitted"]]);
    assert.match(s.read("needs.list")!, /helper/);
  });
}

scenario("the commit's own check has dependencies and settings, and its own copy of a workspace", async (s) => {
  const needs = "node_modules/dep/i.js .venv/x .env node_modules/@own/lib/i.js";
  const files = { "needs.list": needs, ".gitignore": "node_modules\n.venv\n.env\n", "lib/i.js": "" };
  project(s, files, NEEDS);
  s.write({ "node_modules/dep/i.js": "", "node_modules/@own/.keep": "", ".venv/x": "", ".env": "", "lib/mine.js": "" });
  Deno.symlinkSync("../../lib", s.path("node_modules/@own/lib"));
  chapter(s, "Add b.txt", write("b.txt", "two\n"));
  assert.match((await s.turn("/saga Go")).result, /committed: \w+ Add b\.txt\nSend/);
  chapter(s, "Use mine", write("needs.list", "node_modules/@own/lib/mine.js"));
  assert.match((await s.turn("/saga")).reason!, /fails on the commit alone.*lib\/mine\.js/);
  assert.equal(s.read("node_modules/dep/i.js"), "");
});

confined("in the sandbox the commit is checked alone too", {}, async (s) => {
  project(s, { "needs.list": "a.txt\n" }, { ...NEEDS, sandbox: true });
  s.write({ "helper.js": "mine" });
  chapter(s, "Use the helper", write("needs.list", "helper.js"));
  assert.match((await s.turn("/saga Go")).reason!, /fails on the commit alone/);
});

scenario("a check that cannot run in a copy does not hold a saga up, and the report says so", async (s) => {
  project(s, {}, { check: `test -d .git && ${CHECK}` });
  s.write({ "mine.js": "" });
  chapter(s, "Add b.txt", write("b.txt", "two\n"));
  const { result, check } = await s.turn("/saga Go");
  assert.match(result, /committed[^]*only ran with mine\.js/);
  assert.equal(check?.state, "green");
});

const BREAKING_HOOKS = {
  "the files": "echo BUG >>b.txt; git add b.txt",
  "the commit alone": "git update-index --add --cacheinfo 100644,$(echo BUG | git hash-object -w --stdin),b.txt",
};

for (const [name, body] of Object.entries(BREAKING_HOOKS)) {
  scenario(`a commit is taken back when a hook breaks ${name}`, async (s) => {
    project(s);
    hook(s, body);
    chapter(s, "Add b.txt", write("b.txt", "two\n"));
    assert.equal((await s.turn("/saga Go")).status, "failed");
    assert.deepEqual([subjects(s), status(s)], [["Start"], "?? SAGA.md\n?? b.txt\n"]);
  });
}

scenario("a hook that fixes a file and refuses gets the fixed file", async (s) => {
  project(s);
  hook(s, "grep -q untidy b.txt || exit 0; echo tidy >b.txt; exit 1");
  chapter(s, "Add b.txt", write("b.txt", "untidy\n"));
  assert.equal((await s.turn("/saga Go")).reason, undefined);
  assert.deepEqual([s.git("show", "HEAD:b.txt"), status(s)], ["tidy\n", "?? SAGA.md\n"]);
});

/** The hook in which kolk is killed, what the pre-commit hook does, and whether the chapter's commit stands. */
const KILLS: [string, string, boolean][] = [
  ["commit-msg", "true", false],
  ["post-commit", "true", true],
  ["post-commit", "echo tidy >b.txt; git add b.txt", true],
  ["post-commit", "git update-index --add --cacheinfo 100644,$(echo BUG | git hash-object -w --stdin),b.txt", false],
];

for (const [moment, rewrite, stands] of KILLS) {
  scenario(`the next wake recovers from a kill in ${moment}, after: ${rewrite.slice(0, 16)}`, async (s) => {
    project(s, { "a.txt": "1\n2\n3\n", "SAGA.md": "Goal: Count\n\n- [ ] Add b\n" });
    s.write({ "a.txt": "staged\n2\n3\n" });
    s.git("add", "a.txt");
    hook(s, rewrite);
    hook(s, "touch ../reached; sleep 20", moment);
    chapter(s, "", bash("sed -i s/3/three/ a.txt; echo two >b.txt"));
    const { child, done } = s.spawn([...KOLK, ...s.flags, ...AUTO, "-p", "/saga"]);
    await until("the hook", () => existsSync(s.path("../reached")));
    child.kill("SIGKILL");
    await done;
    for (const name of ["pre-commit", moment]) Deno.removeSync(s.path(`.git/hooks/${name}`));
    chapter(s, "Add c", write("c.txt", "c\n"));
    assert.equal((await s.turn("/saga")).reason, undefined);
    assert.deepEqual(outcomes(s), [stands ? "committed" : "interrupted", "committed"]);
    assert.deepEqual(subjects(s), [...stands ? ["Add c"] : [], "Add b", "Start"]);
    assert.equal(s.git("show", ":a.txt"), `staged\n2\n${stands ? "three" : 3}\n`);
    assert.equal(status(s), " M SAGA.md\nM  a.txt\n");
    assert.ok(![...Deno.readDirSync(s.path(".git"))].some(({ name }) => name.startsWith("kolk")));
  });
}

scenario("the number of git processes does not depend on the number of files", async (s) => {
  const names = Array.from({ length: 60 }, (_, n) => `${n < 2 ? "few" : "many"}/"${n}\n.txt`);
  project(s, {
    ".gitattributes": "*/*.txt text\n",
    ...Object.fromEntries(names.map((name) => [name, `old\n${name}\n`])),
  });
  const counts: number[] = [];
  for (const folder of ["few", "many"]) {
    s.write(Object.fromEntries(names.map((name) => [name, `old\r\n${name}\nmine\n`])));
    const trace = s.env.GIT_TRACE = s.path(`../${folder}.trace`);
    chapter(s, `Renew ${folder}`, bash(`sed -i s/old/new/ ${folder}/*`));
    assert.equal((await s.turn("/saga Renew")).reason, undefined);
    counts.push(Deno.readTextFileSync(trace).match(/built-in: git (?:hash-object|cat-file|update-index)/g)!.length);
    s.git("reset", "-q", "--hard");
    if (folder === "few") s.git("reset", "-q", "--hard", "HEAD~");
  }
  assert.equal(counts[0], counts[1]);
  assert.equal(s.git("show", `HEAD:${names[9]}`), `new\n${names[9]}\n`);
});

scenario("ignored files and git's own stay out of a commit, and the report names the ignored ones", async (s) => {
  project(s, { "tracked.log": "old\n" });
  s.write({ ".git/info/exclude": "*.log\n" });
  chapter(s, "Add", bash("echo new | tee tracked.log run.log; git config a.b c; touch .git/hooks/mine"));
  assert.match((await s.turn("/saga Go")).result, /Not committed, because 'git add'.*: run\.log\.\n/);
  assert.equal(s.git("show", "--format=", "--name-only", "HEAD"), "tracked.log\n");
});

scenario("a large file is committed, a clean filter applies, and a file may become a folder", async (s) => {
  project(s, { ".gitattributes": "*.up filter=up\n", "up.sh": "tr a-z A-Z", "x": "file" });
  s.git("config", "filter.up.clean", "sh up.sh");
  chapter(s, "Add", bash("head -c 11000000 /dev/zero >big.bin; echo low >a.up; rm x; mkdir x; echo y >x/y"));
  assert.equal((await s.turn("/saga Go")).reason, undefined);
  assert.deepEqual([s.git("cat-file", "-s", "HEAD:big.bin"), s.git("show", "HEAD:a.up")], ["11000000\n", "LOW\n"]);
  assert.equal(status(s), "?? SAGA.md\n");
});
