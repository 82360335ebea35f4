// A request, the file, and a small model's reply: what comes of them.
import assert from "node:assert/strict";
import { interpret } from "../../src/agent/guidance/interpret.ts";
import { aimOf, readRequest } from "../../src/agent/guidance/request.ts";
import { readSteps } from "../../src/agent/guidance/steps.ts";
import { editText } from "../../src/tools/edits/edit_text.ts";

const block = (code: string, language = "") => `\`\`\`${language}\n${code.trimEnd()}\n\`\`\``;

function callsFor(prompt: string, path: string, text: string, reply: string) {
  const request = readRequest(prompt);
  return interpret(readSteps(reply, false), {
    request,
    aim: aimOf(request, false),
    project: { files: [{ path, text }], complete: true },
    seen: new Set([path]),
    created: new Set(),
    spell: (written) => written,
    exists: (written) => written === path,
    text: (written) => written === path ? text : undefined,
  }).calls.map(({ name, args }) => ({ name, ...args as { path: string; old: string; new: string; command: string } }));
}

function holds(prompt: string, path: string, text: string, reply: string, expected: string) {
  Deno.test(`${prompt} (${path}, ${JSON.stringify(reply.slice(0, 30))})`, () => {
    const calls = callsFor(prompt, path, text, reply.includes("```") ? reply : block(reply));
    for (const call of calls) assert.deepEqual([call.name, call.path], ["edit", path]);
    assert.equal(calls.reduce((edited, call) => editText(edited, call, path).text, text), expected);
  });
}

/** The block lands behind `after`, and nothing else changes. */
function adds(prompt: string, path: string, text: string, code: string, after: string, lands = `${code}\n`) {
  holds(prompt, path, text, code, text.replace(after, () => after + lands));
}

const route = (name: string) => `app.get('/${name}', (req, res) => {\n  res.json(${name});\n});`;
const SERVER = `const app = express();\n\n${route("users")}\n\napp.listen(3000);\n`;
adds("Add a /health route", "s.js", SERVER, route("health"), "});\n", `\n${route("health")}\n`);
adds("Implement /health", "s.js", SERVER, route("health"), "});\n", `\n${route("health")}\n`);
adds("Add pytest-cov to requirements.txt", "requirements.txt", "flask\npytest\n", "pytest-cov", "pytest\n");
adds("Add .env to .gitignore", ".gitignore", "dist/\n", ".env", "dist/\n");
adds("Add .env to .gitignore", ".gitignore", "dist/\n", "dist/\n.env", "dist/\n", ".env\n");
holds(
  "Add .env to .gitignore",
  ".gitignore",
  "dist/\n",
  `${block("# .gitignore\n.env")}\n${block("# .env\nA=1")}`,
  "dist/\n.env\n",
);
holds("Remove flask from requirements.txt", "requirements.txt", "flask==2\npytest\n", "pytest", "pytest\n");

const README = "# T\n\n## Install\n\nRun `npm install`.\n\n## Parts\n\n- one\n\n## License\n\nMIT\n";
const TESTING = "## Testing\n\nRun `npm test`.";
adds("Add a Testing section to README.md", "README.md", README, TESTING, "one\n\n", `${TESTING}\n\n`);
adds("Add two to the parts in README.md", "README.md", README, "## Parts\n\n- two", "- one\n", "- two\n");
holds("Rewrite the parts in README.md", "README.md", README, "## Parts\n\nNone.", README.replace("- one", "None."));
adds(
  "Add 1.0.1 to LOG.md",
  "LOG.md",
  "# Log\n\n## 1.0.0\n\n- A fix\n",
  "## 1.0.1\n\n- A fix",
  "Log\n\n",
  "## 1.0.1\n\n- A fix\n\n",
);

const STEPS = "jobs:\n  t:\n    steps:\n      - name: Test\n        run: npm test\n    if: true\n";
adds("Add a lint step to ci.yml", "ci.yml", STEPS, "      - name: Lint\n        run: npm run lint", "npm test\n");
const PORTS = 'web:\n  ports:\n  - "80:80"\n';
adds("Also expose 443 in dc.yml", "dc.yml", PORTS, PORTS.replace("80:80", "443:443"), '80"\n', '  - "443:443"\n');
holds("Change the port in dc.yml", "dc.yml", PORTS, PORTS.replace("80:", "81:"), PORTS.replace("80:", "81:"));
const bin = (name: string) => `[[bin]]\nname = "${name}"\n`;
adds("Add a binary to Cargo.toml", "Cargo.toml", bin("a"), bin("b"), '"a"\n', `\n${bin("b")}`);

const CSS = ".btn {\n  color: red;\n  margin: 0;\n}\n\n#top {\n  color: red;\n}\n";
holds("Make .btn blue in s.css", "s.css", CSS, ".btn {\n  color: blue;\n}", CSS.replace("red", "blue"));
holds("Make #top blue in s.css", "s.css", CSS, "#top {\n  color: blue;\n}", CSS.replace("red;\n}", "blue;\n}"));
holds(
  "Make it blue on hover in s.css",
  "s.css",
  CSS,
  ".btn:hover {\n  color: blue;\n}",
  `${CSS}\n.btn:hover {\n  color: blue;\n}\n`,
);

const sum = (type: string) => `    public ${type} add(${type} a) {\n        return a;\n    }\n`;
const JAVA = `public class C {\n${sum("int")}}\n`;
adds("Add an overload of add", "C.java", JAVA, sum("long"), "    }\n", `\n${sum("long")}`);
holds("Make add take a long", "C.java", JAVA, sum("long"), JAVA.replaceAll("int", "long"));

const it = (name: string) => `  it('${name}', () => {\n    ok();\n  });\n`;
const suite = (...names: string[]) => `describe('add', () => {\n${names.map(it).join("")}});\n`;
holds("Add a test to m.test.js", "m.test.js", suite("a", "b"), suite("c"), suite("a", "b", "c"));

const CONFIG = "CONFIG = {\n    'host': 'x',\n    'port': 80\n}\n";
holds("Set the host in c.py", "c.py", CONFIG, "CONFIG = {\n    'host': 'y'\n}", CONFIG.replace("'x'", "'y'"));
adds("Add debug to c.py", "c.py", CONFIG, "CONFIG = {\n    'debug': True\n}", "80", ",\n    'debug': True");
const USER = "export interface U {\n  id: number;\n}\n";
adds(
  "Add email to U",
  "m.ts",
  USER,
  "interface U {\n  // ... existing fields\n  email?: string;\n}",
  "number;\n",
  "  email?: string;\n",
);
const STRUCT = "type U struct {\n\tName string\n\tAge string\n}\n";
holds(
  "Make Age a number",
  "u.go",
  STRUCT,
  STRUCT.replace("Age string", "Age int"),
  STRUCT.replace("Age string", "Age int"),
);
const ARROW = "const f = x => {\n  one();\n  two();\n};\n";
holds("Fix f", "a.js", ARROW, "const f = x => {\n  return 3;\n};", "const f = x => {\n  return 3;\n};\n");
const PACKAGE = '{\n  "files": ["dist"],\n  "scripts": {\n    "a": "b"\n  }\n}\n';
adds("Add a lint script to package.json", "package.json", PACKAGE, '"lint": "x"', '"b"', ',\n    "lint": "x"');

const fn = (name: string, sign: string) => `def ${name}(a, b):\n    return a ${sign} b\n`;
const CALC = `import os\n\n\n${fn("add", "-")}\n\n${fn("sub", "-")}\n\n${fn("mul", "*")}`;
const FIXED = CALC.replace("-", "+");
holds("Make add reject None", "a.py", CALC, "def add(a, b):\n    assert a\n    ...", CALC);
holds("Fix add", "a.py", CALC, `${fn("add", "+")}\ndef sub(a, b):\n    ...`, FIXED);
adds("Add a docstring to add", "a.py", CALC, 'def add(a, b):\n    """Adds."""', "add(a, b):\n", '    """Adds."""\n');
holds("Fix add", "a.py", CALC, `${block(fn("add", "+"))}\nIt was:\n${block(fn("add", "-"))}`, FIXED);
holds("修复a.py中的add函数", "a.py", CALC, fn("add", "+"), FIXED);
holds("Explica qué hace add en a.py", "a.py", CALC, fn("add", "+"), CALC);
const DIFF = " def add(a, b):\n-    return a - b\n+    return a + b";
holds("Fix add", "a.py", CALC, block(DIFF, "diff"), FIXED);
holds("Fix add", "a.py", CALC, `--- a/a.py\n+++ b/a.py\n@@ -4,2 +4,2 @@\n${DIFF}`, FIXED);
holds("Fix add", "a.py", CALC, `<<<<<<< SEARCH\n${fn("add", "-")}=======\n${fn("add", "+")}>>>>>>> REPLACE`, FIXED);
holds("Fix add", "a.py", CALC, `<<<<<<< SEARCH\n${fn("add", "/")}=======\n${fn("add", "+")}>>>>>>> REPLACE`, CALC);

const WITHOUT_SUB = CALC.replace(`${fn("sub", "-")}\n\n`, "");
holds("Elimina la función sub de a.py", "a.py", CALC, WITHOUT_SUB, WITHOUT_SUB);
holds("Remove sub but keep mul", "a.py", CALC, `import os\n\n\n${fn("add", "-")}`, CALC);
holds("Remove the unused imports", "a.py", CALC, CALC.slice(12), CALC.slice(12));
holds("undo that", "a.py", CALC, WITHOUT_SUB, WITHOUT_SUB);
holds(
  "Rename sub to minus",
  "a.py",
  CALC,
  `RENAME sub minus\n${block(fn("add", "/"), "python")}`,
  CALC.replace("sub", "minus"),
);

const JS = "export function add(a, b) {\n  return a - b;\n}\n";
holds("Fix add", "m.js", JS, JS.slice(7).replace("-", "+"), JS.replace("-", "+"));
holds("Do not export add; fix that", "m.js", JS, JS.slice(7), JS.slice(7));

const shape = (name: string, area: number) => `class ${name}:\n    def area(self):\n        return ${area}\n`;
const SHAPES = `${shape("A", 1)}\n\n${shape("B", 2)}`;
holds("B.area should return 3", "a.py", SHAPES, "def area(self):\n    return 3", SHAPES.replace("2", "3"));
holds("area should return 3", "a.py", SHAPES, "def area(self):\n    return 3", SHAPES);

Deno.test("a shell block runs only where it is plainly the step that was asked for", () => {
  const commands = (prompt: string, reply: string) =>
    callsFor(prompt, "a.py", CALC, reply).flatMap(({ command }) => command ?? []);
  assert.deepEqual(commands("Delete a.py", block("rm a.py", "bash")), ["rm a.py"]);
  assert.deepEqual(commands("Can you run the tests?", block("$ pytest", "sh")), ["pytest"]);
  assert.deepEqual(commands("Create hi.txt", block("echo hi > hi.txt", "sh")), ["echo hi > hi.txt"]);
  assert.deepEqual(commands("How do I delete a.py?", block("rm a.py", "bash")), []);
  assert.deepEqual(commands("Fix a.py", block("python a.py", "bash")), []);
  assert.deepEqual(commands("Fix a.py", block("rm b.py", "bash")), []);
  assert.deepEqual(commands("Write clean.sh, which deletes a.py", block("rm a.py", "bash")), []);
});
