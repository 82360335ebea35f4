// The help that a model gets depends on its size.
import assert from "node:assert/strict";
import { announcesAction } from "../../src/agent/stalls.ts";
import { sizeOfModel } from "../../src/providers/model_size.ts";
import { WALL_CLOCK } from "../../src/util/time.ts";
import { noise } from "../support/fake_secrets.ts";
import { assertAppendOnly, AUTO, scenario } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";

const LARGE = { model: "claude-opus-5" };

Deno.test("a model's size comes from its parameters, its name, or who runs it", () => {
  for (
    const [id, expected, more] of [
      ["qwen3:8b", "small"],
      ["llama-3.1-8b-instant", "small", { isHosted: true }],
      ["qwen3:latest", "small", { parameters: 8.2e9 }],
      ["qwen3.5:9b", "medium"],
      ["qwen3-coder-30b-a3b", "medium", { window: 262_144 }],
      ["qwen3-coder-30b-a3b", "large", { isHosted: true }],
      ["gpt-oss:120b", "large"],
      ["claude-opus-5", "large"],
      ["mine", "medium"],
      ["mine", "large", { window: 1e6 }],
    ] as const
  ) assert.equal(sizeOfModel({ id, parameters: undefined, window: 32_768, isHosted: false, ...more }), expected, id);
});

Deno.test("an offer, a question or a request is never taken for an announced step", () => {
  for (
    const reply of [
      "This drops the users table. With your go-ahead, I will run the migration.",
      "Paste the stack trace and I'll look into it.",
      "Say the word and I'll delete them.",
      "Once approved, I'll run the migration.",
      "Reply yes to continue. I'll run it right away.",
      "Shall I go on? I'll delete the branch.",
      "Restart the server, then I'll run the tests.",
      "Upload the log. Then I'll check it.",
      "I'll apply it as soon as the backup is done.",
      "Pending a decision on the schema, I'll update the model.",
      "On request, I will remove the old files.",
      "I'll run the migration, but only with your consent.",
    ]
  ) assert.equal(announcesAction(reply, false), false, reply);
  for (
    const reply of [
      "The bug is in sum. Now I'll edit sum.js.",
      "To fix this, I will update the import.",
      "Let me check if the file exists.",
    ]
  ) {
    assert.equal(announcesAction(reply, false), true, reply);
  }
});

scenario("only a small model is nudged, with its words shown and the nudge marked", async (s) => {
  const script = [say("Now I'll create a.txt."), call("write", { path: "a.txt", content: "a" })];
  s.serve(script);
  const medium = await s.turn("Go", { model: "qwen3.5:27b" });
  assert.deepEqual([medium.result, s.read("a.txt")], ["Now I'll create a.txt.", null]);
  const server = s.serve(script);
  const { stdout, stderr } = await s.prompt("Go", ...AUTO);
  assert.deepEqual([stdout, s.read("a.txt")], ["Done.\n", "a"]);
  assert.match(stderr, /Now I'll create a\.txt\.\n.*kolk asked it again/);
  assert.match(server.requests[1]!.body.messages.at(-1).content, /^\[Automatic message from kolk, not from the user\]/);
});

scenario("only a small model's thinking is cut short", async (s) => {
  const reasoning = Array.from({ length: 1200 }, (_, n) => noise(8, n)).join(" ");
  for (const [model, requests] of [["qwen3:8b", 2], ["qwen3.5:27b", 1], [LARGE.model, 1]] as const) {
    const server = s.serve([{ reasoning, text: "It is a race." }]);
    await s.turn("Why?", { model, effort: "low" });
    assert.equal(server.requests.length, requests, model);
  }
});

scenario("a large model gets the full prompt and every tool, and hears when the facts change", async (s) => {
  const server = s.serve([]);
  const turnOn = async (day: number, options = {}) => {
    const driver = await s.open({ ...LARGE, ...options }, {
      clock: { ...WALL_CLOCK, now: () => new Date(2031, 4, day, 12).getTime() },
    });
    await driver.turn("Go");
    await driver.session.close();
    return server.messages.at(-1).content;
  };
  await turnOn(6);
  const { messages: [{ content: system }], tools } = server.requests[0]!.body;
  for (const fact of [s.project, "2031-05-06", "non-interactive", "uncommitted", "side by side"]) {
    assert.ok(system.includes(fact), fact);
  }
  const names = tools.map((tool: { function: { name: string } }) => tool.function.name);
  assert.deepEqual(["todo", "ask", "fetch", "job", "notebook", "subagent"].filter((name) => !names.includes(name)), []);
  assert.equal(await turnOn(6, { resume: "latest" }), "Go");
  assert.match(await turnOn(7, { resume: "latest" }), /Date: 2031-05-07/);
  assert.equal(await turnOn(7, { resume: "latest" }), "Go");
  assertAppendOnly(server);

  await s.turn("Go", { model: "qwen3.5:27b" });
  assert.ok(server.requests.at(-1)!.bytes < 4000);
});

scenario("a large model can delegate in code mode, unless that is turned off", async (s) => {
  const script = [
    call("subagent", { tasks: [{ id: "a", kind: "research", prompt: "Find the port" }] }),
    say("It is 8080."),
  ];
  let server = s.serve(script);
  assert.equal((await s.turn("Go", LARGE)).status, "ok");
  assert.match(server.results[0]!, /It is 8080/);
  s.settings({ orchestration: { enabled: false } });
  server = s.serve(script);
  await s.turn("Go", LARGE);
  assert.match(server.results[0]!, /There is no tool subagent/);
});

scenario("a large model's summary grows with its window", async (s) => {
  const wordsFor = async (model: string) => {
    const server = s.serve([say(Array.from({ length: 900 }, (_, n) => noise(8, n)).join(" "))]);
    s.settings({ models: { options: { [model]: { num_ctx: 200_000 } } } });
    const driver = await s.open({ model });
    for (const prompt of ["Go", "Again"]) await driver.turn(prompt);
    await driver.command("/compact");
    return Number(/at most (\d+) words.*constraints/.exec(server.messages.at(-1).content)![1]);
  };
  assert.ok(await wordsFor(LARGE.model) > 2000 && await wordsFor("qwen3:8b") < 600);
});
