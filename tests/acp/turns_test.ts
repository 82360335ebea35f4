import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import * as fc from "fast-check";
import { changeOf } from "../../src/server/acp/tool_calls.ts";
import { maskedDiff } from "../../src/tools/files/masked_diff.ts";
import { PNG } from "../extensions/mcp/support.ts";
import { bash, plan, write } from "../orchestration/plans.ts";
import { leakIn, MASK, TOKEN } from "../support/fake_secrets.ts";
import { AUTO, scenario } from "../support/scratch.ts";
import { call, fail, MODEL, type Reply, say } from "../support/scripted_model.ts";
import { diffsOf, Editor, pick, script, textsOf } from "./editor.ts";

const lines = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");

scenario("a turn streams its thoughts, calls, diffs, plan and answer, and stdout has only the protocol", async (s) => {
  s.repository({ "a.txt": lines(20), "old.txt": "before" });
  s.serve([
    { reasoning: "Look first.", text: "Reading.", calls: [{ name: "read", args: { path: "a.txt", offset: 3 } }] },
    call("todo", { items: ["[x] read", "[>] edit", "[ ] test"] }),
    write("a.txt", lines(20).replace("line 2\n", "two\n").replace("line 19\n", "")),
    call("edit", { path: "old.txt", old: "before", new: "after" }),
    write("new/b é.txt", "fresh\n"),
    call("edit", { path: "a.txt", old: "not there at all", new: "x" }),
    bash("echo '```*out*'"),
    say("All done, **really**."),
  ]);
  const editor = await Editor.open(s, AUTO);
  assert.deepEqual([editor.hello.protocolVersion, editor.hello.agentInfo?.name], [1, "kolk"]);
  assert.equal(await editor.prompt("Change it"), "end_turn");

  assert.equal(editor.text("agent_thought_chunk"), "Look first.");
  assert.match(editor.text(), /^Reading\.All done, \*\*really\*\*\.\n\n> Check: unverified/);
  assert.equal(editor.text("user_message_chunk"), "");
  assert.equal(new Set(editor.all("agent_message_chunk").map(({ messageId }) => messageId)).size, 3);
  assert.deepEqual(editor.all("plan")[0]!.entries.map(({ content, status }) => [content, status]), [
    ["read", "completed"],
    ["edit", "in_progress"],
    ["test", "pending"],
  ]);
  const [read, , replaced, edited, created, missed, command] = editor.cards;
  assert.deepEqual(editor.cards.map(({ kind }) => kind), ["read", "think", "edit", "edit", "edit", "edit", "execute"]);
  assert.deepEqual([read!.title, read!.states], ["read a.txt", ["pending", "in_progress", "completed"]]);
  assert.deepEqual(read!.locations, [{ path: s.path("a.txt"), line: 3 }]);
  assert.deepEqual(diffsOf(replaced!), [
    [s.path("a.txt"), lines(5), lines(5).replace("line 2", "two")],
    [s.path("a.txt"), "line 16\nline 17\nline 18\nline 19\nline 20\n", "line 16\nline 17\nline 18\nline 20\n"],
  ]);
  assert.deepEqual(replaced!.locations, [{ path: s.path("a.txt"), line: 2 }]);
  assert.deepEqual(diffsOf(edited!), [[s.path("old.txt"), "before", "after"]]);
  assert.deepEqual(diffsOf(created!), [[s.path("new/b é.txt"), null, "fresh\n"]]);
  assert.deepEqual([missed!.status, diffsOf(missed!)], ["failed", []]);
  assert.deepEqual(textsOf(command!), ["````\n```*out*\n````"]);
  assert.equal(editor.all("session_info_update").at(-1)!.title, "Change it");
  assert.equal(editor.all("usage_update").at(-1)!.size, 32768);

  assert.deepEqual(await editor.leave(), { code: 0, stderr: "" });
  const sent = editor.stdout.trimEnd().split("\n").map((line) => JSON.parse(line));
  assert.ok(sent.every(({ jsonrpc }) => jsonrpc === "2.0"));
  assert.equal(sent[1].result.sessionId, editor.sessionId, "an update came before its session was known");
});

scenario("links, embedded texts and images reach the model, with secrets masked", async (s) => {
  s.repository({
    "it's a.txt": lines(9),
    "saved.ts": "\ufeffsaved text\r\n",
    "draft.ts": "on disk\n",
    "src/inner.ts": "",
    "denied.txt": "kept back\n",
  });
  s.settings({ security: { allowRules: ["deny read(denied.txt)"] } });
  s.serve([], { window: 131072 });
  const uri = (name: string, rest = "") => pathToFileURL(s.path(name)).href + rest;
  const link = (uri: string) => ({ type: "resource_link", uri, name: "x" } as const);
  const embedded = (uri: string, text: string) => ({ type: "resource", resource: { uri, text } } as const);
  const editor = await Editor.open(s);
  const told = () => JSON.stringify(s.server.messages.at(-1));

  await editor.prompt("See", link(uri("it's a.txt", "#L2:3")), "and", link(uri("src")), link("https://example.com/x"));
  assert.match(told(), /lines 2-3\)\\n```\\nline 2\\nline 3\\n```.*inner\.ts.*and @src https:\/\/example\.com\/x/);

  await editor.prompt(
    embedded(uri("saved.ts"), "saved text\n"),
    embedded(uri("draft.ts"), `unsaved @saved.ts ${TOKEN}\n`),
    embedded(uri("it's a.txt", "#L4-4"), "selected"),
    embedded(uri("denied.txt"), "kept back\n"),
    embedded("untitled:big", lines(9000)),
  );
  for (const part of ["saved text", `unsaved @saved.ts ${MASK}`, "a.txt:4-4\\n```\\nselected"]) {
    assert.ok(told().includes(part), part);
  }
  assert.deepEqual([leakIn(told(), TOKEN), /on disk|kept back|line 9000/.test(told())], [undefined, false]);
  assert.match(editor.text(), /untitled:big was truncated after line \d+[^]*@denied\.txt/);

  const image = (data: string) => ({ type: "image", mimeType: "image/png", data } as const);
  await editor.prompt(image(PNG));
  assert.ok(told().includes(`data:image/png;base64,${PNG}`));

  const requests = s.server.requests.length;
  await assert.rejects(editor.prompt("Look", image("bm8gaW1hZ2U=")), { code: -32602, message: /is not a PNG, JPEG/ });
  await assert.rejects(editor.prompt({ type: "audio", mimeType: "audio/wav", data: "" }), /Audio is not supported/);
  await assert.rejects(editor.prompt({ type: "resource", resource: { uri: uri("a.pdf"), blob: "" } }), /is neither/);
  await assert.rejects(editor.prompt(" "), /prompt is empty/);
  assert.equal(s.server.requests.length, requests);
});

scenario("a turn's end has its stop reason, and a failure is an error that the session outlives", async (s) => {
  s.settings({ agent: { maxToolIterations: 1 }, check: "false", models: { options: { [MODEL]: { vision: false } } } });
  const editor = await Editor.open(s, AUTO, { session: { notices: {} } });
  const turn = (...replies: (Reply | Response)[]) => (script(s, ...replies), editor.prompt("Go"));
  await assert.rejects(turn(fail(400, { message: "no such knob" })), { code: -32603, message: /no such knob/ });
  assert.equal(editor.text(), "");

  assert.equal(await turn({ text: "Half an", finish: "length" }), "max_tokens");
  assert.match(editor.text(), /^Half an\n\n> The answer was cut off/);

  editor.answer = pick("0");
  assert.equal(await turn(call("list", {}), call("glob", { pattern: "*" })), "max_turn_requests");
  assert.match(editor.asked[0]!.toolCall.title!, /1 tool round\. Continue\?/);

  assert.equal(await turn(write("a.txt", "x")), "end_turn");
  assert.match(editor.text(), /> Check: red \(false\)/);
  assert.equal(editor.cards[1]!.title, "check: false");

  await editor.prompt("What is it?", { type: "image", mimeType: "image/png", data: PNG });
  assert.match(editor.all("notice").map(({ title }) => title).join(), /Image not attached: .* has no vision/);
  assert.match(JSON.stringify(s.server.messages.at(-1)), /which you cannot see/);
});

scenario("a run's rights are asked for once, and each task has a card", async (s) => {
  s.repository({ "x.txt": "start\n" });
  plan(s, [{ id: "a", steps: [write("a.txt", "a\n")] }, { id: "b", kind: "research", steps: [fail(400, "no")] }]);
  const editor = await Editor.open(s, ["--mode", "agent"]);
  editor.answer = pick("once");
  assert.equal(await editor.prompt("Go"), "end_turn");
  assert.deepEqual(editor.cards.map(({ title, status }) => [title, status]), [
    ["subagent a, b", "failed"],
    ["a: job-a", "completed"],
    ["b: job-b", "failed"],
    ["permissions for this run", "completed"],
  ]);
  assert.match(textsOf(editor.asked[0]!.toolCall)[0]!, /change files in worktrees/);
  assert.equal(s.read("a.txt"), "a\n");
});

Deno.test("a diff of one hunk gives back both texts, whatever they and the file's name hold", () => {
  const bits = [
    "a",
    "\n",
    "\r\n",
    "\r",
    "--- x",
    "+++ y",
    "@@ -1 +1 @@",
    "\\ No newline",
    "\ufeff",
    "\u2028",
    " ",
    "diff --git ",
  ];
  const text = fc.array(fc.constantFrom(...bits), { maxLength: 3 }).map((parts) => parts.join(""));
  const name = fc.constantFrom("a.txt", 'a "b".txt', "a\tb", "a\nb", "é\\");
  fc.assert(
    fc.property(name, text, text, (path, before, after) => {
      fc.pre(before !== after);
      const view = maskedDiff(path, before, after, (text) => text);
      assert.ok(view.kind === "diff");
      const change = changeOf({ id: "1", name: "write", args: { path }, summary: "" }, view.patch, "/p");
      assert.deepEqual(diffsOf(change), [[`/p/${path}`, before, after]]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
