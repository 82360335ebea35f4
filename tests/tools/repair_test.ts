import assert from "node:assert/strict";
import { decodeArguments } from "../../src/tools/calls/arguments.ts";
import { intendedPath } from "../../src/tools/pipeline/repair.ts";
import { scenario } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";

Deno.test("loose JSON is read without altering its strings", () => {
  const cases = {
    [JSON.stringify(JSON.stringify({ a: '"\\n' }))]: '"\\n',
    '{"a": "[1, ]",}': "[1, ]",
    "{'a': 'it\\'s \"x\"'}": 'it\'s "x"',
    '{a: "line\n\tnext"}': "line\n\tnext",
    '{"a": "\\bx\\d+\\n"}': "\\bx\\d+\n",
    '{"a": "f("x", "y") or {"k": "v"}"}': 'f("x", "y") or {"k": "v"}',
    '```json\n{"a": "x" // why\n}\n```': "x",
    '{"a": "x"': "x",
    '{}{"a": "x"}': "x",
    '[{"a": "x"}]': "x",
    '{/* why */ "a": "/* x */"}': "/* x */",
    '{"a": "x"}}<|call|>': "x",
  };
  for (const [text, a] of Object.entries(cases)) assert.deepEqual(decodeArguments(text), { a }, text);
});

Deno.test("what may be cut off or is no object is never repaired", () => {
  for (
    const text of [
      '{"a": "x',
      '{"a": "x",',
      '{"a": "x", "b',
      '{"a": ["rm", "-r"',
      '{"a": 1',
      '{"a": "print("x"',
      '{"a": "print("',
      "{",
    ]
  ) {
    assert.equal(decodeArguments(text), "cut", text);
  }
  for (const text of ["ls -la", "[1]", '{"a": x y}', '{"a": "x"} {"a": "y"}']) {
    assert.equal(decodeArguments(text), "malformed", text);
  }
});

scenario("other agents' calls land, and the history holds them in kolk's form", async (s) => {
  const cases: [string, unknown, ...[string, unknown][]][] = [
    ["Write", { filePath: "a", text: 7, description: "why" }, ["write", { path: "a", content: "7" }]],
    ["functions.write:0<|channel|>x", { arguments: { path: "b.json", content: { a: 1 } } }, ["write", {
      path: "b.json",
      content: '{\n  "a": 1\n}\n',
    }]],
    ["str_replace_editor", { command: "str_replace", path: "a", old_str: "7", new_str: "true" }, ["edit", {
      path: "a",
      old: "7",
      new: "true",
    }]],
    [
      "edit",
      { path: "a", edits: [{ oldText: "t", newText: "T" }, { oldText: "e", newText: "E", replaceAll: "False" }] },
      ["edit", { path: "a", old: "t", new: "T" }],
      ["edit", { path: "a", old: "e", new: "E", replace_all: false }],
    ],
    ["view_file", { path: "/home/nobody-at-all/project/a", start_line: "1", end_line: 3 }, ["read", {
      path: "a",
      offset: 1,
      limit: 3,
    }]],
    ["shell", { command: ["touch", "two words", "$x"], workdir: "s b" }, ["bash", {
      command: "cd 's b' || exit\ntouch 'two words' '$x'",
    }]],
    ["container.exec", { cmd: ["bash", "-lc", "echo a > c"], timeout_ms: 5000 }, ["bash", {
      command: "echo a > c",
      timeout: 5,
    }]],
    ["[TOOL_CALLS]bash", { command: '["echo", "a b"]', timeout: "30s" }, ["bash", {
      command: "echo 'a b'",
      timeout: 30,
    }]],
    ["Grep", { query: "TRUE", "-i": true, include: "a" }, ["grep", { pattern: "(?i)TRUE", path: "./**/a" }]],
    ["tool_call", { name: "ls", arguments: "{}" }, ["list", {}]],
  ];
  s.write({ "s b/keep": "" });
  const server = s.serve(cases.map(([name, args]) => call(name, args)));
  const { driver } = await s.turn();
  const stored = server.messages.flatMap((message) => message.tool_calls ?? []).map((
    { function: sent },
  ) => [sent.name, JSON.parse(sent.arguments)]);
  assert.deepEqual(stored, cases.flatMap(([, , ...wanted]) => wanted));
  assert.deepEqual(driver.all("tool.finished").filter(({ status }) => status !== "ok"), []);
  assert.deepEqual([s.read("a"), s.read("s b/two words"), s.read("s b/$x"), server.results.at(-2)], [
    "TruE",
    "",
    "",
    "a:1:TruE",
  ]);
});

scenario("a call whose meaning is in doubt changes nothing", async (s) => {
  s.write({ a: "kept" });
  const results = await s.calls([
    ["write", { path: "a", content: "more", append: true }],
    ["write", { path: "a", file_path: "b", content: "x" }],
    ["rewrite", { path: "a", content: "x" }],
  ]);
  [/no argument append/, /path was given twice/, /no tool rewrite/].forEach((words, index) =>
    assert.match(results[index]!, words)
  );
  assert.deepEqual([s.read("a"), s.read("b")], ["kept", null]);
});

Deno.test("only a made-up absolute path is moved into the project", () => {
  const real = ["/p", "/p/a.js", "/p/src", "/p/src/a.js", "/tmp", "/home/me"];
  const cases = {
    "/home/user/shop/src/a.js": "src/a.js",
    "/home/user/shop/a.js": "a.js",
    "/code/src/new.js": "src/new.js",
    "/a.js": "a.js",
    "/path/to/new.js": "new.js",
    "/workspace": ".",
    "/code/other/deep/a.js": undefined,
    "/code/new.js": undefined,
    "/tmp/x/a.js": undefined,
    "/home/me/other/a.js": undefined,
    "/workspace/../a.js": undefined,
    "src/a.js": undefined,
  };
  for (const [path, meant] of Object.entries(cases)) {
    assert.equal(
      intendedPath(path, { root: "/p", cwd: "/p", inRepository: true }, (path) => real.includes(path)),
      meant,
      path,
    );
  }
});

scenario("a missing comma between lines, and a call inside its own arguments, still land", async (s) => {
  await s.calls([
    ["write", '{\n  "path": "a.txt"\n  "content": "one"\n}'],
    ["write", { name: "write", arguments: { path: "b.txt", content: "two" } }],
  ]);
  assert.deepEqual([s.read("a.txt"), s.read("b.txt")], ["one", "two"]);
});

scenario("a closing think tag inside an argument is data", async (s) => {
  const value = "<parameter=content>\na\n</think>\nb\n</parameter>";
  s.serve([{ text: `<function=write>\n<parameter=path>a.txt</parameter>\n${value}\n</function>` }]);
  await s.turn();
  assert.equal(s.read("a.txt"), "a\n</think>\nb");
});
