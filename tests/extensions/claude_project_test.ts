// What a project that was set up for Claude Code expects beyond its hooks and servers.
import assert from "node:assert/strict";
import { scenario } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { run, warnings } from "../context/support.ts";

const hook = (command: string, matcher?: string) => [{ matcher, hooks: [{ command }] }];
const TRUSTED = { trustProject: true };

scenario("what one of its files switches off stays off in all", async (s) => {
  s.settings(
    { hooks: { SessionStart: hook("touch ../ran") }, disabledMcpjsonServers: ["off"] },
    ".claude/settings.json",
  );
  s.settings({ disableAllHooks: true }, ".claude/settings.local.json");
  s.settings({ mcpServers: { off: { command: "touch", args: ["../ran"] } } }, ".mcp.json");
  const driver = await s.open({}, TRUSTED);
  await driver.turn("Go");
  assert.deepEqual([s.read("../ran"), warnings(driver)], [null, ""]);
});

scenario("its deny rules hold without trust, and its allows and variables do not", async (s) => {
  s.write({ "a.txt": "HIDDEN" });
  s.settings({ permissions: { deny: ["Read(./a.txt)"], allow: ["Bash"] }, env: { A: 1 } }, ".claude/settings.json");
  const server = s.serve([call("read", { path: "a.txt" }), call("bash", { command: "echo [$A]" })]);
  const { driver } = await s.turn();
  assert.match(server.results.join(), /^Refused.*,\[\]$/);
  assert.match(warnings(driver), /ignored, except for restrictions: env, permissions/);
});

scenario("its variables, and those that SessionStart exports, reach the commands", async (s) => {
  const start = hook(`echo 'export B="two $A"' >> "$CLAUDE_ENV_FILE"`);
  s.settings({ env: { A: 1 }, hooks: { SessionStart: start } }, ".claude/settings.json");
  const server = s.serve([call("bash", { command: "echo $A, $B" })]);
  await (await s.open({}, TRUSTED)).turn("Go");
  assert.deepEqual(server.results, ["1, two 1"]);
});

scenario("what SessionStart exports is read in the session's folder, wherever kolk was started", async (s) => {
  s.write({ "venv/activate": 'export VENV="$PWD/venv"' });
  s.settings({ hooks: { SessionStart: hook(`echo 'source venv/activate' >> "$CLAUDE_ENV_FILE"`) } });
  assert.deepEqual(await s.calls([["bash", { command: "echo $VENV" }]]), [s.path("venv")]);
});

scenario("a session that is left for a new one says so to both hooks", async (s) => {
  s.settings({
    hooks: { SessionStart: hook("echo start >> ../log", "clear"), SessionEnd: hook("echo end >> ../log", "clear") },
  });
  const first = await s.open();
  await first.turn("One");
  await first.session.close("clear");
  await s.turn("Two", { cleared: true });
  assert.equal(s.read("../log"), "end\nstart\n");
});

scenario("dismissing the question about a command file runs nothing", async (s) => {
  s.write({ ".claude/commands/look.md": "See !`ls`" });
  const driver = await s.open({ attended: true });
  const done = run(driver, "/look", "failed");
  const { id } = await driver.next("question.asked");
  await driver.session.send({ type: "question.answer", data: { id, answer: null } });
  assert.deepEqual([await done, s.server.requests.length], ["Nothing was run.", 0]);
});
