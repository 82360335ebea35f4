import assert from "node:assert/strict";
import { KOLK, scenarioWithPython as scenario, type Scratch, until } from "../support/scratch.ts";
import { call, type Reply, say } from "../support/scripted_model.ts";
import { PseudoTerminal } from "./pseudo_terminal.ts";

const [CTRL_C, CTRL_D, CTRL_Z, ESC, UP, DOWN] = ["\x03", "\x04", "\x1a", "\x1b", "\x1b[A", "\x1b[B"];
const PROMPT = "> ";
const APPROVAL = "and a reason] ";
const TOUCH = call("bash", { command: "touch ran" });
const ASK = call("ask", { question: "Which?", options: ["Tea", "Coffee"] });

const start = (s: Scratch, ...args: string[]) => new PseudoTerminal(s, [...KOLK, ...s.flags, "--plain", ...args]);
const prompts = (s: Scratch) => s.server.messages.filter(({ role }) => role === "user").map(({ content }) => content);

/** Serves a model that works on its first reply until it is released. */
function slowModel(s: Scratch, first: Reply) {
  const { promise, resolve } = Promise.withResolvers<Reply>();
  const server = s.serve((_, index) => index ? undefined : promise);
  s.after(() => resolve(first));
  return { asked: () => until("a request", () => server.requests.length), release: () => resolve(first) };
}

scenario("an approval takes y, a no with a reason, and Ctrl+D as a no", async (s) => {
  const write = (path: string) => call("write", { path, content: "a" });
  const server = s.serve([write("a"), write("b"), write("c")]);
  const kolk = start(s, "-p", "Go");
  await kolk.on(APPROVAL, "y\r");
  await kolk.on("→ write b");
  await kolk.on(APPROVAL, "yes, but first\r");
  await kolk.on("Answer y or n.", "no, use tabs\r");
  await kolk.on("→ write c");
  await kolk.on(APPROVAL, CTRL_D);
  assert.equal(await kolk.exitCode(), 0);
  assert.deepEqual(["a", "b", "c"].map((name) => s.read(name)), ["a", null, null]);
  assert.match(server.results[1]!, /use tabs/);
});

scenario("an approval shows the rule that a letter keeps", async (s) => {
  s.serve(["ls", "mkdir a", "mkdir b", "ls a"].map((command) => call("bash", { command })));
  const kolk = start(s, "-p", "Go");
  await kolk.on("r: yes, and allow read-only");
  await kolk.on(APPROVAL, "r\r");
  await kolk.on("everywhere: allow bash(mkdir *)");
  await kolk.on(APPROVAL, "P\r");
  assert.equal(await kolk.exitCode(), 0);
  assert.match((await s.prompt("/rules")).stdout, /mkdir \*\) +this project\n.*@read-only\) +every project/);
});

for (const args of [["Go"], ["-p", "Go"]]) {
  scenario(`keys typed ahead approve nothing, nor does the end of their sentence: ${args.join(" ")}`, async (s) => {
    const model = slowModel(s, TOUCH);
    const kolk = start(s, ...args);
    await model.asked();
    await kolk.type("y\r");
    model.release();
    await kolk.on("Allow this bash call?", "sorr");
    await kolk.on(APPROVAL, "y\r");
    await kolk.on("answer again", "\r");
    await kolk.on("Done.");
    assert.equal(s.read("ran"), null);
  });
}

scenario("a shell command is not sent to the model", async (s) => {
  const server = s.serve([]);
  const kolk = start(s);
  await kolk.on(PROMPT, "!git status\r");
  await kolk.on("only in the full-screen interface");
  assert.equal(server.requests.length, 0);
});

scenario("a line entered during a turn is the next prompt, and Up recalls it", async (s) => {
  const model = slowModel(s, say("First."));
  const kolk = start(s, "Go");
  await model.asked();
  await kolk.type("And then\r");
  await kolk.on("Queued");
  model.release();
  await kolk.on("Done.");
  await kolk.on(PROMPT, UP);
  await kolk.on("And then", " again\r");
  await kolk.on("Done.");
  assert.deepEqual(prompts(s), ["Go", "And then", "And then again"]);
});

scenario("a paste is one prompt that only Enter sends, whether the terminal marks it or not", async (s) => {
  s.serve([]);
  const kolk = start(s);
  await kolk.on(PROMPT, "See \x1b[200~one\r\ttwo\r\x1b[201~");
  await kolk.on("two", "three\r");
  await kolk.on("Done.");
  await kolk.on(PROMPT, "four\rfive");
  await kolk.on("five");
  // An Enter within the same instant would count as a part of the paste.
  await new Promise((resolve) => setTimeout(resolve, 200));
  await kolk.type("\r");
  await kolk.on("Done.");
  assert.deepEqual(prompts(s), ["See one\n\ttwo\nthree", "four\nfive"]);
});

scenario("Ctrl+C stops a turn, an approval and a question; it clears a line, and then leaves", async (s) => {
  const server = s.serve([{ stop: "hang" }, TOUCH, ASK]);
  const kolk = start(s, "Go");
  await until("a request", () => server.requests.length);
  await kolk.type("Later\r");
  await kolk.on("Queued", CTRL_C);
  await kolk.on("Interrupted.");
  await kolk.on("> Later", "\r");
  await kolk.on(APPROVAL, CTRL_C);
  await kolk.on("Interrupted.");
  await kolk.on(PROMPT, "Ask\r");
  await kolk.on("Coffee", CTRL_C);
  await kolk.on("Interrupted.");
  await kolk.on(PROMPT, "half");
  await kolk.on("half", CTRL_C);
  await kolk.on(PROMPT, CTRL_C);
  assert.deepEqual([await kolk.exitCode(), server.requests.length, s.read("ran")], [0, 3, null]);
});

scenario("a question takes the arrow keys, and Esc dismisses it", async (s) => {
  const server = s.serve([ASK, ASK]);
  const kolk = start(s, "-p", "Go");
  await kolk.on("Coffee", `${DOWN}\r`);
  await kolk.on("→ ask");
  await kolk.on("Coffee", ESC);
  assert.equal(await kolk.exitCode(), 0);
  assert.match(server.results.join("\n"), /^Coffee\n.*dismissed/);
});

scenario("a digit picks an option, but not within a sentence, and neither does that sentence's Enter", async (s) => {
  const server = s.serve([ASK]);
  const kolk = start(s, "-p", "Go");
  await kolk.on("Coffee", `wait${ESC}[D1\r`);
  // Text that follows an Enter immediately would count as a paste.
  await new Promise((resolve) => setTimeout(resolve, 200));
  await kolk.type("2");
  assert.equal(await kolk.exitCode(), 0);
  assert.deepEqual(server.results, ["Coffee"]);
});

scenario("Ctrl+D leaves and restores the terminal, and a closed terminal ends kolk", async (s) => {
  s.serve([TOUCH]);
  const left = new PseudoTerminal(s, [
    "sh",
    "-c",
    '"$@"; echo "exit $?"; stty -a',
    "sh",
    ...KOLK,
    ...s.flags,
    "--plain",
  ]);
  const [atPrompt, inDialog] = [start(s), start(s, "Go")];
  await left.on(PROMPT, CTRL_D);
  await left.on("exit 0");
  await left.on(" icanon");
  await atPrompt.on(PROMPT);
  await inDialog.on(APPROVAL);
  await Promise.all([atPrompt.close(), inDialog.close()]);
  assert.deepEqual([await atPrompt.exitCode(), await inDialog.exitCode(), s.read("ran")], [129, 129, null]);
});

scenario("Ctrl+Z and fg come back to the prompt and to a dialog", async (s) => {
  s.serve([TOUCH]);
  const script = '"$@"; echo first stop; fg >/dev/null; echo second stop; fg >/dev/null';
  const kolk = new PseudoTerminal(s, ["bash", "-mc", script, "bash", ...KOLK, ...s.flags, "--plain"]);
  await kolk.on(PROMPT, `Go${CTRL_Z}`);
  await kolk.on("first stop");
  await kolk.on("> Go", "\r");
  await kolk.on(APPROVAL, CTRL_Z);
  await kolk.on("second stop");
  await kolk.on(APPROVAL, "y\r");
  await kolk.on("Done.");
  await kolk.on(PROMPT, CTRL_D);
  assert.deepEqual([await kolk.exitCode(), s.read("ran")], [0, ""]);
});

scenario("the trust prompt: a no warns above the input line, and a yes is remembered", async (s) => {
  s.serve([say("Hi."), TOUCH]);
  s.settings({ security: { allowRules: ["allow bash(touch *)"] } }, s.path(".kolk/settings.json"));
  const refused = start(s);
  await refused.on("[y/N] ", "n\r");
  await refused.on("kolk: ");
  await refused.on(PROMPT, CTRL_D);
  assert.equal(await refused.exitCode(), 0);
  assert.doesNotMatch(refused.output, /> (?:(?!\[J).)*kolk: /s);

  const trusted = start(s, "-p", "Hi");
  await trusted.on("[y/N] ", "y\r");
  assert.equal(await trusted.exitCode(), 0);
  assert.deepEqual([(await s.prompt("Go")).code, s.read("ran")], [0, ""]);
});

scenario("a command's progress cannot act on the terminal", async (s) => {
  const name = "a\x1b]0;title\x07";
  s.settings(JSON.stringify({ mcpServers: { [name]: { command: "true" } } }));
  const kolk = start(s, "-p", `/mcp ${name}`);
  await kolk.exitCode();
  assert.ok(kolk.output.includes("starting a\\u{1b}]0;title\\u{7}"), JSON.stringify(kolk.output));
  assert.ok(!kolk.output.includes(name));
});
