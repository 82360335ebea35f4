import assert from "node:assert/strict";
import { join } from "node:path";
import { AUTO, CHECKOUT, DENO_RUN, isInstalled, scenario } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";

const RUNNERS = {
  "npm start": ["npm", "--prefix", CHECKOUT, "start", "--"],
  "deno task start": [Deno.execPath(), "task", "-q", "--config", join(CHECKOUT, "deno.json"), "start"],
};
// Where Deno came another way, `npm start` would first download it.
const hasNpm = isInstalled("npm") && Deno.execPath().startsWith(CHECKOUT);

for (const [name, runner] of Object.entries(RUNNERS).filter(([name]) => hasNpm || !name.startsWith("npm"))) {
  scenario(`${name} works on the caller's directory and environment, and passes on answer and exit code`, async (s) => {
    Object.assign(s.env, { KOLK_LOCAL_DIR: s.path("../local"), npm_config_update_notifier: "false" });
    s.serve([call("bash", { command: "env > env.txt" }), undefined, call("bash", { command: "true" })], {
      wire: "ollama",
    });
    const { code, stdout } = await s.spawn([...runner, ...AUTO, "-p", "two words"]).done;
    assert.deepEqual([code, stdout, s.server.messages[1].content], [0, "Done.\n", "two words"]);
    assert.doesNotMatch(s.read("env.txt")!, /^(INIT_CWD|npm_package_|npm_config_(local_)?prefix|npm_config_loglevel)/m);
    assert.equal((await s.spawn([...runner, "-p", "Again"]).done).code, 4);
  });
}

scenario("the README's first command succeeds with no terminal, in a project that has tests", async (s) => {
  const [, args] = /^```sh\nnpm start -- (.*)/m.exec(Deno.readTextFileSync(join(CHECKOUT, "README.md")))!;
  const [, path] = /file (\S+)/.exec(args)!;
  s.repository({ "package.json": JSON.stringify({ scripts: { test: "false" } }) });
  s.env.KOLK_LOCAL_DIR = s.path("../local");
  s.serve([call("write", { path, content: "Hello, world\n" })], { wire: "ollama" });
  const { code, stderr } = await s.spawn(["sh", "-c", `"$@" ${args}`, "sh", ...RUNNERS["deno task start"]]).done;
  assert.deepEqual([code, s.read(path)], [0, "Hello, world\n"], stderr);
  assert.doesNotMatch(stderr, /✗|kolk:/);
});

scenario("with no model, start says what to do and goes on into kolk; a slash command needs none", async (s) => {
  // With neither Ollama nor conda to be had, the offer is the install step, and nothing is looked up.
  Object.assign(s.env, { KOLK_LOCAL_DIR: s.path("../local"), PATH: s.path("empty") });
  const start = [...DENO_RUN, join(CHECKOUT, "scripts/start.ts")];
  const { code, stderr } = await s.spawn([...start, "-p", "Hi"]).done;
  assert.equal(code, 1);
  assert.match(stderr, /ollama\.com[^]*\nkolk: .*not Ollama/);
  assert.deepEqual(await s.spawn([...start, "-p", "/jobs"]).done, {
    code: 0,
    stdout: "No background jobs.\n",
    stderr: "",
  });
});
