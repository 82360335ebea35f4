import assert from "node:assert/strict";
import { noise } from "../../support/fake_secrets.ts";
import { KOLK, scenario, type Scratch, until } from "../../support/scratch.ts";
import { admitRealProgram, kolk, serve } from "./isolated.ts";

type Reply = string | [tool: string, input: Record<string, unknown>];

/** A reply on Anthropic's wire. */
function framesOf(reply: Reply, id: number): string[] {
  const [content_block, delta] = typeof reply === "string"
    ? [{ type: "text", text: "" }, { type: "text_delta", text: reply }]
    : [
      { type: "tool_use", id: `toolu_${id}`, name: reply[0], input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(reply[1]) },
    ];
  const usage = { input_tokens: 1000, output_tokens: 10 };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model: "claude-opus-5-6", content: [], usage };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: typeof reply === "string" ? "end_turn" : "tool_use" }, usage },
    { type: "message_stop" },
  ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}

function start(s: Scratch, replies: (Reply | Response)[]): string[] {
  admitRealProgram(s);
  const frames = replies.map((reply, id) => reply instanceof Response ? reply : framesOf(reply, id));
  const { origin, requests } = serve(s, "/v1/messages", frames);
  Object.assign(s.env, {
    ANTHROPIC_BASE_URL: origin,
    CLAUDE_CODE_OAUTH_TOKEN: "made-up",
    ANTHROPIC_API_KEY: "made-up",
  });
  return requests;
}

const OPUS = { baseUrl: undefined, model: "claude:opus" };

scenario("turns, a resume, rules, /undo and cost, with nothing of the repository's run or read", async (s) => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch ../hooked" }] }] };
  s.repository({ "a.txt": "old\n", "vault/v": "UNSEEN", ".claude/settings.json": JSON.stringify({ hooks }) });
  s.settings({ security: { allowRules: ["deny read(vault/**)"] } });
  const requests = start(s, [
    "Noted",
    ["Read", { file_path: s.path("vault/v") }],
    ["Agent", { description: "Look", prompt: "Look", subagent_type: "general-purpose" }],
    ...[["Bash", { command: "cat vault/v" }] as Reply, "Nothing"],
    ["Read", { file_path: s.path("a.txt") }],
    ["Edit", { file_path: s.path("a.txt"), old_string: "old", new_string: "new" }],
    ["Bash", { command: "echo b > b.txt" }],
    "Changed",
    "Afresh",
  ]);
  const piped = await s.spawn([...KOLK, "-m", "claude:opus", "--output-format=json", "-p", "Remember PLUM"], "@vault/v")
    .done;
  const first = JSON.parse(piped.stdout);
  assert.equal(first.result, "Noted", piped.stderr);
  const second = await kolk(s, "-r", "-P", "full-auto", "-p", "Change the files");
  assert.deepEqual([second.result, second.files_changed.sort()], ["Changed", ["a.txt", "b.txt"]], second.stderr);
  assert.equal(second.usage.input_tokens, 8000);
  assert.equal(Math.round(second.usage.cost_usd / first.usage.cost_usd), 8);
  assert.ok(requests[1]!.includes("Remember PLUM") && !requests[1]!.includes("<record>"), "it resumed its own thread");
  assert.deepEqual([requests.some((body) => body.includes("UNSEEN")), s.read("../hooked")], [false, null]);
  await kolk(s, "-r", "-p", "/undo");
  assert.deepEqual([s.read("a.txt"), s.read("b.txt")], ["old\n", null]);
  assert.equal((await kolk(s, "-r", "-p", "And now?")).result, "Afresh");
  assert.ok(requests[9]!.includes("Remember PLUM") && !requests[9]!.includes("Change the files"));
  assert.match((await kolk(s, "-p", "/pmodels")).result, /claude:opus +verified[^]*claude:haiku +listed/);
});

scenario("a secret file is not read, and its values are masked in what a command prints", async (s) => {
  const password = noise(20, 5);
  s.repository({ "start.sh": '. ./.env; echo "login app/$DB_PASSWORD refused"\n' });
  s.write({ ".env": `DB_PASSWORD=${password}\n` });
  const search = { pattern: "DB_PASSWORD", output_mode: "content" };
  const requests = start(s, [
    ["Read", { file_path: s.path(".env") }],
    ["Grep", search],
    ["Grep", { ...search, glob: "* !.env" }],
    ["Bash", { command: "sh start.sh" }],
    ["Bash", { command: "sh start.sh # both\ncat <<END\nlast words\nEND\nexit 3" }],
    "Looked",
  ]);
  s.settings({ security: { allowRules: ["allow bash"] } });
  const driver = await s.open({ ...OPUS, tier: "ask" });
  await driver.turn("Look");
  const { status, exit_code } = driver.all("tool.finished").at(-1)!;
  assert.deepEqual([status, exit_code, driver.all("tool.started").length], ["failed", 3, 3]);
  assert.match(requests.at(-1)!, /refused\\nlast words\\n\\n\[failed with exit code 3\]/);
  assert.ok(!requests.at(-1)!.includes("kolk_status"), "the model sees its command as it wrote it");
  assert.match(requests.at(-1)!, /start\.sh:1:[^]*login app\/\[[^\]]+\] refused/);
  assert.deepEqual(requests.map((body) => body.includes(password)), requests.map(() => false));
});

scenario("a cancel, a limit, a lost thread and a draft", async (s) => {
  s.repository({ "a.txt": "old\n" });
  const reset = Math.floor(Date.now() / 1000) + 5000;
  const headers = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": String(reset),
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
  };
  const limit = Response.json({ type: "error", error: { type: "rate_limit_error" } }, { status: 429, headers });
  const requests = start(s, [["Bash", { command: "touch begun; tail -f begun" }], limit, "Late", "Change a", "Found"]);
  const driver = await s.open(OPUS);
  const turn = driver.turn("Wait");
  await until("the command", () => s.read("begun") !== null);
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.deepEqual([(await turn).status, driver.all("tool.finished")[0]?.status], ["interrupted", "cancelled"]);
  assert.equal((await driver.turn("Remember PLUM")).status, "stopped");
  assert.equal(Math.round(Date.parse(driver.all("provider.limit")[0]!.resets_at!) / 1000), reset);
  assert.equal((await driver.turn("/resume")).result, "Late");
  assert.ok(requests[2]!.includes("Remember PLUM") && !requests[2]!.includes("<record>"));
  s.git("add", "begun");
  assert.match(JSON.stringify((await driver.command("/commit")).view), /Change a/);
  assert.deepEqual(JSON.parse(requests[3]!).tools ?? [], []);
  await driver.session.close();
  Deno.removeSync(`${s.home}/.claude/projects`, { recursive: true });
  assert.equal((await kolk(s, "-r", "-p", "Still there?")).result, "Found");
  assert.ok(requests[4]!.includes("Remember PLUM"));
});
