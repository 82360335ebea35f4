import assert from "node:assert/strict";
import { detectChecks } from "../../src/agent/check/detect.ts";
import { scenario } from "../support/scratch.ts";

const npm = (test: string, more = {}) => JSON.stringify({ scripts: { test, ...more } });
const CASE = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n";
const FUNCTION = "def test_a():\n    assert True\n";
const PYTEST = "-B -m pytest -q --tb=short -p no:cacheprovider";
const BOTH = { "package.json": npm("jest"), "test_a.py": CASE };
const TWO = { "a/package.json": npm("jest"), "b/package.json": npm("jest") };

/** Files, the changes, and `directory: command`. */
const CASES: Record<string, [Record<string, string>, string[], string | undefined]> = {
  "a test script": [{ "package.json": npm("jest") }, ["src/gone/a.js"], ".: npm test"],
  "a manifest with BOM, CRLF and damage": [
    { "package.json": '\uFEFF{\r\n// x\r\n"scripts": {"test": "jest",}' },
    ["a.js"],
    ".: npm test",
  ],
  "a manifest of the wrong shape": [{ "package.json": '{"scripts": 3}' }, ["a.js"], undefined],
  "npm's placeholder": [{ "package.json": npm('echo "Error: no test specified" && exit 1') }, ["a.js"], undefined],
  "a watcher": [{ "package.json": npm("node --test --watch") }, ["a.js"], undefined],
  "a watcher with a twin": [
    { "package.json": npm("mocha -w", { "test:ci": "mocha" }) },
    ["a.js"],
    ".: npm run test:ci",
  ],
  "jest watching": [{ "package.json": npm("jest --watch") }, ["a.js"], ".: npm test -- --watch=false --watchAll=false"],
  "vitest under bun": [{ "package.json": npm("vitest"), "bun.lock": "" }, ["a.js"], ".: CI=true bun run test"],
  "a workspace's manager": [{ ...TWO, "pnpm-lock.yaml": "" }, ["a/x.js"], "a: pnpm test"],
  "every package, and the one that holds them all": [{ ...TWO, "package.json": npm("turbo test") }, [
    "a/x.js",
    "b/x.js",
  ], "a: npm test; b: npm test; .: npm test"],
  "every package that changed": [TWO, ["a/x.js", "b/x.js", "b/y.js", "LICENSE"], "a: npm test; b: npm test"],
  "every language that changed": [BOTH, ["a.js", "a.py"], ".: npm test; .: python3 -B -m unittest"],
  "data, which any language may read": [BOTH, ["rates.csv"], ".: npm test; .: python3 -B -m unittest"],
  "Python inside an npm package": [{ ...TWO, "test_a.py": CASE }, ["a/x.py"], "a: npm test; .: python3 -B -m unittest"],
  "bare Node tests beside Python's": [{ "a.test.js": '"node:test"', "test_a.py": CASE }, ["a.js"], ".: node --test"],
  "a pnpm workspace": [
    { ...TWO, "package.json": npm("pnpm -r test"), "pnpm-workspace.yaml": "" },
    ["a/x.js"],
    "a: pnpm test; .: pnpm test",
  ],
  "a workspace's member without tests": [
    { "package.json": '{"workspaces":["a"],"scripts":{"test":"x"}}', "a/package.json": "{}" },
    ["a/x.js"],
    ".: npm test",
  ],
  "a Cargo workspace": [
    { "Cargo.toml": "[workspace]", "a/Cargo.toml": "" },
    ["a/src/lib.rs"],
    ".: cargo test -q --workspace",
  ],
  "a Go workspace": [
    { "go.work": "go 1.22\nuse (\n\t./a\n\t./b // app\n)\n", "a/go.mod": "", "b/go.mod": "", "b/b_test.go": "" },
    ["a/a.go"],
    ".: go test ./a/... ./b/...",
  ],
  "nothing above the root": [{ "../package.json": npm("jest") }, ["a.js", "../b.js"], undefined],
  "bare Node tests": [{ "a.test.js": 'require("node:test")' }, ["a.js"], ".: node --test"],
  "Node tests within a package": [
    { "package.json": npm("x"), "src/a.test.js": '"node:test"' },
    ["src/a.js"],
    ".: npm test",
  ],
  "a Deno task": [
    { "deno.jsonc": '{"tasks": {"test": {"command": "deno test"}}} // x' },
    ["a.ts"],
    ".: deno task test",
  ],
  "bare unittest": [{ "test_a.py": CASE }, ["a.py"], ".: python3 -B -m unittest"],
  "a tests folder": [{ "tests/test_a.py": CASE }, ["tests/test_a.py"], ".: python3 -B -m unittest discover -s tests"],
  "another naming": [{ "a_test.py": CASE }, ["a.py"], ".: python3 -B -m unittest discover -p '*test*.py'"],
  "test functions": [{ "test_a.py": FUNCTION }, ["a.py"], `.: python3 ${PYTEST}`],
  "only a conftest.py": [{ "conftest.py": "", "cases/test_a.py": FUNCTION }, ["a.py"], `.: python3 ${PYTEST}`],
  "a script of asserts": [{ "test_a.py": "assert 1\n" }, ["a.py"], ".: python3 -B test_a.py"],
  "uv and a src layout": [
    { "pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": "", "src/p/a.py": "", "tests/test_a.py": CASE },
    ["src/p/a.py"],
    `.: PYTHONPATH=src uv run python ${PYTEST}`,
  ],
  "Python without tests": [{ "pyproject.toml": "", "a.py": "" }, ["a.py"], undefined],
  "the changed language": [{ "package.json": npm("jest"), "test_a.py": CASE }, ["a.py"], ".: python3 -B -m unittest"],
  "Go": [{ "go.mod": "", "p/a_test.go": "" }, ["p/a.go"], ".: go test ./..."],
  "Cargo": [{ "Cargo.toml": "" }, ["src/lib.rs"], ".: cargo test -q"],
  "Maven": [{ "pom.xml": "", "src/test/A.java": "" }, ["src/main/A.java"], ".: mvn -q -B test"],
  "Gradle": [
    { "gradlew": "", "m/build.gradle": "", "m/src/test/A.kt": "" },
    ["m/A.kt"],
    "m: sh ../gradlew test --console=plain",
  ],
  "Make": [{ "Makefile": "test := 1\r\nall check: a\r\n\t./a\r\n" }, ["a.c"], ".: make check"],
  "a shell script": [{ "test.sh": "exit 0" }, ["a.sh"], ".: bash test.sh"],
};

for (const [name, [files, changed, expected]] of Object.entries(CASES)) {
  scenario(`detectChecks: ${name}`, (scratch) => {
    scratch.write(files);
    const found = detectChecks(scratch.project, changed);
    assert.equal(found.map(({ directory, command }) => `${directory}: ${command}`).join("; "), expected ?? "");
  });
}
