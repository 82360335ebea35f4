import assert from "node:assert/strict";
import { Git } from "../../src/platform/git.ts";
import { runWithSimpleGit } from "../../src/platform/simple_git.ts";
import { scenario } from "../support/scratch.ts";

scenario("simple-git returns what git run directly returns, and starts no fsmonitor", async (s) => {
  s.repository({ "a.txt": "1\n" });
  s.write({ "a.txt": "2\n", "é *.txt": "ü\n".repeat(100_000) });
  s.git("add", "-A");
  s.git("config", "core.fsmonitor", "touch ~/ran #");
  const config = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "core.pager", GIT_CONFIG_VALUE_0: "less" };
  const env = { ...s.env, ...config, GIT_EDITOR: "true", GIT_SSH_COMMAND: "ssh", GIT_CONFIG_PARAMETERS: "'a.b'='c'" };
  const answers = async (git: Git) => [
    await git.status(),
    await git.changedFiles(["--cached"]),
    await git.diffOf(["--cached"], "é *.txt"),
    await git.query(["config", "core.pager"]),
    await git.query(["config", "not.set"]),
  ];
  const found = await answers(new Git(s.cwd, env, runWithSimpleGit));
  assert.deepEqual(found, await answers(new Git(s.cwd, env)));
  assert.deepEqual([...found.slice(-2), s.read("../home/ran")], ["less\n", undefined, null]);
});

scenario("simple-git passes on no variable that it was not given", async (s) => {
  s.repository({ "a.txt": "1\n" });
  s.git("config", "alias.env", "!env");
  const output = await new Git(s.cwd, { PATH: s.env.PATH! }, runWithSimpleGit).query(["env"]);
  assert.ok(Deno.env.has("HOME"));
  assert.match(output!, /^PATH=/m);
  assert.doesNotMatch(output!, /^HOME=/m);
});

scenario("DEBUG does not make simple-git print", async (s) => {
  s.repository({ "a.txt": "1\n" });
  s.env.DEBUG = "*";
  const { stdout, stderr } = await s.kolk("-p", "/commit");
  assert.match(stdout + stderr, /staged/);
  assert.doesNotMatch(stdout + stderr, /simple-git/);
});
