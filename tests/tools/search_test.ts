import assert from "node:assert/strict";
import { scenario } from "../support/scratch.ts";

const TREE = {
  ".gitignore": "\ufeffout/\r\n*.log\r\n",
  ".ignore": "vendor\n",
  "src/.gitignore": "!keep.log\ngen.ts\n",
  ...Object.fromEntries(
    [
      "src/a.ts",
      "src/gen.ts",
      "src/keep.log",
      "drop.log",
      "out/b.ts",
      "vendor/c.ts",
      "node_modules/d.ts",
      ".hidden/e.ts",
    ].map((name) => [name, "needle\n"]),
  ),
};

for (const place of ["in", "outside"]) {
  scenario(`glob and grep honour ignore files ${place} a repository`, async (s) => {
    if (place === "in") s.repository(TREE);
    else s.write(TREE);
    assert.deepEqual(
      await s.calls([["glob", { pattern: "**/*.{ts,log}" }], ["grep", { pattern: "ne+dle" }], ["grep", {
        pattern: "needle",
        path: "out",
      }]]),
      [
        ".hidden/e.ts\nsrc/a.ts\nsrc/keep.log",
        ".hidden/e.ts:1:needle\nsrc/a.ts:1:needle\nsrc/keep.log:1:needle",
        "out/b.ts:1:needle",
      ],
    );
  });
}

scenario("git's other ignore files count, also from a subfolder, where paths start", async (s) => {
  s.repository({ ".gitignore": "*.tmp\n" });
  s.write({
    ".git/info/exclude": "*.mine\n",
    "../home/global": "*.all\n",
    "app/a.tmp": "",
    "app/a.mine": "",
    "app/a.all": "",
    "app/a.ts": "",
    "top.ts": "",
  });
  s.git("config", "--global", "core.excludesFile", "~/global");
  s.cwd = s.path("app");
  assert.deepEqual(await s.calls([["glob", { pattern: "*" }], ["glob", { pattern: "../*.ts" }]]), [
    "a.ts",
    "../top.ts",
  ]);
});

scenario("glob finds a bare name at any depth, and takes brackets in folder names literally", async (s) => {
  s.write({ "app/[id]/page.tsx": "", "app/(shop)/cart.tsx": "", "README.md": "" });
  assert.deepEqual(
    await s.calls(
      ["page.tsx", "app/[id]/*.tsx", "app/(shop)/*", "./*.md", "*.py"].map((pattern) => ["glob", { pattern }]),
    ),
    [
      "app/[id]/page.tsx",
      "app/[id]/page.tsx",
      "app/(shop)/cart.tsx",
      "README.md",
      "No files match. Ignored files are left out; list shows them.",
    ],
  );
});

scenario("grep skips binaries and links, and survives bad and runaway patterns", async (s) => {
  s.write({ "a.txt": `Call(x\r\n${"a".repeat(60)}!\r\n`, "b.bin": "Call(x\0", "../elsewhere.txt": "Call(x" });
  Deno.symlinkSync("../elsewhere.txt", s.path("link"));
  const [plain, anchored, runaway] = await s.calls(
    ["Call(x", "(?i)call.x$", "^(a+)+$"].map((pattern) => ["grep", { pattern }]),
  );
  assert.match(plain!, /^a\.txt:1:Call\(x\n\[.*plain text/);
  assert.equal(anchored, "a.txt:1:Call(x");
  assert.match(runaway!, /too long to match/);
});

scenario("a search never shows a credential file or one that a rule denies", async (s) => {
  s.write({ "../home/.ssh/id_ed25519": "needle", "../home/notes": "needle", "secrets/a": "needle", "b": "needle" });
  s.settings({ security: { allowRules: ["deny read(secrets/**)"] } });
  assert.deepEqual(await s.calls([["grep", { pattern: "needle", path: "~" }], ["grep", { pattern: "needle" }]]), [
    `${s.home}/notes:1:needle`,
    "b:1:needle",
  ]);
});

scenario("a search leaves out a key that is linked into place from the project", async (s) => {
  s.write({
    "dotfiles/ssh/work": "needle",
    "dotfiles/ssh/notes": "needle",
    "dotfiles/aws/config": "needle",
    "../home/.ssh/x": "",
  });
  Deno.symlinkSync(s.path("dotfiles/ssh/work"), s.path("../home/.ssh/work"));
  Deno.symlinkSync(s.path("dotfiles/aws"), s.path("../home/.aws"));
  assert.deepEqual(await s.calls([["grep", { pattern: "needle" }]]), ["dotfiles/ssh/notes:1:needle"]);
});

scenario("long listings stop at the limit and say so", async (s) => {
  s.write(Object.fromEntries(Array.from({ length: 600 }, (_, index) => [`file-number-${index}.txt`, "needle"])));
  s.write({ "dir/x": "" });
  const results = await s.calls([["list", {}], ["glob", { pattern: "*.txt" }], ["grep", { pattern: "needle" }]], {
    window: 4096,
  });
  [/^dir\/\n[^]*601 entries/, /More files match/, /More lines match/].forEach((words, index) =>
    assert.match(results[index]!, words)
  );
  assert.ok(results.every((result) => result.length <= 3072));
});

scenario("grep takes plain grep's forms, and a pattern for its path", async (s) => {
  s.write({ "src/a.js": "one\nf()\n", "src/b.ts": "two\n" });
  assert.deepEqual(
    await s.calls([["grep", { pattern: "one\\|two" }], ["grep", { pattern: "[[:alpha:]]+\\(" }], ["grep", {
      pattern: "o",
      path: "src/**/*.ts",
    }]]),
    ["src/a.js:1:one\nsrc/b.ts:1:two", "src/a.js:2:f()", "src/b.ts:1:two"],
  );
});
