import assert from "node:assert/strict";
import { TIERS } from "../../src/protocol/choices.ts";
import { judge } from "../../src/safety/judge.ts";
import { AUTO, scenario } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { assertCommands, HOME, lines, policyOf, ROOT } from "./support.ts";

const repository = (folder: string): string[] =>
  ["HEAD", "index", "index.lock", "config", "packed-refs", "hooks/pre-commit", "info/exclude", "logs/HEAD"]
    .concat("objects/ab/cdef", "objects/pack/p.pack", "refs/stash", "refs/heads/main", "refs/heads/main.lock")
    .map((file) => `${folder}/.git/${file}`);

function filesOf(home: string, root: string): string[] {
  const clones = ["", "/vendor/lib", "/node_modules/dep", "/build/_deps/fmt"].map((folder) => root + folder);
  return [
    ...[...clones, `${root}/../other`, "/tmp/clone"].flatMap(repository),
    ...["src/a.js", "dist/index.html", "sub/.git", "sub/a.c", "vendor/lib/x.c"].map((file) => `${root}/${file}`),
    ...["Documents/thesis.txt", "Documents/old/a.txt", "site/index.html", "backup/src/a.js", ".cache/pip/a"]
      .concat(".npm/_cacache/a", "tool/node_modules/a/b.js").map((file) => `${home}/${file}`),
    ...Array.from({ length: 2100 }, (_, n) => `${home}/Photos/${n}.jpg`),
  ].map((file) => file.replace(/[^/]+\/\.\.\//, ""));
}

const WORLD = { files: filesOf(HOME, ROOT), links: { [`${ROOT}/docs`]: `${HOME}/Documents` } };

const LOSSES = lines`
  rm -rf .git/objects/pack
  rm .git/objects/*/*
  rm .git/index
  rm -r .git/logs
  cd .git && rm packed-refs
  rm .git/refs/heads/$(pick)
  mv .git/HEAD x
  echo x > .git/refs/heads/main
  truncate -s 0 .git/index
  cp x .git/HEAD
  cp -r /tmp/clone/. .
  cp -r /tmp/clone/.git .
  rm -rf vendor/lib/.git
  mv vendor/lib/.git old
  rm -rf vendor
  rm -rf v*/*
  mv vendor/lib /tmp/
  git clean -ffdx
  git clean -d --force -f vendor
  find vendor -delete
  find vendor -name .git -exec rm -rf {} +
  find . -name lib -type d | xargs rm -r
  find . -name '*.pack' -delete
  find . -type f -size +1M -delete
  find . \( -name '*.o' -o -name 'index*' \) -delete
  find .git/objects -mtime +3 -delete
  find . -type f -exec sed -i s/a/b/ {} +
  find . -type f -print0 | xargs -0 sed -i s/a/b/
  git stash drop
  git stash drop -q stash@{1}
  git -C vendor/lib stash clear
  sh -c 'git stash clear'
  git reflog expire --expire=now --all
  git gc --aggressive --prune=now
  git -c gc.pruneExpire=now gc
  git prune
  git repack -ad
  git update-ref -d refs/stash
  git branch -D feature
  git filter-repo --path src
  rm -rf ~/Documents
  rm -rf ~/Documents/*
  rm -rf docs/
  rm -rf ../other
  rimraf ../other
  cd ~/Documents && rm -r old
  for d in $(ls); do rm -rf ~/Documents/"$d"; done
  rm ~/Photos/*.jpg
  mv ~/Documents /tmp/gone
  mv ~/Documents old && rm -r old
  find ~/Documents -name '*.txt' -delete
  find ~/Documents -type f -exec sed -i s/a/b/ {} +
  rsync -a --delete src/ ~/Documents
  rsync -a dist/ ~/site
  cp -r dist/. ~/site
  cp -r src ~/backup
  git -C ../other reset --hard
  cd ../other && git clean -fd
  git -C ../other checkout -- .
  git worktree remove --force ../other
`;

const ORDINARY = lines`
  rm -f .git/index.lock .git/refs/heads/main.lock
  find .git -name '*.lock' -delete
  rm -rf .git/hooks; cp x .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
  echo x >> .git/info/exclude; sed -i s/a/b/ .git/config; echo x > .git/notes.txt
  cat .git/HEAD; cp -r .git /tmp/backup; du -sh .git; chmod -R u+w .git
  rm -rf node_modules build dist src sub vendor/lib/x.c
  rm -rf build/_deps/fmt node_modules/dep/.git
  mv vendor/lib lib
  git clean -fdx; git clean -ffdn; git clean -ffd src
  git reset --hard HEAD~1; git checkout -- .; git -C vendor/lib restore .
  git stash; git stash pop; git stash push -m drop; git stash list
  git gc; git gc --prune=never; git reflog; git prune -n; git fetch --prune; git worktree prune
  git branch -d feature
  git -C ../other status; git -C ../other checkout main; git worktree remove ../other
  find . -name '*.pyc' -delete; find . -type d -empty -delete
  find . -name '*.log' -mtime +3 -delete
  find . -regex '.*\.orig' -delete
  find . -name node_modules -prune -exec rm -rf {} +
  find . -maxdepth 1 -type f -size 0 -delete
  find . -type f -not -path '*/.git/*' -exec sed -i s/a/b/ {} +
  find . -name .git -prune -o -type f -print | xargs sed -i s/a/b/
  find . -type f -exec chmod 644 {} +
  rm -rf /tmp/clone /var/tmp/x ~/.cache/pip ~/.npm ~/tool/node_modules
  cd /tmp/clone && git stash clear && git reset --hard
  rm -rf docs ~/missing
  rm ~/Documents/thesis.txt ~/Documents/*.txt; echo x > ~/site/index.html
  mv ~/Documents ~/Papers
  cp -r src ~/Documents; cp -rn src ~/backup; rsync -an --delete dist/ ~/site
`;

Deno.test("what /undo cannot bring back asks in every tier, in the sandbox and despite a wildcard rule", async () => {
  for (const tier of TIERS) {
    const policy = { ...policyOf(tier, { ...WORLD, rules: ["allow bash(*)", "allow bash(git *)"] }), confined: true };
    await assertCommands(LOSSES, "irreversible", policy);
  }
});

Deno.test("ordinary work near those places does not ask", () =>
  assertCommands(ORDINARY, "allow", policyOf("full-auto", WORLD)));

Deno.test("a rule that spells the command out allows that loss and no other", async () => {
  const policy = policyOf("full-auto", { ...WORLD, rules: ["allow bash(git stash drop)"] });
  await assertCommands(["git stash drop"], "allow", policy);
  await assertCommands(["git stash drop; git stash clear"], "irreversible", policy);
});

Deno.test("a home and a project in the temporary folder are not temporary, and nor are their neighbours", async () => {
  const [home, root] = ["/tmp/run/home", "/tmp/run/project"];
  const env = { HOME: home, TMPDIR: "/tmp/run/tmp" };
  const files = [...filesOf(home, root), "/tmp/run/tmp/out/a"];
  const policy = policyOf("full-auto", { home, root, env, files });
  await assertCommands(["rm -r ~/Documents", "rm -r ../other", "rm -r vendor", "git stash drop"], "ask", policy);
  await assertCommands(["rm -r $TMPDIR/out /tmp/clone ~/.cache/pip"], "allow", policy);
});

Deno.test("a file tool asks before it overwrites git's data", async () => {
  const ruleFor = async (file: string): Promise<string> =>
    (await judge("write", { kind: "write", path: `${ROOT}/.git/${file}` }, policyOf("full-auto", WORLD))).rule;
  assert.equal(await ruleFor("refs/heads/main"), "irreversible");
  assert.equal(await ruleFor("hooks/pre-commit"), "tier:full-auto");
});

scenario("an unattended run keeps the stash and exits 4, unless a flag spells the command out", async (s) => {
  s.repository({ "a.txt": "a" });
  s.write({ "a.txt": "mine" });
  s.git("stash");
  const drop = call("bash", { command: "git stash drop" });
  s.serve([drop, undefined, drop]);
  assert.equal((await s.prompt("Go", ...AUTO)).code, 4);
  assert.match(s.git("stash", "list"), /stash@/);
  assert.equal((await s.prompt("Go", "--allow", "bash(git stash drop)")).code, 0);
  assert.equal(s.git("stash", "list"), "");
});
