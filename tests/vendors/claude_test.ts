import assert from "node:assert/strict";
import { leakIn, TOKEN } from "../support/fake_secrets.ts";
import { AUTO, isRunning, scenario, until } from "../support/scratch.ts";
import { assistant, claudeSays, delta, frames, result, StandIn } from "./support.ts";

const edit = (file_path: string) => (
  { tool: "Edit", input: { file_path, old_string: "old", new_string: "new" }, run: `echo new > ${file_path}` }
);
const bash = (command: string, more = {}) => ({ tool: "Bash", input: { command }, run: command, ...more });

scenario("one claude serves a session, and its running cost is told per turn, also after a resume", async (s) => {
  const costs = [0.25, 0.75, 1.75];
  const usageAfter = (turns: number) => (
    { main: { cacheReadInputTokens: 100 * turns, outputTokens: 5 * turns }, subagent: { inputTokens: 20 * turns } }
  );
  const claude = new StandIn(s, "claude", {
    turns: costs.map((total_cost_usd, index) =>
      claudeSays("Hi", { total_cost_usd, modelUsage: usageAfter(index + 1) })
    ),
  });
  const driver = await claude.open();
  assert.equal((await driver.command("/model claude:opus")).status, "ok");
  assert.equal(claude.runs.length, 0, "connecting starts nothing that lasts");
  const [first, second] = [await driver.turn("One"), await driver.turn("Two")];
  assert.deepEqual([first.result, first.usage], ["Hi", { input_tokens: 120, output_tokens: 5, cost_usd: 0.25 }]);
  assert.deepEqual(second.usage, { input_tokens: 120, output_tokens: 5, cost_usd: 0.5 });
  assert.deepEqual(driver.all("message.delta").map(({ text }) => text), ["Hi", "Hi"]);
  assert.equal(driver.all("usage.reported")[0]?.model, "opus");
  assert.deepEqual([claude.runs.length, claude.prompts], [1, ["One", "Two"]]);
  await driver.session.close();
  assert.ok(!isRunning(claude.runs[0]!.pid));

  const resumed = await s.kolk("-r", "-p", "Three", "--output-format", "json");
  assert.equal(JSON.parse(resumed.stdout).usage.cost_usd, 1);
  assert.ok(claude.runs[1]!.line.endsWith(`--resume ${claude.runs[0]!.args.at(-1)}`));
  assert.equal(claude.prompts[2], "Three");
});

scenario("claude loads nothing of the repository, and gets no key", async (s) => {
  const claude = new StandIn(s, "claude", { turns: [claudeSays("Hi")] });
  const dropped = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "KOLK_TOKEN",
    "GITHUB_TOKEN",
  ];
  const kept = ["CLAUDE_CODE_OAUTH_TOKEN", "CARGO_HOME", "SSH_AUTH_SOCK"];
  for (const name of [...dropped, ...kept]) s.env[name] = "1";
  assert.equal((await s.kolk("-m", "claude", "-p", "Go")).stdout, "Hi\n");
  const { line, cwd } = claude.runs[0]!;
  assert.match(line, /--safe-mode --setting-sources {2}--/);
  assert.doesNotMatch(line, /--bare|--model/);
  assert.deepEqual(claude.all("start").map(({ cwd }) => cwd), [s.kolkHome, cwd]);
  for (const { env } of claude.all("start")) assert.deepEqual([...dropped, ...kept].filter((name) => env[name]), kept);
});

scenario("claude is stopped where a key would pay, or where it would not put its calls to kolk", async (s) => {
  const turns = [[bash("touch ran"), ...claudeSays("Hi")]];
  const claude = new StandIn(s, "claude", { turns, greeting: { account: { apiKeySource: "apiKeyHelper" } } });
  const driver = await claude.open();
  assert.match((await driver.turn("Go")).reason!, /charge this to apiKeyHelper.*\/plogin claude/);
  claude.change({ greeting: { hooks_applied: false } });
  assert.match((await driver.turn("Go")).reason!, /will not submit its tool calls to kolk/);
  assert.deepEqual(claude.prompts, []);
  claude.change({ greeting: {}, keySource: "/login managed key" });
  assert.match((await driver.turn("Go")).reason!, /charge this to \/login managed key/);
  assert.equal(s.read("ran"), null);
  assert.ok(claude.runs.every(({ pid }) => !isRunning(pid)));
});

scenario("a success that is an error fails the turn, and each limit is told apart", async (s) => {
  const resetsAt = Math.floor(Date.now() / 1000) + 7200;
  const failing = (
    error: string,
    text: string,
  ) => [assistant(text, { error }), result({ is_error: true, result: text })];
  const rejected = { type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt } };
  const claude = new StandIn(s, "claude", {
    turns: [
      frames(...failing("authentication_failed", "Token expired")),
      frames(result({ subtype: "error_max_turns", is_error: true, errors: ["Too many turns"] })),
      frames(...failing("rate_limit", "API Error: slow down")),
      frames(result({ is_error: true, result: "You’re out of extra usage" })),
      [bash("echo half > done"), ...frames(rejected, ...failing("rate_limit", "You've hit your limit"))],
      claudeSays("Finished"),
    ],
  });
  const driver = await claude.open();
  const expired = await driver.turn("A");
  assert.deepEqual([expired.status, expired.result, driver.all("message.completed")], ["failed", "", []]);
  assert.match(expired.reason!, /Token expired.*\/plogin claude/);
  assert.match((await driver.turn("B")).reason!, /Too many turns/);
  for (const prompt of ["C", "D", "E"]) assert.equal((await driver.turn(prompt)).status, "stopped");
  const limits = driver.all("provider.limit");
  assert.deepEqual(limits.map(({ kind }) => kind), ["capacity", "subscription", "subscription"]);
  assert.equal(Math.round(Date.parse(limits[2]!.resets_at!) / 1000), resetsAt);
  assert.equal((await driver.turn("/resume")).result, "Finished");
  assert.equal(claude.prompts.at(-1), "Continue with my last request.");
  assert.match(claude.runs.at(-1)!.line, /--resume/);
});

scenario("noise, huge lines and subagents do not get into the answer, and no secret into an event", async (s) => {
  const text = `The key is ${TOKEN}.\nBye`;
  const claude = new StandIn(s, "claude", {
    turns: [[
      { line: "npm warns of something" },
      { stderr: "x".repeat(300_000) },
      ...frames({ type: "something_new" }, delta("inner", "toolu_1"), assistant("inner", { parent_tool_use_id: "t" })),
      bash("echo from-a-subagent", { parent: "toolu_1" }),
      bash(`echo ${TOKEN}; yes long | head -n 800000`),
      ...frames(delta(text.slice(0, 25)), delta(text.slice(25)), assistant(text), result({ result: text })),
    ]],
  });
  const driver = await claude.open();
  const { result: answer, usage } = await driver.turn("Go");
  assert.equal(usage.input_tokens, 100);
  assert.match(answer, /^The key is \[.*\]\.\nBye$/);
  assert.equal(driver.all("message.delta").map(({ text }) => text).join(""), answer);
  assert.deepEqual(driver.all("tool.finished").map(({ status, output }) => [status, output.length < 20_000]), [
    ["ok", true],
    ["ok", true],
  ]);
  assert.equal(leakIn(JSON.stringify(driver.events), TOKEN), undefined);
  const stored = JSON.stringify((await driver.session.reader()).transcript());
  assert.deepEqual([leakIn(stored, TOKEN), /inner|from-a-subagent/.test(stored), /long/.test(stored)], [
    undefined,
    false,
    true,
  ]);
});

scenario("a cancel interrupts claude and keeps it, and the thread of one that must be killed is left", async (s) => {
  const claude = new StandIn(s, "claude", {
    turns: [
      [...frames(delta("Half\n")), { hang: "listening" }, ...frames(result({ subtype: "error_during_execution" }))],
      [...frames(delta("Again\n")), { hang: "deaf" }],
      [{ stderr: "out of memory" }, { exit: 7 }],
      claudeSays("Back"),
    ],
  });
  const driver = await claude.open();
  for (const count of [1, 2]) {
    const turn = driver.turn(`Task ${count}`);
    await driver.next("message.delta", count);
    await driver.session.send({ type: "turn.cancel", data: {} });
    assert.equal((await turn).status, "interrupted");
    assert.deepEqual([claude.all("interrupt").length, claude.runs.length], [count, 1]);
    assert.equal(isRunning(claude.runs[0]!.pid), count === 1);
  }
  assert.match((await driver.turn("Task 3")).reason!, /code 7.*out of memory/);
  assert.equal((await driver.turn("Task 4")).result, "Back");
  assert.ok(claude.runs.every(({ line }) => !line.includes("--resume")));
  assert.match(claude.prompts[3]!, /Task 1[^]*Half[^]*Task 3[^]*<\/record>\n\nTask 4$/);
});

scenario("the floor, deny rules and quotas hold for claude's calls in full-auto", async (s) => {
  s.write({ "../home/.ssh/id_rsa": "key", "vault/a": "a", "open.txt": "b" });
  s.settings({ security: { allowRules: ["deny read(vault/**)", "deny bash(touch *)", "deny fetch"] } });
  const calls = [
    { tool: "Read", input: { file_path: `${s.home}/.ssh/id_rsa`, path: "open.txt" } },
    { tool: "Read", input: { file_path: s.path("vault/a") } },
    { tool: "Grep", input: { pattern: "a" } },
    { tool: "WebSearch", input: { query: "a" } },
    { tool: "Monitor", input: { command: "touch ran" } },
    bash("touch ran"),
    { tool: "Grep", input: { pattern: "b", path: "open.txt" } },
    bash("echo fine", { asks: true }),
  ];
  const claude = new StandIn(s, "claude", { turns: [[...calls, ...claudeSays("Done")], claudeSays("Again")] });
  const driver = await claude.open();
  assert.equal((await driver.turn("Go")).status, "failed");
  assert.deepEqual(driver.all("tool.finished").map(({ status }) => status), [...Array(6).fill("refused"), "ok", "ok"]);
  assert.equal(s.read("ran"), null);
  assert.match(JSON.stringify((await driver.command("/quota")).view), /"read","1/);
  await driver.turn("More");
  const warnings = driver.all("warning").map(({ message }) => message);
  assert.equal(warnings.filter((message) => /full-auto bypasses/.test(message)).length, 1);
  assert.ok(warnings.includes("Not enforced by claude: scrubber."));
});

scenario("claude's calls are put to the user, once each, and with nobody there the run exits 4", async (s) => {
  s.write({ "a.txt": "old\n" });
  const changing = [{ ...edit(s.path("a.txt")), asks: true }, bash("touch ran"), ...claudeSays("Done")];
  const doubting = [{ tool: "Read", input: { file_path: s.path("a.txt") }, asks: true }, ...claudeSays("Read")];
  const claude = new StandIn(s, "claude", { turns: [changing, changing, doubting] });
  const { code, stderr } = await s.kolk("-m", claude.model, "-p", "Go");
  assert.deepEqual([code, s.read("a.txt")], [4, "old\n"]);
  assert.match(stderr, /this run is non-interactive: `edit a.txt`; `bash touch ran`/);

  const driver = await claude.open({ tier: "ask", attended: true });
  const answer = async (count: number, decision: "allow" | "deny") => {
    const request = await driver.next("permission.requested", count);
    await driver.session.send({ type: "permission.resolve", data: { id: request.id, decision } });
    return request;
  };
  const turn = driver.turn("Go");
  assert.match(JSON.stringify((await answer(1, "allow")).view), /"diff".*-old\\n\+new/);
  assert.equal((await answer(2, "deny")).summary, "bash touch ran");
  assert.deepEqual([(await turn).files_changed, s.read("a.txt"), s.read("ran")], [["a.txt"], "new\n", null]);
  // Even outside a repository.
  await driver.command("/undo");
  assert.equal(s.read("a.txt"), "old\n");
  const reading = driver.turn("Read it");
  assert.match((await answer(3, "allow")).reason, /CLI requests approval/);
  await reading;
});

scenario("claude gets the mode of the tier, and planning and chat take its means to change", async (s) => {
  const trying = [bash("touch ran"), bash("ls"), ...claudeSays("A plan")];
  const claude = new StandIn(s, "claude", { turns: [claudeSays("1"), claudeSays("2"), trying, trying] });
  const driver = await claude.open({ tier: "ask" });
  await driver.turn("One");
  await driver.command("/permissions auto-approve");
  await driver.turn("Two");
  await driver.command("/permissions full-auto");
  await driver.turn("/plan Three");
  await driver.command("/mode chat");
  await driver.turn("Four");
  const flag = (name: string) => claude.runs.map(({ args }) => args[args.indexOf(name) + 1]!);
  assert.deepEqual(flag("--permission-mode"), ["default", "acceptEdits", "default", "default"]);
  assert.deepEqual(flag("--tools").map((tools) => tools && /Edit|Write/.test(tools)), [true, true, false, ""]);
  assert.deepEqual(driver.all("tool.finished").map(({ status }) => status), ["refused", "ok", "refused", "refused"]);
  assert.deepEqual([s.read("ran"), claude.prompts[3]], [null, "Four"]);
  await until("the earlier processes to end", () => claude.runs.slice(0, -1).every(({ pid }) => !isRunning(pid)));
  const confined = await s.kolk("-m", claude.model, ...AUTO, "--sandbox", "-p", "Go");
  assert.deepEqual([confined.code, claude.prompts.length], [2, 4]);
});
