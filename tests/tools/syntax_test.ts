import assert from "node:assert/strict";
import { syntaxProblem } from "../../src/tools/syntax/syntax_check.ts";
import { isInstalled, scenario } from "../support/scratch.ts";

const env = Deno.env.toObject();
const signal = new AbortController().signal;

/** A file's name, its text, and the line of its error if it has one. */
type Case = [string, string, number?];

const CASES: Record<string, Case[]> = {
  sh: [
    ["a.js", "import a from 'a' with { type: 'json' };\nexport default <p>{await a}</p>;"],
    ["a.js", "import a from 'a' assert { type: 'json' };"],
    ["a.cjs", "#!/usr/bin/env node\nwith (a) { var package = 010; }\nreturn;"],
    ["a.js", "// @flow\nfunction f(a: ?number) {}"],
    ["a.ts", "@A() export class B { constructor(@C() private d: D) {} accessor e = <T>f; }"],
    ["a.ts", "export @A class B {}\nimport x = require('x');\nusing y = z satisfies Z;"],
    ["a.ts", "import { A } from 'a';\nconst A = 1;\nfunction f(): void;\nfunction f() {}"],
    ["a.tsx", "const f = <T,>(a: T) => <p style={{ ...a }} />;"],
    ["a.d.ts", "export const a: number;\nexport function f(): void;"],
    ["a.js", "function f() {\n  return 1;\n", 2],
    ["a.js", "\nfunction f(a: number) {}", 2],
    ["a.js", "const a = 1;\nconst a = 2;", 2],
    ["a.ts", "const a = 1;\nconst a = 2;", 2],
    ["a.tsx", "\nconst a = <p></b>;", 2],
    ["a.mjs", "\nretrun a;", 2],
    ["tsconfig.app.json", '{ // c\n"a": 1,\n}'],
    ["a.jsonc", "/* c */ [1,]"],
    ["log.json", '{"a":1}\n{"a":2}\n'],
    ["empty.json", ""],
    ["package.json", '{\n"a": 1,\n}', 2],
    ["a.json", '{\n"a": 1\n"b": 2}', 3],
    ["a.txt", "{{{"],
    ["a.js", "(".repeat(200_000)],
    ["a.js", `${" ".repeat(600_000)})`],
  ],
  python3: [
    ["a.py", "# coding: latin-1\nx = 'é€\\d'\nmatch x:\n    case 1: pass\n"],
    ["a.py", "type A = int\ndef f[T](a: T): pass\n"],
    ["a.py", 'x = f"{a["b"]}"\n'],
    ["a.py", "#!/usr/bin/python2\nprint 'a'\n"],
    ["a.py", "x = 1\ndef f()\n    pass\n", 2],
    ["a.py", "def f():\n    pass\nreturn 1\n", 3],
    ["a.py", 'x = 1\nprint(f"{x}" x)\n', 2],
    ["tool", "#!/usr/bin/env -S python3 -u\n  x = 1\n", 2],
  ],
  bash: [
    ["a.sh", "shopt -s extglob\na=(1 2)\ncase $1 in @(a|b)) ;; esac\n"],
    ["a.sh", "#!/bin/zsh\nfor a (1 2) echo $a\n"],
    ["a.sh", "#!/bin/sh\nexit 0\n)payload(\n"],
    ["a.sh", "if true; then\n  echo a\ndone\n", 3],
    ["tool", "#!/bin/sh\necho 'a\n", 2],
  ],
  gofmt: [["a.go", "package a\nfunc   f() {}\n"], ["a.go", "package a\nfunc f() { x := }\n", 2]],
};

for (const [program, cases] of Object.entries(CASES)) {
  Deno.test(
    `syntaxProblem finds errors and only errors, given ${program}`,
    { ignore: !isInstalled(program) },
    async () => {
      for (const [path, text, line] of cases) {
        const saved = [path.toUpperCase(), `\uFEFF${text.replaceAll("\n", "\r\n")}`] as const;
        for (const [name, content] of [[path, text] as const, saved]) {
          const problem = await syntaxProblem(`/project/${name}`, content, { env, signal });
          assert.equal(problem?.line, line, `${name}: ${text.slice(0, 80)}: ${problem?.message}`);
        }
      }
    },
  );
}

scenario("syntaxProblem runs nothing of the project's", async (scratch) => {
  const mark = scratch.path("ran");
  const shell = `#!/bin/sh\necho > ${mark}\n`;
  const python = `open("${mark}", "w")\n`;
  scratch.repository({ "bin/python3": shell, "bin/bash": shell, "sitecustomize.py": python });
  for (const name of ["bin/python3", "bin/bash"]) Deno.chmodSync(scratch.path(name), 0o755);
  const own = {
    PATH: `bin::${scratch.path("bin")}:${env.PATH}`,
    PYTHONPATH: scratch.project,
    BASH_ENV: scratch.path("bin/bash"),
  };
  assert.equal(await syntaxProblem(scratch.path("src/a.py"), python, { env: own, signal }), undefined);
  assert.equal(await syntaxProblem(scratch.path("src/a.sh"), shell, { env: own, signal }), undefined);
  assert.equal(scratch.git("ls-files", "--others"), "");
});

Deno.test("syntaxProblem says nothing without its program, or once cancelled", async () => {
  assert.equal(await syntaxProblem("a.py", "(", { env: {}, signal }), undefined);
  assert.equal(await syntaxProblem("a.py", "(", { env, signal: AbortSignal.abort() }), undefined);
});
