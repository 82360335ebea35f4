import assert from "node:assert/strict";
import { confined } from "../sandbox/support.ts";
import { scenario, type Scratch } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { bash, chapter, CHECK, FILES, hook, outcomes, project, status, subjects, write } from "./support.ts";

const edit = (path: string, old: string, text: string) => call("edit", { path, old, new: text });
const committed = (s: Scratch) => s.git("show", "--format=", "--name-status", "--no-renames", "HEAD");

scenario("staged, unstaged and meanwhile saved work stays the user's, also in the chapter's file", async (s) => {
  project(s, { "a.txt": "1\n2\n3\n4\n5\n", "other.txt": "old\n" });
  s.write({ "a.txt": "staged\n2\n3\n4\n5\n", "other.txt": "staged\n" });
  s.git("add", "-A");
  s.write({ "a.txt": "staged\n2\nunstaged\n4\n5\n", "new.txt": "untracked\n" });
  const saves = () => s.write({ "a.txt": s.read("a.txt")!.replace("5", "meanwhile") });
  chapter(s, "Spell them", edit("a.txt", "2", "two"), saves, edit("a.txt", "4", "four"));
  assert.equal((await s.turn("/saga Spell the numbers")).reason, undefined);
  assert.equal(committed(s), "M\ta.txt\n");
  assert.equal(s.git("show", "HEAD:a.txt"), "1\ntwo\n3\nfour\n5\n");
  assert.equal(s.git("show", ":a.txt"), "staged\ntwo\n3\nfour\n5\n");
  assert.equal(s.read("a.txt"), "staged\ntwo\nunstaged\nfour\nmeanwhile\n");
  assert.equal(status(s), "MM a.txt\nM  other.txt\n?? SAGA.md\n?? new.txt\n");
});

scenario("changes within the user's own lines are left uncommitted, and whole", async (s) => {
  project(s);
  s.write({ "a.txt": "mine\n", "draft.txt": "draft\n" });
  chapter(s, "Extend", edit("a.txt", "mine", "mine too"), bash("echo more >>draft.txt; echo b >b.txt"));
  const end = await s.turn("/saga Extend it");
  assert.match(end.reason!, /passed, but was not committed.*your uncommitted work in a\.txt, draft\.txt/);
  assert.deepEqual([end.status, subjects(s), outcomes(s)], ["failed", ["Start"], ["uncommitted"]]);
  assert.deepEqual([s.read("a.txt"), s.read("b.txt")], ["mine too\n", "b\n"]);
});

scenario("a commit has moves, modes, links and odd names, and nothing ignored or left by the tests", async (s) => {
  const files = { ".gitignore": "*.log\n", ".gitattributes": "*.txt text\n", "sub/keep": "" };
  project(s, files, { check: `date +%N >report.out; ${CHECK}` });
  s.cwd = s.path("sub");
  const moves = "cd ..; mv a.txt 'é *.txt'; chmod +x test.sh; ln -s test.sh link; printf 'x\\r\\n' >crlf.txt";
  chapter(s, "Move", bash(moves), write("x.log", "x"), bash("cd ..; git init -q nested"), write("../nested/n", "n"));
  assert.equal((await s.turn("/saga Tidy")).reason, undefined);
  assert.equal(committed(s), 'D\ta.txt\nA\tcrlf.txt\nA\tlink\nM\ttest.sh\nA\t"\\303\\251 *.txt"\n');
  assert.equal(s.git("show", "HEAD:crlf.txt"), "x\n");
  assert.equal(status(s), "?? SAGA.md\n?? nested/\n?? report.out\n");
});

scenario("a title that the floor or a rule takes amiss does not cost the commit", async (s) => {
  project(s, {}, { security: { allowRules: ["deny bash(*production*)"] } });
  chapter(s, "Prepare for production", write("c.txt", "three\n"));
  await s.turn("/saga Ship it");
  assert.deepEqual(subjects(s), ["Advance the saga", "Start"]);
});

scenario("the model cannot commit by itself", async (s) => {
  project(s, {}, { security: { allowRules: ["allow bash(git *)"] } });
  s.write({ "a.txt": "mine\n" });
  chapter(s, "Add b.txt", write("b.txt", "two\n"), bash("git add -A && git commit -m Early"), bash("git add b.txt"));
  await s.turn("/saga Count");
  assert.match(s.server.results[1]!, /^Refused/);
  assert.deepEqual([subjects(s), status(s)], [["Add b.txt", "Start"], " M a.txt\n?? SAGA.md\n"]);
});

scenario("a git hook that refuses leaves the work, and one that adds to the commit leaves a clean index", async (s) => {
  project(s);
  hook(s, "echo no tabs here >&2; exit 1");
  chapter(s, "Add b.txt", write("b.txt", "two\n"));
  assert.match((await s.turn("/saga Count")).reason!, /not committed.*no tabs here/);
  assert.deepEqual([subjects(s), status(s)], [["Start"], "?? SAGA.md\n?? b.txt\n"]);
  hook(s, "echo tidy >c.txt; git add c.txt");
  chapter(s, "Add c.txt", write("c.txt", "untidy\n"));
  await s.turn("/saga");
  assert.deepEqual([s.git("show", "HEAD:c.txt"), status(s)], ["tidy\n", "?? SAGA.md\n?? b.txt\n"]);
  assert.ok(![...Deno.readDirSync(s.path(".git"))].some(({ name }) => name.startsWith("kolk")));
});

confined("in the sandbox a chapter is committed, and git's hooks are confined", {}, async (s) => {
  project(s, { "a.txt": "1\n2\n" }, { sandbox: true });
  hook(s, 'echo out >"$HOME/escaped"; exit 0');
  s.write({ "a.txt": "mine\n2\n" });
  chapter(s, "Spell it", edit("a.txt", "2", "two"));
  assert.equal((await s.turn("/saga Spell the numbers")).reason, undefined);
  assert.deepEqual([s.git("show", "HEAD:a.txt"), s.read("../home/escaped")], ["1\ntwo\n", null]);
});

const denying = (rule: string) => (s: Scratch) => project(s, {}, { security: { allowRules: [rule] } });

const OBSTACLES: [string, (s: Scratch) => unknown, RegExp][] = [
  ["no repository", (s) => s.write(FILES), /[Nn]ot a git repository/],
  ["no commit", (s) => (s.write(FILES), s.git("init", "-q")), /no commits yet/],
  ["a detached HEAD", (s) => (project(s), s.git("checkout", "-q", "--detach")), /git switch -c/],
  ["a merge", (s) => {
    project(s);
    s.git("checkout", "-qb", "side");
    s.git("commit", "-qm", "Side", "--allow-empty");
    s.git("checkout", "-q", "-");
    s.git("merge", "--no-ff", "--no-commit", "side");
  }, /merge is in progress/],
  ["no identity", (s) => (project(s), s.write({ "../home/.gitconfig": "[user]\nuseConfigOnly\n" })), /user\.name/],
  ["no check", (s) => s.repository({ "a.txt": "" }), /no test command was found/],
  ["the check off", (s) => project(s, {}, { check: false }), /turned off/],
  ["a check that is missing", (s) => project(s, {}, { check: "./missing" }), /cannot be started/],
  ["a denied check", denying("deny bash(sh test.sh)"), /not allowed/],
  ["a denied commit", denying("deny bash(git commit *)"), /must commit/],
  ["a denied SAGA.md", denying("deny write(*.md)"), /must write SAGA\.md/],
  ["a file with no goal", (s) => project(s, { "saga.md": "# On Redux\n" }), /saga\.md has no goal/],
  ["a link out", (s) => (project(s), Deno.symlinkSync("../home/.gitconfig", s.path("saga.md"))), /outside the project/],
];

for (const [name, arrange, complaint] of OBSTACLES) {
  scenario(`with ${name}, a saga says so before any work`, async (s) => {
    arrange(s);
    const end = await s.turn("/saga Count");
    assert.match(end.reason!, complaint);
    assert.deepEqual([end.status, s.server.requests.length, s.read("SAGA.md")], ["failed", 0, null]);
  });
}
