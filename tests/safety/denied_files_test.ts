import assert from "node:assert/strict";
import { scenario } from "../support/scratch.ts";
import { assertCommands, lines, policyOf, ROOT } from "./support.ts";

const files = ["data/customers/list.csv", "data/open.csv", "src/a.js", "app/.env", "app/b.js", "gen/schema/a.sql"]
  .map((file) => `${ROOT}/${file}`);
const rules = ["deny read(data/customers/**)", "deny read(**/.env)", "deny write(gen/schema/**)"];
const policy = policyOf("full-auto", { files, rules, links: { [`${ROOT}/alias`]: `${ROOT}/data` } });

Deno.test("a command does not reach a denied file by a folder, a wildcard or a listing", () =>
  assertCommands(
    lines`
      grep -r x
      grep -rh x data | sort
      cd data && grep -R x ..
      grep -r x alias
      grep -r x app
      grep -r x *
      grep -r --include='*.js' x .; grep -r x .
      grep -r --exclude=customers x data
      rg x
      rg x data
      rg --hidden x app
      rg -g '*.{csv,js}' x
      cat data/*/*.csv
      head */cust*/*
      cat app/.e*
      for f in data/*/*; do cat "$f"; done
      find . -name '*.csv' -exec cat {} +
      find data -type f | xargs grep x
      git ls-files | xargs cat
      git show HEAD:data/customers/list.csv
      diff -r data /tmp/empty
      cp -r data copy
      tar cf - data
      zip -r x.zip .
      mv data open
      python3 -c "print(open('data/customers/list.csv').read())"
      node <<E⏎fs.readFileSync("app/.env")⏎E
      rm -r gen
      find gen -name '*.sql' -delete
    `,
    "deny",
    policy,
  ));

Deno.test("a command that leaves the denied files out runs", () =>
  assertCommands(
    lines`
      grep -r x src
      grep -rn --include='*.js' x .
      grep -r --exclude-dir=customers --exclude .env x .
      rg x app
      npm test | rg fail
      rg -g '!customers' x
      rg -g '*.js' x
      cat data/*.csv app/*; wc -l data/*
      find . -name '*.js' | xargs grep x
      find . -type f; ls -R
      tar cf x.tar --exclude=customers data
      mv app web
      git add -A; git status; git log --oneline; git diff --stat
      python3 -c "print(open('data/open.csv').read())"
      rm -r data src
    `,
    "allow",
    policy,
  ));

scenario("git prints no denied file, and all else as usual", async (s) => {
  s.repository({ "customers/list.csv": "marmalade\n", "src/a.txt": "one\n" });
  s.write({ "src/a.txt": "two\n", "customers/new.csv": "marmalade\n" });
  s.settings({ security: { allowRules: ["deny read(customers/**)"] } });
  const run = (commands: string[]) => s.calls(commands.map((command) => ["bash", { command }]));

  const shown = await run([
    "git diff",
    "cd src && git diff HEAD",
    "git log -p -- src",
    "git grep o src",
    "git show HEAD:src/a.txt",
  ]);
  for (const result of shown) assert.match(result, /one|two/);
  const refused = await run([
    "git show",
    "git log -p -n 1",
    "git grep m",
    "git grep m HEAD",
    "git add -A && git diff --cached",
  ]);
  s.write({ "customers/list.csv": "more marmalade\n" });
  refused.push(...await run(["git diff | cat", "git -C src diff"]));
  for (const result of refused) assert.match(result, /^Refused.*deny read/);
  assert.match((await run(["git diff -- . ':!customers'"]))[0]!, /\+two/);
});
