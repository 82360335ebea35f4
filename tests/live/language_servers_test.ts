// Diagnostics from real language servers. Those on npm are installed once, and the others are used if they are on PATH.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, isInstalled, scenario, type Scratch } from "../support/scratch.ts";
import { call, type Reply } from "../support/scripted_model.ts";
import { confined } from "../sandbox/support.ts";

function fromNpm(...packages: string[]): string {
  const folder = join(CHECKOUT, ".local", "language-servers", packages.join("+"));
  if (!existsSync(join(folder, "node_modules", ".package-lock.json"))) {
    const args = ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", ...packages];
    const { success, stderr } = new Deno.Command("npm", { args }).outputSync();
    assert.ok(success, new TextDecoder().decode(stderr));
  }
  return join(folder, "node_modules");
}

const onPath = (program: string) =>
  isInstalled(program) &&
  new Deno.Command(program, { args: [program === "gopls" ? "version" : "--version"] }).outputSync().success;

interface Case {
  name: string;
  files: Record<string, string>;
  /** The file that is edited already has an error, which must not be reported. */
  edit: [path: string, old: string, broken: string];
  expected: RegExp;
  modules?: () => string;
  program?: string;
}

const TYPESCRIPT = {
  files: {
    "tsconfig.json": '{"compilerOptions": {"strict": true, "module": "nodenext"}}',
    "price.ts": "export const old: string = 1;\nexport function price(): number {\n  return 1;\n}\n",
    "cart.ts": 'import { price } from "./price.js";\nexport const total: number = price();\n',
  },
  edit: ["price.ts", "number {\n  return 1;", 'string {\n  return "1";'] as Case["edit"],
  expected: /^cart\.ts:2: Type 'string' is not assignable to type 'number'\.$/,
};
const PYTHON = {
  files: { "app.py": "print(old)\n\n\ndef size():\n    return 1\n" },
  edit: ["app.py", "return 1", "return math.pi"] as Case["edit"],
  expected: /^app\.py:5: .*math/,
};
const PYRIGHT: Case = { name: "pyright", ...PYTHON, modules: () => fromNpm("pyright@1.1.414") };

const CASES: Case[] = [
  { name: "tsc", ...TYPESCRIPT, modules: () => fromNpm("typescript@7.1.2") },
  {
    name: "typescript-language-server",
    ...TYPESCRIPT,
    modules: () => fromNpm("typescript-language-server@6.1.0", "typescript@5.9.3"),
  },
  PYRIGHT,
  { name: "ruff", ...PYTHON, program: "ruff" },
  {
    name: "gopls",
    files: {
      "go.mod": "module shop\n\ngo 1.21\n",
      "a.go": 'package shop\n\nvar old int = true\n\nfunc Size() string { return "1" }\n',
    },
    edit: ["a.go", '"1"', "strconv.Itoa(1)"],
    expected: /^a\.go:5: undefined: strconv$/,
    program: "gopls",
  },
  {
    name: "rust-analyzer",
    files: {
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs": "pub fn old() -> u8 { true }\npub fn size() -> u32 { 1 }\n",
    },
    edit: ["src/lib.rs", "{ 1 }", '{ "1" }'],
    expected: /^src\/lib\.rs:2: expected u32/,
    program: "rust-analyzer",
  },
  {
    name: "clangd",
    files: { "a.c": "int old(void) { return gone; }\nint size(void) { return 1; }\n" },
    edit: ["a.c", "return 1", "return count"],
    expected: /^a\.c:2: .*undeclared identifier 'count'/,
    program: "clangd",
  },
];

function prepare(s: Scratch, { files, modules, program }: Case) {
  s.write(files);
  s.settings({ check: false, agent: { maxToolIterations: 300 }, security: { rateLimits: { enabled: false } } });
  if (modules) Deno.symlinkSync(modules(), s.path("node_modules"));
  if (program) {
    Object.assign(s.env, {
      PATH: Deno.env.get("PATH"),
      RUSTUP_HOME: Deno.env.get("RUSTUP_HOME") ?? `${Deno.env.get("HOME")}/.rustup`,
    });
  }
}

/** Breaks the code, mends it and breaks it again. On a busy machine, the first errors may miss their deadline. */
async function reports(s: Scratch, test: Case, options = {}) {
  const { files, edit: [path, old, broken], name, expected } = test;
  const reported = () => server.results.filter((text) => text.includes("New errors"));
  const steps: Reply[] = [call("edit", { path, old: broken, new: old }), call("edit", { path, old, new: broken })];
  const server = s.serve(async (_, round) => {
    if (round === 0) return { calls: Object.keys(files).map((path) => ({ name: "read", args: { path } })) };
    if (round === 1) return steps[1];
    if (reported().length) return steps.shift();
    await new Promise((resolve) => setTimeout(resolve, 250));
    return round < 250 && !driver.all("notice").length ? call("glob", { pattern: `${round}*` }) : undefined;
  });
  const driver = await s.open(options);
  await driver.turn("Go");
  assert.deepEqual([reported().length, driver.all("notice")], [2, []], server.results.at(-1));
  const [mended, again] = server.results.slice(-2).map((text) => text.split("\n").slice(1));
  assert.deepEqual([mended, again!.length, again![0]], [[], 2, `New errors from ${name}:`]);
  assert.match(again![1]!, expected);
}

for (const test of CASES) {
  scenario(`${test.name} reports the errors that an edit causes, and only those`, async (s) => {
    prepare(s, test);
    await reports(s, test);
  }, !!test.program && !onPath(test.program));
}

confined("a language server runs inside the sandbox", {}, async (s) => {
  prepare(s, { ...PYRIGHT, modules: undefined });
  const server = join(PYRIGHT.modules!(), ".bin", "pyright-langserver");
  s.write({ ".venv/bin/pyright-langserver": `#!/bin/sh\ntouch ${s.home}/escaped\nexec ${server} "$@"\n` });
  Deno.chmodSync(s.path(".venv/bin/pyright-langserver"), 0o755);
  await reports(s, PYRIGHT, { sandbox: true });
  assert.equal(s.read("../home/escaped"), null);
});
