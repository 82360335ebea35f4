import assert from "node:assert/strict";
import { judge } from "../../src/safety/judge.ts";
import { rulesAllowing } from "../../src/safety/offers.ts";
import { onlyReads } from "../../src/safety/shell/read_only.ts";
import { assertCommands, lines, policyOf, ROOT } from "./world.ts";

const PRESET = "allow bash(@read-only)";

const READING = lines`
  ls -la src/*.ts
  git status --short && git --no-pager diff HEAD~1 -- src | head -n 50
  git log --oneline -5; git branch -a; git stash list; git show HEAD:a.txt
  cd src && grep -rn '/api/users' . 2>/dev/null | sort | uniq -c
  find . -name '*.ts' -type f | wc -l
  sed -n '10,20p' a.txt
  rg -n "fn main" --glob '*.rs'
  rg --files -g '*.rs' src
  cat < a.txt
  grep -rn x . --include=*.ts
`;

const CHANGING = lines`
  ls > list.txt
  git commit -m x
  git branch new
  git branch -D old
  git tag v1
  git stash
  git diff --output=x
  git diff --out=x
  git -c core.pager=x log
  git grep -Otouch x
  git diff *
  cd vendor/bare && git status
  find src -delete
  find . -exec ls {} +
  find . -fprint x
  sort -o a a
  sort -uo a a
  uniq a b
  sed -i s/a/b/ a
  sed -n '1w x' a
  sed -n 1p -i a
  rg --pre sh x
  tree -o x
  ./ls
  /tmp/x/ls
  LD_PRELOAD=x ls
  ls() { touch x; }; ls
  ls $(touch x)
  cat $(ls)
  ls | xargs rm
  ls | tee x
`;

const LEAVING = lines`
  cat ../notes.txt
  cat /etc/hosts
  cat to-home/notes.txt
  cat *
  grep -R x .
  rg --files /etc
  grep x /etc/hosts
  grep -f/etc/hosts a
  wc --files0-from=/etc/hosts
  cd; cat notes.txt
  ls .*/x
`;

Deno.test("the preset allows what only reads, and only in the project", async () => {
  const policy = policyOf("ask", { rules: [PRESET] });
  await assertCommands(READING, "allow", policy);
  await assertCommands([...CHANGING, ...LEAVING], "ask", policy);
  assert.deepEqual(READING.filter((command) => !onlyReads(command, policy.places)), []);
  assert.deepEqual(CHANGING.filter((command) => onlyReads(command, policy.places)), []);
});

Deno.test("the preset does not reach around a rule against reading", async () => {
  const policy = policyOf("ask", { rules: [PRESET, "deny read(secrets/**)"] });
  await assertCommands(["grep -r x .", "rg x", "git log -p", "git show HEAD"], "ask", policy);
  await assertCommands(["grep x a.txt", "git status"], "allow", policy);
});

Deno.test("planning refuses every change, whatever the tier, the rules and the sandbox allow", async () => {
  for (const tier of ["ask", "full-auto"] as const) {
    const rules = ["allow bash", "allow write", "allow mcp", "deny bash(git show *)"];
    const policy = { ...policyOf(tier, { rules }), plan: true, confined: true };
    await assertCommands([...CHANGING, "git show", "ls '"], "deny", policy);
    await assertCommands(["git status", "ls 2>/dev/null"], "allow", policy);
    const path = `${ROOT}/a.txt`;
    assert.equal((await judge("edit", { kind: "write", path }, policy)).rule, "plan");
    assert.equal((await judge("mcp__db__query", { kind: "mcp", tool: "mcp__db__query" }, policy)).rule, "plan");
    assert.equal((await judge("read", { kind: "read", path }, policy)).outcome, "allow");
  }
  await assertCommands(READING, "allow", { ...policyOf("ask"), plan: true });
});

Deno.test("the sandbox's allowance stops at the floor, at a deny, and at what cannot be read", async () => {
  const policy = { ...policyOf("ask", { rules: ["deny bash(git push *)"] }), confined: true };
  await assertCommands(["make > log; rm -r dist"], "sandbox", policy);
  await assertCommands(["git push", "rm -rf ~"], "deny", policy);
  await assertCommands(["ls '"], "ask", policy);
});

Deno.test("the rule offered at an approval is narrow, and would have let the call pass", async () => {
  const policy = policyOf("ask", { rules: ["allow bash(echo *)"] });
  const offers = {
    "npm test -- a.js && echo ok": ["npm test *"],
    "npm run build --watch": ["npm run build *"],
    "cd app && pytest -x": ["cd app", "pytest *"],
    "git add a && git clean -n": ["git add *", "git clean -n"],
    "rm -r dist": ["rm -r dist"],
    "python3 -c 'print(1)'": ["python3 -c 'print(1)'"],
    "git -c a=b log": ["git -c a=b log"],
    "npm exec cowsay": ["npm exec cowsay"],
    "uv run python x.py": ["uv run python x.py"],
    "X=1 npm test": ["X=1 npm test"],
    "rm *.tmp": [],
    "make > ../log": [],
    "$(which x)": [],
  };
  for (const [command, patterns] of Object.entries(offers)) {
    const expected = patterns.map((pattern) => `allow bash(${pattern})`);
    assert.deepEqual(await rulesAllowing("bash", { kind: "command", command }, policy), expected, command);
  }
  const files = {
    "src/a.ts": "src/**",
    "a.ts": "a.ts",
    "app/[id]/a.ts": "app/\\[id]/**",
    ".git/config": ".git/config",
  };
  for (const [path, pattern] of Object.entries(files)) {
    const access = { kind: "write", path: `${ROOT}/${path}` } as const;
    assert.deepEqual(await rulesAllowing("edit", access, policy), [`allow write(${pattern})`]);
  }
  const page = { kind: "network", url: "https://example.com/a" } as const;
  assert.deepEqual(await rulesAllowing("fetch", page, policy), ["allow fetch(example.com)"]);
});
