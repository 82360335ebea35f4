import assert from "node:assert/strict";
import { judge } from "../../src/safety/judge.ts";
import { suggestRules } from "../../src/safety/rule_suggestions.ts";
import { onlyReads } from "../../src/safety/shell/read_only.ts";
import { assertCommands, lines, policyOf, ROOT } from "./support.ts";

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
  const policy = policyOf("ask", { rules: [PRESET, "deny read(secrets/**)"], files: [`${ROOT}/secrets/a`] });
  await assertCommands(["grep -r x .", "rg x", "git log -p", "git show HEAD"], "deny", policy);
  await assertCommands(["grep x a.txt", "grep -r x src", "git status"], "allow", policy);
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
    "npm test -- a.js && echo ok": ["npm test @args"],
    "npm run build --watch": ["npm run build --watch"],
    "cd app && pytest -x": ["cd app", "pytest @args"],
    "git add a && git clean -n": ["git add @args", "git clean -n"],
    "rm -r dist": ["rm -r dist"],
    "python3 -c 'print(1)'": ["python3 -c 'print(1)'"],
    "git -c a=b log": ["git -c a=b log"],
    "npm exec cowsay": ["npm exec cowsay"],
    "uv run python x.py": ["uv run python x.py"],
    "X=1 npm test": ["X=1 npm test @args"],
    "rm *.tmp": [],
    "make > ../log": [],
    "$(which x)": [],
  };
  for (const [command, patterns] of Object.entries(offers)) {
    const expected = patterns.map((pattern) => `allow bash(${pattern})`);
    assert.deepEqual(await suggestRules("bash", { kind: "command", command }, policy), expected, command);
  }
  const files = {
    "src/a.ts": "src/**",
    "a.ts": "a.ts",
    "app/[id]/a.ts": "app/\\[id]/**",
    ".git/config": ".git/config",
  };
  for (const [path, pattern] of Object.entries(files)) {
    const access = { kind: "write", path: `${ROOT}/${path}` } as const;
    assert.deepEqual(await suggestRules("edit", access, policy), [`allow write(${pattern})`]);
  }
  const page = { kind: "network", url: "https://example.com/a" } as const;
  assert.deepEqual(await suggestRules("fetch", page, policy), ["allow fetch(example.com)"]);
});

Deno.test("a kept rule covers other files and tests, and no writing option, target or script", async () => {
  const cases: Record<string, { covered?: string[]; asks: string[] }> = {
    "git diff": {
      covered: ["git diff --stat HEAD~1 -- src", "git diff --cached -U1"],
      asks: [
        "git diff --output=../x",
        "git diff --output x",
        "git diff --outp=x",
        "git diff ../a ../b",
        "git difftool",
      ],
    },
    "git commit -m 'a b'": { covered: ["git commit -am 'fix: a/b -- c'"], asks: ["git commit --amend -m x"] },
    "npm test -- a.js": {
      covered: ["npm test", "npm test -- test/b.js -t 'adds up'"],
      asks: ["npm test -- -u", "npm test --prefix ../x", "npm test --script-shell=x", "npm run deploy"],
    },
    "npm run test:unit": { covered: ["npm run test:unit -- a.js"], asks: ["npm run test:e2e", "npm run test"] },
    "npm run db": { asks: ["npm run db -- drop", "npm run db:drop"] },
    "npm install": { asks: ["npm install evil", "npm install -g"] },
    "make test": { asks: ["make test deploy", "make deploy", "make test SHELL=x", "make test -f x"] },
    "make": { asks: ["make install"] },
    "./gradlew test --tests A": { covered: ["./gradlew test --tests B"], asks: ["./gradlew test publish"] },
    "mvn test -Dtest=A": { covered: ["mvn test -q -Dtest=B"], asks: ["mvn test deploy"] },
    "CI=1 timeout 60 python3 -m pytest tests/test_a.py -x": {
      covered: ["CI=1 timeout 60 python3 -m pytest -vv tests/test_b.py::test_c -k 'a or b' --tb=short"],
      asks: ["CI=1 timeout 60 python3 -m pytest --junitxml=x", "CI=1 timeout 60 python3 -m pip install x"],
    },
    "pytest --cov=app a.py": {
      covered: ["pytest --cov=app b.py"],
      asks: ["pytest --cov=app --basetemp=src", "pytest --cov=app ~/x.py", "pytest --cov=app @options"],
    },
    "npx jest a.test.js": { covered: ["npx jest b.test.js"], asks: ["npx jest -u", "npx cowsay"] },
    "node --test a.test.js": { covered: ["node --test test/*.js"], asks: ["node --test --import=./x.js", "node a.js"] },
    "node test/a.test.js": {
      covered: ["node test/b.test.js"],
      asks: ["node deploy.js", "node -e x", "node", "node -- x.js", "node -p x a.test.js"],
    },
    "go test ./a": { covered: ["go test -v -run TestB ./..."], asks: ["go test -o x ./a", "go test -exec x ./a"] },
    "cargo test a": { covered: ["cargo test -p b c -- --nocapture"], asks: ["cargo test --config x", "cargo publish"] },
    "black --check a.py": { covered: ["black --check b.py"], asks: ["black b.py"] },
    "ruff check a.py": { covered: ["ruff check ."], asks: ["ruff check --fix .", "ruff format ."] },
    "eslint --fix a.js": { covered: ["eslint --fix b.js"], asks: ["eslint --fix -o x b.js"] },
    "eslint -o report a.js": { covered: ["eslint -o report b.js"], asks: ["eslint -o b.js a.js"] },
  };
  for (const [command, { covered = [], asks }] of Object.entries(cases)) {
    const rules = await suggestRules("bash", { kind: "command", command }, policyOf("ask"));
    await assertCommands([command, ...covered], "allow", policyOf("ask", { rules }));
    await assertCommands(asks, "ask", policyOf("ask", { rules }));
  }
});
