// The instruction files that people already have for other agents.
import assert from "node:assert/strict";
import { readRule } from "../../src/context/note_files.ts";
import { scenario } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { ask, askAnew, count, run, warnings } from "./support.ts";

const rule = (matter: string, body: string) => `\ufeff---\r\n${matter.replaceAll("\n", "\r\n")}\r\n---\r\n${body}\r\n`;
const wordsIn = (text: string) => text.match(/\b[A-Z]+-NOTE\b/g)?.map((word) => word.slice(0, -5)).sort().join(" ");

scenario("Claude Code's and Cursor's files reach the model, and a rule for some files only with one", async (s) => {
  s.write({
    "CLAUDE.md": "MAIN-NOTE\n- see @docs/git.md, not `@docs/code.md` or me@docs/code.md",
    "docs/git.md": "IMPORTED-NOTE",
    "docs/code.md": "QUOTED-NOTE",
    ".claude/CLAUDE.md": "NESTED-NOTE",
    "CLAUDE.local.md": "LOCAL-NOTE",
    ".cursorrules": "LEGACY-NOTE",
    ".claude/rules/team/style.md": "RULE-NOTE",
    ".claude/rules/api.md": rule('paths:\n  - "src/api/**/*.{ts,tsx}"', "API-NOTE"),
    ".cursor/rules/always.mdc": rule("globs: *.go\nalwaysApply: true", "ALWAYS-NOTE"),
    ".cursor/rules/py.mdc": rule("description:\nglobs: *.py,*.pyi\nalwaysApply: false", "PYTHON-NOTE"),
    ".cursor/rules/db.mdc": rule("description: When changing the schema\nglobs:", "REQUESTED-NOTE"),
    ".cursor/rules/manual.mdc": rule("alwaysApply: false", "MANUAL-NOTE"),
    "../home/.claude/CLAUDE.md": "PERSONAL-NOTE @~/dotfiles/more.md",
    "../home/dotfiles/more.md": "DOTFILE-NOTE",
    "src/api/v1/a.ts": "",
    "src/b.ts": "",
    "deep/c.py": "",
  });
  s.serve(["src/b.ts", "src/api/v1/a.ts", "deep/c.py", "src/api/v1/a.ts"].map((path) => call("read", { path })));
  const driver = await s.open();
  await ask(s, driver, "Go");
  const system = s.server.messages[0].content;
  assert.equal(wordsIn(system), "ALWAYS DOTFILE IMPORTED LEGACY LOCAL MAIN NESTED PERSONAL RULE");
  assert.match(system, /db\.mdc:\n.*When changing the schema/);
  assert.deepEqual(s.server.results.map(wordsIn), [undefined, "API", "PYTHON", undefined]);

  assert.equal(await ask(s, driver, "Again"), "Again");
  Deno.removeSync(s.path(".claude/rules/api.md"));
  Deno.removeSync(s.path("../home/.claude/CLAUDE.md"));
  assert.equal(count(await ask(s, driver, "And again"), "no longer hold"), 2);
  assert.equal(warnings(driver), "");
});

scenario("a project's notes import nothing from outside it, and nobody's import credentials", async (s) => {
  s.write({
    "AGENTS.md": "See @~/private.md and @.env too.",
    ".env": "WORD=HUSH",
    "../home/private.md": "HUSH",
    "../home/.ssh/config": "HUSH",
    "../home/.claude/CLAUDE.md": "Hosts: @~/.ssh/config",
  });
  const { system, warned } = await askAnew(s, "Go");
  assert.deepEqual([system.includes("HUSH"), count(warned, "Notes not loaded")], [false, 3]);
});

scenario("/doctor names each file that is found and not used", async (s) => {
  s.write({
    "AGENTS.md": "One",
    "CLAUDE.md": "Two",
    "GEMINI.md": "Three",
    ".cursor/rules/manual.mdc": "Four",
    ".claude/agents/broken.md": "---\nname: broken",
  });
  const report = await run(await s.open(), "/doctor");
  assert.match(report, /^notes \| AGENTS\.md$/m);
  const unused = [...report.matchAll(/^not used \| .*?([^/]+?): /gm)].map(([, name]) => name);
  assert.deepEqual(unused, ["CLAUDE.md", "manual.mdc", "broken.md", "GEMINI.md"]);
});

Deno.test("a rule's patterns are read in every form that people write", () => {
  for (const list of ["a/**, *.{c,h}", '["a/**", "*.{c,h}"]', "\n- a/**\n- '*.{c,h}'  # C", '"a/**,*.{c,h}"']) {
    assert.deepEqual(readRule("x.md", `---\npaths: ${list}\n---\nText`), { body: "Text", globs: ["a/**", "*.{c,h}"] });
  }
});
