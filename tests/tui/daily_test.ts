// What the screen shows of the work, and the ways to give it input.
import assert from "node:assert/strict";
import { PNG } from "../extensions/mcp/support.ts";
import { AUTO, KOLK, scenarioWithPython as scenario, until } from "../support/scratch.ts";
import { call, fail, say } from "../support/scripted_model.ts";
import { bash, write } from "../undo/support.ts";
import { ctrl, ESC, open, pause, prompts, SHIFT_TAB, Ui, UP } from "./support.ts";

const WAIT = bash("until [ -e go ]; do sleep 0.05; done");
const paste = (text: string) => `\x1b[200~${text}\x1b[201~`;

scenario("an edit shows its diff with numbered context, and a command its end and its real status", async (s) => {
  s.write({ "a.py": "one = 1\ntwo = 2\nthree = 3\n" });
  s.serve([
    call("edit", { path: "a.py", old: "two = 2", new: "two = 22" }),
    bash("seq 10"),
    bash("(echo broken; exit 3) | tail -1"),
    bash("echo worse; exit 2"),
  ]);
  const ui = await open(s, AUTO, { rows: 40 });
  await ui.send("Go");
  await ui.shows("Done.");
  assert.match(
    ui.text,
    /✓ edit a\.py {2}\+1 −1\n {2}1 {2}one = 1\n {2}2 -two = 2\n {2}2 \+two = 22\n {2}3 {2}three = 3\n/,
  );
  assert.match(ui.text, /✓ bash seq 10.*\n {2}… 7 more lines · Ctrl\+O unfolds\n {2}8\n {2}9\n {2}10\n/);
  assert.match(ui.text, /! bash .*exit 3 in the pipeline.*\n {2}broken\n✗ bash .*exit 2.*\n {2}worse\n/);
  assert.match(s.server.results[2]!, /earlier command in the pipeline exited with code 3/);
});

scenario("entries unfold one at a time, with a key that can be rebound", async (s) => {
  s.settings({ keybindings: { unfold: "Ctrl+E", nonsense: "ctrl+x", search: "r" } });
  s.serve([bash("seq 101 106"), bash("seq 201 206")]);
  const ui = await open(s, AUTO, { rows: 40, columns: 120 });
  await ui.shows(/keybindings\.nonsense is ignored[^]*keybindings\.search is ignored/);
  await ui.send("Go");
  await ui.shows(/Ctrl\+E unfolds[^]*Done\./);
  for (const shown of [["202"], ["102"], []]) {
    await ui.type(ctrl("e"));
    await ui.shows(() => ["102", "202"].filter((line) => ui.text.includes(`  ${line}\n`)).join() === shown.join());
  }
  await ui.type("?");
  await ui.shows(/Ctrl\+E +expand one entry/);
});

scenario("the todo list stays in view until it is done", async (s) => {
  const todo = (...items: string[]) => call("todo", { items });
  s.serve([
    todo("[x] read", "[>] change", "[ ] test"),
    bash("seq 99"),
    WAIT,
    todo("[x] read", "[x] change", "[x] test"),
  ]);
  const ui = await open(s, AUTO);
  await ui.send("Go");
  await ui.shows(/● bash until[^]*Todo: 1 of 3 done\n {2}☑ read\n {2}▶ change\n {2}☐ test\n/);
  s.write({ go: "" });
  await ui.shows(() => ui.text.includes("Done.") && !ui.text.includes("Todo:"));
});

scenario("Tab queues prompts and commands for after the turn, and Up takes one back", async (s) => {
  s.serve([WAIT]);
  const ui = await open(s, AUTO, { rows: 40 });
  await ui.send("Go");
  await ui.shows("● bash until");
  for (const text of ["second", "/effort high", "third", "mistake"]) {
    await ui.type(text);
    await ui.shows(() => ui.draft === text);
    await ui.type("\t");
    await ui.shows(() => !ui.draft.includes(text));
  }
  await ui.type(UP);
  await ui.shows(() => ui.draft === "mistake" && ui.text.includes("queued: third"));
  s.write({ go: "" });
  await ui.shows(/❯ third[^]*Done\.[^]*· high ·/);
  assert.deepEqual([prompts(s), s.server.requests.length], [["Go", "second", "third"], 4]);
});

scenario("a queue is given back, not run, after a turn that fails", async (s) => {
  s.serve([WAIT, fail(400, "no")]);
  const ui = await open(s, AUTO);
  await ui.send("Go");
  await ui.shows("● bash until");
  await ui.type("now commit it");
  await ui.shows(() => ui.draft === "now commit it");
  await ui.type("\t");
  await ui.shows("queued: now commit it");
  s.write({ go: "" });
  await ui.shows(() => ui.draft === "now commit it" && !ui.text.includes("queued:"));
  assert.deepEqual(prompts(s), ["Go"]);
});

scenario("a side question and a shell command run beside a turn, and only the command is remembered", async (s) => {
  s.serve(({ body }, index) =>
    JSON.stringify(body).includes("side question") ? say("**Aside**.") : index ? undefined : WAIT
  );
  const ui = await open(s, AUTO, { rows: 40 });
  await ui.send("Go");
  await ui.shows("● bash until");
  await ui.send("/btw why wait?");
  await ui.shows("\nAside.");
  assert.deepEqual(s.server.messages.map(({ role }) => role), ["system", "user", "assistant", "user"]);
  await ui.send("!echo mine; touch go");
  await ui.shows(/\n {2}mine\n[^]*Done\./);
  await ui.idle();
  await ui.send("Next");
  await until("the next turn", () => prompts(s).includes("Next"));
  assert.match(prompts(s).join("|"), /^Go\|I ran `echo mine; touch go`:\nmine\|Next$/);
});

scenario("Shift+Tab reaches plan mode, and full-auto only with a confirmation", async (s) => {
  const ui = await open(s);
  for (const status of [/code · .* auto-approve/, /plan · .* · ask ·/, /Switch to full-auto\?/, /code · .* · ask ·/]) {
    await ui.type(SHIFT_TAB);
    await ui.shows(status);
  }
  for (const status of [/· auto-approve/, /plan · /, /Switch to full-auto\?/]) {
    await ui.type(SHIFT_TAB);
    await ui.shows(status);
  }
  await ui.type("y");
  await ui.shows(/code · .* · full-auto ·/);
});

scenario("a dragged image and a pasted one are sent, and another dragged file becomes a mention", async (s) => {
  s.write({ "../my shot.png": Uint8Array.fromBase64(PNG), "notes.txt": "NOTE" });
  s.write({ "../bin/wl-paste": `#!/bin/sh\ncat "${s.root}/my shot.png"\n` });
  Deno.chmodSync(s.path("../bin/wl-paste"), 0o755);
  Object.assign(s.env, { WAYLAND_DISPLAY: "none", PATH: `${s.root}/bin:${s.env.PATH}` });
  const ui = await open(s, [], { columns: 160 });
  await ui.type(paste(`${s.root}/my\\ shot.png '${s.path("notes.txt")}' `) + ctrl("v"));
  await ui.shows(() => ui.draft === `[Image 1: my shot.png] @${s.path("notes.txt")} [Image 2]`);
  await ui.send("compare");
  await ui.shows("Done.");
  const sent = JSON.stringify(s.server.messages);
  assert.deepEqual([sent.split(PNG).length - 1, sent.includes("NOTE")], [2, true]);
});

scenario("a mention outside the project asks first", async (s) => {
  s.write({ "../yes.txt": "SHOWN", "../no.txt": "HIDDEN" });
  const ui = await open(s, [], { columns: 120 });
  await ui.send("Compare @../yes.txt and @../no.txt please");
  await ui.answer("yes.txt` is outside the project", "y");
  await ui.answer("no.txt` is outside the project", ESC);
  await ui.shows("Done.");
  assert.deepEqual(["SHOWN", "HIDDEN"].map((word) => prompts(s)[0]!.includes(word)), [true, false]);
});

scenario("vim keys edit the draft, and Esc still stops a turn", async (s) => {
  s.settings({ vim: true });
  s.serve([WAIT]);
  const ui = await open(s, AUTO);
  await ui.type("fix the bug");
  await ui.type(ESC);
  await ui.shows("NORMAL");
  await ui.type("bbcwthis");
  await ui.shows(() => ui.draft === "fix this bug" && !ui.text.includes("NORMAL"));
  await ui.type("\r");
  await ui.shows("● bash until");
  await ui.type(ESC);
  await ui.shows("Interrupted.");
});

scenario("the / list starts with the daily commands, and /help fits two screens", async (s) => {
  const ui = await open(s, [], { rows: 48 });
  await ui.type("/");
  await ui.shows(/\/model +Every day.*\n.*\/diff .*\n.*\/undo .*\n.*\/plan .*\n.*\/review /);
  await ui.type("help\r");
  await ui.shows(/❯ \/help[^]*\/review[^]*Permissions[^]*More help/);
});

scenario("/commit offers the files that the session changed, and its command commits just those", async (s) => {
  s.repository({ "a.txt": "a\n", "mine.txt": "old\n" });
  s.write({ "mine.txt": "MINE\n" });
  s.serve([write("a.txt", "b\n"), write("new [1].txt", "FRESH\n"), say("Done."), say("Change a")]);
  const ui = await open(s, AUTO, { columns: 160 });
  await ui.send("Go");
  await ui.shows("Done.");
  await ui.idle();
  await ui.send("/commit");
  await ui.answer("this session changed (a.txt, new [1].txt)?", "1");
  await ui.shows("git commit -m 'Change a'");
  assert.deepEqual(["+FRESH", "MINE"].map((text) => prompts(s)[0]!.includes(text)), [true, false]);
  await s.spawn(["sh", "-c", ui.lines.find((line) => line.includes("git commit"))!]).done;
  assert.equal(s.git("status", "--short"), " M mine.txt\n");
});

scenario("the first screen does not say to start an Ollama that is running", async (s) => {
  s.serve([], { wire: "ollama", routes: { "/api/tags": { models: [] } } });
  const ui = new Ui(s, KOLK, { rows: 40 });
  await ui.shows(/No model yet[^]*Ollama is running/);
  await pause(50);
  assert.doesNotMatch(ui.text, /ollama serve/);
});

scenario("/redo can be typed straight after /undo, over the prompt that came back", async (s) => {
  s.serve([write("b.txt", "b")]);
  const ui = await open(s, AUTO);
  await ui.send("Make b");
  await ui.shows("Done.");
  await ui.send("/undo");
  await ui.shows(/reverses this[^]*❯ Make b/);
  await ui.type("/redo\r");
  await until("the file", () => s.read("b.txt") === "b");
  assert.equal(s.server.requests.length, 2);
});

scenario("an earlier turn keeps its diff and its receipt after /undo", async (s) => {
  s.write({ "a.txt": "one\ntwo\n" });
  s.serve([call("edit", { path: "a.txt", old: "two", new: "three" }), say("Edited."), write("b.txt", "b")]);
  const ui = await open(s, AUTO, { rows: 40 });
  await ui.send("Edit");
  await ui.shows("Changed: a.txt");
  await ui.send("Write");
  await ui.shows("Changed: b.txt");
  await ui.send("/undo");
  await ui.shows(/1 +one[^]*Edited\.\s+Changed: a\.txt[^]*Undid/);
});
