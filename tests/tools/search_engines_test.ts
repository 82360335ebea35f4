// Past its first 100 files, a grep depends on ripgrep or git grep. These projects are larger than that.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { findProgram } from "../../src/platform/programs.ts";
import { SearchPrograms } from "../../src/platform/search_programs.ts";
import { withLf } from "../../src/tools/files/line_endings.ts";
import { prefilterFor } from "../../src/tools/files/regex_prefilter.ts";
import { KEY_BODY, KEY_LINES, leakIn } from "../support/fake_secrets.ts";
import { isInstalled, scenario, type Scratch } from "../support/scratch.ts";

const FILLER = Object.fromEntries(Array.from({ length: 110 }, (_, index) => [`0/${index}.txt`, "hay\n"]));
const MINIFIED = `${"var a=function(b){return b+1};".repeat(15_000)}\n`;
const ENGINES = { "ripgrep": ["git", "rg"], "git grep": ["git"], "no program": [] };

function allowOnly(s: Scratch, programs: string[]) {
  Deno.mkdirSync(s.path("../bin"));
  for (const name of programs) Deno.symlinkSync(findProgram(name, s.env)!, s.path(`../bin/${name}`));
  s.env.PATH = s.path("../bin");
}

for (const [engine, programs] of Object.entries(ENGINES)) {
  const isMissing = !programs.every(isInstalled);

  scenario(`glob and grep see the files that are on disk and not ignored (${engine})`, async (s) => {
    const odd = ["-dash.js", ":(top)é ü.js", "new\nline.js", 'quo"te*.js'];
    const needles = (...names: string[]) => Object.fromEntries(names.map((name) => [name, "needle\n"]));
    s.repository({
      ...FILLER,
      ...needles("a.js", "a/b.js", "deleted.js", "secrets/x.js", ...odd),
      ".gitattributes": "*.js -diff\n",
    });
    s.write({
      ...needles(
        "untracked.js",
        "out/x.js",
        "node_modules/x.js",
        "nested/n.js",
        "nested/skip.js",
        "sub/s.js",
        "../away/x.js",
      ),
      ".gitignore": "out/\n",
      "nested/.gitignore": "skip.js\n",
      "binary.txt": "needle\0",
    });
    Deno.removeSync(s.path("deleted.js"));
    Deno.symlinkSync("../away", s.path("linked"));
    s.git("init", "-q", "nested");
    for (const args of [["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]]) s.git("-C", "sub", ...args);
    s.git("add", "sub");
    s.settings({ security: { allowRules: ["deny read(secrets/**)"] } });
    allowOnly(s, programs);
    const expected = [odd[0], odd[1], "a.js", "a/b.js", "nested/n.js", odd[2], odd[3], "sub/s.js", "untracked.js"];
    assert.deepEqual(
      await s.calls([["glob", { pattern: "*.js" }], ["grep", { pattern: "needle" }], ["glob", { pattern: "out/*" }]]),
      [expected.join("\n"), expected.map((path) => `${path}:1:needle`).join("\n"), "out/x.js"],
    );
  }, isMissing);

  scenario(`grep means the same by a pattern, masks keys and passes minified files (${engine})`, async (s) => {
    s.write({
      ...FILLER,
      "app.min.js": MINIFIED,
      "key.txt": KEY_LINES.join("\n"),
      "windows.txt": "\ufeffGröße = 1\r\nclass UserError\r\n",
      "late.log": `${"hay\n".repeat(30_000)}\0\nafter the NUL\n`,
      "z.js": "price(1)\npriceless\n",
    });
    allowOnly(s, programs);
    const cases = [
      [".*Error$", "windows.txt:2:class UserError"],
      ["(?i)^GRÖ.e", "windows.txt:1:Größe = 1"],
      ["(?<=price)\\w+(?!\\()", "z.js:2:priceless"],
      ["(s)\\1 \\p{Lu}", "windows.txt:2:class UserError"],
      ["after the", "late.log:30002:after the NUL"],
      ["--version", "No lines match."],
    ];
    const [key, ...results] = await s.calls(
      [KEY_BODY[2]!.slice(0, 12).replaceAll("+", "\\+"), ...cases.map(([one]) => one)]
        .map((pattern) => ["grep", { pattern }]),
    );
    assert.deepEqual(results, cases.map(([, result]) => result));
    assert.deepEqual([key!.startsWith("key.txt:4:"), leakIn(key!, ...KEY_BODY)], [true, undefined]);
  }, isMissing);

  if (!programs.length) continue;
  scenario(`the prefilter rules out files without a match, and never one with (${engine})`, async (s) => {
    const sample = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number) => fc.sample(arbitrary, { seed: 1, numRuns });
    const letters = fc.constantFrom("a", "b", "B", "1", " ", ".", "é", "É", "😀", "\n", "\r\n");
    const texts = (await sample(fc.string({ unit: letters, maxLength: 8 }), 60)).map((text, index) =>
      index % 5 ? text : `\ufeff${text}`
    );
    s.write(Object.fromEntries(texts.map((text, index) => [`${index}`, text])));
    allowOnly(s, programs);
    const atoms = String.raw`a b é 😀 . \. \w \W \s \S \d [a-b] [^a] [é1] \u00e9 (a|B) (?:b.|) (a)\1 (?=a). (?<!b)a \ba`
      .split(" ");
    const piece = fc.tuple(fc.constantFrom(...atoms), fc.constantFrom("", "", "*", "+", "?", "{2}", "{1,2}?"));
    const branch = fc.tuple(
      fc.constantFrom("", "", "^"),
      fc.array(piece, { minLength: 1, maxLength: 3 }),
      fc.constantFrom("", "", "$"),
    );
    const search = new SearchPrograms(s.project, s.env, new AbortController().signal);
    for (
      const [branches, flags] of await sample(
        fc.tuple(fc.array(branch, { minLength: 1, maxLength: 2 }), fc.constantFrom("", "i", "u")),
        120,
      )
    ) {
      const regex = new RegExp(branches.map((one) => one.flat(2).join("")).join("|"), flags);
      const pattern = prefilterFor(regex);
      const ruledOut = pattern ? await search.filesWithout(s.project, { pattern }) : new Set();
      const matches = (text: string) =>
        !!text && withLf(text).replace(/\n$/, "").split("\n").some((line) => regex.test(line));
      assert.deepEqual(
        texts.filter((text, index) => matches(text.replace("\ufeff", "")) && ruledOut.has(s.path(`${index}`))),
        [],
        `${regex}`,
      );
    }
    const pattern = prefilterFor(/^\w+é(?=x)|zz$/)!;
    const ruledOut = await search.filesWithout(s.project, { pattern });
    assert.ok(texts.every((text, index) => !text || text.includes("é") || ruledOut.has(s.path(`${index}`))));
  }, isMissing);
}

scenario("a search runs no program that the project brings or names", async (s) => {
  s.repository({ ...FILLER, "z.txt": "needle\n", ".gitattributes": "*.txt diff=own filter=own\n" });
  const script = `#!/bin/sh\n: >"${s.path("../ran")}"\n`;
  s.write({ "bin/rg": script, "bin/git": script, "ripgreprc": `--pre=${s.path("bin/rg")}\n` });
  for (const name of ["rg", "git"]) Deno.chmodSync(s.path(`bin/${name}`), 0o755);
  for (const key of ["core.fsmonitor", "core.pager", "diff.own.textconv", "filter.own.clean"]) {
    s.git("config", key, s.path("bin/rg"));
  }
  Deno.symlinkSync(s.path("bin"), s.path("../linked"));
  const env = {
    ...s.env,
    PATH: `bin:${s.path("bin")}:${s.path("../linked")}:${s.env.PATH}`,
    RIPGREP_CONFIG_PATH: s.path("ripgreprc"),
  };
  const search = new SearchPrograms(s.project, env, new AbortController().signal);
  await search.globalIgnoreFile(s.project);
  assert.ok((await search.listFiles(s.project, s.project, [])).includes("z.txt"));
  const ruledOut = await search.filesWithout(s.project, { pattern: "needle" });
  assert.deepEqual([ruledOut.has(s.path("0/0.txt")), ruledOut.has(s.path("z.txt")), s.read("../ran")], [
    true,
    false,
    null,
  ]);
});

scenario("grep leaves out a minified file on which its pattern is too slow, and says so", async (s) => {
  s.write({ "app.min.js": MINIFIED, "z.js": "class UserError {}\n" });
  assert.deepEqual(await s.calls([["grep", { pattern: "\\w.*\\w.*Error" }]]), [
    "z.js:1:class UserError {}\n[Not searched: 1 file with lines too long for this pattern, such as app.min.js.]",
  ]);
});
