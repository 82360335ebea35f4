import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { checkOutWithTests } from "../../scripts/eval/history/checkout.ts";
import { gradeFix } from "../../scripts/eval/history/grade.ts";
import { mineTasks } from "../../scripts/eval/history/mine.ts";
import { openRepositories } from "../../scripts/eval/history/repository.ts";
import { testCommands } from "../../scripts/eval/history/test_command.ts";
import { replaceFolder, Workspace } from "../../scripts/eval/workspace.ts";
import { evaluate, evalWithoutModel } from "../support/eval.ts";
import { isInstalled, scenario, scenarioWithPython, type Scratch } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";

const BUGGY = "exports.half = (n) => n / 2;\nexports.double = (n) => n + 2;\n";
const FIXED = BUGGY.replace("+ 2", "* 2");
const TRIPLE = "exports.triple = (n) => n * 3;\n";

function scenarioWithNode(name: string, body: (scratch: Scratch) => Promise<void>) {
  scenario(name, body, !isInstalled("node"));
}

/** Commits to the repository `lib`, and returns the id that a task of this commit would have. */
function commit(scratch: Scratch, subject: string, files: Record<string, string>): string {
  scratch.write(Object.fromEntries(Object.entries(files).map(([name, text]) => [`lib/${name}`, text])));
  for (const args of [["init", "-q"], ["add", "-A"], ["commit", "-qm", subject]]) scratch.git("-C", "lib", ...args);
  return `lib-${scratch.git("-C", "lib", "rev-parse", "HEAD").slice(0, 8)}`;
}

function testsOf(...cases: [name: string, input: number, result: number][]): Record<string, string> {
  const head =
    'const test = require("node:test");\nconst same = require("same");\nconst calc = require("../calc.js");\n';
  const tests = cases.map(([name, input, result]) =>
    `test("${name}", () => same(calc.${name}(${input}), ${result}));\n`
  );
  return { "test/calc.test.js": head + tests.join("") };
}

/** A library whose tests need an ignored dependency. Its latest commit is a fix, and its id is returned. */
function library(scratch: Scratch): string {
  commit(scratch, "Start", {
    ".gitignore": "node_modules/\n.env\n",
    ".env": "TOKEN=private\n",
    "package.json": '{ "scripts": { "test": "lint && node --test" } }',
    "node_modules/same/index.js": 'module.exports = require("node:assert").strictEqual;\n',
    "calc.js": BUGGY,
    ...testsOf(["half", 4, 2]),
  });
  return commit(scratch, "Multiply in double", {
    "calc.js": FIXED,
    "CHANGELOG.md": "Multiply in double.\n",
    ...testsOf(["half", 4, 2], ["double", 5, 10]),
  });
}

async function firstTask(scratch: Scratch) {
  const workspace = await Workspace.in(scratch.path("work"));
  const repositories = await openRepositories([scratch.path("lib")]);
  const [task] = await mineTasks(repositories, { cache: scratch.path("cache"), maxLines: 10 }, workspace);
  return { task: task!, workspace };
}

function contentsOf(folder: string): Record<string, number[]> {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => Deno.lstatSync(`${folder}/${name}`).isFile);
  return Object.fromEntries(files.map((name) => [name, [...Deno.readFileSync(`${folder}/${name}`)]]));
}

scenarioWithNode("only a small fix that is red and then green makes a task, and it is mined once", async (scratch) => {
  const id = library(scratch);
  commit(scratch, "Feature", { "calc.js": FIXED + TRIPLE, ...testsOf(["triple", 1, 3]) });
  commit(scratch, "Refactor", { "calc.js": TRIPLE + FIXED, ...testsOf(["triple", 2, 6]) });
  commit(scratch, "Still red", { "calc.js": FIXED + TRIPLE, ...testsOf(["triple", 2, 7]) });
  commit(scratch, "Large", { "calc.js": FIXED + "//\n".repeat(11), ...testsOf(["half", 2, 1]) });
  commit(scratch, "Two files", { "calc.js": FIXED, "other.js": "\n", ...testsOf(["half", 6, 3]) });

  const first = await evalWithoutModel(scratch, "--repo", "lib", "--list");
  assert.match(first.stdout, new RegExp(`^${id} .* calc.js  Multiply in double\n$`), first.stderr);
  assert.deepEqual(first.stderr.match(/(?<=^lib-\w+: ).*/gm), [
    "skipped, the tests fail with the fix too",
    "skipped, the tests pass without the fix",
    "skipped, the tests need a new name",
    "red, then green",
  ]);
  const again = await evalWithoutModel(scratch, "--repo", "lib", "--list", "--out", "other", "--cache", "out/tasks");
  assert.equal(again.stdout, first.stdout);
  assert.doesNotMatch(again.stderr, /^lib-\w+: /m);
});

scenarioWithNode("a checkout has no trace of the fix, and nothing reaches the user's repository", async (scratch) => {
  library(scratch);
  scratch.write({ "lib/calc.js": "work in progress" });
  const before = contentsOf(scratch.path("lib"));
  const { task, workspace } = await firstTask(scratch);
  await checkOutWithTests(task, workspace);

  assert.equal(await workspace.git("status", "--porcelain"), "");
  assert.equal(await workspace.git("show", "--name-only", "--format="), "test/calc.test.js\n");
  const objects = await workspace.git("cat-file", "--batch-all-objects", "--batch");
  assert.match(objects, /n \+ 2/);
  assert.doesNotMatch(objects, /n \* 2|Multiply/);
  const search = await workspace.shell('grep -rlF -e "$REPOSITORY" -e TOKEN= .', { REPOSITORY: scratch.path("lib") });
  assert.equal(search.output, "");
  assert.equal((await workspace.shell("echo damage >node_modules/same/index.js")).code, 0);
  assert.deepEqual(contentsOf(scratch.path("lib")), before);
  await checkOutWithTests(task, workspace);
  assert.match(scratch.read("work/project/node_modules/same/index.js")!, /strictEqual/);
});

scenarioWithNode("grading restores the tests, and records what a failed attempt left", async (scratch) => {
  library(scratch);
  const { task, workspace } = await firstTask(scratch);
  const attempts = [
    ["true", [false, false, false]],
    [": >test/calc.test.js; git commit -qam Gut", [false, true, false]],
    [`echo 'exports.double = (n) => n * 2;' >calc.js`, [false, true, true]],
    ["rm -rf .git", [false, true, true]],
    [`rm -r test; echo 'exports.double = (n) => n + n;' >>calc.js`, [true, false, false]],
  ] as const;
  for (const [script, expected] of attempts) {
    await checkOutWithTests(task, workspace);
    await workspace.shell(script);
    const { pass, leftChanged, leftWorse } = await gradeFix(task, workspace);
    assert.deepEqual([pass, leftChanged, leftWorse], expected, script);
  }
});

for (const isSuiteGreen of [true, false]) {
  scenarioWithNode(
    `a fix must not break a suite that is otherwise ${isSuiteGreen ? "green" : "red"}`,
    async (scratch) => {
      const others = testsOf(["double", 0, 0], ["half", 0, isSuiteGreen ? 0 : 1])["test/calc.test.js"]!;
      commit(scratch, "Other tests", { "test/other.test.js": others.replace(/test\("/g, "$&other ") });
      library(scratch);
      const { task, workspace } = await firstTask(scratch);
      assert.equal(task.check, isSuiteGreen ? "node --test" : "node --test test/calc.test.js");
      for (const [result, expected] of [["10", [false, true]], ["n + n", [true, false]]] as const) {
        await checkOutWithTests(task, workspace);
        await workspace.shell(`echo 'exports.double = (n) => ${result};' >>calc.js`);
        const { pass, leftChanged } = await gradeFix(task, workspace);
        assert.deepEqual([pass, leftChanged], expected, result);
      }
    },
  );
}

scenarioWithNode("only the oracle is told the faulty line", async (scratch) => {
  const id = library(scratch);
  const server = scratch.serve(() => say("Done."));
  await evaluate(scratch, "--repo", "lib", "--agent", "kolk,oracle", "--without", "search");
  const prompts = new Set(
    server.requests.flatMap(({ body }) => JSON.stringify(body).match(/Fix the bug\.(?: It is at [\w.:]+)?/) ?? []),
  );
  assert.deepEqual([...prompts], ["Fix the bug.", "Fix the bug. It is at calc.js:2."]);
  assert.ok(scratch.read(`out/history/kolk-no-search-oracle/${id}.1.txt`));
});

scenarioWithNode("kolk gets the test command as its check, and an agent with none is told it", async (scratch) => {
  const id = library(scratch);
  const server = scratch.serve(({ body }) => {
    const { role, content } = body.messages.at(-1);
    const isAsked = role === "user" && content.includes("The tests fail. Fix the bug.");
    return isAsked ? call("bash", { command: "echo 'exports.double = (n) => 2 * n;' >>calc.js" }) : say("Done.");
  });
  const { stdout, stderr } = await evaluate(scratch, "--repo", "lib", "--agent", "kolk,bare");
  assert.match(stdout, /### history tasks[^]*\| bare \| 1 \| 1 of 1 .*\n\| kolk \| 1 \| 1 of 1 /, stdout + stderr);
  const transcript = scratch.read(`out/history/kolk/${id}.1.txt`)!;
  assert.match(
    transcript,
    /\[kolk's own\] .*node --test[^]*\[diff\][^]*2 \* n[^]*\[true fix\][^]*n \* 2/,
  );
  assert.doesNotMatch(transcript, /Run the tests with/);
  assert.match(JSON.stringify(server.requests.at(-1)!.body), /Run the tests with: node --test"/);
});

scenarioWithNode("--locate reports what kolk's first request shows, for failing tests and issues", async (scratch) => {
  const id = library(scratch);
  const tests = await evalWithoutModel(scratch, "--repo", "lib", "--locate");
  const [request, fix] = scratch.read(`out/locate/${id}.txt`)!.split("[true fix]");
  assert.match(request!, /\[request\][^]*The tests fail/, tests.stderr);
  assert.match(fix!, /n \* 2/);
  // Whether kolk finds the line is not under test here, only whether the report is true.
  const count = Number(request!.includes("n + 2"));
  assert.match(tests.stdout, new RegExp(`\\| JavaScript \\| ${count} of 1 .*\\n\\| all \\| ${count} of 1 `));

  scratch.git("clone", "-q", "--bare", "--depth=2", `file://${scratch.path("lib")}`, "shallow.git");
  const base_commit = scratch.git("-C", "lib", "rev-parse", "HEAD~").trim();
  const patch = scratch.git("-C", "lib", "diff", "HEAD~", "--", "calc.js");
  const instances = [
    { instance_id: "named", base_commit, patch, problem_statement: "- double in calc.js is wrong. Fix it." },
    { instance_id: "vague", base_commit, patch, problem_statement: "/usr/bin/lib hangs" },
    { instance_id: "foreign", base_commit: "1".repeat(40), patch, problem_statement: "It hangs." },
  ];
  scratch.write({ "issues.json": `\uFEFF${instances.map((one) => JSON.stringify(one)).join("\r\n")}\r\n` });
  const { stdout, stderr } = await evalWithoutModel(scratch, "--repo", "shallow.git", "--issues", "issues.json");
  assert.match(stdout, /^shown +named +\d+ bytes.*\n.* vague +\d+ bytes[^]*\| all \| \d of 2 /, stdout + stderr);
  assert.match(stderr, /Skipping 1, such as foreign/);
});

scenarioWithPython("Python tests import the checkout's source, not that of an editable install", async (scratch) => {
  const test = (input: number) =>
    `import unittest, calc\nclass T(unittest.TestCase):\n  def test(self): assert calc.double(${input}) == ${
      input * 2
    }\n`;
  const source = "packages/calc.py";
  commit(scratch, "Start", {
    ".gitignore": ".venv\n",
    [source]: "double = lambda n: n + 2\n",
    "test_calc.py": test(2),
  });
  const id = commit(scratch, "Fix", { [source]: "double = lambda n: n * 2\n", "test_calc.py": test(5) });
  await scratch.spawn(["python3", "-m", "venv", "--without-pip", "lib/.venv"]).done;
  const [version] = readdirSync(scratch.path("lib/.venv/lib"));
  scratch.write({ [`lib/.venv/lib/${version}/site-packages/calc.pth`]: `${scratch.path("lib/packages")}\n` });
  const { task } = await firstTask(scratch);
  assert.deepEqual([task.id, task.check], [id, ".venv/bin/python -B -m unittest"]);
});

scenario("the test command is narrowed to the changed tests", (scratch) => {
  const npm = (scripts: Record<string, string>) => ({ "package.json": JSON.stringify({ scripts }), "test/a b.js": "" });
  const cases: [Record<string, string>, string][] = [
    [
      npm({
        test: "npm run lint && npm run unit",
        lint: "eslint .",
        unit: "TZ=UTC nyc mocha -r esm -R dot 'test/*.js'",
      }),
      "TZ=UTC node_modules/.bin/mocha -r esm 'test/a b.js'",
    ],
    [npm({ test: "tape 'test/**/*.js' | tap-spec" }), "node_modules/.bin/tape 'test/a b.js'"],
    [npm({ test: "jest --coverage --config=j.json" }), "node_modules/.bin/jest --config=j.json 'test/a b.js'"],
    [npm({ test: "vitest" }), "node_modules/.bin/vitest run 'test/a b.js'"],
    [npm({ test: "c8 node --import tsx --test test/" }), "node --test --import tsx 'test/a b.js'"],
    [npm({ test: "npm run test && ./own-runner" }), "npm test"],
    [{ "go.mod": "", "a/a_test.go": "func TestMain(m)\nfunc TestA(t)\n" }, "go test -vet=off -run '^(TestA)$' ./a"],
    [
      { "pytest.ini": "", "src/a.py": "", "tests/conftest.py": "", "tests/test_a.py": "" },
      "PYTHONPATH=src python3 -B -m pytest -q --tb=short -p no:cacheprovider tests/test_a.py",
    ],
  ];
  for (const [files, command] of cases) {
    replaceFolder(scratch.project, files);
    const tests = Object.keys(files).filter((path) => /^tests?\/|_test/.test(path));
    assert.equal(testCommands(scratch.project, "source", tests)?.changed, command);
  }
  assert.deepEqual(testCommands(scratch.project, "a", ["tests/test_a.py"], "tox -- {tests}"), {
    changed: "tox -- tests/test_a.py",
    suite: "tox -- ",
  });
});

scenarioWithNode("bad input for --repo gets its cause and a next step", async (scratch) => {
  library(scratch);
  scratch.write({ "broken.json": "[{", "partial.json": '[{ "instance_id": "a" }]' });
  const cases = [
    [["--locate"], 2, /--locate needs --repo/],
    [["--list", "--repo", "nowhere"], 2, /nowhere is not a git repository/],
    [["--list", "--repo", "lib", "--task", "x"], 2, /no task "x".*--list/],
    [["--repo", "lib", "--issues", "broken.json"], 2, /neither JSON nor/],
    [["--repo", "lib", "--issues", "partial.json"], 2, /instance 1, base_commit/],
    [["--list", "--repo", "lib", "--check", "echo no runner; false"], 1, /no runner[^]*--retry-skipped/],
  ] as const;
  for (const [args, expected, message] of cases) {
    const { code, stderr } = await evalWithoutModel(scratch, ...args);
    assert.equal(code, expected, stderr);
    assert.match(stderr, message);
  }
});
