import assert from "node:assert/strict";
import { AUTO, isRunning, scenario } from "../support/scratch.ts";
import { codexSays, frames, item, StandIn } from "./support.ts";

const failed = (message: string) => frames({ type: "error", message }, { type: "turn.failed", error: { message } });

scenario("codex resumes its thread with every flag, and its totals are told per turn", async (s) => {
  const codex = new StandIn(s, "codex", { turns: [codexSays("One", 100), codexSays("Two", 250), codexSays("3", 700)] });
  Object.assign(s.env, { OPENAI_API_KEY: "1", CODEX_API_KEY: "1", KOLK_API_KEY: "1", NPM_TOKEN: "1", GOPATH: "1" });
  const driver = await codex.open({ tier: "auto-approve" });
  const outcomes = [await driver.turn("A"), await driver.turn("B")];
  assert.deepEqual(outcomes.map(({ result, usage }) => [result, usage.input_tokens]), [["One", 100], ["Two", 150]]);
  await driver.session.close();
  const resumed = await s.kolk("-r", ...AUTO, "-p", "C", "--output-format", "json");
  assert.equal(JSON.parse(resumed.stdout).usage.input_tokens, 450);
  assert.match(resumed.stderr, /Not enforced by codex: floor, scrubber, quotas[^]*full-auto bypasses/);
  const [first, second, third] = codex.runs.map(({ line }) => line);
  assert.match(first!, /-s workspace-write -m gpt-9 .*network_access=false.*web_search="disabled".*effort="medium"$/);
  assert.ok(second!.startsWith(`${first} resume `));
  assert.match(third!, /-s danger-full-access .*network_access=true -c model_reasoning_effort="medium" resume /);
  assert.deepEqual(codex.prompts, ["A", "B", "C"]);
  for (const { env } of codex.all("start")) {
    assert.deepEqual(Object.keys(env).filter((n) => env[n] === "1" && !/^DENO|SHLVL/.test(n)), ["GOPATH"]);
  }
  assert.equal(driver.all("warning").filter(({ message }) => /cannot ask/.test(message)).length, 1);
});

scenario("only turn.completed, turn.failed or an exit ends a turn of codex", async (s) => {
  const nested = JSON.stringify({ error: { message: JSON.stringify({ detail: "No such model" }) } });
  const codex = new StandIn(s, "codex", {
    turns: [
      [
        ...frames({ type: "error", message: "Reconnecting... 2/5" }, item({ type: "error", message: "No metadata" })),
        ...frames(item({ type: "reasoning", text: "Hm" }), item({ type: "agent_message", text: "Looking." })),
        ...frames(item({ type: "command_execution", command: "/bin/bash -lc 'ls x'", exit_code: 2, status: "failed" })),
        ...frames(item({ type: "mcp_tool_call", server: "a", tool: "b", status: "failed", error: { message: "No" } })),
        ...codexSays("Found"),
      ],
      failed(nested),
      [{ stderr: "panicked" }, { exit: 101 }],
      failed("You’ve hit your usage limit. Upgrade, or try again at Jan 2nd, 2099 3:05 PM."),
    ],
  });
  const driver = await codex.open();
  assert.equal((await driver.turn("A")).result, "Found");
  assert.deepEqual(driver.all("notice").map(({ message }) => message), [
    "codex: Reconnecting... 2/5",
    "codex: No metadata",
  ]);
  assert.deepEqual(driver.all("message.completed"), [{ text: "Looking.", calls: 1 }, { text: "Found", calls: 0 }]);
  assert.deepEqual(driver.all("tool.requested").map(({ summary }) => summary), ["bash ls x", "mcp__a__b"]);
  assert.deepEqual(driver.all("tool.finished").map(({ status, exit_code }) => [status, exit_code]), [["failed", 2], [
    "failed",
    undefined,
  ]]);
  assert.match((await driver.turn("B")).reason!, /^codex says: No such model\./);
  assert.match((await driver.turn("C")).reason!, /code 101.*panicked/);
  assert.equal((await driver.turn("D")).status, "stopped");
  const { kind, resets_at } = driver.all("provider.limit")[0]!;
  assert.deepEqual([kind, new Date(resets_at!).toString().slice(4, 21)], ["subscription", "Jan 02 2099 15:06"]);
});

scenario("codex only reads under ask and in a plan, and is refused for what it cannot enforce", async (s) => {
  const patch = item({ type: "file_change", changes: [{ path: s.path("a"), kind: "add" }], status: "failed" });
  const codex = new StandIn(s, "codex", { turns: [[...frames(patch), ...codexSays("No")], codexSays("A plan")] });
  const asking = await s.kolk("-m", codex.model, "-p", "Go");
  assert.equal(asking.code, 4);
  assert.match(asking.stderr, /it is read-only under ask[^]*this run is non-interactive: `patch a`/);
  assert.equal((await s.kolk("-m", codex.model, ...AUTO, "-p", "/plan Mend it")).code, 0);
  assert.deepEqual(codex.runs.map(({ line }) => /-s (\S+ \S+)/.exec(line)?.[1]), [
    "read-only -m",
    "read-only --ignore-rules",
  ]);
  s.settings({ security: { allowRules: ["deny bash(rm *)"] } });
  const denying = await s.kolk("-m", codex.model, ...AUTO, "-p", "Go");
  assert.deepEqual([denying.code, codex.runs.length], [2, 2]);
  assert.match(denying.stderr, /codex cannot enforce deny rules/);
});

scenario("a cancel interrupts codex, closes its call, and what it had changed can be undone", async (s) => {
  s.repository({ "a.txt": "old\n" });
  const started = { type: "item.started", item: { id: "item_1", type: "command_execution", command: "make" } };
  const codex = new StandIn(s, "codex", {
    turns: [[{ sh: "echo new > a.txt" }, ...frames(started), { hang: "deaf" }]],
  });
  const driver = await codex.open();
  const turn = driver.turn("Go");
  await driver.next("tool.started");
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.deepEqual([(await turn).files_changed, driver.all("tool.finished")[0]?.status], [["a.txt"], "cancelled"]);
  assert.deepEqual([codex.all("interrupt").length, isRunning(codex.runs[0]!.pid)], [1, false]);
  await driver.command("/undo");
  assert.equal(s.read("a.txt"), "old\n");
});

scenario("codex needs a ChatGPT sign-in, unless it has a provider of the user's own and is named", async (s) => {
  const codex = new StandIn(s, "codex", { signIn: "key", turns: [codexSays("Hi")] });
  assert.match((await s.kolk("-m", "codex", "-p", "Go")).stderr, /API key, which would be charged.*\/plogin codex/);
  codex.change({ signIn: "none" });
  assert.match((await s.kolk("-m", "codex", "-p", "Go")).stderr, /codex is not signed in/);
  s.write({
    "../home/.codex/config.toml":
      'model = "tiny-1b"\nmodel_provider = "own"\n[model_providers.own]\nenv_key = "OWN_API_KEY"',
  });
  s.env.OWN_API_KEY = "1";
  assert.equal((await s.kolk("-m", "codex", "-p", "Go")).stdout, "Hi\n");
  assert.deepEqual(codex.runs.map(({ line, env }) => [line.includes("-m tiny-1b"), env.OWN_API_KEY]), [[true, "1"]]);
});
