import assert from "node:assert/strict";
import { AUTO, scenario, type Scratch } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";
import { resultsOf, textOf, write } from "./plans.ts";

const CHECK = 'for n in 1 2 3; do grep -q $n x.txt || { echo "not ok $n - has $n"; red=1; }; done; test -z "$red"\n';

/** Each attempt reads x.txt, and writes the next of these into it. */
function attempts(s: Scratch, ...contents: string[]) {
  s.repository({ "x.txt": "committed\n", "check.sh": CHECK });
  s.write({ "x.txt": "start\n" });
  s.settings({ check: "sh check.sh", orchestration: { maxConcurrent: 1 } });
  const found: string[] = [];
  s.serve((seen) => {
    const results = resultsOf(seen);
    if (!results.length) return call("read", { path: "x.txt" });
    return results.length > 1 ? say("Written.") : write("x.txt", contents[found.push(results[0]!) - 1]!);
  });
  return found;
}

scenario("the first attempt that passes lands, from the same snapshot, and can be undone", async (s) => {
  const found = attempts(s, "1\n", "123\n", "never\n");
  const driver = await s.open();
  const { status, result, files_changed, check } = await driver.turn("/tries 3 fill x.txt");
  assert.deepEqual([status, files_changed, check?.state, s.read("x.txt")], ["ok", ["x.txt"], "green", "123\n"]);
  assert.match(result, /^try-2 of 3 passed/);
  assert.deepEqual(found.map((text) => text.includes("start")), [true, true]);
  assert.deepEqual(driver.all("subagent.finished").map(({ status }) => status), ["failed", "completed", "skipped"]);
  assert.deepEqual([s.server.requests[0]!.body.temperature, s.server.requests.at(-1)!.body.temperature], [
    undefined,
    0.7,
  ]);

  s.server.script = [];
  await driver.turn("Thanks");
  assert.match(textOf(s.server.requests.at(-1)!), /fill x.txt.*try-2 of 3 passed/);
  await driver.command("/undo 2");
  assert.equal(s.read("x.txt"), "start\n");
});

scenario("where none passes, nothing lands and the closest is shown", async (s) => {
  attempts(s, "1\n", "12\n", "0\n");
  const { code, stdout, stderr } = await s.prompt("/tries 3 fill x.txt", ...AUTO);
  assert.deepEqual([code, s.read("x.txt")], [1, "start\n"]);
  assert.match(stdout, /The closest was try-2[^]*\+12[^]*has 3/);
  assert.equal(s.read(`${/kept in (.*)/.exec(stdout)![1]}/x.txt`), "12\n");
  assert.match(stderr, /None of 3 attempts passed/);
});

scenario("no token is spent where no attempt could win", async (s) => {
  const refuses = async (prompt: string, reason: RegExp, ...flags: string[]) => {
    const { code, stderr } = await s.prompt(prompt, ...flags);
    assert.deepEqual([code, s.server.requests.length], [2, 0]);
    assert.match(stderr, reason);
  };
  await refuses("/tries 3 go", /needs a check/, ...AUTO);
  s.settings({ check: "sh check.sh" });
  await refuses("/tries 3 go", /[Nn]ot a git repository/, ...AUTO);
  attempts(s, "123\n");
  await refuses("/tries 99 go", /from 1 to 20/, ...AUTO);
  await refuses("/tries 3 go", /-P auto-approve --allow 'bash\(sh check.sh\)'/);
  assert.equal((await s.prompt("/tries 3 go", "-P", "auto-approve", "--allow", "bash(sh check.sh)")).code, 0);
});
