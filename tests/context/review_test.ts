import assert from "node:assert/strict";
import { scenario, type Scratch } from "../support/scratch.ts";
import { MODEL, say } from "../support/scripted_model.ts";
import { bash, write } from "../undo/support.ts";
import { ask, run } from "./support.ts";

/** Each change has a word of its own. The base branch moves on after the feature has left it. */
function history(s: Scratch) {
  const commit = (
    files: Record<string, string>,
  ) => (s.write(files), s.git("add", "-A"), s.git("commit", "-qm", "More"));
  s.repository({ "src/a.py": "ROOT\n", "b.py": "" });
  s.git("branch", "-M", "main");
  s.git("branch", "feature");
  commit({ "c.py": "ELSEWHERE\n" });
  s.git("checkout", "-q", "feature");
  commit({ "src/first.py": "FIRST\n" });
  commit({ "second.py": "SECOND\n" });
  s.write({ "b.py": "DIRTY\n", "src/new file.py": "UNTRACKED\n" });
}

scenario("/review takes a base branch, a commit, a range and paths, and then a focus", async (s) => {
  history(s);
  s.settings({ index: { enabled: false } });
  for (
    const [args, words] of [
      ["", "DIRTY UNTRACKED"],
      ["main", "DIRTY FIRST SECOND UNTRACKED"],
      ["main src the names", "FIRST UNTRACKED"],
      ["HEAD", "SECOND"],
      ["HEAD~1", "FIRST"],
      ["HEAD~2", "ROOT"],
      ["main...HEAD", "FIRST SECOND"],
      ['"src/new file.py"', "UNTRACKED"],
      ["src/a.py", "ROOT"],
      ["--stat for speed", "DIRTY UNTRACKED"],
    ]
  ) {
    const sent = await ask(s, await s.open(), `/review ${args}`);
    assert.equal(sent.match(/ROOT|ELSEWHERE|FIRST|SECOND|DIRTY|UNTRACKED/g)?.sort().join(" "), words, args);
    assert.equal(/Focus on: (.*)/.exec(sent)?.[1], /the names|--stat.*/.exec(args!)?.[0]);
  }
});

scenario("/review changes nothing in any tier, is no plan, and leaves the next turn free", async (s) => {
  history(s);
  s.serve([write("b.py", "CHANGED"), bash("touch ran"), bash("git log --oneline"), say("Fine."), write("later", "1")]);
  const driver = await s.open({ attended: true });
  assert.equal((await driver.turn("/review")).status, "ok");
  assert.deepEqual(s.server.results.map((result) => /may only read/.test(result)), [true, true, false]);
  assert.match(await run(driver, "/plan go", "usage"), /no plan/);
  await driver.turn("Go on");
  assert.deepEqual(["b.py", "ran", "later"].map((name) => s.read(name)), ["DIRTY\n", null, "1"]);

  s.settings({ models: { options: { [MODEL]: { guided: true } } } });
  s.serve([say("Fix it so:\nb.py\n```\nb = 3\n```")]);
  const { status } = await s.turn("/review");
  assert.deepEqual([status, s.server.requests.length, s.read("b.py")], ["ok", 1, "DIRTY\n"]);
  assert.match(JSON.stringify(s.server.messages), /\+DIRTY/);
});

scenario("/review shows no denied or secret file, and a command file replaces it", async (s) => {
  s.repository({ "private/a": "", "b": "" });
  s.write({ "private/a": "HUSH", "private/new": "HUSH", ".env": "KEY=HUSH", "b": "OPEN" });
  s.settings({ security: { allowRules: ["deny read(private/**)"] } });
  const driver = await s.open();
  assert.match(await ask(s, driver, "/review"), /\+OPEN/);
  assert.doesNotMatch(JSON.stringify(s.server.messages), /HUSH/);
  s.write({ "../home/.kolk/commands/review.md": "MINE" });
  assert.match(await ask(s, driver, "/review"), /MINE/);
  s.write({ "../home/.kolk/commands/review.md": "---\nMINE" });
  assert.match(await run(driver, "/review", "usage"), /review\.md is skipped/);
});

scenario("/review asks no model when there is nothing to review", async (s) => {
  assert.match(await run(await s.open(), "/review", "usage"), /Not a git repository/);
  s.repository({ a: "" });
  const driver = await s.open();
  assert.match(await run(driver, "/review"), /nothing to review/);
  assert.match(await run(driver, "/review mian", "usage"), /"mian" is not known/);
  assert.equal(s.server.requests.length, 0);
});

scenario("/review searches the code for its focus, and not for the words of its own instruction", async (s) => {
  const others = Array.from(
    { length: 30 },
    (_, n) => [`m${n}.py`, `def total_${n}(rows):\n    return sum(rows)\n`.repeat(20)],
  );
  s.repository({
    ...Object.fromEntries(others),
    "audit.py":
      'def security_holes(bugs, unhandled_cases):\n    """Look for bugs first, then for unhandled cases."""\n    return "BYSTANDER"\n',
    "price.py": 'def round_price(amount):\n    return "RELATED"\n',
    "b.py": "",
  });
  s.write({ "b.py": "DIRTY\n" });
  for (const guided of [false, true]) {
    s.settings({ models: { options: { [MODEL]: { guided } } } });
    for (const [args, words] of [["", "DIRTY"], ["its use of round_price", "DIRTY RELATED"]]) {
      const sent = await ask(s, await s.open(), `/review ${args}`);
      assert.equal(sent.match(/BYSTANDER|RELATED|DIRTY/g)?.sort().join(" "), words, `${guided} ${args}`);
    }
  }
});

scenario("/review does not take a mistyped branch or path for a focus", async (s) => {
  history(s);
  const driver = await s.open();
  for (const args of ["master", "master src", "mian"]) {
    assert.match(await run(driver, `/review ${args}`, "usage"), /Did you mean main\?/);
  }
  assert.match(await run(driver, "/review src/none.py", "usage"), /not known as a branch, commit or path/);
  for (const args of ["locking", "-- master"]) assert.match(await ask(s, driver, `/review ${args}`), /Focus on: \w+/);
});
