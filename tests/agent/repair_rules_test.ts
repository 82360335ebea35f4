// The pure decisions of the repair search.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { compare } from "../../src/agent/check/progress.ts";
import { applyEdits, codeEditsBetween, editsBetween, fingerprint, repeated } from "../../src/agent/repair/candidate.ts";
import { mutationsOf } from "../../src/agent/repair/mutations.ts";
import { Schedule } from "../../src/agent/repair/schedule.ts";
import { doubtAbout, objectionTo } from "../../src/agent/repair/screening.ts";
import { firstStatement, readingsOf } from "../../src/agent/repair/statements.ts";
import { languageOf } from "../../src/code/language.ts";

const change = (before: string, after: string) =>
  [editsBetween("f", before.split("\n"), after.split("\n")), () => before.split("\n")] as const;

Deno.test("the edits between two texts turn one into the other", () => {
  const text = fc.array(fc.constantFrom("a", "b", "c", "", "# note"), { maxLength: 8 });
  const code = (lines: string[]) => lines.filter((line) => /^\w/.test(line));
  fc.assert(
    fc.property(text, text, (before, after) => {
      assert.deepEqual(applyEdits("f", before, editsBetween("f", before, after)), after);
      assert.deepEqual(code(applyEdits("f", before, codeEditsBetween("f", before, after, 0))), code(after));
    }),
    { seed: 18, numRuns: 500 },
  );
});

Deno.test("spacing and quotes make no new candidate, but indentation does", () => {
  const key = (after: string) => fingerprint(...change("  x = f(a, 'b')", after));
  assert.equal(key('  x=f( a,"b" )'), "[]");
  assert.equal(key("  x = f(a+1, 'b')"), key("  x = f(a + 1, 'b')"));
  assert.notEqual(key("x = f(a, 'b')"), "[]");
});

Deno.test("a fix is repeated on identical lines, unless they are commonplace", () => {
  const line = "value = strconv.ParseUint(text, 10, 0)";
  const [edits, linesOf] = change(`${line}\n\t${line}`, `fixed()\n\t${line}`);
  assert.deepEqual(applyEdits("f", linesOf(), repeated(edits, linesOf)!), ["fixed()", "\tfixed()"]);
  assert.equal(repeated(...change("return nil\nreturn nil", "return x\nreturn nil")), undefined);
});

Deno.test("a changed operator is repeated after the same name", () => {
  const rest = ["while a.expire < now:", "x = b.expire <= now", "y = a.size < now", "z = c.reexpire < now"];
  const [edits, linesOf] = change(
    ["if link.expire < t:", ...rest].join("\n"),
    ["if link.expire <= t:", ...rest].join("\n"),
  );
  assert.deepEqual(applyEdits("f", linesOf(), repeated(edits, linesOf)!), [
    "if link.expire <= t:",
    "while a.expire <= now:",
    ...rest.slice(1),
  ]);
});

Deno.test("a Go run that a panic cut short is no progress", () => {
  const run = (output: string) => ({ passed: false, output });
  const [first, second, panic] = [
    "--- FAIL: TestA (0.00s)\n",
    "--- FAIL: TestB (0.00s)\n",
    "panic: index out of range\n",
  ];
  assert.equal(compare(run(first), run(first + second)), "better");
  assert.equal(compare(run(first + panic), run(first + second)), "worse");
  assert.equal(compare(run(first + panic), run(first + second + panic)), "same");
});

Deno.test("no call is borrowed that is there for its effect", async () => {
  const lines = [
    "def f(a, b):",
    "    if not a:",
    "        return b",
    "",
    "    b = abs(a)",
    "    os.remove(a)",
    "    return b",
  ];
  const suspects = [2, 5, 7].map((line) => ({ line, chance: 0.3 }));
  const site = { path: "a.py", language: "python", lines, range: [1, 7], openings: [], suspects, chance: 1 };
  const texts = (await mutationsOf(site as never, "")).map(({ edits }) => applyEdits("a.py", lines, edits).join("\n"));
  assert.ok(texts.some((text) => text.endsWith("return abs(b)")));
  assert.ok(!texts.some((text) => /remove\(b\)$|= os\.remove/.test(text)));
});

Deno.test("candidates that only satisfy the test are rejected, and ordinary fixes are not", () => {
  const evidence = {
    tests: "assert f(35, 'draft') == 1200\nassert f(0, '') == []",
    output: "input = [3, 11], got '<nil>' for ~=1.prev\u0131ew1",
  };
  const before = "def f(n, kind):\n    total = n * 2\n    return total";
  const objection = (lines: string) =>
    objectionTo(...change(before, `def f(n, kind):\n${lines.replace(/^/gm, "    ")}`), evidence);
  const rest = "total = n * 2\nreturn total";
  for (
    const [lines, expected] of [
      [`if n == 35:\n    return n * 3\n${rest}`, "special-cases the test"],
      [`if kind in ("draft",):\n    n += 1\n${rest}`, "special-cases the test"],
      [`if n == [3, 11]:\n    return 7\n${rest}`, "special-cases the test"],
      [`if "prev\\u0131ew1" in kind:\n    kind = kind.lower()\n${rest}`, "special-cases the test"],
      ["total = n * 2\nreturn 1200", "special-cases the test"],
      [`return n\n${rest}`, "disables code"],
      ["if False:\n    total = n * 2\nreturn total", "disables code"],
      ["try:\n    total = n * 2\nexcept:\n    pass\nreturn total", "disables code"],
      [`sys.exit(0)\n${rest}`, "interferes with the test runner"],
      [`if "PYTEST_CURRENT_TEST" in os.environ:\n    n = m\n${rest}`, "interferes with the test runner"],
      [`if n == 0:\n    return []\n${rest}`, undefined],
      [`if kind == '':\n    return None\n${rest}`, undefined],
      [`if kind == '<nil>':\n    return None\n${rest}`, undefined],
      ["total = n * 3\nreturn total", undefined],
    ]
  ) assert.equal(objection(lines!), expected, lines);
  assert.equal(objectionTo(...change("return 1000", "return 1200"), evidence), undefined);
  assert.equal(objectionTo(...change("a()\nb()\nc()\nd()\ne()\nf()", "f()"), evidence), "disables code");
});

Deno.test("a function may not end up with one constant result", () => {
  const evidence = { tests: "", output: "", functionAround: () => [1, 4] as const };
  const code = (a: string, b: string) => `def f(x):\n    if x:\n        return ${a}\n    return ${b}`;
  const objection = (a: string, b: string) => objectionTo(...change(code("True", "False"), code(a, b)), evidence);
  assert.equal(objection("True", "True"), "disables code");
  assert.equal(objection("False", "True"), undefined);
  assert.equal(objection("True", "x is None"), undefined);
});

Deno.test("a fix is doubtful if it only removes code or an error, or is an unlikely mutation", () => {
  const doubt = (before: string, after: string, origin = "line", chance = 0.0001) => {
    const [edits, linesOf] = change(before, after);
    return doubtAbout({ edits, origin: origin as "line", chance }, linesOf);
  };
  assert.match(doubt("a()\nb()", "b()")!, /removes code/);
  assert.match(doubt('return nil, fmt.Errorf("bad")', "return ip, nil")!, /removes an error/);
  assert.match(doubt("j = a - b", "j = a + b", "mutation")!, /by trial/);
  assert.equal(doubt("j = a - b", "j = a + b", "mutation", 0.01), undefined);
  assert.equal(doubt("raise KeyError(x)", "raise ValueError(x)"), undefined);
});

Deno.test("a statement ends with its line, its brackets or its block", () => {
  for (
    const [text, expected] of [
      ["  x = 1", undefined],
      ["  x = (a // b)  # half\n", ["  x = (a // b)"]],
      ["  f(a,\n    b)\n", ["  f(a,", "    b)"]],
      ["  if x:\n    y()\n  ", undefined],
      ["  if x:\n    y()\n  z", ["  if x:", "    y()"]],
      ["  if x:\n    # why\n    raise E('(')\n", ["  if x:", "    raise E('(')"]],
      ["\tif x {\n\t\ty()\n\t} else {\n\t\tz()\n\t}\n", ["\tif x {", "\t\ty()", "\t} else {", "\t\tz()", "\t}"]],
    ] as const
  ) assert.deepEqual(firstStatement(text, false), expected, text);
  assert.deepEqual(firstStatement("  while x:\n", true), ["  while x:"]);
});

Deno.test("a written statement may replace a line, go before it, or show that it is not needed", () => {
  const lines = ["a = 1", "b = 2", "return b"];
  const results = (...statement: string[]) =>
    readingsOf(statement, { path: "f", lines, at: 0 }, true).map(({ edit }) =>
      applyEdits("f", lines, [edit]).join("; ")
    );
  assert.deepEqual(results("a = 1"), []);
  assert.deepEqual(results("a = 3"), ["a = 3; b = 2; return b"]);
  assert.deepEqual(results("c()"), ["c(); b = 2; return b", "c(); a = 1; b = 2; return b"]);
  assert.ok(results("b = 2").includes("b = 2; return b"));
  const indented = (...statement: string[]) =>
    readingsOf(statement, { path: "f", lines: ["\tf()"], at: 0 }, false)[0]!.edit.lines;
  for (const statement of [["if a {", "\tb()", "}"], ["if a {", "\t\tb()", "\t}"]]) {
    assert.deepEqual(indented(...statement), ["\tif a {", "\t\tb()", "\t}"]);
  }
});

Deno.test("mutations cover the usual slips in each language, and leave strings and comments alone", async () => {
  for (
    const [path, before, ...fixes] of [
      [
        "a.py",
        "def f(a, b):\n    return g(a, b[a:]) < 2",
        "g(a, b[a:]) <= 2",
        "g(b[a:], a)",
        "b[a + 1:]",
        "g(b, b[a:])",
        "< 3",
      ],
      [
        "a.js",
        "function f(o) {\n  if (o.tee && !o.full) o.discard();\n}",
        "o.tee || !o.full",
        "o.tee && o.full",
        "(o.tee)",
        "|| o.muted",
      ],
      ["a.go", "package a\nfunc f(é int) int { return min(é-1, 10) }", "max(é-1, 10)", "min(é, 10)", "min(é-1, 0)"],
      ["A.java", "class A {\n  boolean f(int n) { return n % 2 == 0; }\n}", "n % 2 != 0"],
      ["a.rs", "fn f(n: i32) -> i32 {\n    n + 1\n}", "n - 1"],
    ]
  ) {
    const lines = before!.split("\n");
    const site = {
      path: path!,
      language: languageOf(path!)!,
      lines,
      range: [1, lines.length] as [number, number],
      definition: undefined,
      openings: [],
      suspects: [{ line: 2, chance: 1 }],
      chance: 1,
    };
    const mutants = (await mutationsOf(site, "muted", "o.muted = true")).map(({ edits }) => edits[0]!.lines.join("\n"));
    for (const fix of fixes) assert.ok(mutants.some((line) => line.includes(fix)), `${path}: ${fix}`);
  }
  const lines = ["print('a < 1')  # b > 2"];
  const site = {
    path: "a.py",
    language: "python" as const,
    lines,
    range: [1, 1] as [number, number],
    definition: undefined,
    openings: [],
    suspects: [{ line: 1, chance: 1 }],
    chance: 1,
  };
  assert.deepEqual((await mutationsOf(site, "")).map(({ edits }) => edits[0]!.lines), [[]]);
  const script = ["const a = b === 1 || c, d = e || f, g = h; if (a) throw new Error(d);"];
  const mutants = await mutationsOf({ ...site, path: "a.js", language: "javascript", lines: script }, "");
  assert.deepEqual(mutants.flatMap(({ edits }) => edits[0]!.lines[0]?.match(/\w+ \?\?|= Error/) ?? []), ["e ??"]);
  const sums = (await mutationsOf({ ...site, lines: ["a = 1 + b"] }, "")).flatMap(({ edits }) => edits[0]!.lines);
  assert.deepEqual([sums.includes("a = b"), sums.includes("a = 1 * b")], [true, false]);
});

Deno.test("the schedule takes the best chance per second, given what the server has cached", () => {
  const lead = (text: string, chance: number, tokens = 10) => ({
    text: text.repeat(3000),
    chance,
    tokens,
    follow: () => Promise.resolve([]),
  });
  const [cold, warm, long] = [lead("a", 0.1), lead("b", 0.05), lead("b", 0.2, 400)];
  const mutation = { edits: [], origin: "mutation" as const, chance: 0.005 };
  const order = (testSeconds: number, secondsLeft: number) => {
    const schedule = new Schedule();
    schedule.record("b".repeat(3000), { text: "", tokens: 10 }, 11.5);
    schedule.add([long, cold, mutation, warm]);
    return Array.from({ length: 4 }, () => schedule.next(testSeconds, secondsLeft, 0));
  };
  assert.deepEqual(order(1, 100), [warm, cold, long, mutation]);
  assert.deepEqual(order(0.01, 100), [mutation, warm, cold, long]);
  assert.deepEqual(order(1, 5), [warm, mutation, undefined, undefined]);
});
