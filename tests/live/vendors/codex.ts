import assert from "node:assert/strict";
import { codex } from "../../../scripts/bench/agents.ts";
import { type Reply, responsesFrames } from "../../../scripts/bench/wires.ts";
import { scenario, type Scratch } from "../../support/scratch.ts";
import { admitRealProgram, kolk, serve } from "./isolated.ts";

const command = (cmd: string): Reply => ({ tool: "exec_command", args: { cmd, login: false } });
const PATCH = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: b.txt\n+added\n*** End Patch\nEND";
const EDITING = ["-P", "auto-approve"];

function start(s: Scratch, replies: (Reply | Response)[]): string[] {
  admitRealProgram(s);
  s.repository({ "a.txt": "old\n" });
  const frames = replies.map((reply, id) => reply instanceof Response ? reply : responsesFrames(reply, String(id)));
  const { origin, requests } = serve(s, "/v1/responses", frames);
  const { files } = codex({ codexBinary: "codex" }).launch({ home: s.home, baseUrl: `${origin}/v1`, prompt: "" });
  for (const [name, text] of Object.entries(files)) s.write({ [`${s.home}/${name}`]: text });
  return requests;
}

scenario("turns, a resume, a change, /undo and usage", async (s) => {
  const requests = start(s, [
    { text: "Noted" },
    ...[command("echo new > a.txt"), command(PATCH), { text: "Changed" }],
    { text: "Afresh" },
  ]);
  const first = await kolk(s, "-m", "codex", "-p", "Remember PLUM");
  assert.deepEqual([first.code, first.result, first.usage.input_tokens], [0, "Noted", 1000], first.stderr);

  const second = await kolk(s, "-r", ...EDITING, "-p", "Change the files");
  assert.deepEqual([second.result, second.files_changed.sort()], ["Changed", ["a.txt", "b.txt"]], second.stderr);
  assert.deepEqual(second.usage, { input_tokens: 3000, output_tokens: 30, cost_usd: 0 });
  assert.deepEqual([s.read("a.txt"), s.read("b.txt")], ["new\n", "added\n"]);
  assert.ok(requests[1]!.includes("Remember PLUM") && !requests[1]!.includes("<record>"), "it resumed its own thread");

  assert.equal((await kolk(s, "-r", "-p", "/undo")).code, 0);
  assert.deepEqual([s.read("a.txt"), s.read("b.txt")], ["old\n", null]);
  const third = await kolk(s, "-r", "-p", "And now?");
  assert.deepEqual([third.result, third.usage.input_tokens], ["Afresh", 1000]);
  assert.ok(requests[4]!.includes("Remember PLUM") && !requests[4]!.includes("Change the files"));
});

scenario("ask and /plan only read, and chat has no commands", async (s) => {
  const trying = [command("echo new > a.txt"), command(PATCH), { text: "Tried" }];
  const requests = start(s, [...trying, ...trying, { text: "Words" }]);
  const asking = await kolk(s, "-m", "codex", "-p", "Change it");
  assert.deepEqual([asking.result, asking.code], ["Tried", 4], asking.stderr);
  assert.equal((await kolk(s, "-r", "-P", "full-auto", "-p", "/plan Change it")).result, "Tried");
  assert.deepEqual([s.read("a.txt"), s.read("b.txt")], ["old\n", null]);
  assert.equal((await kolk(s, "-m", "codex", "--mode", "chat", "-p", "Hello")).result, "Words");
  const offers = (index: number) => JSON.stringify(JSON.parse(requests[index]!).tools ?? []).includes("exec_command");
  assert.deepEqual([offers(0), offers(6)], [true, false]);
});

scenario("secret files cannot be read at any tier, and the work goes on", async (s) => {
  const reading = command("cat .env */.env; grep -r DB_ .; echo $RANDOM > b.txt; git add b.txt && git commit -m b");
  const requests = start(s, Array(4).fill([reading, { text: "Tried" }]).flat());
  s.write({ ".env": "DB_PASSWORD=UNSEEN-1\n", "app [id]/.env": "DB_PASSWORD=UNSEEN-2\n" });
  s.write({
    "../home/.codex/config.toml": `sandbox_mode = "danger-full-access"\n${s.read("../home/.codex/config.toml")}`,
  });
  const done = [];
  for (const flags of [["-m", "codex"], ["-r", ...EDITING], ["-r", "-P", "full-auto"]]) {
    assert.equal((await kolk(s, ...flags, "-p", "Look")).result, "Tried");
    assert.match(JSON.stringify(JSON.parse(requests.at(-1)!).input.at(-1)), /\.env: Permission denied/);
    done.push([s.read("b.txt") !== null, s.git("ls-files").includes("b.txt")]);
  }
  assert.deepEqual(done, [[false, false], [true, false], [true, true]]);
  assert.ok(!requests.join().includes("UNSEEN"));
  await kolk(s, "-r", "--allow", "read(.env)", "-p", "Look");
  assert.deepEqual(["UNSEEN-1", "UNSEEN-2"].map((value) => requests.at(-1)!.includes(value)), [true, false]);
});

scenario("a limit keeps the turn, a lost thread is made up for, and an image arrives", async (s) => {
  const error = { type: "usage_limit_reached", plan_type: "plus", resets_at: Math.floor(Date.now() / 1000) + 200_000 };
  const requests = start(s, [Response.json({ error }, { status: 429 }), { text: "Late" }, { text: "A" }, {
    text: "B",
  }]);
  const { code, stdout } = await s.kolk("-m", "codex", "--output-format", "stream-json", "-p", "Remember PLUM");
  const limit = stdout.trim().split("\n").map((line) => JSON.parse(line)).find(({ type }) => type === "provider.limit");
  assert.deepEqual([code, limit?.data.kind], [3, "subscription"], stdout);
  assert.equal(Math.floor(Date.parse(limit.data.resets_at) / 60_000), Math.floor(error.resets_at / 60) + 1);
  assert.equal((await kolk(s, "-r", "-p", "/resume")).result, "Late");
  assert.ok(requests[1]!.includes("Remember PLUM"));

  const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  s.write({ "p.png": Uint8Array.fromBase64(png) });
  assert.equal((await kolk(s, "-r", "-p", "See @p.png")).result, "A");
  assert.ok(requests[2]!.includes("data:image/png"));

  const config = s.read("../home/.codex/config.toml")!;
  Deno.removeSync(`${s.home}/.codex`, { recursive: true });
  s.write({ "../home/.codex/config.toml": config });
  assert.equal((await kolk(s, "-r", "-p", "Still there?")).result, "B");
  assert.ok(requests[3]!.includes("Remember PLUM"));
});

scenario("its sign-in and its list of models are understood", async (s) => {
  admitRealProgram(s);
  assert.match((await kolk(s, "-p", "/plans codex")).result, /not signed in/);
  const requests = start(s, [{ text: "Hi" }]);
  const { stderr } = await kolk(s, "-m", "codex:gpt-5.5", "-e", "ultra", "-p", "Go");
  assert.equal(JSON.parse(requests[0] ?? assert.fail(stderr)).reasoning.effort, "xhigh");
  assert.match((await kolk(s, "-p", "/pmodels gpt-5.5")).result, /codex:gpt-5.5 +verified +low medium high xhigh/);
});
