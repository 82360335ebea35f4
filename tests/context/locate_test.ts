import assert from "node:assert/strict";
import * as fc from "fast-check";
import { contextDepsFor } from "../../scripts/bench/indexed.ts";
import { parserFor } from "../../src/code/parser.ts";
import { isTestFile } from "../../src/code/file_names.ts";
import { byteLength } from "../../src/util/text.ts";
import { CodeLocator } from "../../src/context/locate/code_locator.ts";
import { renderExcerpt } from "../../src/context/locate/excerpts.ts";
import { PathFinder, pathsIn } from "../../src/context/locate/path_finder.ts";
import { linesOf, unitsOf } from "../../src/context/locate/units.ts";
import { stem } from "../../src/context/tokenizer.ts";
import { scenario, type Scratch } from "../support/scratch.ts";
import { configure, lines, run, serve } from "./support.ts";

const filler = (count: number, indent = "") =>
  lines(count, (n) => `def step_${n}(value):\n    return str(value + ${n})\n`.replace(/^(?=.)/gm, indent));
const kind = (name: string, body: string) =>
  `class ${name}:\n${filler(30, "    ")}    def merge(self, other):\n        ${body}\n\n\n`;

const SHOP = {
  "shop/lines.py": kind("AddLine", "return 'added'") + kind("AlterLine", "return 'altered'"),
  "shop/rates.py": "VAT_RATE = 0.24\nSTAMP_FEE = 3\n",
  "shop/tax.py": `import math\nimport os\nfrom shop.rates import VAT_RATE\n\n${filler(40)}` +
    `def add_tax(net):\n    return math.ceil(net * VAT_RATE)\n\n${filler(40).replaceAll("step", "stage")}` +
    `def check(code):\n    raise ValueError("the voucher %s has been used up already" % code)\n`,
  "web/cart.js": `${
    lines(60, (n) => `function draw${n}() {\n  paint(${n});\n}`)
  }function refresh() {\n  reload();\n}\n`,
  "tests/test_tax.py": `def test_rounds_up():\n    assert add_tax(1) == 1\n\n${filler(60)}`,
  "SAGA.md": "Goal: fix add_tax\n",
  ".env": "add_tax=hunter2\n",
};

async function open(s: Scratch, folder = ".") {
  const deps = await contextDepsFor(s.path(folder), s.env, {});
  const locator = new CodeLocator(deps);
  return {
    async locate(text: string, budget = 12_000) {
      const ranking = await locator.rank({ text, signal: new AbortController().signal });
      const excerpts = await locator.excerpts(ranking, budget);
      const page = excerpts.map((one) => renderExcerpt(one, locator.projectOf(ranking).text(one.path)!)).join("");
      return { ...ranking, page, best: ranking.regions[0], paths: excerpts.map(({ path }) => path) };
    },
    [Symbol.dispose]: () => deps.store.db.close(),
  };
}

scenario("a named function is shown with what it uses, and nothing else", async (s) => {
  s.repository(SHOP);
  using project = await open(s);
  for (
    const request of ["Fix add_tax", "修复add_tax函数", "what does `addTax` return?", "shop.tax.add_tax is off by one"]
  ) {
    const { page, paths } = await project.locate(request);
    assert.deepEqual(paths, ["shop/tax.py", "shop/rates.py"], request);
    assert.match(page, /import math\n[^]*def add_tax\(net\):\n.*VAT_RATE\)\n[^]*VAT_RATE = 0.24/);
    assert.doesNotMatch(page, /def (?:step|stage|check)|STAMP_FEE/, request);
  }
});

scenario("a method is told from its namesakes, and shown under its class", async (s) => {
  s.repository(SHOP);
  using project = await open(s);
  for (const request of ["AlterLine.merge is wrong", "AlterLine::merge", "Two AlterLine objects are not merged"]) {
    const { page } = await project.locate(request);
    assert.match(page, /class AlterLine:\n[^]*def merge\(self, other\):\n +return 'altered'/, request);
    assert.doesNotMatch(page, /'added'|step_20/, request);
  }
});

scenario("a capital makes a plain word the name of a class", async (s) => {
  s.repository({ ...SHOP, "shop/basket.py": "class Basket:\n    def clear(self):\n        pass\n" });
  using project = await open(s);
  const { isStrong, paths } = await project.locate("Briefly describe Basket");
  assert.deepEqual([isStrong, paths], [true, ["shop/basket.py"]]);
});

scenario("a message, a frame, a line and a link each lead to their definition", async (s) => {
  s.repository(SHOP);
  using project = await open(s);
  for (
    const [request, name, reason] of [
      ["I get: the voucher X1 has been used up already", "check", /quotes/],
      // The line number is that of another version.
      ['Traceback:\n  File "C:\\env\\site-packages\\shop\\tax.py", line 7, in add_tax\nTypeError', "add_tax", /line 7/],
      ["TypeError: no\n    at Object.draw9 (/srv/app/web/cart.js:26:3)", "draw9", /line 26/],
      ["Look at cart.js:182", "refresh", /line 182/],
      ["See https://example.com/me/shop/blob/main/web/cart.js#L5", "draw2", /line 5/],
    ] as const
  ) {
    const { best, isStrong } = await project.locate(request);
    assert.deepEqual([best?.definition?.name, isStrong], [name, true], request);
    assert.match(best!.reasons.join(), reason);
  }
});

scenario("a named file is shown whole if it fits, and a test only if it is named", async (s) => {
  s.repository(SHOP);
  using project = await open(s);
  assert.equal((await project.locate("Tidy up CART.JS")).page, `web/cart.js\n\`\`\`\n${SHOP["web/cart.js"]}\`\`\`\n\n`);
  assert.match((await project.locate("Make cart.js reload less", 600)).page, /reload\(\)/);
  assert.match((await project.locate("Extend test_rounds_up")).page, /assert add_tax/);
  assert.deepEqual((await project.locate("Add a case to tests/test_tax.py")).paths, ["tests/test_tax.py"]);
  assert.deepEqual((await project.locate("Write bin/send.sh, which should merge each line")).paths, []);
  assert.doesNotMatch((await project.locate("What is in .env?")).page, /hunter2/);
});

scenario("a long function shows its head and the lines that match, within any budget", async (s) => {
  const body = lines(400, (n) => n === 300 ? "    boil_marmalade(é)" : `    total = add(total, ${n})`);
  s.repository({ ...SHOP, "cook.py": `@timed\ndef cook(total):\n${body}`.replaceAll("\n", "\r\n") });
  using project = await open(s);
  const { page } = await project.locate("The marmalade is boiled too long", 1000);
  assert.match(page, /^cook.py\n```\n@timed\ndef cook\(total\):\n\.\.\.\n[^]*boil_marmalade[^]*\n\.\.\.\n```/);
  for (const budget of [0, 30, 200, 1000, 3000]) {
    for (const request of ["The marmalade is boiled too long", "str value step in tax.py and lines.py"]) {
      assert.ok(byteLength((await project.locate(request, budget)).page) <= budget, `${request}: ${budget}`);
    }
  }
});

scenario("among equals, the working directory and recent changes come first", async (s) => {
  const same = `def send_mail(to):\n    pass\n\n${filler(30)}`;
  s.repository({ ...SHOP, "a/mail.py": same, "b/mail.py": same, "c/mail.py": same });
  using below = await open(s, "b");
  assert.equal((await below.locate("Fix send_mail")).best?.path, "mail.py");
  assert.equal((await below.locate("Fix add_tax")).best?.path, "../shop/tax.py");
  s.write({ "c/mail.py": `${same}\n` });
  using project = await open(s);
  assert.match((await project.locate("Fix send_mail")).best!.reasons.join(), /uncommitted/);
  s.git("commit", "-qam", "Change");
  assert.equal((await project.locate("Fix send_mail")).best?.path, "c/mail.py");
});

scenario("a tiny project's sources are shown where nothing matches, and the match counts as weak", async (s) => {
  s.write({ "a.py": "x = 1\n", "b.js": "let y;\n", "README.md": "Words.\n", "test_a.py": "import a\n" });
  using project = await open(s);
  const { paths, isStrong } = await project.locate("Napraw błąd");
  assert.deepEqual([paths, isStrong], [["a.py", "b.js"], false]);
  assert.deepEqual((await project.locate("The tests fail")).paths, ["a.py", "b.js"]);
  assert.deepEqual((await project.locate("Change the words in readme.md")).paths, ["README.md"]);
});

scenario("/locate shows the ranking, why, and what would be sent, with no model and no denied file", async (s) => {
  s.repository(SHOP);
  const server = serve(s);
  const driver = await s.open();
  assert.match(
    await run(driver, "/locate Fix add_tax"),
    /^ 1\. shop\/tax.py:125-126 add_tax .*\n +names add_tax[^]*would be shown \d+.*\n +shop\/tax.py: lines .*125-126/,
  );
  assert.match(await run(driver, "/locate", "usage"), /needs text/);
  assert.match(await run(driver, "/locate zebra"), /No code matches/);
  assert.deepEqual(server.requests, []);
  configure(s, { security: { allowRules: ["deny read(shop/tax.py)"] } });
  assert.doesNotMatch(await run(await s.open(), "/locate add_tax in shop/tax.py:125"), /shop\/tax/);
});

Deno.test("paths are found in any script, and by the longest ending that they share", () => {
  assert.deepEqual(pathsIn("修改cart.py和src\\tax.py的函数, 文档/说明.md, e.g. ./a.c. cart.js를"), [
    "cart.py",
    "src/tax.py",
    "文档/说明.md",
    "a.c",
    "cart.js",
  ]);
  const finder = new PathFinder(["a/util.py", "b/util.py", "b/__init__.py", "README.md", "b/decoder.py"]);
  assert.deepEqual(finder.files("/home/me/b/util.py"), ["b/util.py"]);
  assert.deepEqual(finder.files("util.py"), ["a/util.py", "b/util.py"]);
  assert.deepEqual([finder.files("README"), finder.files("/usr/lib/json/decoder.py")], [["README.md"], []]);
  assert.deepEqual([finder.module(["b", "util", "run"]), finder.module(["b", "run"])], [["b/util.py"], [
    "b/__init__.py",
  ]]);
});

Deno.test("the forms of a word have one stem, and other words another", () => {
  const words = ["validate validates validator validation", "merge merged merging", "entry entries", "id ids"]
    .concat("class classes", "map mapped mapping", "parse parser", "string strings", "str", "order ordering ordered");
  const stems = words.map((forms) => [...new Set(forms.split(" ").map(stem))]);
  assert.deepEqual(stems.filter(({ length }) => length > 1), []);
  assert.equal(new Set(stems.flat()).size, words.length);
});

Deno.test("tests and their helpers are told from code by their path", () => {
  const tests = "test/a.js a.test.ts test_a.py a_test.go src/ATest.java conftest.py App.Tests/a.cs a/testdata/b.go";
  assert.deepEqual(tests.split(" ").filter((path) => !isTestFile(path)), []);
  assert.deepEqual(["latest.js", "contest/a.py", "inspect.py", "Contest.java"].filter(isTestFile), []);
});

Deno.test("every line with a word is in exactly one unit, and no unit is long", async () => {
  const parser = (await parserFor("a.js"))!;
  const part = fc.oneof(
    fc.constantFrom("", "// note", "const a = 1;", "function f() {} function g() {}", "class A {", "m() {", "}"),
    fc.nat(150).map((count) => `function long() {\n${lines(count, () => "step();")}}`),
  );
  const property = fc.property(fc.array(part, { maxLength: 25 }), (parts) => {
    const text = parts.join("\n");
    const all = linesOf(text);
    const units = unitsOf(all, parser.outline(text)).map(({ lines }) => lines);
    assert.ok(units.every(([first, last], at) => first > (units[at - 1]?.[1] ?? 0) && last - first < 90));
    assert.ok(all.every((line, at) => !/\w/.test(line) || units.some(([first, last]) => first <= at + 1 && at < last)));
  });
  fc.assert(property, { seed: 15, numRuns: 100 });
});
