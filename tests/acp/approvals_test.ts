import assert from "node:assert/strict";
import { bash, write } from "../orchestration/plans.ts";
import { AUTO, isRunning, scenario, until } from "../support/scratch.ts";
import { call, type Reply } from "../support/scripted_model.ts";
import { diffsOf, Editor, pick, script, textsOf } from "./editor.ts";

scenario("a permission shows its diff or whole command, and an answer holds for as long as it says", async (s) => {
  s.repository({ "a.txt": "one\n" });
  const editor = await Editor.open(s);
  const turn = async (answer: Editor["answer"], ...replies: Reply[]) => {
    script(s, ...replies);
    editor.answer = answer;
    editor.asked.length = 0;
    assert.equal(await editor.prompt("Go"), "end_turn");
    return editor.asked;
  };
  const edit = call("edit", { path: "a.txt", old: "one", new: "two" });
  const broken = () => Promise.reject(new Error("no dialog"));
  for (const answer of [pick("reject"), pick("never offered"), broken]) {
    const { toolCall } = (await turn(answer, edit))[0]!;
    const [card] = editor.cards;
    assert.deepEqual(diffsOf(toolCall), [[s.path("a.txt"), "one\n", "two\n"]]);
    assert.deepEqual([card!.toolCallId, card!.states], [toolCall.toolCallId, ["pending", "failed"]]);
    assert.equal(s.read("a.txt"), "one\n");
  }
  assert.match(editor.text(), /could not show the prompt/);

  assert.equal((await turn(pick("once"), edit, write("b.txt", "b"))).length, 2);
  assert.equal(s.read("a.txt"), "two\n");

  const long = `touch ${"x".repeat(200)}`;
  assert.equal(textsOf((await turn(pick("reject"), bash(long)))[0]!.toolCall)[0], `\`\`\`\n${long}\n\`\`\``);
  const [asked, again] = await turn(pick("session"), bash("touch x"), bash("touch x"));
  assert.equal(again, undefined);
  assert.equal(asked!.options.map(({ kind }) => kind).join(), "allow_once,allow_always,allow_always,reject_once");

  assert.equal((await turn(pick("project"), bash("mkdir -p made"))).length, 1);
  assert.equal((await turn(pick("edits"), write("c.txt", "c"), write("d.txt", "d"))).length, 1);
  assert.equal(editor.all("current_mode_update").at(-1)!.currentModeId, "auto-approve");

  await editor.newSession();
  const later = await turn(pick("reject"), bash("mkdir -p made"), bash("touch x"), write("e.txt", "e"));
  assert.deepEqual(later.map(({ toolCall }) => toolCall.title!.slice(0, 10)), ["bash touch", "write e.tx"]);
});

scenario("the model's question comes as a form, or else as buttons, and a key is never asked for", async (s) => {
  const question = call("ask", { question: "Which one?", options: ["Tabs", "Spaces"] });
  const plain = await Editor.open(s);
  script(s, question, { text: "So." }, question);
  plain.answer = pick("1");
  await plain.prompt("Go");
  assert.equal(s.server.results.at(-1), "Spaces");
  assert.deepEqual(plain.asked[0]!.options.map(({ name }) => name), ["Tabs", "Spaces", "Dismiss"]);
  assert.deepEqual(plain.cards.map(({ status }) => status), ["completed", "completed"]);
  plain.answer = pick("dismiss");
  await plain.prompt("Go");
  assert.match(s.server.results.at(-1)!, /dismissed/);

  const rich = await Editor.open(s, [], { elicitation: { form: {} } });
  script(s, question);
  rich.fill = () => ({ action: "accept", content: { answer: "Tabs" } });
  await rich.prompt("Go");
  assert.deepEqual([s.server.results.at(-1), rich.forms[0]!.message, rich.asked], ["Tabs", "Which one?", []]);
  await rich.prompt("/key openai");
  assert.deepEqual([rich.forms.length, rich.asked], [1, []]);
  assert.match(rich.text(), /in a terminal[^]*No key was given/);
});

scenario("cancel ends a reply, a command and a pending permission, and the session goes on", async (s) => {
  const editor = await Editor.open(s, ["--allow", "bash(*)"]);
  script(s, { text: "Thinking aloud", stop: "hang" });
  const hanging = editor.prompt("Go");
  await editor.next("agent_message_chunk");
  await assert.rejects(editor.prompt("And this"), /A turn is running/);
  await editor.cancel();
  const atOnce = editor.prompt("This instead");
  assert.deepEqual([await hanging, await atOnce], ["cancelled", "end_turn"]);

  script(s, bash("echo $$; sleep 60"));
  const running = editor.prompt("Go");
  const [pid] = /\d+/.exec(textsOf(await editor.next("tool_call_update", ({ content }) => content))[0]!)!;
  await editor.cancel();
  assert.deepEqual([await running, editor.cards[0]!.status, isRunning(pid)], ["cancelled", "failed", false]);

  // One editor sends the cancel and leaves the request open. Another answers the request first.
  let wasWithdrawn = false;
  const silent: Editor["answer"] = (_, signal) => {
    signal.addEventListener("abort", () => wasWithdrawn = true);
    return editor.cancel().then(() => new Promise(() => {}));
  };
  for (const answer of [silent, () => ({ outcome: { outcome: "cancelled" } } as const)]) {
    script(s, write("a.txt", "a"));
    const requests = s.server.requests.length + 1;
    editor.answer = answer;
    assert.equal(await editor.prompt("Go"), "cancelled");
    assert.deepEqual([s.read("a.txt"), s.server.requests.length, editor.cards[0]!.status], [null, requests, "failed"]);
  }
  assert.ok(wasWithdrawn);

  await editor.cancel();
  assert.deepEqual([await editor.prompt("Still there?"), editor.text()], ["end_turn", "Done."]);
});

scenario("when the editor goes, kolk ends its commands and frees the session", async (s) => {
  for (const code of [0, 143]) {
    const editor = await Editor.open(s, AUTO);
    script(s, bash("echo $$ > ../pid; sleep 60"));
    s.write({ "../pid": "" });
    const running = editor.prompt("Go").catch(() => {});
    const pid = await until("the command", () => s.read("../pid"));
    await (code ? editor.child.kill("SIGTERM") : editor.leave());
    assert.deepEqual([(await editor.child.status).code, await editor.stderr, isRunning(pid)], [code, "", false]);
    await running;
    const driver = await s.open({ resume: { id: editor.sessionId }, interactive: true });
    assert.equal((await driver.session.reader()).transcript().at(-2)!.type, "tool.finished");
  }
});
