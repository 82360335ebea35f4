import assert from "node:assert/strict";
import { HOOK_EVENTS } from "../../src/extensions/hooks/hook_config.ts";
import { Store } from "../../src/store/store.ts";
import { ask, count, lines, run, warnings } from "../context/support.ts";
import { leakIn, TOKEN } from "../support/fake_secrets.ts";
import { block, serveGuided } from "../support/guided.ts";
import { assertAppendOnly, scenario, until } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";
import { allSent, payloads, prints, RECORD, specific, withHooks, WRITE } from "./hooks_support.ts";

const EVERY_EVENT = withHooks(Object.fromEntries(HOOK_EVENTS.map((event) => [event, RECORD])));
const NO_SECRETS = "if grep -q hush; then echo 'It holds a secret' >&2; exit 2; fi";
const LONG_ANSWER = say(lines(300, (number) => `Finding ${number} is of some length.`));

scenario("each event of a turn has its payload", async (s) => {
  s.settings(EVERY_EVENT);
  s.serve([call("bash", { command: "echo hi; exit 3" }), say("It failed.")]);
  const { driver } = await s.turn("Try it");
  const seen = payloads(s);
  const common = { session_id: driver.session.id, cwd: s.project, permission_mode: "bypassPermissions" };
  const tool = { tool_name: "Bash", tool_input: { command: "echo hi; exit 3" }, tool_use_id: "call_0_0" };
  assert.deepEqual(
    seen.map(({ transcript_path: _, tool_response: __, ...payload }) => payload),
    Object.entries({
      SessionStart: { source: "startup" },
      UserPromptSubmit: { prompt: "Try it" },
      PreToolUse: tool,
      PostToolUseFailure: { ...tool, error: "hi\n[Exit code 3.]" },
      Stop: { last_assistant_message: "It failed.", stop_hook_active: false },
      SessionEnd: { reason: "other" },
    }).map(([hook_event_name, fields]) => ({ ...common, hook_event_name, ...fields })),
  );
  const { success, output, exit_code } = seen[3].tool_response;
  assert.deepEqual([success, output, exit_code], [false, s.server.results[0], 3]);
});

scenario("on a screen the session starts before any prompt, and a resume says so", async (s) => {
  s.settings(withHooks({ SessionStart: RECORD, SessionEnd: RECORD }));
  await s.turn();
  const driver = await s.open({ resume: "latest", interactive: true, tier: "auto-approve" });
  await driver.session.send({ type: "session.prepare", data: {} });
  await until("the start", () => payloads(s)[2]);
  await driver.session.close();
  assert.deepEqual(
    payloads(s).slice(2).map(({ source, reason, permission_mode }) => [source ?? reason, permission_mode]),
    [["resume", "acceptEdits"], ["prompt_input_exit", "acceptEdits"]],
  );
});

scenario("a run that is only a slash command runs no hook", async (s) => {
  s.settings(EVERY_EVENT);
  const driver = await s.open();
  assert.equal(count(await run(driver, "/hooks"), RECORD), HOOK_EVENTS.length);
  await driver.session.close();
  assert.deepEqual(payloads(s), []);
});

scenario("the transcript holds the conversation in Claude Code's lines, until the session ends", async (s) => {
  const copy = `${RECORD}; cp "$HOME"/.kolk/logs/transcript-* "$HOME/copy"`;
  s.settings(withHooks({ PreToolUse: "true", Stop: copy }));
  s.serve([WRITE, say("Written.")]);
  await s.turn("Write it");
  const [prompt, use, result, answer, ...more] = s.read("../home/copy")!.trim().split("\n")
    .map((line) => JSON.parse(line).message);
  assert.deepEqual([prompt, more], [{ role: "user", content: "Write it" }, []]);
  assert.deepEqual([use.content[0].name, use.content[0].input.file_path], ["Write", s.path("a.txt")]);
  assert.equal(result.content[0].tool_use_id, use.content[0].id);
  assert.deepEqual(answer, { role: "assistant", content: [{ type: "text", text: "Written." }] });
  assert.match(payloads(s)[0].transcript_path, /logs\/transcript-/);
  assert.equal(s.read(payloads(s)[0].transcript_path), null);
});

scenario("an approval and a question notify, and a matcher picks the kind", async (s) => {
  s.settings(withHooks({ Notification: [RECORD, { matcher: "elicitation_dialog", command: "echo no >&2; exit 2" }] }));
  s.serve([WRITE, call("ask", { question: "Which one?", options: ["This"] })]);
  const driver = await s.open({ tier: "ask", attended: true });
  const turn = driver.turn("Go");
  const { id } = await driver.next("permission.requested");
  await until("the notification", () => payloads(s)[0]);
  await driver.session.send({ type: "permission.resolve", data: { id, decision: "allow" } });
  const question = await driver.next("question.asked");
  await until("the second, and its objection", () => payloads(s)[1] && warnings(driver));
  await driver.session.send({ type: "question.answer", data: { id: question.id, answer: "This" } });
  assert.deepEqual([(await turn).status, warnings(driver)], ["ok", "A Notification hook says: no"]);
  assert.match(
    payloads(s).map((one) => `${one.permission_mode} ${one.notification_type} ${one.message}`).join("\n"),
    /^default permission_prompt .*a\.txt.*\ndefault elicitation_dialog .*Which one\?$/,
  );
});

scenario("context reaches the model once, masked and capped, and requests only grow", async (s) => {
  s.settings(withHooks({
    SessionStart: [`echo OPENING ${TOKEN}`, "echo SHOWN >&2; exit 2"],
    UserPromptSubmit: ["echo EACH", "yes § | head -n 30000"],
    PreToolUse: ["echo PLAIN", specific({ additionalContext: "BEFORE" })],
    PostToolUse: ["echo PLAIN", specific({ additionalContext: "AFTER" }), prints({ systemMessage: "SHOWN too" })],
    Stop: "echo PLAIN",
  }));
  const server = s.serve([WRITE], { window: 200_000 });
  const driver = await s.open();
  const [first, second] = [await ask(s, driver, "One"), await ask(s, driver, "Two")];
  assert.deepEqual([first, second].map((sent) => [count(sent, "OPENING"), count(sent, "EACH")]), [[1, 1], [0, 1]]);
  assert.ok(first.includes("§") && first.length < 10_500, String(first.length));
  assert.match(server.results[0]!, /\nBEFORE\nAFTER$/);
  assert.doesNotMatch(allSent(s), /PLAIN|SHOWN/);
  assert.equal(leakIn(allSent(s), TOKEN), undefined);
  assert.equal(warnings(driver), "A SessionStart hook says: SHOWN\nSHOWN too");
  assertAppendOnly(server);
});

scenario("a blocked one-shot run exits 3, and leaves its prompt nowhere", async (s) => {
  s.settings(withHooks({ UserPromptSubmit: NO_SECRETS.replace("hush", "'h[u]sh'") }));
  const { code, stderr } = await s.prompt("The word is hush");
  assert.deepEqual([code, s.server.requests.length], [3, 0]);
  assert.match(stderr, /It holds a secret/);
  assert.deepEqual(await s.spawn(["grep", "-rl", "hush", s.kolkHome]).done, { code: 1, stdout: "", stderr: "" });
});

scenario("a blocked prompt is in no history, and what SessionStart said waits for the next", async (s) => {
  s.settings(withHooks({ SessionStart: "echo OPENING", UserPromptSubmit: NO_SECRETS }));
  const driver = await s.open();
  assert.equal((await driver.turn("hush")).status, "stopped");
  assert.match(await ask(s, driver, "Hello"), /OPENING/);
  await driver.turn("hush again");
  await ask(s, driver, "Bye");
  const reader = await driver.session.reader();
  assert.doesNotMatch(allSent(s) + JSON.stringify([reader.prompts(), reader.transcript()]), /hush/);
  const store = await Store.open(`${s.kolkHome}/kolk.db`);
  const started = store.events.after(driver.session.id, 0).filter(({ type }) => type === "turn.started");
  assert.deepEqual(started.map(({ data }) => Object(data).prompt), ["", "Hello", "", "Bye"]);
  store.db.close();
});

scenario("what is typed during a turn passes the hook, and is handed back if blocked", async (s) => {
  s.settings(withHooks({ UserPromptSubmit: [NO_SECRETS, "if grep -q tabs; then echo NOTED; fi"] }));
  const typed = ["hush", "Use tabs"];
  s.serve(async (_, index) => {
    if (!typed[index]) return undefined;
    await driver.session.send({ type: "turn.steer", data: { prompt: typed[index] } });
    return call("list", {});
  });
  const driver = await s.open();
  assert.match(await ask(s, driver, "Go"), /^(?=[^]*Use tabs)(?=[^]*NOTED)/);
  assert.doesNotMatch(allSent(s), /hush/);
  assert.deepEqual(driver.all("warning").map(({ unsent }) => unsent), ["hush"]);
});

scenario("a Stop hook has the model go on once a turn, however often it objects", async (s) => {
  s.settings(withHooks({ Stop: `${RECORD}; ${prints({ decision: "block", reason: "Run the tests" })}` }));
  const server = s.serve([say("First."), say("Second.")]);
  const driver = await s.open();
  const { status, result } = await driver.turn("Go");
  assert.deepEqual([status, result, server.requests.length], ["ok", "Second.", 2]);
  assert.match(server.messages.at(-1).content, /Run the tests/);
  assert.match(warnings(driver), /though a Stop hook objects: Run the tests/);
  await driver.turn("Again");
  assert.deepEqual(payloads(s).map(({ stop_hook_active }) => stop_hook_active), [false, true, false, true]);
  assertAppendOnly(server);
});

scenario("a Stop hook that stops the turn beats one that objects, and its reason is shown", async (s) => {
  s.settings(withHooks({ Stop: ["exit 2", prints({ continue: false, stopReason: "Out of budget" })] }));
  const { driver } = await s.turn();
  assert.equal(s.server.requests.length, 1);
  assert.match(warnings(driver), /Out of budget/);
});

scenario("PreCompact adds to the summary, and SessionStart then speaks again", async (s) => {
  s.settings(withHooks({
    PreCompact: [`${RECORD}; echo KEEP`, { matcher: "auto", command: "exit 2" }],
    SessionStart: { matcher: "compact", command: `${RECORD}; echo ANEW` },
  }));
  s.serve([LONG_ANSWER]);
  const driver = await s.open();
  assert.equal(await ask(s, driver, "One"), "One");
  await ask(s, driver, "Two");
  await run(driver, "/compact the findings");
  assert.match(await ask(s, driver, "Three"), /ANEW/);
  assert.match(JSON.stringify(s.server.messages), /KEEP/);
  assert.deepEqual(
    payloads(s).map(({ trigger, custom_instructions, source }) => source ?? [trigger, custom_instructions]),
    [["manual", "the findings"], "compact"],
  );
});

scenario("a PreCompact hook can skip a compaction of either kind", async (s) => {
  const session = { compactionKeepRecent: 1 };
  s.settings({ session, ...withHooks({ PreCompact: `${RECORD}; echo Not now >&2; exit 2` }) });
  s.serve(() => LONG_ANSWER, { window: 16_384 });
  const driver = await s.open();
  for (let turn = 0; turn < 8 && !payloads(s).length; turn++) await driver.turn("More");
  assert.match(warnings(driver), /blocked the compaction: Not now/);
  assert.match(await run(driver, "/compact", "failed"), /Not now/);
  assert.deepEqual([...new Set(payloads(s).map(({ trigger }) => trigger))], ["auto", "manual"]);
  assert.deepEqual(driver.all("context.compacted"), []);
});

scenario("a guided model gets a hook's context and objection, and its blocks pass the hooks", async (s) => {
  const once = `grep -q '"stop_hook_active":true' || { echo 'Make it three' >&2; exit 2; }`;
  const hooks = withHooks({
    UserPromptSubmit: "echo CONTEXT",
    PostToolUse: { matcher: "Edit|Write", command: RECORD },
    Stop: once,
  });
  s.settings(hooks);
  s.write({ "calc.py": "def f():\n    return 1\n" });
  const { main } = serveGuided(s, [2, 3].map((value) => block(`def f():\n    return ${value}`, "calc.py")));
  assert.equal((await s.turn("Fix f() in calc.py")).status, "ok");
  assert.match(JSON.stringify(main().at(-1)!.body.messages), /CONTEXT[^]*Make it three/);
  assert.equal(s.read("calc.py"), "def f():\n    return 3\n");
  assert.deepEqual(payloads(s).map(({ tool_input }) => tool_input.file_path), [s.path("calc.py"), s.path("calc.py")]);
});

scenario("a minute after a turn on a screen, the idle notification comes", async (s) => {
  s.settings(withHooks({ Notification: { command: RECORD, timeout: 20 } }));
  const driver = await s.open({ interactive: true });
  const real = AbortSignal.timeout;
  s.after(() => AbortSignal.timeout = real);
  // Only the minute that starts as the turn ends is cut short.
  AbortSignal.timeout = (ms) =>
    real.call(AbortSignal, ms === 60_000 && new Error().stack!.includes("hooks/hooks.ts") ? 0 : ms);
  await driver.session.send({ type: "turn.start", data: { prompt: "Go" } });
  assert.equal(
    (await until("the notification", () => payloads(s)[0])).notification_type,
    "idle_prompt",
  );
});

scenario(
  "a failed call runs PostToolUseFailure in place of PostToolUse, and a command's streams are apart",
  async (s) => {
    s.settings(withHooks({ PostToolUse: RECORD, PostToolUseFailure: RECORD }));
    const [printed] = await s.calls([
      ["bash", { command: "echo out; echo err >&2; cat" }],
      ["bash", { command: "echo bad >&2; exit 3" }],
      ["read", { path: "missing.txt" }],
    ]);
    const [passed, failed, threw] = payloads(s);
    assert.deepEqual(printed!.split("\n").sort(), ["err", "out"]);
    assert.deepEqual(payloads(s).map(({ hook_event_name }) => hook_event_name), [
      "PostToolUse",
      "PostToolUseFailure",
      "PostToolUseFailure",
    ]);
    assert.deepEqual([passed.tool_response.stdout, passed.tool_response.stderr], ["out\n", "err\n"]);
    assert.deepEqual([failed.error, failed.tool_response.exit_code], ["bad\n[Exit code 3.]", 3]);
    assert.match(threw.error, /does not exist/);
  },
);

scenario(
  "without a PostToolUseFailure hook, a failed command runs PostToolUse only outside Claude Code's files",
  async (s) => {
    s.settings(withHooks({ PostToolUse: RECORD }));
    s.settings(withHooks({ PostToolUse: `${RECORD} # again` }), s.path(".claude/settings.json"));
    s.serve([call("bash", { command: "true" }), call("bash", { command: "false" })]);
    await (await s.open({}, { trustProject: true })).turn("Go");
    assert.deepEqual(payloads(s).map(({ tool_response }) => tool_response.success), [true, true, false]);
  },
);
