import assert from "node:assert/strict";
import { block, serveGuided } from "../support/guided.ts";
import { assertAppendOnly, scenario } from "../support/scratch.ts";
import { call, MODEL } from "../support/scripted_model.ts";

const CALC = "def double(n):\n    return n + 2\n\n\ndef half(n):\n    return n / 2\n";
const FIXED = CALC.replace("+ 2", "* 2");
const FIX = block("def double(n):\n    return n * 2");
const QUESTION = ["explanation"];
const filler = (name: string) => Array.from({ length: 400 }, (_, n) => `def ${name}${n}():\n    pass\n\n\n`).join("");

scenario("a small model gets the file before the task, and its code block is the edit", async (s) => {
  s.write({ "calc.py": `\ufeff${CALC.replaceAll("\n", "\r\n")}`, "other.py": "print('unrelated')\n" });
  const { main, told } = serveGuided(s, [`Multiply instead:${FIX}`]);
  const { status, result, files_changed } = await s.turn("Fix double()");
  assert.deepEqual([status, result, files_changed], ["ok", "Changed calc.py.", ["calc.py"]]);
  assert.equal(s.read("calc.py"), `\ufeff${FIXED.replaceAll("\n", "\r\n")}`);
  assert.deepEqual(main().map(({ body }) => body.tools), [undefined]);
  assert.ok(told().startsWith(`calc.py\n\`\`\`\n${CALC}\`\`\`\n\nFix double()`), told());
  assert.doesNotMatch(told(), /unrelated/);
});

scenario("guidance follows the setting, and the mechanism, before the size", async (s) => {
  const hasTools = async () => (await s.turn("Hello"), "tools" in s.server.requests.at(-1)!.body);
  s.serve([]);
  assert.equal(await hasTools(), true);
  s.settings({ models: { options: { [MODEL]: { guided: true } } } });
  assert.equal(await hasTools(), false);
  s.settings({ models: { options: { [MODEL]: { guided: false } } } });
  serveGuided(s, []);
  assert.equal(await hasTools(), true);
  s.settings({});
  s.env.KOLK_WITHOUT = "guidance";
  assert.equal(await hasTools(), true);
});

scenario("a block passes the same permissions as a call", async (s) => {
  s.write({ "calc.py": CALC });
  serveGuided(s, [FIX, "RUN touch ran"]);
  assert.equal((await s.turn("Fix double()", { tier: "ask" })).status, "needs_approval");
  assert.deepEqual([s.read("calc.py"), s.read("ran")], [CALC, null]);
});

scenario("what may not be read is neither shown nor merged into", async (s) => {
  s.write({ "private/calc.py": `${CALC}# hush\n`, "../outside.py": "double = 'hush'\n" });
  Deno.symlinkSync(s.path("../outside.py"), s.path("link.py"));
  s.settings({ security: { allowRules: ["deny read(private/**)"] } });
  const { server } = serveGuided(s, [`private/calc.py${FIX}`]);
  const { driver, files_changed } = await s.turn("Fix double() in private/calc.py", { tier: "auto-approve" });
  assert.deepEqual(files_changed, []);
  assert.doesNotMatch(JSON.stringify([server.requests.map(({ body }) => body), driver.events]), /hush/);
});

scenario("the model says whether a request is an order, whatever its words", async (s) => {
  s.write({ "calc.py": CALC });
  serveGuided(s, [`It should be:\ncalc.py${FIX}\nRUN touch ran`], QUESTION);
  const { status, result, driver } = await s.turn("Fix double()");
  assert.deepEqual([status, s.read("calc.py"), s.read("ran")], ["ok", CALC, null]);
  assert.match(result, /n \* 2/);
  assert.match(driver.all("notice")[0]!.message, /treated as a question/);

  serveGuided(s, [FIX]);
  await s.turn("Why is double() wrong?");
  assert.equal(s.read("calc.py"), FIXED);
});

scenario("a question may look around, but a call in the model's own markup changes nothing either", async (s) => {
  s.write({ "calc.py": CALC });
  const { told } = serveGuided(s, ["RUN ls", call("write", { path: "calc.py", content: "" })], QUESTION);
  await s.turn("What is here?");
  assert.deepEqual([told(1), s.read("calc.py")], ["$ ls\ncalc.py", CALC]);
});

scenario("plan mode changes nothing, and does not ask the model about that", async (s) => {
  s.write({ "calc.py": CALC });
  const { questions } = serveGuided(s, [FIX]);
  await s.kolk(...s.flags, "-P", "full-auto", "-p", "/plan Fix double()");
  assert.deepEqual([s.server.requests.length, questions(), s.read("calc.py")], [1, [], CALC]);
});

scenario("a file that the model has not seen is shown to it, not overwritten", async (s) => {
  s.write({ "calc.py": CALC, "notes.txt": "Keep me.\n" });
  const { told } = serveGuided(s, [block("Guessed.", "notes.txt"), FIX]);
  await s.turn("Fix double()");
  assert.match(told(), /^notes.txt\n```\nKeep me./);
  assert.deepEqual([s.read("notes.txt"), s.read("calc.py")], ["Keep me.\n", FIXED]);
});

scenario("so is a function that it has not seen, in a file of which it has a part", async (s) => {
  const text = `def triple(n):\n    return n * 3  # kept\n\n\n${filler("a")}${CALC}`;
  s.write({ "big.py": text });
  const { told } = serveGuided(s, [block("def triple(n):\n    return 0"), FIX]);
  await s.turn("Fix double() in big.py");
  assert.deepEqual([0, 1].map((request) => told(request).includes("# kept")), [false, true]);
  assert.equal(s.read("big.py"), text.replace("+ 2", "* 2"));
});

scenario("a new file goes where it was asked for, and commands that are only shown do not run", async (s) => {
  const script = (last: string) => `#!/bin/sh\nset -eu\n${last} "$1"`;
  s.write({ "bin/last.sh": `${script("tail")}\n` });
  serveGuided(s, [`Create \`first.sh\`:${block(script("head"))}\nThen:${block("touch ran")}`]);
  const { files_changed } = await s.turn("Write bin/first.sh, like last.sh");
  assert.deepEqual([files_changed, s.read("bin/first.sh")], [["bin/first.sh"], `${script("head")}\n`]);
});

scenario("between a new file and one that has the definition, the model chooses", async (s) => {
  s.write({ "calc.py": CALC });
  serveGuided(s, [FIX], ["change", "calc.py"]);
  assert.deepEqual((await s.turn("double() in calc.py fails when demo.py calls it")).files_changed, ["calc.py"]);
});

scenario("a shell block runs only when the model says RUN", async (s) => {
  const { told } = serveGuided(s, [block("touch shown", "", "sh"), "RUN touch ran"]);
  await s.turn("Leave a mark");
  assert.match(told(1), /RUN command/);
  assert.deepEqual([s.read("shown"), s.read("ran")], [null, ""]);
});

scenario("a block that was cut off is not written", async (s) => {
  s.write({ "calc.py": CALC });
  serveGuided(s, [{ text: "calc.py\n```\ndef double(n):\n    return n *", finish: "length" }]);
  assert.deepEqual([(await s.turn("Fix double()")).status, s.read("calc.py")], ["stopped", CALC]);
});

scenario("READ, SEARCH and RUN are carried out, and so is a call in a model's own markup", async (s) => {
  s.write({ "a.txt": "f(x) here\n", "b.txt": "bee\n" });
  const { told, main } = serveGuided(s, ["SEARCH F(x)\nREAD `b.txt`\nRUN echo $((6*7))", call("list", {}), "Seen."]);
  assert.equal((await s.turn("Hello")).result, "Seen.");
  assert.equal(told(1), "a.txt:1:f(x) here\n\nb.txt\n```\nbee\n```\n\n$ echo $((6*7))\n42");
  assert.equal(told(2), "a.txt\nb.txt");
  assertAppendOnly({ requests: main() });
});

scenario("RENAME changes identifiers, only as the user asked, and lists the other hits", async (s) => {
  s.write({ "a.js": "export const total = 1;\nrun('SELECT total');\n", "b.js": 'import { total } from "./a.js";\n' });
  serveGuided(s, ["RENAME total sum", "RENAME total to amount in a.js"]);
  const { files_changed, driver } = await s.turn("Rename total to `amount`");
  assert.deepEqual(files_changed.toSorted(), ["a.js", "b.js"]);
  assert.equal(s.read("a.js"), "export const amount = 1;\nrun('SELECT total');\n");
  assert.match(driver.all("notice").at(-1)!.message, /a\.js:2/);
});

scenario("a definition goes only if the request names it and the model confirms that", async (s) => {
  const without = "def double(n):\n    return n + 2\n";
  const cases: [prompt: string, reply: string, choice: string, expected: string][] = [
    ["Entferne half aus calc.py", "DELETE half", "deleted", without],
    ["Entferne half aus calc.py", block(without.trim(), "calc.py"), "deleted", without],
    ["Fix calc.py, as was done for half", "DELETE half", "kept", CALC],
    ["Tidy calc.py", "DELETE half", "deleted", CALC],
  ];
  for (const [prompt, reply, choice, expected] of cases) {
    s.write({ "calc.py": CALC });
    serveGuided(s, [reply], ["change", choice]);
    await s.turn(prompt);
    assert.equal(s.read("calc.py"), expected, `${prompt}: ${reply}`);
  }
});

scenario("a model that only talks is asked again, without its own words to copy", async (s) => {
  s.write({ "calc.py": CALC });
  const { told, main } = serveGuided(s, ["You could multiply.", FIX]);
  const { driver } = await s.turn("Fix double()");
  assert.deepEqual([s.read("calc.py"), driver.all("message.completed").filter(({ nudged }) => nudged).length], [
    FIXED,
    1,
  ]);
  assert.ok(told(1).startsWith(told(0)));
  assert.ok(main()[1]!.body.temperature > 0);
});

scenario("an order that leads to no change fails", async (s) => {
  s.write({ "calc.py": CALC });
  serveGuided(s, []);
  const { status, reason } = await s.turn("Fix double()");
  assert.equal(status, "failed");
  assert.match(reason!, /Nothing was changed/);
});

scenario("a block that is refused beside one that lands is not dropped silently", async (s) => {
  s.write({ "calc.py": CALC, "a.js": "function f() {\n  return 1;\n}\n" });
  const broken = block("function f() {\n  return (2;\n}", "a.js");
  const { told } = serveGuided(s, [`calc.py${FIX}\n${broken}`, "That is all."]);
  const { status, reason, driver } = await s.turn("Fix calc.py and a.js");
  assert.match(told(1), /The rest was not applied/);
  assert.match(driver.all("warning")[0]!.message, /^Not applied/);
  assert.deepEqual([status, s.read("calc.py")], ["failed", FIXED]);
  assert.match(reason!, /Part of the change/);
});

scenario("code that does not parse is refused, and the model gets another round", async (s) => {
  s.write({ "a.js": "function f() {\n  return 1;\n}\n" });
  serveGuided(s, [block("function f() {\n  return (2;\n}"), block("function f() {\n  return 2;\n}")]);
  const { driver } = await s.turn("Change f in a.js");
  assert.equal(driver.all("tool.requested").filter(({ name }) => name === "edit").length, 1);
  assert.equal(s.read("a.js"), "function f() {\n  return 2;\n}\n");
});

scenario("of a long file the model gets the part that matters, and the rest stays", async (s) => {
  const around = (middle: string) => `${filler("a")}${middle}\n\n${filler("b")}`;
  s.write({ "big.py": around(CALC) });
  const { told } = serveGuided(s, [FIX], ["change"], 8192);
  await s.turn("Fix double() in big.py");
  assert.match(told(), /^big.py \(a part of it\)[^]*n \+ 2/);
  assert.ok(told().length < 2000);
  assert.equal(s.read("big.py"), around(FIXED));
});

scenario("a method comes in one block with the header of its class", async (s) => {
  const methods = filler("a").replace(/^(?=.)/gm, "    ");
  s.write({ "big.py": `class Cart(Base):\n${methods}    def total_price(self):\n        return 1\n` });
  const { told } = serveGuided(s, ["It is 1."], QUESTION);
  await s.turn("What does Cart.total_price return?");
  assert.match(told(), /^big.py \(a part of it\)\n```\nclass Cart\(Base\):\n[^`]* {4}\.\.\.\n {4}def total_price/);
});

scenario("a later turn shows a file again only if it has changed, and extends the same prompt", async (s) => {
  s.write({ "calc.py": CALC });
  const choices = ["explanation"];
  const { told, main } = serveGuided(s, ["It adds.", FIX, "It multiplies."], choices);
  const driver = await s.open();
  for (const prompt of ["What does double() do?", "Fix double()", "What does double() do?"]) {
    choices[0] = prompt.startsWith("Fix") ? "change" : "explanation";
    await driver.turn(prompt);
  }
  assert.deepEqual([0, 1, 2].map((request) => told(request).includes("def half")), [true, false, true]);
  assertAppendOnly({ requests: main() });
});

scenario("a command beside a change runs only if the model says that the request asks for one", async (s) => {
  for (const [choice, mark] of [["code", null], ["command", ""]] as const) {
    s.write({ "calc.py": CALC });
    serveGuided(s, [`${FIX}\nRUN touch ran`], ["change", choice]);
    await s.turn("Fix double()");
    assert.deepEqual([s.read("calc.py"), s.read("ran")], [FIXED, mark]);
  }
});

scenario("a plain word that names a function is lead enough to show it", async (s) => {
  s.write({ "big.py": `${filler("a")}${CALC}` });
  const { told } = serveGuided(s, ["Yes.", "Hello."], QUESTION);
  await s.turn("half blows up on nothing");
  assert.match(told(), /def half/);
  await s.turn("Good morning");
  assert.doesNotMatch(told(), /def /);
});

scenario("a name with a space in it means that file, and makes no other", async (s) => {
  s.write({ "my calc.py": CALC });
  serveGuided(s, [`my calc.py${FIX}`, `my calc.py${FIX}`]);
  const { files_changed } = await s.turn('Fix double() in "my calc.py"');
  assert.deepEqual([files_changed, s.read("my calc.py")], [["my calc.py"], FIXED]);
});

scenario(
  "a new function keeps the other exports and the file's indentation, and a skipped call is named",
  async (s) => {
    const text = `__all__ = ('double',\n           'half')\n\n\n${CALC}`;
    const code = (exports: string) => block(`__all__ = ${exports}\n\ndef one():\n    return 1\n\nprint(one())`);
    s.write({ "calc.py": text });
    const { told } = serveGuided(s, [code("['one']"), code("('one',)")], ["change", "both"]);
    const { driver } = await s.turn("Add one to calc.py");
    assert.match(told(1), /would drop double from __all__/);
    assert.match(s.read("calc.py")!, /'double',\s+'half',\s+'one'[^]*\ndef one\(\):\n {4}return 1\n$/);
    assert.match(driver.all("notice").at(-1)!.message, /usage example: print\(one\(\)\)/);
  },
);
