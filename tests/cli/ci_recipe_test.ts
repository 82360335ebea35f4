// The scripts of docs/guides/ci.md, as a reader would copy them.
import assert from "node:assert/strict";
import { join } from "node:path";
import { quoteWord } from "../../src/util/text.ts";
import { CHECKOUT, isInstalled, KOLK, scenario, type Scratch } from "../support/scratch.ts";
import { call, MODEL, say, type Script } from "../support/scripted_model.ts";

const page = Deno.readTextFileSync(join(CHECKOUT, "docs/guides/ci.md"));
const [FIX, REVIEW] = [...page.matchAll(/^```sh\n([^]*?)^```/gm)].map(([, script]) => script);

const FAILING = {
  "package.json": JSON.stringify({ scripts: { test: "grep -q right answer.txt" } }),
  "answer.txt": "wrong\n",
};

function job(s: Scratch, script: string, replies: Script) {
  s.write({ "../bin/kolk": `#!/bin/sh\nexec ${KOLK.map(quoteWord).join(" ")} "$@"\n` });
  Deno.chmodSync(s.path("../bin/kolk"), 0o755);
  const MODEL_URL = `${s.serve(replies).origin}/v1`;
  Object.assign(s.env, { PATH: `${s.path("../bin")}:${s.env.PATH}`, OUT: s.path("../out"), MODEL, MODEL_URL });
  s.env.npm_config_update_notifier = "false";
  return s.spawn(["sh", "-c", script], null).done;
}

scenario("the job that fixes tests leaves a patch only when the check is green", async (s) => {
  s.repository(FAILING);
  assert.equal((await job(s, FIX, [say("All is well.")])).code, 1);
  assert.equal(s.read("../out/fix.patch"), null);

  const refused = call("bash", { command: "touch ran" });
  const { code, stderr } = await job(s, FIX, [refused, call("write", { path: "answer.txt", content: "right\n" })]);
  assert.deepEqual([code, s.read("ran")], [0, null], stderr);
  assert.match(s.read("../out/fix.patch")!, /^-wrong\n\+right$/m);
}, !isInstalled("jq") || !isInstalled("npm"));

scenario("the job that reviews sends the diff, and offers no tool", async (s) => {
  s.repository(FAILING);
  s.env.BASE = s.git("rev-parse", "HEAD").trim();
  s.write({ "answer.txt": "worse\n", "../out/review.md": "" });
  s.git("commit", "-qam", "Change");
  assert.equal((await job(s, REVIEW, [say("It is worse.")])).code, 0);
  assert.deepEqual([s.read("../out/review.md"), s.server.requests[0].body.tools], ["It is worse.\n", undefined]);
  assert.match(s.server.messages.at(-1).content, /\+worse/);
});
