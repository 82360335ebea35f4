// Custom subagents, and tasks while a person is present.
import assert from "node:assert/strict";
import { type Driver, scenario, until } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";
import { bash, plan, textOf, write } from "./plans.ts";

const ends = (driver: Driver) => driver.all("subagent.finished").map(({ status, note }) => [status, note]);

scenario("a custom agent is offered in code mode, and has its own instructions and only its tools", async (s) => {
  s.repository({ "a.txt": "a\n" });
  s.write({
    ".claude/agents/db.md":
      "---\nname: DB-Expert\ndescription: Knows the schema\ntools: Read, Grep\nmodel: inherit\n---\nBE-EXPERT",
  });
  const tasks = (agent: string) => call("subagent", { tasks: [{ id: "t", prompt: "Look", agent }] });
  const { requests } = s.serve([
    tasks("nobody"),
    tasks("db-expert"),
    write("a.txt", "b\n"),
    bash("touch ran"),
    say("Seen."),
  ]);
  assert.equal((await s.turn()).status, "ok");
  assert.match(requests[0]!.body.messages[0].content, /- db-expert: Knows the schema/);
  assert.match(s.server.results[0]!, /no agent nobody\. Use one of db-expert/);
  const { messages, tools } = requests[2]!.body;
  assert.match(messages[0].content, /BE-EXPERT$/);
  assert.deepEqual(tools.map((tool: { function: { name: string } }) => tool.function.name), [
    "read",
    "grep",
    "symbols",
    "use",
  ]);
  assert.deepEqual([s.read("a.txt"), s.read("ran")], ["a\n", null]);
});

scenario("a pattern in a custom agent's tools limits it in every tier", async (s) => {
  s.repository({ "a.txt": "a\n", "docs/b.txt": "b\n" });
  s.write({
    ".claude/agents/scribe.md": "---\ndescription: Writes\ntools: Bash(git log:*), Write(docs/**)\n---\nWrite.",
  });
  s.serve([
    call("subagent", { tasks: [{ id: "t", prompt: "Write", agent: "scribe" }] }),
    bash("git log --format=COMMIT"),
    bash('git log -1; python3 -c \'open("docs/ran", "w")\''),
    write("new.txt", "no\n"),
    write("docs/new.txt", "yes\n"),
    say("Written."),
  ]);
  await s.turn("Go", { tier: "full-auto" });
  assert.deepEqual(["docs/ran", "new.txt", "docs/new.txt"].map((path) => s.read(path)), [null, null, "yes\n"]);
  assert.match(
    JSON.stringify(s.server.requests[3]!.body.messages),
    /COMMIT\b.*COMMIT\b.*limits it to bash\(git log \*\)/,
  );
});

scenario("a task asks only if the user has chosen that, and is not completed after a refusal", async (s) => {
  s.repository({ "a.txt": "a\n" });
  const tasks = [{ id: "a", steps: [bash("touch yes"), bash("touch no .")] }];
  plan(s, tasks);
  const silent = await s.open({ mode: "agent", tier: "auto-approve", attended: true });
  await silent.turn("Go");
  assert.deepEqual(silent.all("permission.requested"), []);
  assert.match(ends(silent).join(), /^failed,.*`bash touch no \.`\. .*orchestration\.approvals/);

  s.settings({ orchestration: { approvals: "ask" } });
  plan(s, tasks);
  const driver = await s.open({ mode: "agent", tier: "auto-approve", attended: true });
  const turn = driver.turn("Go");
  for (const [index, decision] of (["allow", "deny"] as const).entries()) {
    const { id, reason, rules } = await driver.next("permission.requested", index + 1);
    assert.deepEqual([reason.startsWith("Task a: "), rules], [true, undefined]);
    await driver.session.send({ type: "permission.resolve", data: { id, decision } });
  }
  await turn;
  assert.deepEqual([s.read("yes"), s.read("no"), ends(driver)], ["", null, [["failed", "Refused: `touch no .`."]]]);
});

scenario("steering reaches the running tasks, or the one that it names, and the planner", async (s) => {
  s.repository({ "a.txt": "a\n" });
  const wait = [bash(`until [ -e ${s.root}/go ]; do sleep 0.05; done`)];
  const { seen } = plan(s, [{ id: "a", steps: wait }, { id: "b", steps: wait }]);
  const driver = await s.open({ mode: "agent" });
  const turn = driver.turn("Go");
  await until("both tasks", () => seen.a && seen.b);
  for (const prompt of ["FOR-ALL", "b: FOR-ONE"]) await driver.session.send({ type: "turn.steer", data: { prompt } });
  s.write({ "../go": "" });
  await turn;
  const heard = (id: string) => textOf(seen[id]!.at(-1)!).match(/FOR-\w+/g);
  assert.deepEqual(["a", "b", "lead"].map(heard), [["FOR-ALL"], ["FOR-ALL", "FOR-ONE"], ["FOR-ALL", "FOR-ONE"]]);
});
