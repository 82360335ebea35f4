import assert from "node:assert/strict";
import { realPath } from "../../src/platform/paths.ts";
import { findWorkspace } from "../../src/platform/workspace.ts";
import { writeTool } from "../../src/tools/builtin/file_tools.ts";
import { pathResolverFor } from "../../src/tools/path_resolver.ts";
import { liveOutput } from "../../src/tools/output.ts";
import { type PipelineDeps, ToolPipeline } from "../../src/tools/pipeline/pipeline.ts";
import { Toolbox } from "../../src/tools/toolbox.ts";
import { scenario, type Scratch } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";

async function write(s: Scratch, args: unknown, parts: Partial<PipelineDeps>): Promise<string> {
  const toolbox = new Toolbox();
  toolbox.offer(writeTool({ tolerant: true }));
  const places = {
    home: s.home,
    kolkHome: s.kolkHome,
    ownFiles: [],
    root: s.project,
    cwd: s.project,
    env: {},
    realPath,
  };
  const policy = () => ({ tier: "full-auto" as const, rules: [], places });
  const pipeline = new ToolPipeline({
    toolbox,
    policy,
    resolver: pathResolverFor(findWorkspace(s.project), policy, "/none"),
    scrub: (text) => text,
    ...parts,
  });
  const [repaired] = pipeline.repair({ calls: [{ name: "write", args }], cutOff: false }, () => false);
  const setting = {
    iteration: 1,
    outputLimit: 999,
    shellSeconds: 1,
    user: undefined,
    signal: new AbortController().signal,
    emit() {},
    log() {},
  };
  return (await pipeline.run(repaired!, setting)).message.text;
}

const hooks = (before: object, after = () => Promise.resolve({})) => () => ({
  before: () => Promise.resolve(before),
  after,
});

scenario("what a hook rewrites is validated and judged again, before any quota is spent", async (s) => {
  const args = { path: "a", content: "a" };
  const quota = { spend: () => assert.fail("the quota was asked") };
  assert.match(await write(s, args, { quota, hooks: hooks({ args: { path: "a" } }) }), /content: missing/);
  assert.match(
    await write(s, args, { quota, hooks: hooks({ args: { path: "~/.ssh/id_rsa", content: "a" } }) }),
    /^Refused/,
  );
  assert.equal(await write(s, args, { quota, hooks: hooks({ block: "Not today." }) }), "Refused. Not today.");
  assert.equal(await write(s, args, { quota: { spend: () => "Over budget." } }), "Refused. Over budget.");
  assert.deepEqual([s.read("a"), s.read("../home/.ssh/id_rsa")], [null, null]);
});

scenario("what a hook adds is scrubbed, and its failure does not cost the edit", async (s) => {
  const scrub = (text: string) => text.replace("secret", "***");
  assert.equal(
    await write(s, { path: "a", content: "a" }, {
      scrub,
      hooks: hooks({}, () => Promise.resolve({ text: "a secret" })),
    }),
    "Created a (1 line).\na ***",
  );
  assert.match(
    await write(s, { path: "b", content: "b" }, { hooks: hooks({}, () => Promise.reject(new Error("broke"))) }),
    /^Created b.*\nA hook failed: broke/,
  );
});

Deno.test("live output never shows a secret that came in two pieces", () => {
  const shown: string[] = [];
  const progress = liveOutput(20, (text) => text.replace("secret", "***"), (text) => shown.push(text));
  ["a sec", "ret\nb", "\nand a second secret, past the limit\n", "c\n"].forEach(progress);
  assert.deepEqual(shown, ["a ***\n", "b\n"]);
});

scenario("use searches, describes and calls, under the called tool's permissions", async (s) => {
  const results = await s.calls([
    ["use", { query: "web page" }],
    ["use", { name: "job" }],
    ["use", { name: "nope" }],
    ["use", { name: "write", args: { path: "a", content: "a" } }],
    ["use", { name: "ask", args: '{"question":"Which?","options":["x"]}' }],
  ], { tier: "ask" });
  [/^fetch\{url\}: [^\n]*$/, /^job: .*\nargs: .*"stop"/, /no tool nope/, /needs approval/, /non-interactive. Decide/]
    .forEach(
      (words, index) => assert.match(results[index]!, words),
    );
  assert.equal(s.read("a"), null);
});

scenario("an empty .git folder above the project does not widen the jail", async (s) => {
  Deno.mkdirSync(s.path("../.git"));
  const [result] = await s.calls([["write", { path: "../beside", content: "x" }]], { tier: "auto-approve" });
  assert.match(result!, /needs approval/);
});

scenario("the jail resolves links first, also dangling ones and .. after one", async (s) => {
  s.write({ "../elsewhere/deep/keep": "outside" });
  Deno.symlinkSync("../elsewhere/deep", s.path("link"));
  Deno.symlinkSync("../elsewhere/new", s.path("dangling"));
  const writes = ["link/x", "link/../y", "dangling", "../project-two/z", ".git/hooks/pre-commit", "missing/../link/w"];
  const results = await s.calls([...writes.map((path): [string, unknown] => ["write", { path, content: "x" }]), [
    "read",
    { path: "link/keep" },
  ], ["glob", { pattern: "link/*" }]], { tier: "auto-approve" });
  for (const result of results) assert.match(result, /needs approval/);
  assert.deepEqual(await s.calls([["write", { path: "new/in", content: "x" }]], { tier: "auto-approve" }), [
    "Created new/in (1 line).",
  ]);
});

scenario("an approval shows the diff first, and a no carries its reason to the model", async (s) => {
  s.write({ "a": "one\n" });
  const server = s.serve([call("edit", { path: "a", old: "one", new: "two" }), call("bash", { command: "touch ran" })]);
  const driver = await s.open({ tier: "ask", attended: true });
  const turn = driver.turn("Go");
  const edit = await driver.next("permission.requested");
  assert.deepEqual([edit.view, s.read("a")], [
    { kind: "diff", patch: "--- a\n+++ a\n@@ -1,1 +1,1 @@\n-one\n+two\n" },
    "one\n",
  ]);
  s.write({ "a": "one\nsaved meanwhile\n" });
  await driver.session.send({ type: "permission.resolve", data: { id: edit.id, decision: "allow" } });
  const { id } = await driver.next("permission.requested", 2);
  await assert.rejects(
    driver.session.send({ type: "permission.resolve", data: { id: edit.id, decision: "allow" } }),
    /answered already/,
  );
  await driver.session.send({ type: "permission.resolve", data: { id, decision: "deny", reason: "use make" } });
  assert.deepEqual([(await turn).status, s.read("a"), s.read("ran")], ["ok", "two\nsaved meanwhile\n", null]);
  assert.match(server.results[1]!, /said no.*use make/);
  assert.deepEqual(s.log.filter(({ type }) => type === "gate_decision").map(({ outcome }) => outcome), [
    "approved",
    "denied",
  ]);
});

scenario("ask gives the choice, and a dismissal is no choice", async (s) => {
  const ask = (question: string) => call("ask", { question, options: ["Postgres", "SQLite"] });
  const server = s.serve([ask("Which?"), ask("And for tests?")]);
  const driver = await s.open({ attended: true });
  const turn = driver.turn("Go");
  for (const [count, answer] of [[1, "SQLite"], [2, null]] as const) {
    await driver.session.send({
      type: "question.answer",
      data: { id: (await driver.next("question.asked", count)).id, answer },
    });
  }
  await turn;
  assert.equal(server.results[0], "SQLite");
  assert.match(server.results[1]!, /^The user dismissed[^P]*$/);
});

scenario("the sessions tool lists, searches, reads and renames, within the project", async (s) => {
  s.serve(() => say("It is 100% Marmalade."));
  const { id } = (await s.turn("Which jam?")).driver.session;
  s.cwd = s.home;
  const foreign = (await s.turn("Marmalade elsewhere")).driver.session.id;
  s.cwd = s.project;
  const results = await s.calls([
    ["sessions", { action: "rename", id, title: "Jam" }],
    ["sessions", { action: "list" }],
    ["sessions", { action: "search", query: "% marma" }],
    ["sessions", { action: "read", id }],
    ["sessions", { action: "read", id: foreign }],
    ["sessions", { action: "search" }],
  ]);
  [
    /Renamed/,
    new RegExp(`^${id} \\S+ Jam$`),
    /^\S+ \S+ Jam: It is 100% Marmalade.$/,
    /^user: Which jam\?\nassistant: It is/,
    /no session/,
    /needs query/,
  ]
    .forEach((words, index) => assert.match(results[index]!, words));
});
