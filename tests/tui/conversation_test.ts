import assert from "node:assert/strict";
import { AUTO, scenarioWithPython as scenario, until } from "../support/scratch.ts";
import { call, fail, type Reply, say } from "../support/scripted_model.ts";
import { bash, write } from "../undo/support.ts";
import { ctrl, DOWN, ESC, liveReply, mouse, open, PAGE_UP, pause, prompts, UP } from "./support.ts";

scenario("text from a model, a file or a command stays text", async (s) => {
  const hostile = "{bold}a{/bold} \x1b[2J\x1b]0;owned\x07 \x9b31m 日本 🎉 end";
  s.write({ f: hostile });
  s.serve([bash("cat f; exit 1"), say(`**Now** ${hostile}`)]);
  const ui = await open(s, AUTO, { columns: 120 });
  let title = "";
  ui.terminal.onTitleChange((given) => title = given);
  await ui.send("Go");
  await ui.shows(String.raw`Now {bold}a{/bold} \u{1b}[2J\u{1b}]0;owned\u{7} \u{9b}31m 日本 🎉 end`);
  assert.deepEqual([title, ui.text.includes("❯ Go"), /✗ bash cat f/.test(ui.text)], ["", true, true]);
});

scenario("an approval shows the diff, and takes a yes, a no with a reason, all edits, and a rule", async (s) => {
  s.write({ a: "old\n" });
  s.serve([write("a", "new\n"), write("b", ""), write("c", ""), write("d", ""), bash("mkdir e"), bash("mkdir f")]);
  const ui = await open(s);
  await ui.send("Go");
  await ui.shows(/1 -old\n +1 \+new/);
  assert.equal(s.read("a"), "old\n");
  await ui.answer("changes `a`", "y");
  await ui.answer("changes `b`", "n");
  await ui.answer("do instead", "use tabs\r");
  await ui.answer("changes `c`", "a");
  await ui.answer("allow bash(mkdir *)", "k");
  await ui.answer("For this session", "s");
  await ui.shows(/Done\.[^]*Changed: a, c, d[^]*auto-approve/);
  assert.match(s.server.results[1]!, /use tabs/);
  assert.deepEqual([s.read("b"), Deno.statSync(s.path("f")).isDirectory, ui.output.includes("\x07")], [
    null,
    true,
    true,
  ]);
});

scenario("keys under way when an approval comes up go to the composer, and answer nothing", async (s) => {
  const { promise, resolve } = Promise.withResolvers<Reply>();
  s.serve((_, index) => index ? undefined : promise);
  const ui = await open(s);
  await ui.send("Go");
  await ui.type("sorr");
  await ui.shows("sorr");
  resolve(bash("touch ran"));
  await ui.type("y");
  await ui.shows("Allow this?");
  await ui.type("y");
  await ui.shows("sorryy");
  await pause(1100);
  await ui.type(ESC);
  await ui.shows("Done.");
  assert.deepEqual([s.read("ran"), ui.draft], [null, "sorryy"]);
});

scenario("words at an approval or a question never say yes, also after a pause", async (s) => {
  s.serve([write("a", "1"), call("ask", { question: "Which?", options: ["Tea", "Coffee"] }), write("b", "1")]);
  const ui = await open(s);
  await ui.send("Go");
  await ui.answer("Allow this?", "a");
  await ui.type("lso wait ");
  await ui.shows(() => ui.draft === "also wait");
  await pause(1200);
  for (const keys of ["y", "ou"]) await ui.type(keys).then(() => pause(30));
  await ui.shows(() => ui.draft === "also wait you");
  await pause(1200);
  await ui.type("\r");
  await ui.answer("❯ 1 Tea", "use water");
  await ui.shows(() => ui.draft === "use water");
  await ui.type("\r");
  await ui.answer("changes `b`", "draft");
  await ui.shows(() => ui.draft === "draft");
  await pause(1200);
  await ui.type("y");
  await ui.shows(/Done\.[^]*· ask ·/);
  assert.match(JSON.stringify(s.server.messages), /reason: also wait you.*dismiss.*use water/);
  assert.deepEqual([s.read("a"), s.read("b"), ui.draft], [null, "1", "draft"]);
});

scenario("an approval says how much of its command is out of sight, and a turn is not left by /new", async (s) => {
  s.serve([bash(`touch HIDDEN${"\n".repeat(40)}ls`)]);
  const ui = await open(s);
  await ui.send("Go");
  await ui.shows(/↑ \d+ more rows above/);
  await ui.type("\x1b[1;5H");
  await ui.shows("  touch HIDDEN");
  await ui.send("/new");
  await ui.shows("A turn is running");
});

scenario("a question takes a digit, arrows and Enter, and Esc is no choice", async (s) => {
  const ask = (question: string) => call("ask", { question, options: ["Tea", "Coffee"] });
  s.serve(["One?", "Two?", "Three?"].map(ask));
  const ui = await open(s);
  await ui.send("Go");
  await ui.answer("One?\n❯ 1 Tea", "2");
  await ui.answer("Two?\n❯ 1 Tea", `${DOWN}${UP}\r`);
  await ui.answer("Three?\n❯ 1 Tea", ESC);
  await ui.shows("Done.");
  assert.deepEqual(s.server.results.map((result) => /Tea|Coffee|dismiss/.exec(result)?.[0]), [
    "Coffee",
    "Tea",
    "dismiss",
  ]);
});

scenario("typing steers a turn, and Esc stops it and gives back what never arrived", async (s) => {
  s.serve([bash("until [ -e go ]; do sleep 0.05; done"), write("kept", "1"), bash("echo begun; sleep 60")]);
  const ui = await open(s, AUTO);
  await ui.send("Go");
  await ui.shows("● bash until");
  await ui.send("and be brief");
  s.write({ go: "" });
  await ui.shows(/\n +begun/);
  await ui.send("too late");
  await ui.type(ESC);
  await ui.shows(() => ui.text.includes("Interrupted.") && ui.draft === "too late");
  assert.deepEqual([prompts(s), s.read("kept")], [["Go", "and be brief"], "1"]);
});

scenario("a failed turn leaves the screen and the draft", async (s) => {
  const { promise, resolve } = Promise.withResolvers<Response>();
  s.serve((_, index) => index ? undefined : promise);
  const ui = await open(s);
  await ui.send("Go");
  await ui.type("next thought");
  await ui.shows("next thought");
  resolve(fail(400, "no such thing"));
  await ui.shows("no such thing");
  await ui.type("\r");
  await ui.shows("Done.");
  assert.equal(prompts(s).at(-1), "next thought");
});

scenario("the composer takes several lines, pastes, history, a search and the editor", async (s) => {
  s.env.EDITOR = `sh -c 'echo Editing; read -r typed; printf " $typed" >> "$0"'`;
  const long = Array.from({ length: 30 }, (_, n) => `line ${n}`).join("\n");
  const ui = await open(s);
  await ui.type(`one\x1b[13;2utwo \x1b[200~${long.replaceAll("\n", "\r")}\x1b[201~`);
  await ui.shows(() => ui.draft === "one\ntwo [Paste 1: 30 lines]");
  assert.equal(s.server.requests.length, 0);
  await ui.type("\r");
  await ui.shows("Done.");
  await ui.send("second");
  await ui.idle();
  await ui.type(UP);
  await ui.shows(() => ui.draft === "second");
  await ui.type(ctrl("g"));
  await ui.shows(() => ui.terminal.buffer.active.type === "normal" && ui.text.includes("Editing"));
  await ui.type("edited\r");
  await ui.shows(() => ui.draft === "second edited");
  await ui.type(`${ctrl("r")}line 7`);
  await ui.shows("filter: line 7");
  await ui.type("\r");
  await ui.gone("narrow");
  await ui.type("\r");
  await until("the third request", () => s.server.requests.length === 3);
  assert.deepEqual(prompts(s), [`one\ntwo ${long}`, "second", `one\ntwo ${long}`]);
});

scenario("a slash and an at sign complete, and a bang runs a command that the model then knows of", async (s) => {
  s.repository({ "src/billing/invoice.ts": "", ".gitignore": "invoices.log\n" });
  s.write({ "invoices.log": "" });
  const ui = await open(s);
  await ui.type("/effo");
  await ui.shows("❯ /effort");
  await ui.type("\r");
  await ui.answer("● medium", "hig\r");
  await ui.shows(/· high ·/);
  await ui.send("!echo $((6*7))");
  await ui.shows(/✓ ! echo.*\n +42/);
  await ui.type("See @invo");
  await ui.shows("❯ src/billing/invoice.ts");
  assert.doesNotMatch(ui.text, /invoices.log/);
  await ui.type("\t");
  await ui.send("now");
  await ui.shows("Done.");
  assert.match(prompts(s).join("|"), /42\|[^]*\nsrc\/billing\/invoice.ts\n[^]*See @src\/billing\/invoice.ts now$/);
});

scenario("scrolled up, the screen holds still while text arrives", async (s) => {
  const reply = liveReply();
  s.serve([reply.response]);
  const ui = await open(s);
  await ui.send("Go");
  const lines = (from: number) => Array.from({ length: 60 }, (_, n) => `line ${from + n}\n\n`).join("");
  reply.say(lines(0));
  await ui.shows("line 59");
  await ui.type(PAGE_UP + mouse(64, 0, 0));
  await ui.shows("more below");
  const held = ui.lines.slice(0, 15);
  reply.say(lines(60));
  reply.end();
  await ui.idle();
  assert.deepEqual(ui.lines.slice(0, 15), held);
  await ui.type("\x1b[1;5F");
  await ui.shows("line 119");
});

scenario("a drag copies text as it was written, a click unfolds, and /copy takes the answer", async (s) => {
  const code = `if (a) {\n  ${"word ".repeat(20)}end();\n}`;
  const answer = `Here:\n\n\`\`\`js\n${code}\n\`\`\``;
  s.serve([bash("echo folded$((1+1)); seq 3"), say(answer)]);
  const ui = await open(s, AUTO);
  await ui.send("Go");
  await ui.shows("tokens in");
  const at = (text: string) => ui.lines.findIndex((line) => line.includes(text));
  await ui.type(mouse(0, 0, at("if (a)")) + mouse(32, 30, at("end()") + 1) + mouse(0, 30, at("end()") + 1, "m"));
  await ui.shows("Copied");
  assert.equal(ui.clipboard, code);

  assert.doesNotMatch(ui.text, /folded2/);
  await ui.type(mouse(0, 5, at("✓ bash")) + mouse(0, 5, at("✓ bash"), "m"));
  await ui.shows("folded2");
  await ui.send("/copy");
  await ui.shows(() => ui.clipboard === answer);
});

scenario("Esc Esc goes back to an earlier turn, with its files, and its prompt in the composer", async (s) => {
  s.serve([say("First answer."), write("a", "1"), say("Second answer.")]);
  const ui = await open(s, AUTO);
  for (const prompt of ["First", "Second"]) {
    await ui.send(prompt).then(() => ui.shows(`${prompt} answer.`)).then(() => ui.idle());
  }
  await ui.type(ESC + ESC);
  await ui.answer("Undo this turn", "\r");
  await ui.shows(() => ui.draft === "Second");
  assert.doesNotMatch(ui.text, /more below/);
  assert.deepEqual([s.read("a"), /First answer/.test(ui.text), /Second answer/.test(ui.text)], [null, true, false]);
});

scenario("/new and /resume switch sessions, and keep the tier and the model", async (s) => {
  s.serve([say("Hi."), bash("echo a; echo b"), say("About marmalade.")]);
  const ui = await open(s);
  await ui.send("/full-auto");
  await ui.shows("· full-auto");
  await ui.send("hello");
  await ui.shows("Hi.");
  await ui.idle();
  await ui.send("Could you please explain the kitchen? Thanks.");
  await ui.shows("Explain the kitchen ──");
  await ui.send("/new");
  await ui.gone("marmalade");
  await ui.send("Another matter entirely");
  await ui.shows(/Done\.[^]*Another matter entirely ──[^]*full-auto/);
  assert.deepEqual(prompts(s), ["Another matter entirely"]);
  await ui.send("/sessions search MARMALADE");
  await ui.answer("❯ Explain the kitchen", "\r");
  await ui.shows(/❯ hello[^]*✓ bash echo a[^]*About marmalade/);
  await ui.type(ctrl("d"));
  assert.equal(await ui.exited, 0);
  const [, id] = /kolk --session (\w+)/.exec(ui.text)!;
  assert.match((await s.kolk("-s", id!, "-p", "/copy")).stdout, /About marmalade/);
});

scenario("a key's dialog outlasts the turn, and holds the keys while an approval comes up", async (s) => {
  const { promise, resolve } = Promise.withResolvers<Reply>();
  const reply = liveReply();
  s.serve((_, index) => index ? reply.response : promise);
  const ui = await open(s);
  await ui.send("Go");
  await ui.send("/key");
  await ui.shows("Paste an API key");
  resolve(write("a", "1"));
  await ui.shows("awaiting approval");
  await ui.type("yyy");
  await ui.shows("•••");
  await ui.type(ESC);
  await ui.answer("Allow this?", "y");
  await ui.shows("✓ write a");

  await ui.send("/key");
  await ui.shows("Paste an API key");
  reply.say("Written.");
  reply.end();
  await ui.shows("Changed: a");
  await ui.type("abcd");
  await ui.shows("••••");
  assert.equal(ui.draft.includes("abcd"), false);
});

scenario("an approval comes back after a command's own question", async (s) => {
  s.serve([write("a", "1")]);
  const ui = await open(s);
  await ui.send("Go");
  await ui.shows("Allow this?");
  await ui.send("/key");
  await ui.shows("Paste an API key");
  await ui.type(ESC);
  await ui.answer("Allow this?", "y");
  await ui.shows("Changed: a");
});

scenario("the wait for another process's command ends with that command", async (s) => {
  const { promise, resolve } = Promise.withResolvers<Reply>();
  const long = Array.from({ length: 2000 }, (_, n) => `word${n}`).join(" ");
  s.serve((_, index) => index < 2 ? say(`${long} end${index}`) : promise);
  const ui = await open(s);
  for (const index of [0, 1]) await ui.send("Go").then(() => ui.shows(`end${index}`)).then(() => ui.idle());
  const compacted = s.kolk("-r", "-p", "/compact");
  await ui.shows("summarising");
  resolve(say("Two long answers."));
  assert.match((await compacted).stdout, /Compacted/);
  await ui.idle();
});
