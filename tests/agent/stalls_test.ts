import assert from "node:assert/strict";
import { announcesAction, repeatsPhrase } from "../../src/agent/stalls.ts";
import { assertAppendOnly, scenario, until } from "../support/scratch.ts";
import { call, fail, say, shown } from "../support/scripted_model.ts";

const WRITE = call("write", { path: "a", content: "a" });
const AS_TEXT = say(
  'Writing it.\n<tool_call>{"name": "write", "arguments": {"path": "a", "content": "a"}}</tool_call>',
);

Deno.test("an announced step is told from an answer", () => {
  const announced = [
    "I'll create a.txt now.",
    "The sign is wrong. Let me fix that:",
    "Next, I’ll run the tests",
    "I will write app.py:\n```py\nx = 1\n```",
    "I have created a.txt.",
    "Let's start by reading app.py.",
    "I'll begin by exploring the project.",
    "I will now update app.py. Please hold on.",
    "I'll do the following:\n1. Read app.py\n2. Fix it",
    "I have fixed the bug.",
    "The file app.py has been updated.",
    "I ran the tests and they all pass.",
    "Reading app.py now...",
    "The sign is wrong. Now fixing app.py.",
    "I'm running `npm test` now.",
    "Searching for the failing test…",
  ];
  const answers = [
    "It is a lock. Let me know if you want more.",
    "I'll explain: it is a lock.",
    "I'll fix it if you tell me which.",
    "Shall I? I'll run it once you say so.",
    "I'll write a function:\n```py\ndef f(): ...\n```",
    "Let me check. It is fine.",
    "I have fixed the bug:\n```py\nx = 1\n```",
    "There are two:\n1. a lock\n2. a queue",
    "Reply so:\n> I'll fix the typo.",
    "Let me list the options:\n- a lock\n- a queue",
    "Let's look at how it works:\n1. It reads\n2. It writes",
    "I should add that this only works on Linux.",
    "I should make clear that it is untested.",
    "Hello! Let's begin!",
    "The callback fires after the file has been created.",
    "According to git log, app.py has been updated twice.",
    "Reading files is slow...",
    "Running the tests works now.",
    "Adding a lock fixes it.",
    "I'm running on Linux.",
    "It prints:\nReading app.py...",
  ];
  assert.deepEqual([...announced, ...answers].filter((text) => announcesAction(text, false)), announced);
  assert.equal(announcesAction("I have created a.txt.", true), false);
});

Deno.test("repetition is told from long text", () => {
  assert.ok(repeatsPhrase(`Start. ${"I will look at it again. ".repeat(200)}I wi`));
  assert.ok(repeatsPhrase("我需要检查文件。".repeat(500)));
  assert.ok(repeatsPhrase(Array.from({ length: 300 }, (_, index) => `${index}. Check it again.\n`).join("")));
  assert.ok(repeatsPhrase(Array.from({ length: 50 }, (_, index) => `Then see point ${index}. `).join("").repeat(15)));
  assert.ok(repeatsPhrase("the ".repeat(1000)) && !repeatsPhrase(`\`\`\`\n${"yes\n".repeat(1000)}`));
  assert.ok(
    !repeatsPhrase(Array.from({ length: 500 }, (_, index) => `row ${index}`).join("\n")) &&
      !repeatsPhrase("null, ".repeat(1000)),
  );
});

const STALLS = {
  "empty": say(" "),
  "intent-nudge": say("I'll create the file now."),
  "tool-correction": say('You can do it so:\n{"name": "write", "arguments": {"path": "b", "content": "b"}}'),
  "repetition": { text: "And again. ".repeat(400), stop: "hang" as const },
  "thinking": { reasoning: Array.from({ length: 2000 }, (_, index) => `step ${index}`).join(), stop: "hang" as const },
};

for (const [kind, stalled] of Object.entries(STALLS)) {
  scenario(`a reply that stalls (${kind}) is logged and asked again, twice at most`, async (s) => {
    const server = s.serve([stalled, WRITE], { window: 8192 });
    const { status, driver } = await s.turn();
    const shown = driver.all("message.completed").filter(({ nudged }) => nudged).length;
    assert.deepEqual([status, s.read("a"), s.read("b")], ["ok", "a", null]);
    assert.deepEqual([shown, driver.all("message.discarded").length], /nudge|correction/.test(kind) ? [1, 0] : [0, 1]);
    assert.deepEqual(s.log.filter(({ type }) => type === "retry").map((line) => line.kind), [kind]);
    assert.ok(server.requests.at(-1)!.bytes < 4000);
    assertAppendOnly(server);
    if ("stop" in stalled) await until("the hang-up", () => server.hangUps);

    const stubborn = s.serve(() => stalled, { window: 8192 });
    const again = await s.turn();
    assert.deepEqual([stubborn.requests.length, again.status], [3, "failed"]);
    assert.match(again.driver.all("warning")[0]!.message, /even when asked again/);
  });
}

scenario("silence fails the turn, after a change as after a mere look", async (s) => {
  for (const first of [WRITE, call("list", {})]) {
    s.serve((_, index) => index ? say("") : first);
    assert.equal((await s.turn()).status, "failed");
  }
});

scenario("a call as text stays off the screen, enters the history clean, and needs the same permission", async (s) => {
  const server = s.serve([AS_TEXT, undefined, AS_TEXT]);
  assert.deepEqual([(await s.turn("Go", { tier: "ask" })).status, s.read("a")], ["needs_approval", null]);
  const { driver } = await s.turn();
  assert.equal(driver.all("message.delta").map(({ text }) => text).join(""), "Writing it.\nDone.");
  assert.deepEqual([server.messages[2].content, server.messages[2].tool_calls[0].function.name, s.read("a")], [
    "Writing it.",
    "write",
    "a",
  ]);
});

scenario("text that was held back and is no call is shown after all", async (s) => {
  const answer = 'Here:\n```json\n{"name": "shop", "version": "1.0.0"}\n```';
  s.serve([say(answer)]);
  const { result, driver } = await s.turn();
  assert.deepEqual([result, driver.all("message.delta").map(({ text }) => text).join("")], [answer, answer]);
});

for (const wire of ["ollama", "openai"] as const) {
  scenario(`a model that takes no tools gets them in its prompt (${wire})`, async (s) => {
    const replies = [AS_TEXT, say('{"name": "list", "arguments": {}}\n{"name": "read", "arguments": {"path": "a"}}')];
    const server = s.serve(
      ({ body }) => body.tools ? fail(400, "tools param requires --jinja flag") : replies.shift(),
      { wire, routes: { "/api/show": shown(["completion"]) } },
    );
    assert.deepEqual([(await s.turn()).status, s.read("a"), server.requests.length], [
      "ok",
      "a",
      wire === "ollama" ? 3 : 4,
    ]);
    assert.deepEqual(server.messages.map(({ role }) => role), [
      "system",
      "user",
      "assistant",
      "user",
      "assistant",
      "user",
    ]);
    assert.match(server.messages[0].content, /"name":"bash"[^]*<tool_call>/);
    assert.match(server.messages[2].content, /^Writing it.\n<tool_call>\{"name":"write"/);
    server.requests.splice(0, server.requests.length - 3);
    assertAppendOnly(server);
  });
}

scenario("after a misshapen call the next request has a schema, unless the server refuses one", async (s) => {
  const broken = call("write", { path: "a" });
  const ollama = s.serve([broken, say('{"name": "write", "arguments": {"path": "a", "content": "a"}}')], {
    wire: "ollama",
  });
  await s.turn();
  assert.deepEqual([ollama.requests.map(({ body }) => body.format?.properties.arguments.required), s.read("a")], [[
    undefined,
    ["path", "content"],
    undefined,
  ], "a"]);
  const strict = s.serve([broken, fail(400, "no response_format here")]);
  assert.match((await s.turn()).reason!, /every attempt failed/);
  assert.deepEqual(strict.requests.map(({ body }) => body.response_format?.type), [
    undefined,
    "json_schema",
    undefined,
  ]);
});

scenario("one value repeated up to the length limit is a runaway too", async (s) => {
  const server = s.serve([{ text: "null, ".repeat(1000), finish: "length" }]);
  assert.deepEqual([(await s.turn()).result, server.requests[1]!.bytes < 4000], ["Done.", true]);
});

scenario("a call that repeats itself at length is ended once, and runs if it is sent again", async (s) => {
  const writing = (content: string) =>
    say(`<tool_call>${JSON.stringify({ name: "write", arguments: { path: "a", content } })}</tool_call>`);
  for (const [lines, discarded] of [[500, 0], [2000, 1]] as const) {
    const content = "same line\n".repeat(lines);
    s.serve(Array(1 + discarded).fill(writing(content)));
    const { status, driver } = await s.turn();
    assert.deepEqual([status, driver.all("message.discarded").length], ["ok", discarded]);
    assert.ok(s.read("a") === content);
  }
});

scenario("a claim of work is not believed after a failed edit or a mere look", async (s) => {
  const firsts = [call("edit", { path: "a.py", old: "a", new: "b" }), call("bash", { command: "ls" }), WRITE];
  for (const first of firsts) {
    const server = s.serve([first, say("I have updated a.py.")]);
    await s.turn();
    assert.equal(server.requests.length, first === WRITE ? 2 : 3);
  }
});
