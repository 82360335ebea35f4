import assert from "node:assert/strict";
import { join } from "node:path";
import { Store } from "../../src/store/store.ts";
import { assertAppendOnly, AUTO, KOLK, scenario, until } from "../support/scratch.ts";
import { call, MODEL, say } from "../support/scripted_model.ts";

scenario("events are numbered across resumes, merged, and stored as they were sent", async (s) => {
  s.serve(() => say("A long answer in many small pieces. ".repeat(20)));
  const first = await s.turn();
  const second = await s.turn("Again", { resume: "latest" });
  const events = [...first.driver.events, ...second.driver.events];
  assert.deepEqual(events.map(({ seq }) => seq), events.map((_, index) => index + 1));
  const deltas = first.driver.all("message.delta");
  assert.ok(deltas.length < 100 && deltas.map(({ text }) => text).join("") === first.result);
  const store = await Store.open(join(s.kolkHome, "kolk.db"));
  assert.equal(JSON.stringify(store.events.after(first.driver.session.id, 0)), JSON.stringify(events));
  store.db.close();
});

scenario("a session keeps its system prompt and tools, whatever a later kolk would write", async (s) => {
  const server = s.serve([]);
  await s.turn();
  const store = await Store.open(join(s.kolkHome, "kolk.db"));
  store.db.run("UPDATE preambles SET body = json_set(body, '$.system', 'As it was')");
  store.db.close();
  await s.turn("Again", { resume: "latest" });
  assert.equal(server.messages[0].content, "As it was");
});

scenario("kill -9 inside a call loses nothing, frees the session, and leaves a valid history", async (s) => {
  const calls = [{ name: "list", args: {} }, { name: "bash", args: { command: "echo > begun; sleep 60" } }, {
    name: "list",
    args: { path: "." },
  }];
  const server = s.serve([{ calls }]);
  const run = s.spawn([...KOLK, ...s.flags, ...AUTO, "-p", "Marmalade"]);
  await until("the command", () => s.read("begun"));
  run.child.kill("SIGKILL");
  await run.done;
  assert.match((await s.kolk("sessions")).stdout, /closed .* Marmalade/);
  assert.equal((await s.turn("Go on", { resume: "latest" })).status, "ok");
  assert.deepEqual(server.messages.flatMap((message) => message.tool_call_id ?? []), [
    "call_0_0",
    "call_0_1",
    "call_0_2",
  ]);
  assert.deepEqual(server.results.map((result) => /may have run/.test(result)), [false, true, true]);
  assertAppendOnly(server);
});

scenario("a resume keeps server, model, mode and effort, but never the tier", async (s) => {
  const server = s.serve([]);
  await s.turn("One", { mode: "chat", effort: "max" });
  const { driver } = await s.turn("Two", { resume: "latest", baseUrl: undefined, model: undefined, tier: undefined });
  assert.deepEqual(driver.all("turn.started"), [{ prompt: "Two", mode: "chat", effort: "max", permission: "ask" }]);
  assert.deepEqual(server.requests.map(({ body }) => body.model), [MODEL, MODEL]);
});

scenario("-r is per directory, and a slash command alone leaves no session to shadow it", async (s) => {
  const server = s.serve([]);
  await s.turn("Here");
  s.cwd = s.home;
  await assert.rejects(s.open({ resume: "latest" }), /no session to resume/);
  await s.turn("There");
  s.cwd = s.project;
  const idle = await s.open();
  await idle.command("/help");
  await idle.session.close();
  await s.turn("Again", { resume: "latest" });
  assert.equal(server.messages[1].content, "Here");
});

scenario("a session named by id goes on in its own directory, or here if that is gone", async (s) => {
  const write = (path: string) => call("write", { path, content: "x" });
  s.serve([undefined, write("a"), undefined, write("b")]);
  const { id } = (await s.turn()).driver.session;
  s.cwd = s.home;
  await s.turn("Go", { resume: { id: id.slice(0, 6).toUpperCase() } });
  assert.equal(s.read("a"), "x");
  Deno.renameSync(s.project, s.cwd = s.path("../moved"));
  await s.turn("Go", { resume: { id } });
  assert.equal(s.read("../moved/b"), "x");
  await assert.rejects(s.open({ resume: { id: "%" } }), /no session "%"/);
});

scenario("one process owns a session; others see its state, send it commands and fork it", async (s) => {
  const server = s.serve([call("bash", { command: "make all" })]);
  const owner = await s.open({ tier: "ask", attended: true });
  const turn = owner.turn("Marmalade");
  const { id } = await owner.next("permission.requested");
  assert.match((await s.kolk("sessions")).stdout, new RegExp(`${owner.session.id} .* waiting: bash make all`));

  const refused = await s.prompt("Me too", "-r");
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /open in another kolk/);
  assert.deepEqual(
    [(await s.prompt("/permissions full-auto", "-r")).code, (await s.prompt("/effort low", "-r")).code],
    [2, 0],
  );
  assert.deepEqual(owner.all("warning"), [{ message: "Remote command: /effort low" }]);
  const fork = /--session (\w+)/.exec((await s.prompt("/sessions fork", "-r")).stdout)![1]!;
  assert.equal((await s.prompt("On the copy", "-s", fork)).code, 0);
  assert.equal(server.messages[1].content, "Marmalade");

  const store = await Store.open(join(s.kolkHome, "kolk.db"));
  store.db.run("INSERT INTO inbox (session, command) VALUES (?, 'nonsense')", owner.session.id);
  store.inbox.post(owner.session.id, { type: "permission.resolve", data: { id, decision: "deny" } });
  store.db.close();
  assert.equal((await turn).status, "ok");
  assert.ok(!JSON.stringify(server.messages).includes("On the copy"));
});

scenario("sessions in one process do not mix", async (s) => {
  s.serve(({ body }) => say(`Echo ${body.messages.at(-1).content}`));
  const results = await Promise.all([1, 2, 3, 4].map(async (n) => (await s.turn(`number ${n}`)).result));
  assert.deepEqual(results, [1, 2, 3, 4].map((n) => `Echo number ${n}`));
});

scenario("slash commands show and turn the dials", async (s) => {
  const server = s.serve([], { routes: { "/v1/models": { data: [{ id: MODEL }, { id: "other" }] } } });
  const driver = await s.open();
  assert.deepEqual((await driver.command("/model")).view, {
    kind: "picker",
    title: "Models",
    options: [{ label: MODEL, command: `/model ${MODEL}`, current: true, detail: "local" }, {
      label: "other",
      command: "/model other",
      current: false,
      detail: "local",
    }],
  });
  for (const line of ["/model other", "/MODE Chat", "/effort deep", "/permissions ask"]) {
    assert.equal((await driver.command(line)).status, "ok");
  }
  for (const line of ["/model nope", "/mode nope", "/jobs stop 1", "/sessions fork", "/nope"]) {
    assert.equal((await driver.command(line)).status, "usage");
  }
  await driver.turn("/etc/hosts is no command");
  assert.deepEqual(driver.all("turn.started"), [{
    prompt: "/etc/hosts is no command",
    mode: "chat",
    effort: "high",
    permission: "ask",
  }]);
  assert.equal(server.requests[0]!.body.model, "other");
  await driver.command("/sessions rename Hosts\nfile");
  assert.match(JSON.stringify((await driver.command("/sessions")).view), /"Hosts file"/);
});

scenario("the event log has a line for each step, and a log that cannot be written costs nothing", async (s) => {
  s.serve([call("list", {}), say("Done."), call("list", {})]);
  const { driver } = await s.turn();
  const ids = { sessionId: driver.session.id, turnId: driver.events.find(({ turn }) => turn)!.turn };
  assert.deepEqual(s.log.map(({ ts: _, durationMs: __, promptTokens: ___, via: ____, ...rest }) => rest), [
    { type: "llm_call", ...ids, iteration: 1, model: MODEL, pass: "main", completionTokens: 7, toolCallCount: 1 },
    { type: "gate_decision", ...ids, iteration: 1, toolName: "list", outcome: "allowed" },
    { type: "tool_call", ...ids, iteration: 1, name: "list", success: true, status: "ok" },
    { type: "llm_call", ...ids, iteration: 2, model: MODEL, pass: "main", completionTokens: 7, toolCallCount: 0 },
    { type: "loop_end", ...ids, iterations: 2, reason: "done" },
  ]);
  Object.assign(s.env, { KOLK_LOG_DIR: "/dev/null/nowhere", KOLK_DEBUG: "1" });
  const { code, stderr } = await s.prompt("Go");
  assert.equal(code, 0);
  assert.match(stderr, /"type":"tool_call"/);
});

scenario("a resume is not spoilt by a mistyped flag, and no password is stored", async (s) => {
  const server = s.serve([]);
  await s.turn("One", { baseUrl: `${server.origin.replace("//", "//me:hunter2@")}/v1` });
  const mistyped = await s.open({ resume: "latest", model: "typo" });
  await mistyped.command("/effort high");
  await mistyped.session.close();
  await s.turn("Never stored", { baseUrl: "ftp://nowhere" });
  await s.turn("Two", { resume: "latest", baseUrl: undefined, model: undefined });
  assert.deepEqual([server.requests[1]!.body.model, server.messages[1].content], [MODEL, "One"]);
  assert.doesNotMatch(s.read("../home/.kolk/kolk.db")! + s.read("../home/.kolk/kolk.db-wal"), /hunter2/);
});

scenario("stored events end a turn that a crash left open, and go once a session has long been idle", async (s) => {
  s.serve([]);
  const { id } = (await s.turn()).driver.session;
  const store = await Store.open(join(s.kolkHome, "kolk.db"));
  s.after(() => store.db.close());
  const types = () => store.events.after(id, 0).map(({ type }) => type);
  store.db.run("DELETE FROM events WHERE seq > 2");
  await s.turn("Again", { resume: "latest" });
  assert.deepEqual(types().slice(1, 4), ["turn.started", "turn.cancelled", "session.started"]);
  store.db.run("UPDATE sessions SET updated_at = 0");
  await s.turn();
  assert.deepEqual([types(), store.messages.branch(store.sessions.get(id)!.head).nodes.length], [["session.ended"], 4]);
});
