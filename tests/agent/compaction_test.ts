import assert from "node:assert/strict";
import { statedWindow } from "../../src/providers/overflow.ts";
import { scenario, type Scratch } from "../support/scratch.ts";
import { call, fail, type Reply, say, type Seen, type ServerOptions } from "../support/scripted_model.ts";

const TASK = "Read every file, code word marmalade";
const LONG = "A long answer, in words that differ: " +
  Array.from({ length: 400 }, (_, i) => `w${i.toString(36)}x`).join(" ");
const isSummary = ({ body }: Seen) => !body.tools?.length || body.tool_choice === "none";
const textOf = (request: Seen | undefined) => JSON.stringify(request!.body.messages);

/** A server that plays `steps`, answers summary requests apart, and refuses what passes its real window. */
function serve(
  s: Scratch,
  steps: Reply[],
  options: ServerOptions & { real?: number; refusal?: string; summary?: () => Reply | Response } = {},
) {
  const { window = 8192, real = window, summary = () => say("NOTES of the model.") } = options;
  const { refusal = `This model's maximum context length is ${real} tokens.` } = options;
  const waiting = [...steps];
  const refused: Seen[] = [];
  const server = s.serve((request) => {
    if (request.bytes / 4 <= real) return isSummary(request) ? summary() : waiting.shift();
    refused.push(request);
    return fail(400, refusal);
  }, { ...options, window });
  return Object.assign(server, { refused });
}

function reads(s: Scratch, count: number): Reply[] {
  return Array.from({ length: count }, (_, i) => {
    s.write({ [`f${i}.txt`]: `line of file number ${i}\n`.repeat(150) });
    return call("read", { path: `f${i}.txt` });
  });
}

/** Their weight is in the arguments, so dropping output frees nothing. */
const writes = (count: number) =>
  Array.from(
    { length: count },
    (_, i) => call("write", { path: `w${i}.txt`, content: "some words here\n".repeat(200) }),
  );

for (const wire of ["openai", "ollama"] as const) {
  scenario(`a long turn drops old output, rarely and with no request (${wire})`, async (s) => {
    const server = serve(s, reads(s, 12), { wire });
    const { status, driver } = await s.turn(TASK);
    const compactions = driver.all("context.compacted");
    assert.deepEqual([status, server.refused.length, server.requests.length], ["ok", 0, 13]);
    assert.ok(compactions.length > 0 && compactions.length <= 4, `${compactions.length} compactions`);
    assert.match(compactions[0]!.gave_up!, /dropped the output of \d+ older steps/);
    assert.equal(server.messages[1].content, TASK);
    assert.match(server.results.at(-1)!, /file number 11/);
    const logged = s.log.filter(({ type }) => type === "compaction");
    assert.deepEqual([logged.length, logged[0].kind], [compactions.length, "emergency"]);
  });

  scenario(`a summary is asked for on the cached prefix, is counted, and keeps task and list (${wire})`, async (s) => {
    const todo = call("use", { name: "todo", args: { items: [{ content: "Boil the oranges", status: "pending" }] } });
    const server = serve(s, [todo, ...writes(16)], { wire });
    const { status, driver } = await s.turn(TASK);
    assert.deepEqual([status, server.refused.length], ["ok", 0]);
    const index = server.requests.findIndex(isSummary);
    const [before, asked] = [server.requests[index - 1]!.body, server.requests[index]!.body];
    assert.deepEqual(asked.tools, before.tools);
    assert.deepEqual(asked.messages.slice(0, -2), before.messages.slice(0, asked.messages.length - 2));
    assert.equal(driver.all("usage.reported").length, server.requests.length);
    assert.ok(!driver.all("message.delta").some(({ text }) => text.includes("NOTES")));
    assert.ok(server.requests.filter(isSummary).length > 1);
    assert.match(server.messages[1].content, /NOTES[^]*Files changed: w0.txt[^]*\[ \] Boil the oranges/);
    assert.equal(server.messages[3].content, TASK);

    await s.turn("Go on", { resume: "latest" });
    assert.match(textOf(server.requests.at(-1)), /Boil the oranges.*marmalade/);
  });
}

const USELESS = {
  "empty": () => say(""),
  "a call": () => call("write", { path: "never", content: "x" }),
  "a call as text": () => say('<tool_call>{"name": "list", "arguments": {}}</tool_call>'),
  "endless": () => ({ text: "and so on, ".repeat(900), stop: "hang" as const }),
  "an error": () => fail(400, "no"),
};
for (const [kind, summary] of Object.entries(USELESS)) {
  scenario(`a summary that is ${kind} gives way to the facts`, async (s) => {
    const server = serve(s, [call("bash", { command: "exit 3" }), ...writes(8)], { summary });
    const { status, driver } = await s.turn(TASK);
    assert.deepEqual([status, s.read("never")], ["ok", null]);
    assert.match(server.messages[1].content, /so far:\nFiles changed: w0.txt.*\nCommands run: exit 3 \(failed\)/);
    assert.match(driver.all("context.compacted")[0]!.gave_up!, /with a list/);
  });
}

for (const refusal of [undefined, "context_length_exceeded"]) {
  scenario(`a window smaller than the server claimed is learnt (${refusal ?? "with its size"})`, async (s) => {
    const server = serve(s, reads(s, 12), { window: 131_072, real: 4096, refusal });
    assert.equal((await s.turn(TASK)).status, "ok");
    assert.ok(server.refused.length <= (refusal ? 3 : 1), `${server.refused.length} refusals`);
    assert.match(textOf(server.requests.at(-1)), /marmalade/);
  });
}

scenario("one round that is too big alone loses its middle, or gives way to a summary", async (s) => {
  s.write({ big: Array.from({ length: 3000 }, (_, i) => `an ordinary line ${i}`).join("\n") });
  const server = serve(s, [call("read", { path: "big" })], { window: 131_072, real: 4096 });
  assert.equal((await s.turn(TASK)).status, "ok");
  assert.match(server.results[0]!, /line 0\n[^]*left out[^]*offset/);

  const second = serve(s, [call("write", { path: "huge", content: "some words\n".repeat(4000) })]);
  assert.equal((await s.turn(TASK)).status, "ok");
  assert.match(textOf(second.requests.at(-1)), /Files changed: huge.*marmalade/);
});

scenario("a server that refuses everything is given up on", async (s) => {
  const steps = reads(s, 4);
  const server = s.serve((_, index) => steps[index] ?? fail(400, "context_length_exceeded"));
  assert.match((await s.turn(TASK)).reason!, /too long/);
  assert.ok(server.requests.length <= steps.length + 5);
});

scenario("a prompt that only the server finds too long leaves the conversation as it was", async (s) => {
  const server = serve(s, [say(LONG), say(LONG)]);
  const driver = await s.open();
  for (const prompt of ["One", "Two"]) await driver.turn(prompt);
  assert.match((await driver.turn("somewhat ".repeat(4000))).reason!, /too long/);
  await driver.turn("Three");
  assert.deepEqual(server.messages.slice(1).map(({ content }) => content), ["One", LONG, "Two", LONG, "Three"]);
});

scenario("a reply that the window cut off is asked for again, with room", async (s) => {
  const steps = reads(s, 3);
  const usage = { prompt_tokens: 6000, completion_tokens: 2192 };
  const frame = { choices: [{ delta: { content: "It be" }, finish_reason: "length" }], usage };
  const cut = new Response(`data: ${JSON.stringify(frame)}\n\ndata: [DONE]\n\n`);
  s.serve([...steps, cut, say("Whole.")], { window: 8192 });
  const { status, result, driver } = await s.turn(TASK);
  assert.deepEqual([status, result, driver.all("message.discarded").length], ["ok", "Whole.", 1]);
});

scenario("the settings say when a turn starts with a compaction, and what stays", async (s) => {
  s.settings({ session: { compactionThreshold: 3000, compactionKeepRecent: 3 } });
  const server = serve(s, [1, 2, 3, 4, 5].map((n) => say(`${n} ${LONG}`)), { window: 32_768 });
  const driver = await s.open();
  let turns = 0;
  while (!driver.all("context.compacted").length && turns < 6) await driver.turn(`Prompt ${++turns}`);
  const { kind, tokens_before } = driver.all("context.compacted")[0]!;
  assert.ok(kind === "auto" && tokens_before > 3000 && tokens_before < 4200, `${tokens_before}`);
  assert.match(server.messages[1].content, /NOTES[^]*Prompt 1/);
  assert.deepEqual(
    server.messages.slice(3).map(({ content }) => content),
    [`Prompt ${turns - 1}`, `${turns - 1} ${LONG}`, `Prompt ${turns}`],
  );
});

scenario("with the mechanism off, nothing is compacted", async (s) => {
  s.env.KOLK_WITHOUT = "compaction";
  serve(s, writes(12));
  const { status, driver } = await s.turn(TASK);
  assert.deepEqual([status, driver.all("context.compacted")], ["failed", []]);
});

scenario("/compact takes a focus, and /compact undo brings all back, also after later turns", async (s) => {
  const server = serve(s, [say(LONG), say("Second.")]);
  const driver = await s.open();
  const said = async (line: string) => JSON.stringify((await driver.command(line)).view);
  assert.match(await said("/compact"), /Nothing to compact/);
  assert.match(await said("/compact undo"), /no compaction/);
  for (const prompt of ["One", "Two"]) await driver.turn(prompt);
  assert.match(await said("/compact the oranges"), /summarised 2 older messages/);
  assert.match(server.messages.at(-1).content, /keep this: the oranges/);
  await driver.turn("Three");
  assert.doesNotMatch(textOf(server.requests.at(-1)), /A long answer/);
  assert.match(await said("/compact undo"), /undone/);
  await driver.turn("Four");
  assert.deepEqual(
    server.messages.slice(1).map(({ content }) => content),
    ["One", LONG, "Two", "Second.", "Three", "Done.", "Four"],
  );
});

scenario("/context shows the server's count, also after a resume, and asks the model nothing", async (s) => {
  const server = serve(s, reads(s, 1));
  await s.turn(TASK);
  const { view } = await (await s.open({ resume: "latest" })).command("/context");
  assert.ok(view.kind === "table");
  const tokens = Object.fromEntries(view.rows.map(([part, count]) => [part, Number(count)]));
  const beyond = tokens["in use (measured)"] - server.requests[1]!.bytes / 4;
  assert.ok(beyond > 0 && beyond < 10 && tokens["tool output"] > 500, JSON.stringify(tokens));
  assert.deepEqual([tokens.window, server.requests.length], [8192, 2]);
});

scenario("todo reads a list however it is written", async (s) => {
  const forms = [
    ["[x] a", "b"],
    "- [x] a\n- [ ] b",
    "[X] a\n2. b",
    '[{"task": "a", "done": true}, {"task": "b"}]',
    [{ id: 1, content: "a", status: "completed" }, { step: "b", status: "pending" }],
    { a: "done", b: false },
  ];
  for (const items of forms) assert.deepEqual(await s.calls([["todo", { items }]]), ["Todo list:\n[x] a\n[ ] b"]);
  const [cleared, missing] = await s.calls([["todo", { items: [] }], ["todo", {}]]);
  assert.match(`${cleared}|${missing}`, /empty.*items: missing/);
});

Deno.test("statedWindow() finds the window in a refusal, and no other number", () => {
  const refusals = [
    "This model's maximum context length is 4096 tokens. However, you requested 9000 tokens",
    "request (9000 tokens) exceeds the available context size (4096 tokens), try increasing it",
    "Trying to keep the first 9000 tokens. However, the model is loaded with context length of only 4096 tokens",
    "prompt is too long: 9000 tokens > 4,096 maximum",
  ];
  assert.deepEqual(refusals.map(statedWindow), [4096, 4096, 4096, 4096]);
  assert.equal(statedWindow("request of 9000 tokens exceeds the available context size"), undefined);
});

scenario("/compact leaves a conversation that its summary would not shorten", async (s) => {
  const server = serve(s, [say("A."), say("B."), say(LONG)]);
  const driver = await s.open();
  for (const prompt of ["One", "Two"]) await driver.turn(prompt);
  assert.match(JSON.stringify(await driver.command("/compact")), /Nothing to compact/);
  await driver.turn("Three");
  assert.equal(server.messages[2].content, "A.");
});

scenario("words that steered an earlier turn outlast a compaction, and are shown again on a resume", async (s) => {
  const steering = "Never touch the marzipan";
  const driver = await s.open();
  s.server.script = async (request, index) => {
    if (index === 0) await driver.session.send({ type: "turn.steer", data: { prompt: steering } });
    return isSummary(request) ? say("NOTES of the model.") : index ? say(LONG) : call("list", {});
  };
  for (const prompt of [TASK, "Second", "Third", "Fourth"]) await driver.turn(prompt);
  await driver.command("/compact");
  await driver.turn("Fifth");
  assert.match(s.server.messages[1].content, new RegExp(`earlier requests:\\n- ${TASK}\\n- ${steering}\\n`));
  const shown = (await driver.session.reader()).transcript().filter(({ type }) => type === "notice");
  assert.deepEqual(shown, [{ type: "notice", data: { message: `Sent during the turn: ${steering}` } }]);
});
