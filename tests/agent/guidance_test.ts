import assert from "node:assert/strict";
import { assertAppendOnly, scenario, type Scratch } from "../support/scratch.ts";
import { call, MODEL, say, type Script } from "../support/scripted_model.ts";

const CALC = "def double(n):\n    return n + 2\n\n\ndef half(n):\n    return n / 2\n";
const MENDED = CALC.replace("+ 2", "* 2");
const block = (code: string, title = "") => `${title}\n\`\`\`\n${code}\n\`\`\``;
const FIX = block("def double(n):\n    return n * 2");

/** A server that says its model has two billion parameters. */
function serveSmall(s: Scratch, script: Script, window = 32768) {
  const routes = { "/v1/models": { data: [{ id: MODEL, max_model_len: window, meta: { n_params: 2e9 } }] } };
  return s.serve(script, { routes });
}

const told = (s: Scratch, request = -1): string => s.server.requests.at(request)!.body.messages.at(-1).content;

scenario("a small model gets the file before the task, and its code block is the edit", async (s) => {
  s.write({ "calc.py": `\ufeff${CALC.replaceAll("\n", "\r\n")}`, "other.py": "print('unrelated')\n" });
  const server = serveSmall(s, [say(`Multiply instead:${FIX}`)]);
  const { status, result, files_changed } = await s.turn("Fix double()");
  assert.deepEqual([status, result, files_changed], ["ok", "Changed calc.py.", ["calc.py"]]);
  assert.equal(s.read("calc.py"), `\ufeff${MENDED.replaceAll("\n", "\r\n")}`);
  assert.equal(server.requests.length, 1);
  assert.equal(server.requests[0]!.body.tools, undefined);
  assert.ok(told(s).startsWith(`calc.py\n\`\`\`\n${CALC}\`\`\`\n\nFix double()`), told(s));
  assert.doesNotMatch(told(s), /unrelated/);
});

scenario("guidance follows the setting, and the mechanism, before the size", async (s) => {
  const hasTools = async () => (await s.turn("Hello"), "tools" in s.server.requests.at(-1)!.body);
  s.serve([]);
  assert.equal(await hasTools(), true);
  s.settings({ models: { options: { [MODEL]: { guided: true } } } });
  assert.equal(await hasTools(), false);
  s.settings({ models: { options: { [MODEL]: { guided: false } } } });
  serveSmall(s, []);
  assert.equal(await hasTools(), true);
  s.settings({});
  s.env.KOLK_WITHOUT = "guidance";
  assert.equal(await hasTools(), true);
});

scenario("a block passes the same permissions as a call", async (s) => {
  s.write({ "calc.py": CALC });
  serveSmall(s, [say(FIX), say("RUN touch ran")]);
  assert.equal((await s.turn("Fix double()", { tier: "ask" })).status, "needs_approval");
  assert.deepEqual([s.read("calc.py"), s.read("ran")], [CALC, null]);
});

scenario("what may not be read is neither shown nor merged into", async (s) => {
  s.write({ "private/calc.py": `${CALC}# hush\n`, "../outside.py": "double = 'hush'\n" });
  Deno.symlinkSync(s.path("../outside.py"), s.path("link.py"));
  s.settings({ security: { allowRules: ["deny read(private/**)"] } });
  const server = serveSmall(s, [say(`private/calc.py${FIX}`)]);
  const { driver, files_changed } = await s.turn("Fix double() in private/calc.py", { tier: "auto-approve" });
  assert.deepEqual(files_changed, []);
  assert.doesNotMatch(JSON.stringify([server.requests.map(({ body }) => body), driver.events]), /hush/);
});

scenario("code in the answer to a question changes nothing", async (s) => {
  s.write({ "calc.py": CALC });
  serveSmall(s, [say(`It should be:\ncalc.py${FIX}`)]);
  const { result } = await s.turn("Why is double() wrong?");
  assert.match(result, /n \* 2/);
  assert.equal(s.read("calc.py"), CALC);
});

scenario("a file that the model has not seen is shown to it, not overwritten", async (s) => {
  s.write({ "calc.py": CALC, "notes.txt": "Keep me.\n" });
  serveSmall(s, [say(block("Guessed.", "notes.txt")), say(FIX)]);
  await s.turn("Fix double()");
  assert.match(told(s), /^notes.txt\n```\nKeep me./);
  assert.deepEqual([s.read("notes.txt"), s.read("calc.py")], ["Keep me.\n", MENDED]);
});

scenario("a new file goes where it was asked for, and commands that are only shown do not run", async (s) => {
  const script = (last: string) => `#!/bin/sh\nset -eu\n${last} "$1"`;
  s.write({ "bin/last.sh": `${script("tail")}\n` });
  serveSmall(s, [say(`Create \`first.sh\`:${block(script("head"))}\nThen:${block("touch ran")}`)]);
  const { files_changed } = await s.turn("Write bin/first.sh, like last.sh");
  assert.deepEqual([files_changed, s.read("bin/first.sh")], [["bin/first.sh"], `${script("head")}\n`]);
});

scenario("a block that was cut off is not written", async (s) => {
  s.write({ "calc.py": CALC });
  serveSmall(s, [{ text: "calc.py\n```\ndef double(n):\n    return n *", finish: "length" }]);
  assert.deepEqual([(await s.turn("Fix double()")).status, s.read("calc.py")], ["stopped", CALC]);
});

scenario("READ, SEARCH and RUN are carried out, and so is a call in a model's own markup", async (s) => {
  s.write({ "a.txt": "f(x) here\n", "b.txt": "bee\n" });
  const server = serveSmall(s, [say("SEARCH F(x)\nREAD `b.txt`\nRUN echo $((6*7))"), call("list", {}), say("Seen.")]);
  assert.equal((await s.turn("Hello")).result, "Seen.");
  assert.equal(told(s, 1), "a.txt:1:f(x) here\n\nb.txt\n```\nbee\n```\n\n$ echo $((6*7))\n42");
  assert.equal(told(s, 2), "a.txt\nb.txt");
  assertAppendOnly(server);
});

scenario("RENAME changes whole words in every file, and only as the user asked", async (s) => {
  s.write({ "a.js": "export const mail = 1;\n", "deep/b.js": "use(user.mail, 'mailto:');\n", "c.js": "User;\n" });
  serveSmall(s, [say("RENAME User mail"), say("RENAME User.mail to email in a.js")]);
  const { files_changed } = await s.turn("Rename the mail field of User to `email`");
  assert.deepEqual([files_changed, s.read("deep/b.js")], [["a.js", "deep/b.js"], "use(user.email, 'mailto:');\n"]);
});

scenario("a model that only talks is asked again, without its own words to copy", async (s) => {
  s.write({ "calc.py": CALC });
  const server = serveSmall(s, [say("You could multiply."), say(FIX)]);
  const { driver } = await s.turn("Fix double()");
  assert.deepEqual([s.read("calc.py"), driver.all("message.discarded").length], [MENDED, 1]);
  assert.ok(told(s, 1).startsWith(told(s, 0)));
  assert.ok(server.requests[1]!.body.temperature > 0);
});

scenario("failing tests are run first and quoted, and the model may not change them", async (s) => {
  const test =
    "from calc import double\n\nFOUR = 4\n\n\ndef test_other():\n    pass\n\n\ndef test_it():\n    assert double(FOUR) == 8\n";
  s.write({ "calc.py": CALC, "test_calc.py": test });
  s.settings({ check: "grep -q 'n \\* 2' calc.py || { echo 'test_calc.py:11: AssertionError'; exit 1; }" });
  const weakened = block("def test_it():\n    assert double(FOUR) == 6", "test_calc.py");
  serveSmall(s, [say(weakened), say(weakened), say(block("def double(n):\n    return n + 4")), say(FIX)]);
  const { check } = await s.turn("The tests fail");
  assert.deepEqual([check?.state, s.read("calc.py"), s.read("test_calc.py")], ["green", MENDED, test]);
  assert.match(told(s, 0), /^calc.py\n[^]*must hold[^]*FOUR = 4\ndef test_it[^]*The bug is in calc.py\./);
  assert.doesNotMatch(told(s, 0), /test_other/);
  assert.match(told(s), /return n \+ 4[^]*The tests fail[^]*AssertionError/);
  assert.equal(s.server.messages.length, 2, "the failed attempt is still in view");
});

scenario("a syntax error gives the model another round", async (s) => {
  s.write({ "a.js": "function f() {\n  return 1;\n}\n" });
  serveSmall(s, [say(block("function f() {\n  return (2;\n}")), say(block("function f() {\n  return 2;\n}"))]);
  await s.turn("Change f in a.js");
  assert.match(told(s), /syntax error/);
  assert.equal(s.read("a.js"), "function f() {\n  return 2;\n}\n");
});

scenario("of a long file the model gets the part that matters, and the rest stays", async (s) => {
  const filler = (name: string) => Array.from({ length: 400 }, (_, n) => `def ${name}${n}():\n    pass\n\n\n`).join("");
  const around = (middle: string) => `${filler("a")}${middle}\n\n${filler("b")}`;
  s.write({ "big.py": around(CALC) });
  serveSmall(s, [say(FIX)], 8192);
  await s.turn("Fix double() in big.py");
  assert.match(told(s), /^big.py \(a part of it\)[^]*n \+ 2/);
  assert.ok(told(s).length < 5000);
  assert.equal(s.read("big.py"), around(MENDED));
});

scenario("a later turn shows a file again only if it has changed, and extends the same prompt", async (s) => {
  s.write({ "calc.py": CALC });
  const server = serveSmall(s, [say("It adds."), say(FIX), say("It multiplies.")]);
  const driver = await s.open();
  for (const prompt of ["What does double() do?", "Fix double()", "What does double() do?"]) await driver.turn(prompt);
  assert.deepEqual([0, 1, 2].map((request) => told(s, request).includes("def half")), [true, false, true]);
  assertAppendOnly(server);
});

scenario("a bug report about one function asks for just that one", async (s) => {
  s.write({ "a.js": "function pageCount() {\n  return 1;\n}\n\nfunction page() {\n  return 2;\n}\n" });
  serveSmall(s, [say(block("function pageCount() {\n  return 3;\n}"))]);
  await s.turn("pageCount is wrong for the last page");
  assert.match(told(s), /Write only the corrected pageCount, in a code block.$/);
});
