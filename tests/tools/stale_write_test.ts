import assert from "node:assert/strict";
import { scenario, type Scratch } from "../support/scratch.ts";
import { call, MODEL, type Reply, say } from "../support/scripted_model.ts";

const MINE = "one\ntwo\nmine\n";
const read = (args = {}) => call("read", { path: "a.txt", ...args });
const bash = (command: string) => call("bash", { command });
const EDIT = call("edit", { path: "a.txt", old: "two", new: "2" });
const WRITE = call("write", { path: "a.txt", content: "new\n" });

/** A turn with these replies. Text among them is what the user saves at that point. */
async function turn(s: Scratch, steps: (Reply | string)[], prompt = "Go", options = {}) {
  const left = [...steps];
  s.serve(() => {
    while (typeof left[0] === "string") s.write({ "a.txt": left.shift() as string });
    return left.shift() as Reply ?? say("Done.");
  });
  await s.turn(prompt, options);
}

const CASES: Record<string, [(Reply | string)[], "refused" | "written"]> = {
  "a save after a read": [[read(), MINE], "refused"],
  "a save after cat": [[bash("cat a.txt"), MINE], "refused"],
  "a save after a write": [[call("write", { path: "a.txt", content: "first\n" }), MINE], "refused"],
  "a save that an edit came after": [[read(), MINE, EDIT], "refused"],
  "a save that a command came after": [[read(), MINE, bash("sed -i s/one/1/ a.txt")], "refused"],
  "a save outside the lines that were read again": [[read(), MINE, read({ limit: 1 })], "refused"],
  "a save during an unrelated command": [[read(), bash("sh editor.sh")], "refused"],
  "a file that was missing": [[bash("rm a.txt"), read(), MINE], "refused"],
  "a save that was read": [[read(), MINE, WRITE, read({ limit: 2 }), read({ offset: 3 })], "written"],
  "a save that was printed": [[read(), MINE, bash("cat a.txt")], "written"],
  "a save that changed nothing": [[read(), "one\ntwo\n"], "written"],
  "the model's own edit and commands": [[read(), EDIT, bash("echo 3 >>a.txt"), bash("sed -i 1d *.txt")], "written"],
  "a formatter": [[read(), bash("sh format.sh")], "written"],
  "a file that was never seen": [[MINE], "written"],
};

for (const [name, [steps, outcome]] of Object.entries(CASES)) {
  scenario(`write is ${outcome} after ${name}`, async (s) => {
    s.write({ "a.txt": "one\ntwo\n", "editor.sh": "echo mine >>a.txt", "format.sh": "sed -i 's/.*/  &;/' a.txt" });
    await turn(s, [...steps, WRITE]);
    assert.match(s.server.results.at(-1)!, outcome === "refused" ? /changed since you saw it/ : /^Replaced/);
    assert.equal(s.read("a.txt")!.includes("mine"), outcome === "refused");
  });
}

scenario("a mention counts as a look, also after a resume and in a fork", async (s) => {
  s.write({ "a.txt": "one\n" });
  await turn(s, [], "Explain @a.txt");
  await turn(s, [MINE, WRITE], "Go", { resume: "latest" });
  const original = await s.open({ resume: "latest" });
  await original.command("/sessions fork");
  await original.session.close();
  await turn(s, [WRITE], "Go", { resume: "latest" });
  assert.equal(s.read("a.txt"), MINE);
  await turn(s, [WRITE], "Replace @a.txt", { resume: "latest" });
  assert.equal(s.read("a.txt"), "new\n");
});

scenario("what a hook does to a written file is no reason to refuse the next write", async (s) => {
  s.settings({ hooks: { PostToolUse: [{ hooks: [{ type: "command", command: "echo licence >>a.txt" }] }] } });
  await turn(s, [call("write", { path: "a.txt", content: "first\n" }), WRITE]);
  assert.equal(s.read("a.txt"), "new\nlicence\n");
});

scenario("a guided model must see a line that was saved meanwhile before it replaces it", async (s) => {
  const source = (body: string) => `def f():\n    rate = ${body}\n    return rate\n`;
  s.write({ "a.py": source("1") });
  s.settings({ models: { options: { [MODEL]: { guided: true } } } });
  const replies = [
    source("1").replace("return rate", "return -rate"),
    source("7").replace("return rate", "return -rate"),
  ];
  s.serve(({ body }) => {
    if (body.response_format) return say("{}");
    if (replies.length === 2) s.write({ "a.py": source("7") });
    return say(replies.length ? `a.py\n\`\`\`python\n${replies.shift()}\`\`\`` : "Done.");
  });
  await s.turn("Negate the result of f in @a.py");
  assert.equal(s.read("a.py"), "def f():\n    rate = 7\n    return -rate\n");
});
