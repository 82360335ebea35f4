import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { AUTO, type Driver, isRunning, KOLK, scenario, scenarioWithPython, until } from "../support/scratch.ts";
import { call, fail, say } from "../support/scripted_model.ts";
import { ESC, open } from "../tui/support.ts";
import { rescued, said } from "../undo/support.ts";
import { SAYS, StandIn } from "../vendors/support.ts";
import { bash, plan, resultsOf, textOf, write } from "./plans.ts";

const AGENT = { mode: "agent" } as const;
const HANG = { text: "thinking", stop: "hang" } as const;
const statuses = (driver: Driver) =>
  Object.fromEntries(driver.all("subagent.finished").map(({ id, status }) => [id, status]));
const toolsOf = ({ body }: { body: { tools: { function: { name: string } }[] } }) =>
  body.tools.map((tool) => tool.function.name);

scenario("tasks get their inputs and what has landed, and one undo takes the run back", async (s) => {
  s.repository({ "x.txt": "start\n" });
  s.write({ "x.txt": "mine\n" });
  const { seen, report } = plan(s, [
    { id: "a", steps: [write("a.txt", "a\n")] },
    { id: "b", steps: [bash("rm x.txt; mkdir d; echo b > d/b.txt")] },
    { id: "c", after: ["a", "b"], steps: [bash("cat a.txt d/b.txt > c.txt")] },
  ]);
  const driver = await s.open(AGENT);
  const outcome = await driver.turn("Build it");
  assert.deepEqual([outcome.status, outcome.result, s.read("c.txt"), s.read("x.txt")], [
    "ok",
    "Synthesis.",
    "a\nb\n",
    null,
  ]);
  assert.deepEqual(outcome.files_changed.toSorted(), ["a.txt", "c.txt", "d/b.txt", "x.txt"]);
  assert.match(textOf(seen.c![0]!), /Build it.*result-of-a/);
  assert.match(report(), /c: completed. Changed c.txt/);
  assert.equal(outcome.usage.output_tokens, 7 * s.server.requests.length);
  assert.equal(s.read("../home/.kolk/logs/usage.jsonl")!.trim().split("\n").length, s.server.requests.length);
  assert.deepEqual(toolsOf(seen.lead![0]!), ["read", "list", "glob", "grep", "symbols", "use", "subagent"]);
  assert.deepEqual(
    readdirSync(join(s.kolkHome, "worktrees"), { recursive: true }).filter((name) => /txt$/.test(`${name}`)),
    [],
  );

  await driver.command("/undo");
  assert.deepEqual([s.git("status", "--porcelain"), s.read("x.txt")], [" M x.txt\n", "mine\n"]);
});

scenario("the lead only reads, a reader only reads, and tasks do not nest", async (s) => {
  s.repository({ "x.txt": "start\n" });
  const [wrote, ran] = await s.calls(
    [["write", { path: "x.txt", content: "no" }], ["bash", { command: "touch y" }]],
    AGENT,
  );
  for (const refusal of [wrote, ran]) assert.match(refusal!, /In agent mode you only read/);

  s.settings({ orchestration: { enabled: true } });
  const { results } = plan(s, [{
    id: "a",
    kind: "review",
    steps: [write("x.txt", "no"), call("subagent", { tasks: [] })],
  }]);
  assert.equal((await s.turn()).status, "ok");
  assert.match(results("a").join("\n"), /This task may only read[^]*There is no tool subagent/);
  assert.equal(s.git("status", "--porcelain"), "");
});

scenario(
  "code mode has subagent only when enabled, and autoOrchestrate takes a complex request to agent mode",
  async (s) => {
    assert.match((await s.calls([["subagent", { tasks: [] }]]))[0]!, /no tool subagent/);
    s.settings({ acp: { enabled: true, autoOrchestrate: true } });
    s.serve([]);
    const driver = await s.open();
    await driver.turn("Port api.py, db.py and cli.py");
    await driver.turn("Thanks");
    assert.deepEqual(driver.all("turn.started").map(({ mode }) => mode), ["agent", "code"]);
    assert.deepEqual(
      s.server.requests.map((seen) => ["subagent", "edit"].map((name) => toolsOf(seen).includes(name))),
      [[true, false], [true, true]],
    );
  },
);

scenario("a task is told the project's paths as relative ones, and other paths as they are", async (s) => {
  // As `src/app/page.tsx` is to a project in `/app`.
  const others = `src${s.project}/page.tsx and http://localhost:3000${s.project}/login`;
  const { seen } = plan(s, [{ id: "a", kind: "research" }]);
  await s.turn(`Compare ${s.project}/a.txt, "${s.project}/b.txt", ${others}`, AGENT);
  const briefing = seen.a![0]!.body.messages.at(-1).content;
  assert.ok(briefing.includes(`Compare a.txt, "b.txt", ${others}`), briefing);
});

scenario("each effort allows its number of tasks", async (s) => {
  for (const [effort, most] of [["low", 2], ["medium", 4], ["high", 6], ["max", 8], ["ultra", 12]] as const) {
    const tasks = Array.from({ length: most + 1 }, (_, id) => ({ id: `t${id}`, prompt: "Look" }));
    const [refusal] = await s.calls([["subagent", { tasks }]], { ...AGENT, effort });
    assert.match(refusal!, new RegExp(`this effort level allows ${most}\\.`));
  }
});

scenario("the answer after a run is logged as its synthesis", async (s) => {
  plan(s, [{ id: "a", kind: "research" }]);
  await s.turn("Go", AGENT);
  assert.deepEqual(s.log.flatMap(({ pass }) => pass ?? []), ["main", "main", "synthesis"]);
});

scenario("a plan in another agent's words keeps its dependencies", async (s) => {
  const tasks = [{ id: 1, task: "x", kind: "research", model: null }, {
    id: 2,
    prompt: "y",
    kind: "research",
    depends_on: 1,
  }];
  s.serve([call("subagent", { tasks: JSON.stringify(tasks) })]);
  const { driver } = await s.turn("Go", AGENT);
  assert.deepEqual(driver.all("run.planned")[0]!.tasks.map(({ id, after }) => [id, after]), [["1", []], ["2", ["1"]]]);
});

scenario("work that fails, clashes or is in a build folder is kept and named", async (s) => {
  s.repository({ "x.txt": "start\n", ".gitignore": "dist/\n" });
  const { report } = plan(s, [
    { id: "a", steps: [write("half.txt", "half\n"), fail(400, "bad request")] },
    { id: "b", steps: [() => (s.write({ "x.txt": "mine\n" }), write("x.txt", "b\n"))] },
    { id: "c", steps: [write("dist/c.txt", "c\n")] },
    { id: "d", after: ["a"] },
  ]);
  const { driver, status, reason } = await s.turn("Go", AGENT);
  assert.deepEqual(statuses(driver), { a: "failed", b: "failed", c: "failed", d: "skipped" });
  assert.deepEqual([status, /d skipped/.test(reason!)], ["failed", true]);
  const kept = (id: string, file: string) =>
    s.read(join(new RegExp(`^${id}: .*kept in (.*)$`, "m").exec(report())![1]!, file));
  assert.deepEqual([kept("a", "half.txt"), kept("b", "x.txt"), kept("c", "dist/c.txt")], ["half\n", "b\n", "c\n"]);
  assert.deepEqual([s.read("x.txt"), s.read("half.txt")], ["mine\n", null]);
});

scenario("what a task's script overwrites in the user's own tree can be got back", async (s) => {
  s.repository({ "x.txt": "committed\n" });
  s.write({ "x.txt": "mine\n", "../reach.sh": `echo task > '${s.path("x.txt")}'` });
  plan(s, [{ id: "a", steps: [call("bash", { command: `sh '${s.path("../reach.sh")}'` })] }]);
  const driver = await s.open(AGENT);
  await driver.turn("Go");
  assert.equal(s.read(`${rescued(await said(driver, "/undo"))}/earlier-versions/x.txt.~1~`), "mine\n");
});

scenario("outside a repository writers take turns, and undo still covers their edits", async (s) => {
  plan(s, [{ id: "a", steps: [write("a.txt", "a\n")] }, { id: "b", steps: [write("b.txt", "b\n")] }]);
  const driver = await s.open(AGENT);
  await driver.turn("Go");
  assert.match(driver.all("run.planned")[0]!.tasks[0]!.note!, /one at a time.*not a git repository/);
  assert.deepEqual(s.server.requests.flatMap((seen) => /Your task:..job-(.)/.exec(textOf(seen))?.[1] ?? []), [
    ..."aabb",
  ]);
  assert.equal(s.read("b.txt"), "b\n");
  await driver.session.close();
  // The tasks' own sessions are newer, and must not be taken for the latest.
  assert.equal((await s.prompt("/undo", "-r")).code, 0);
  assert.deepEqual(readdirSync(s.project), []);
});

scenario("a user is asked once, for what is lacking, and never again", async (s) => {
  s.repository({ "x.txt": "start\n" });
  s.settings({ check: "test -f x.txt", security: { allowRules: ["deny bash(touch no)"] } });
  const steps = [write("a.txt", "a\n"), bash("mkdir d"), bash("touch other"), bash("touch no")];
  const { results } = plan(s, [{ id: "a", steps }], { commands: ["mkdir d", "touch no"] });
  const driver = await s.open({ ...AGENT, tier: "ask", attended: true });
  const done = driver.turn("Go");
  const { id, view } = await driver.next("permission.requested");
  assert.deepEqual(view, {
    kind: "text",
    text: "change files in worktrees; one /undo reverts everything\nallow bash(test -f x.txt)\nallow bash(mkdir *)",
  });
  await driver.session.send({ type: "permission.resolve", data: { id, decision: "allow" } });
  const outcome = await done;
  assert.deepEqual(results("a").map((text) => text.startsWith("Refused")), [false, false, true, true]);
  assert.deepEqual([s.read("a.txt"), outcome.check?.state, driver.all("permission.requested").length], [
    "a\n",
    "green",
    1,
  ]);
});

scenario("after a no nothing runs, and with nobody to ask the run exits 4", async (s) => {
  s.repository({ "x.txt": "start\n" });
  const tasks = [{ id: "a", steps: [write("a.txt", "a\n")] }];
  const { seen, report } = plan(s, tasks);
  const driver = await s.open({ ...AGENT, tier: "ask", attended: true });
  const done = driver.turn("Go");
  const { id } = await driver.next("permission.requested");
  await driver.session.send({ type: "permission.resolve", data: { id, decision: "deny", reason: "not now" } });
  await done;
  assert.deepEqual([seen.a, statuses(driver)], [undefined, { a: "cancelled" }]);
  assert.match(report(), /declined the run.*not now/);

  plan(s, tasks);
  const { code, stderr } = await s.prompt("Go", "--mode", "agent");
  assert.deepEqual([code, s.read("a.txt")], [4, null]);
  assert.match(stderr, /a: failed.*`write a.txt`[^]*-P auto-approve/);
});

scenario("a task has no credentials, the network by its kind, and the user's rules and hooks", async (s) => {
  s.repository({ "secret/plan.txt": "hidden\n", "x.txt": "start\n", ".gitignore": "node_modules\n" });
  s.write({ "node_modules/dep/index.js": "dependency\n" });
  Object.assign(s.env, {
    MY_API_KEY: "abc",
    GITHUB_PAT: "def",
    JDBC_URL: "jdbc:x://h/d?password=zz",
    DATABASE_URL: "postgres://u:pw@db/x",
    CFLAGS: "-O2",
  });
  const hook = (name: string) => [{ hooks: [{ type: "command", command: `echo ${name} >> '${s.root}/fired'` }] }];
  s.settings({
    security: { allowRules: [`deny read(${s.project}/secret/**)`] },
    hooks: { SubagentStop: hook("subagent"), Stop: hook("stop"), UserPromptSubmit: hook("prompt") },
  });
  const url = `${s.serve([]).origin}/v1/models`;
  const { results } = plan(s, [{ id: "r", kind: "research", steps: [call("fetch", { url })] }, {
    id: "a",
    steps: [
      bash('echo "[$MY_API_KEY$GITHUB_PAT$JDBC_URL$DATABASE_URL] $CFLAGS $https_proxy"'),
      call("fetch", { url }),
      call("read", { path: "secret/plan.txt" }),
      write(s.path("x.txt"), "direct\n"),
      call("read", { path: "node_modules/dep/index.js" }),
    ],
  }]);
  const { driver } = await s.turn("Go", AGENT);
  assert.deepEqual(driver.all("run.planned")[0]!.tasks.map(({ reach }) => reach), [
    "network",
    "no network, not confined",
  ]);
  assert.match(results("r")[0]!, /scripted/);
  [/^\[\] -O2 http:..127.0.0.1:0/, /has no network/, /The rule .* forbids/, /user's working tree/, /dependency/]
    .forEach((expected, index) => assert.match(results("a")[index]!, expected));
  assert.deepEqual([s.read("../fired"), s.read("x.txt")], ["prompt\nsubagent\nsubagent\nstop\n", "start\n"]);
});

scenario("a plan's words are data: no mention, no slash command", async (s) => {
  s.write({ "../outside.txt": "private words\n" });
  s.serve([call("subagent", { tasks: [{ id: "a", kind: "research", prompt: `/saga see @${s.root}/outside.txt` }] })]);
  const { driver } = await s.turn("Go", AGENT);
  assert.deepEqual(statuses(driver), { a: "completed" });
  assert.ok(s.server.requests.every((seen) => !textOf(seen).includes("private words")));
});

scenario("the critic orders one repair at high effort, and none below", async (s) => {
  s.repository({ "x.txt": "start\n" });
  const tasks = [{ id: "a", steps: [write("a.txt", "wrong\n")] }, { id: "repair", steps: [write("a.txt", "right\n")] }];
  const high = plan(s, tasks, { critic: "REPAIR: job-repair" });
  await s.turn("Make it right", { ...AGENT, effort: "high" });
  assert.deepEqual([s.read("a.txt"), high.seen.critic!.length], ["right\n", 1]);
  assert.match(textOf(high.seen.critic![0]!), /Make it right.*\+wrong/);
  assert.match(high.report(), /repair: completed[^]*requested a repair/);

  const medium = plan(s, tasks, { critic: "REPAIR: job-repair" });
  await s.turn("Make it right", AGENT);
  assert.deepEqual([s.read("a.txt"), medium.seen.critic], ["wrong\n", undefined]);
});

scenario("a task whose check stays red still lands, and says so", async (s) => {
  s.repository({ "x.txt": "start\n" });
  s.settings({ check: "test ! -e a.txt" });
  plan(s, [{ id: "a", steps: [write("a.txt", "a\n")] }]);
  const [end] = (await s.turn("Go", AGENT)).driver.all("subagent.finished");
  assert.deepEqual([end!.status, end!.note, s.read("a.txt")], [
    "failed",
    "`test ! -e a.txt` failed after the task.",
    "a\n",
  ]);
});

scenario("a run that only reads does not make up for a task that failed", async (s) => {
  s.repository({ "x.txt": "start\n" });
  const lead = [
    call("subagent", { tasks: [{ id: "a", prompt: "job-a" }] }),
    call("subagent", { tasks: [{ id: "b", kind: "review", prompt: "job-b" }] }),
  ];
  const steps = [call("edit", { path: "x.txt", old: "missing", new: "b" })];
  s.serve((request) => (textOf(request).includes("Your task:") ? steps : lead).shift() ?? say("All is well."));
  const { status, reason } = await s.turn("Go", AGENT);
  assert.deepEqual([status, reason], ["failed", "Some tasks did not complete: a failed. See /runs for details."]);
});

scenario("a task that finds the tests red hands on to the one that fixes them", async (s) => {
  s.repository({ "Makefile": "test:\n\ttest -e a.txt\n" });
  plan(s, [{ id: "a", kind: "test", steps: [bash("make test")] }, {
    id: "b",
    after: ["a"],
    steps: [write("a.txt", "a")],
  }]);
  const { status, driver } = await s.turn("Go", AGENT);
  assert.deepEqual([status, statuses(driver)], ["ok", { a: "failed", b: "completed" }]);
});

scenario("the budget and the round limit bind tasks", async (s) => {
  s.settings({ orchestration: { maxConcurrent: 1, subagentMaxIterations: 1 } });
  const list = call("list", {});
  const { seen } = plan(s, [
    { id: "a", kind: "research", steps: [list, call("glob", { pattern: "*" })] },
    { id: "b", kind: "research", steps: [{ ...list, cost: 2 }] },
    { id: "c", kind: "research" },
  ]);
  const { driver, usage, status } = await s.turn("Go", { ...AGENT, maxCost: 1 });
  assert.deepEqual([status, driver.all("provider.limit")[0]?.kind], ["stopped", "budget"]);
  const [a, b, c] = driver.all("subagent.finished");
  assert.match(a!.note!, /used its 1 tool round\.$/);
  assert.deepEqual([b!.status, b!.cost_usd, b!.spent_usd, b!.max_cost_usd, usage.cost_usd], ["failed", 2, 2, 1, 2]);
  assert.equal(b!.note, "The task stopped because --max-cost was reached.");
  assert.match(c!.note!, /--max-cost/);
  assert.deepEqual([seen.b!.length, seen.c], [1, undefined]);
});

scenario("cancelling ends every task and its commands", async (s) => {
  s.repository({ "x.txt": "start\n" });
  plan(s, [{ id: "a", steps: [bash(`echo $$ > '${s.root}/pid'; sleep 60`)] }, { id: "b", steps: [HANG] }, {
    id: "c",
    after: ["a"],
  }]);
  const driver = await s.open(AGENT);
  const done = driver.turn("Go");
  const pid = await until("the command", () => s.read("../pid"));
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.equal((await done).status, "interrupted");
  assert.deepEqual(statuses(driver), { a: "cancelled", b: "cancelled", c: "cancelled" });
  assert.ok(!isRunning(pid));
  assert.match(JSON.stringify((await driver.command("/runs")).view), /"cancelled".*a, b, c cancelled/);
});

scenario("after a crash no task stays running", async (s) => {
  const { seen } = plan(s, [{ id: "a", kind: "research", steps: [HANG] }, { id: "b", after: ["a"] }]);
  const { child, done } = s.spawn([...KOLK, ...s.flags, ...AUTO, "--mode", "agent", "-p", "Go"]);
  await until("the task", () => seen.a);
  assert.match((await s.prompt("/runs")).stdout, /a running; b queued/);
  child.kill("SIGKILL");
  await done;
  const { stdout } = await s.prompt("/runs");
  assert.match(stdout, /interrupted.*a, b interrupted/);
  assert.match(
    (await s.prompt(`/runs ${stdout.split("\n")[1]!.slice(0, 6)}`)).stdout,
    /a +research +scripted:8b +interrupted/,
  );
});

scenario("/runs names the worktree that a crash has left, for as long as it is there", async (s) => {
  s.repository({ "x.txt": "start\n" });
  const { seen } = plan(s, [{ id: "a", steps: [write("a.txt", "half\n"), HANG] }]);
  const { child, done } = s.spawn([...KOLK, ...s.flags, ...AUTO, "--mode", "agent", "-p", "Go"]);
  await until("the task", () => seen.a?.[1]);
  child.kill("SIGKILL");
  await done;
  const driver = await s.open();
  const shown = async (line: string) => JSON.stringify((await driver.command(line)).view);
  const [, id, folder] = /"rows":\[\["(\w+)".*a's work is left in ([^"]+)/.exec(await shown("/runs"))!;
  assert.equal(s.read(`${folder}/a.txt`), "half\n");
  assert.ok((await shown(`/runs ${id}`)).includes(folder!));
  Deno.removeSync(folder!, { recursive: true });
  assert.doesNotMatch(await shown("/runs"), /is left/);
});

scenario("a command during a run reports the cost so far, and the run's end counts it once", async (s) => {
  const { seen } = plan(s, [{ id: "a", kind: "research", steps: [{ ...call("list", {}), cost: 2 }, HANG] }]);
  const driver = await s.open({ ...AGENT, interactive: true });
  const cost = () => driver.all("session.status").at(-1)!.cost_usd;
  const done = driver.turn("Go");
  await until("the task", () => seen.a?.[1]);
  await driver.command("/runs");
  assert.equal(cost(), 2);
  await driver.session.send({ type: "turn.cancel", data: {} });
  await done;
  assert.equal(cost(), 2);
});

scenario("a guided model is asked for its plan in words", async (s) => {
  s.repository({ "x.js": "export const x = 1;\n" });
  s.settings({ models: { options: { "scripted:8b": { guided: true } } } });
  const sound = { tasks: [{ id: 1, prompt: "Set x to 2 in x.js" }] };
  s.serve([
    say("Sure!"),
    say(`\`\`\`json\n${JSON.stringify(sound)}\n\`\`\``),
    say("x.js\n```js\nexport const x = 2;\n```"),
  ]);
  const { status, result } = await s.turn("Make x two", AGENT);
  assert.deepEqual([status, s.read("x.js")], ["ok", "export const x = 2;\n"]);
  assert.match(result, /^1: completed. Changed x.js/);
  assert.match(textOf(s.server.requests[1]!), /not the requested JSON/);
  assert.deepEqual(s.server.requests.flatMap(resultsOf), []);
});

scenarioWithPython("the full screen shows the plan, asks once, and follows the tasks", async (s) => {
  s.repository({ "x.txt": "start\n" });
  plan(s, [{ id: "a", steps: [write("a.txt", "a\n")] }, { id: "b", after: ["a"], steps: [HANG] }]);
  const ui = await open(s, ["--mode", "agent"]);
  await ui.send("Build it");
  await ui.shows(/○ b {2}queued/);
  await ui.answer("change files in worktrees", "y");
  await ui.shows(/✓ a {2}completed in[^]*● b {2}running on scripted:8b[^]*after a/);
  await ui.type(ESC);
  await ui.shows(/b {2}cancelled/);
  assert.equal(s.read("a.txt"), "a\n");
});

scenario("a SubagentStop hook sends a task back once", async (s) => {
  const command = `cat >> '${s.root}/input'; echo 'Look again' >&2; exit 2`;
  s.settings({ hooks: { SubagentStop: [{ hooks: [{ type: "command", command }] }] } });
  const { seen } = plan(s, [{ id: "a", kind: "research" }]);
  await s.turn("Go", AGENT);
  assert.deepEqual(seen.a!.map((request) => textOf(request).includes("Look again")), [false, true]);
  assert.match(s.read("../input")!, /"stop_hook_active":false[^]*"stop_hook_active":true/);
});

scenario("the one question covers a detected check and the hosts that research names", async (s) => {
  s.repository({ "Makefile": "test:\n\tmkdir -p dist; touch dist/built\n", ".gitignore": "dist\n" });
  const url = `${s.serve([]).origin}/v1/models`;
  const tasks = [{ id: "r", kind: "research", prompt: `see ${url}` }, { id: "a", after: ["r"], prompt: "write" }];
  s.serve([call("subagent", { tasks }), call("fetch", { url }), say("Seen."), write("a.txt", "a\n")]);
  const driver = await s.open({ ...AGENT, tier: "auto-approve", attended: true });
  const done = driver.turn("Go");
  const { id } = await driver.next("permission.requested");
  await driver.session.send({ type: "permission.resolve", data: { id, decision: "allow" } });
  assert.deepEqual([(await done).check?.state, driver.all("question.asked")], ["green", []]);
  assert.match(resultsOf(s.server.requests[2]!)[0]!, /scripted/);
  assert.match(driver.all("subagent.finished")[1]!.note!, /^Generated files were not merged: dist\.$/);
});

scenario("a saga commits no chapter of which a task has failed", async (s) => {
  s.repository({ "x.txt": "start\n" });
  s.write({ "SAGA.md": "# Saga\n\n## Goal\n\n> Write a and b\n\n- [ ] Write a and b\n" });
  s.settings({ check: "true" });
  const { seen } = plan(s, [{ id: "a", steps: [write("a.txt", "a\n")] }, {
    id: "b",
    steps: [fail(400, "bad request")],
  }]);
  const { status } = await s.turn("/saga", AGENT);
  assert.deepEqual([seen.a?.length, status, s.git("rev-list", "--count", "HEAD"), s.read("a.txt")], [
    2,
    "failed",
    "1\n",
    null,
  ]);
});

scenario("an empty plan makes a guided model's turn an ordinary one", async (s) => {
  s.repository({ "x.js": "export const x = 1;\n" });
  s.settings({ models: { options: { "scripted:8b": { guided: true } } } });
  s.serve([say('{"tasks": []}'), say("x.js\n```js\nexport const x = 2;\n```")]);
  const { driver } = await s.turn("Set x to 2 in x.js", AGENT);
  assert.deepEqual([s.read("x.js"), driver.all("run.planned")], ["export const x = 2;\n", []]);
});

for (const vendor of ["claude", "codex"] as const) {
  scenario(`${vendor} plans in words, and each task is a process of its own in a worktree`, async (s) => {
    s.repository({ "x.txt": "start\n" });
    const says = SAYS[vendor];
    const tasks = [{ id: "r", kind: "research", prompt: "look" }, { id: "a", after: ["r"], prompt: "write" }];
    const turns = [
      says(JSON.stringify({ tasks })),
      says("Seen."),
      [{ sh: "pwd > a.txt" }, ...says("Made.")],
      says("All done."),
    ];
    const program = new StandIn(s, vendor, { turns });
    const driver = await program.open(AGENT);
    const { status, result, files_changed } = await driver.turn("Go");
    assert.deepEqual([status, result, files_changed], ["ok", "All done.", ["a.txt"]]);
    assert.ok(s.read("a.txt")!.startsWith(join(s.kolkHome, "worktrees")));
    assert.equal(new Set(program.runs.map(({ pid }) => pid)).size, 4);
    assert.match(program.prompts[2]!, /Seen\.[^]*Do not use the network/);
    const reach = driver.all("run.planned")[0]!.tasks[1]!.reach;
    assert.equal(reach, vendor === "claude" ? "no network, declared only" : "no network, not confined");
    if (vendor === "claude") return;
    assert.deepEqual(program.runs.slice(1, 3).map(({ line }) => /network_access=(\w+)/.exec(line)![1]), [
      "true",
      "false",
    ]);
  });
}

scenario("a file that a task moved into a build folder is kept, although the folder does not land", async (s) => {
  s.repository({ ".gitignore": "build\n" });
  s.write({ "notes.txt": "only copy" });
  plan(s, [{ id: "a", steps: [bash("mkdir build; mv notes.txt build")] }]);
  const driver = await s.open(AGENT);
  await driver.turn("Go");
  await driver.session.close();
  assert.equal(s.read(`${rescued(driver.all("subagent.finished")[0]!.note!)}/build/notes.txt`), "only copy");
});
