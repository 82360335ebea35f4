import assert from "node:assert/strict";
import { join } from "node:path";
import type { SessionConfigOption } from "@agentclientprotocol/sdk";
import { marked } from "marked";
import { escaped } from "../../src/server/acp/markdown.ts";
import { fixture, httpFixture, recorded } from "../extensions/mcp/support.ts";
import { write } from "../orchestration/plans.ts";
import { AUTO, freePort, isRunning, KOLK, scenario, until } from "../support/scratch.ts";
import { call, MODEL, say } from "../support/scripted_model.ts";
import { diffsOf, Editor, pick, script } from "./editor.ts";

const values = (options: SessionConfigOption[] | null | undefined) =>
  Object.fromEntries(options!.map(({ id, currentValue }) => [id, currentValue]));

scenario("a session from the terminal is loaded with its history, and goes on", async (s) => {
  s.repository({ "a.txt": "one\n" });
  s.serve([
    { ...call("edit", { path: "a.txt", old: "one", new: "two" }), reasoning: "Hm." },
    call("use", { name: "todo", args: { items: ["[x] edit"] } }),
    say("Changed."),
    say("Second."),
  ]);
  const driver = await s.open({ effort: "high" });
  const { id } = driver.session;
  await driver.turn("Change @a.txt");
  await driver.turn("And now?");
  const editor = await Editor.start(s);
  await assert.rejects(editor.load(id), /open in another kolk/);
  await driver.session.close();
  for (const wrong of ["nothere", "", id.slice(0, 4)]) {
    await assert.rejects(editor.load(wrong), /no session "nothere"|Session ".*" not found/);
  }

  Deno.symlinkSync(s.project, s.cwd = join(s.root, "link"));
  const list = async (cwd?: string) =>
    (await editor.agent.request("session/list", { cwd })).sessions.map((
      { sessionId, title, cwd },
    ) => [sessionId, title, cwd]);
  assert.deepEqual([await list(s.cwd), await list(s.home)], [[[id, "Change @a.txt", s.cwd]], []]);
  assert.deepEqual(await list(), [[id, "Change @a.txt", s.project]]);

  for (const time of ["first", "while it is open"]) {
    const { configOptions } = await editor.load(id);
    const told = editor.updates.flatMap(({ update }) =>
      /user|thought|agent_message|call$|plan/.exec(update.sessionUpdate) ?? []
    );
    assert.equal(told.join(), "user,thought,call,call,plan,agent_message,user,agent_message", time);
    assert.deepEqual([editor.text("user_message_chunk"), editor.text()], ["Change @a.txtAnd now?", "Changed.Second."]);
    assert.deepEqual(diffsOf(editor.cards[0]!), [[join(s.cwd, "a.txt"), "one", "two"]]);
    assert.deepEqual([values(configOptions).effort, values(configOptions).permission], ["high", "ask"]);
  }
  await editor.prompt("Third");
  assert.match(JSON.stringify(s.server.messages), /Changed\..*Second\..*Third/);

  await editor.agent.request("session/close", { sessionId: id });
  await assert.rejects(editor.prompt("Go"), { code: -32002, message: /is not open here/ });
  await editor.agent.request("session/resume", { sessionId: id, cwd: s.home });
  assert.equal(editor.cards.length, 0);
  assert.deepEqual([await editor.prompt("/undo 3"), s.read("a.txt")], ["end_turn", "one\n"]);
  script(s, call("read", { path: "a.txt" }));
  await editor.prompt("Read it");
  assert.equal(editor.cards[0]!.locations![0]!.path, s.path("a.txt"), "it goes on in its own folder");
});

scenario("each session works in its own folder, with the editor's servers and no untrusted one", async (s) => {
  s.write({ "../other/.mcp.json": JSON.stringify({ mcpServers: { theirs: fixture(s, {}, "theirs") } }) });
  const { entry: { url } } = await httpFixture(s);
  const editor = await Editor.start(s, AUTO);
  await assert.rejects(editor.newSession({ cwd: "." }), { code: -32602, message: /is not a folder/ });
  await assert.rejects(editor.newSession({ cwd: s.path("gone") }), /is not a folder/);

  const { sessionId: first } = await editor.newSession({
    mcpServers: [
      { name: "local", ...fixture(s, {}, "local"), env: [{ name: "GIVEN", value: "by env" }] },
      { name: "far", type: "http", url, headers: [{ name: "x-given", value: "by header" }] },
    ],
  });
  await editor.newSession({ cwd: join(s.root, "other") });
  await until("the warning", () => /\.mcp\.json is not trusted/.test(editor.text()));
  script(s, write("here.txt", "x"));
  await editor.prompt("Go");
  assert.deepEqual([s.read("../other/here.txt"), s.read("here.txt"), recorded(s, "pids", "theirs")], ["x", null, []]);

  editor.sessionId = first;
  // It has the settings read again.
  await editor.prompt("/mcp add unused false");
  script(s, call("mcp__local__env", { name: "GIVEN" }), call("mcp__far__env", { name: "x-given" }));
  await editor.prompt("Go");
  assert.deepEqual(s.server.results, ['"by env"', '"by header"']);
  await editor.leave();
  assert.equal(isRunning(recorded(s, "pids", "local")[0]!), false);
});

scenario("slash commands are advertised and answered, and the selectors follow and set the dials", async (s) => {
  s.repository({ ".kolk/commands/greet.md": "---\ndescription: Hello\nargument-hint: <name>\n---\nGreet $ARGUMENTS." });
  s.serve([], { routes: { "/v1/models": { data: [MODEL, "other:1b"].map((id) => ({ id, max_model_len: 32768 })) } } });
  // It lists nothing, which is no news for an editor.
  s.settings({ endpoints: { empty: { baseUrl: `http://127.0.0.1:${freePort()}/v1` } } });
  const editor = await Editor.open(s);
  const { sessionId, opened: { modes } } = editor;
  assert.equal(modes!.currentModeId, "ask");
  assert.deepEqual(modes!.availableModes.map(({ id }) => id), ["ask", "auto-approve", "full-auto", "plan"]);
  const { availableCommands: commands } = await editor.next("available_commands_update");
  assert.deepEqual(commands.find(({ name }) => name === "greet")?.input, { hint: "<name>" });
  assert.deepEqual(["undo", "exit"].map((wanted) => commands.some(({ name }) => name === wanted)), [true, false]);

  const listed = () => /"value":"([^"]*other:1b)"/.exec(JSON.stringify(editor.all("config_option_update")))?.[1];
  const model = await until("the models", listed);
  assert.deepEqual([editor.text(), s.server.requests], ["", []]);
  const set = async (configId: string, value: string) =>
    values((await editor.agent.request("session/set_config_option", { sessionId, configId, value })).configOptions);
  await set("model", model);
  assert.deepEqual(await set("effort", "low"), { permission: "ask", model, mode: "code", effort: "low" });
  await assert.rejects(set("effort", "lowest"), /Use one of: low, medium/);
  await assert.rejects(set("colour", "red"), /Unknown option "colour"/);

  await editor.prompt("/greet Ada");
  assert.deepEqual([s.server.requests[0]!.body.model, editor.text()], ["other:1b", "Done."]);
  assert.match(s.server.messages.at(-1).content, /Greet Ada\./);
  await editor.prompt("/help all");
  assert.match(marked.parse(editor.text()) as string, /^<table>[^]*<td>\/mode \[chat \| code \| agent\]<\/td>/);
  await editor.prompt("/model");
  assert.match(editor.text(), /^> empty: [^]*other:1b ✓/m);
  await editor.prompt("/nonsense");
  assert.match(editor.text(), /Unknown command \/nonsense/);
  await editor.prompt("/new");
  assert.match(editor.text(), /new thread/);
  await editor.prompt("/auto-approve");
  assert.equal(editor.all("current_mode_update").at(-1)!.currentModeId, "auto-approve");

  await editor.agent.request("session/set_mode", { sessionId, modeId: "plan" });
  script(s, write("a.txt", "early"), say("1. Write."), write("a.txt", "planned"));
  editor.answer = pick("0");
  assert.equal(await editor.prompt("Write it"), "end_turn");
  assert.deepEqual([editor.asked[0]!.toolCall.title, s.read("a.txt")], ["Carry out this plan?", "planned"]);
  assert.deepEqual(editor.cards.map(({ status }) => status), ["failed", "completed", "completed"]);
  assert.equal(editor.all("current_mode_update").at(-1)!.currentModeId, "auto-approve");
  for (const value of ["plan", "ask"]) assert.equal((await set("permission", value)).permission, value);
});

scenario(
  "bad lines and bad settings are answered, and a message past the limit ends kolk with its cause",
  async (s) => {
    s.settings("{ broken");
    const { input, done } = s.spawn([...KOLK, "serve", "--acp"], null);
    const send = (text: string) => input.write(new TextEncoder().encode(text));
    const initialize = { jsonrpc: "2.0", id: 1, method: "initialize", params: { protocolVersion: 7 } };
    await send(`not json\r\n${JSON.stringify(initialize)}\r\n`);
    await send("x".repeat(33 * 1024 * 1024)).catch(() => {});
    const { code, stdout, stderr } = await done;
    const [bad, hello] = stdout.trim().split("\n").map((line) => JSON.parse(line));
    assert.deepEqual([code, bad.error.code, hello.result.protocolVersion], [1, -32700, 1]);
    assert.match(stderr, /^kolk: The editor sent a message larger than 33\.6 MB/);

    const editor = await Editor.start(s);
    await assert.rejects(editor.newSession(), { code: -32602, message: /settings\.json/ });
    s.settings({});
    await editor.newSession();
    assert.match((await s.kolk("serve", "--acp", "-r")).stderr, /editor picks the session/);
  },
);

Deno.test("plain text cannot pass for Markdown", () => {
  for (const text of ["![x](x.png)", "<b>a</b> &amp; `c`", "# __init__.py *a* ~~b~~", "- a_b \\* |"]) {
    const html = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    assert.equal(marked.parse(escaped(text)), `<p>${html}</p>\n`);
  }
  const address = "https://example.com/?a=-_b~";
  assert.ok(String(marked.parse(escaped(`Open ${address}c.`))).includes(`href="${address}c"`));
});
