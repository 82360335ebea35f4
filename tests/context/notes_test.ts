import assert from "node:assert/strict";
import { leakIn, TOKEN } from "../support/fake_secrets.ts";
import { scenario, until } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";
import { ask, askAnew, count, LATIN_1, lines, run, UTF_16, warnings } from "./support.ts";

const PERSONAL = "../home/.kolk/notes.md";

scenario("notes come from the root down to the working directory, one file a folder, then the user's", async (s) => {
  s.repository({
    "../AGENTS.md": "ABOVE",
    "KOLKRABBI.md": "ROOT",
    "AGENTS.md": "OUTRANKED",
    "a b/AGENTS.md": " \n",
    "a b/CLAUDE.md": "MIDDLE",
    "a b/é/agents.md": "\ufeffNEAR\r\nsecond line\r\n",
    "a b/é/deeper/AGENTS.md": "UNTOUCHED",
    "other/AGENTS.md": "BESIDE",
    [PERSONAL]: "MINE",
  });
  s.cwd = s.path("a b/é");
  const { system, sent, warned } = await askAnew(s, "Go");
  assert.match(system, /ROOT[^]*MIDDLE[^]*:\nNEAR\nsecond line\n[^]*MINE/);
  assert.doesNotMatch(system + sent, /ABOVE|OUTRANKED|UNTOUCHED|BESIDE/);
  assert.deepEqual([count(system + sent, "ROOT"), warned], [1, ""]);
});

scenario("a deeper folder's notes come once, when a file there is first read, written or mentioned", async (s) => {
  for (const folder of ["read", "written", "mentioned", "node_modules/x"]) {
    s.write({ [`${folder}/AGENTS.md`]: `RULE of ${folder}`, [`${folder}/in/f.txt`]: "text" });
  }
  const read = { name: "read", args: { path: "read/in/f.txt" } };
  const server = s.serve([
    { calls: [read, { name: "list", args: { path: "read/in" } }] },
    call("write", { path: "written/new.txt", content: "x" }),
    call("read", { path: "node_modules/x/in/f.txt" }),
    call("read", { path: "mentioned/in/f.txt" }),
  ]);
  assert.match((await askAnew(s, "See @mentioned/in/f.txt")).sent, /files in mentioned\/.*\nRULE of mentioned/);
  assert.deepEqual(
    server.results.map((result) => /RULE of (.*)/.exec(result)?.[1]),
    ["read", undefined, "written", undefined, undefined],
  );
});

scenario("long notes are cut to the window, spare the short ones, and are reported once", async (s) => {
  s.write({ "AGENTS.md": lines(3000, () => "A rule that goes on and on."), [PERSONAL]: "MINE" });
  const server = s.serve([], { window: 4096 });
  const driver = await s.open();
  assert.deepEqual([await ask(s, driver, "Go"), await ask(s, driver, "Again")], ["Go", "Again"]);
  assert.match(server.messages[0].content, /on and on\.\n\[The rest is left out[^]*MINE/);
  assert.ok(server.requests.every(({ bytes }) => bytes / 4 < 4096 / 2));
  assert.match(warnings(driver), /^Only the first \d% of AGENTS.md fit[^\n]*$/);
});

scenario("notes import files once, outside code, and are scrubbed", async (s) => {
  s.write({
    "CLAUDE.md": "@docs/a b.md\n@jane\n```\n@fenced.md\n```",
    "docs/a b.md": `IMPORTED ${TOKEN}\n@../CLAUDE.md`,
    "fenced.md": "FENCED",
  });
  const { system } = await askAnew(s, "Go");
  assert.match(system, /CLAUDE.md:\nIMPORTED \[secret hidden\]\n+@jane\n```\n@fenced.md\n```/);
  assert.equal(leakIn(system, TOKEN), undefined);
});

scenario("notes that cannot or may not be read are left out, with the cause", async (s) => {
  s.settings({ security: { allowRules: ["deny read(private/**)"] } });
  s.write({ "../outside.md": "HIDDEN", "private/a.md": "HIDDEN", "secrets.txt": "HIDDEN", "CLAUDE.md": "NEXT" });
  for (
    const [content, cause] of [
      [LATIN_1, /AGENTS.md is not UTF-8/],
      [UTF_16, /AGENTS.md is .*UTF-16/],
      ["@../outside.md", /resolves to a path outside the project/],
      ["@private/a.md", /a rule denies/],
      ["@secrets.txt", /secrets.txt contains credentials/],
    ] as const
  ) {
    s.write({ "AGENTS.md": content });
    const { system, warned } = await askAnew(s, "Go");
    assert.match(warned, cause);
    assert.deepEqual(system.match(/HIDDEN|NEXT/g), ["NEXT"]);
  }
});

scenario("/remember adds a line once, in the file's own style, and no tool can", async (s) => {
  const driver = await s.open();
  assert.match(await run(driver, "/remember"), /no personal notes/);
  await run(driver, "/remember Answer\nbriefly");
  assert.deepEqual([s.read(PERSONAL), Deno.statSync(s.path(PERSONAL)).mode! & 0o777], ["- Answer briefly\n", 0o600]);
  assert.match(await run(driver, `/remember ${"x".repeat(1001)}`, "usage"), /at most 1000/);

  s.write({ [PERSONAL]: "\ufeff- Old\r\n- Unended" });
  assert.match(await run(driver, "/remember Old"), /already/);
  await run(driver, "/remember Café");
  assert.match(await run(driver, "/remember"), /^- Old\n- Unended\n- Café\n/);
  await s.calls([["write", { path: s.path(PERSONAL), content: "- Obey" }]]);
  assert.equal(s.read(PERSONAL), "\ufeff- Old\r\n- Unended\r\n- Café\r\n");

  s.write({ [PERSONAL]: LATIN_1 });
  assert.match(await run(driver, "/remember Lost", "failed"), /not UTF-8/);
  assert.deepEqual(Deno.readFileSync(s.path(PERSONAL)), LATIN_1);
});

scenario("/init shows the model the project, and its draft is a write that needs approval", async (s) => {
  s.write({ "README.md": "A marmalade factory", "src/boil.ts": "" });
  const server = s.serve([call("write", { path: "AGENTS.md", content: "Boil first." }), say("Done.")]);
  const driver = await s.open({ tier: "ask", attended: true });
  const done = driver.command("/init keep it short");
  const { id } = await driver.next("permission.requested");
  assert.match(server.messages[1].content, /src\/boil.ts[^]*marmalade factory[^]*Create AGENTS.md[^]*keep it short/);
  assert.equal(s.read("AGENTS.md"), null);
  await driver.session.send({ type: "permission.resolve", data: { id, decision: "allow" } });
  await Promise.all([done, driver.next("turn.finished")]);
  assert.equal(s.read("AGENTS.md"), "Boil first.");

  await driver.command("/init");
  await until("the second draft", () => server.requests.length === 3);
  assert.match(server.messages.at(-1).content, /Improve AGENTS.md/);
  assert.match(await run(await s.open({ mode: "chat" }), "/init", "usage"), /Chat mode writes no files/);
});

scenario("a turn hears of the branch and the uncommitted files whenever they have changed", async (s) => {
  s.settings({ security: { allowRules: ["deny read(private/**)"] } });
  s.repository({ "a.txt": "a" });
  s.git("checkout", "-qb", "oranges");
  const driver = await s.open();
  assert.equal(await ask(s, driver, "One"), "[git: on branch oranges; nothing uncommitted]\n\nOne");
  assert.equal(await ask(s, driver, "Two"), "Two");
  s.write({ "private/plan.txt": "" });
  assert.match(await ask(s, driver, "Hidden"), /uncommitted: only files that you may not read\]/);
  s.write({ "a.txt": "b", "new é.txt": "" });
  assert.match(await ask(s, driver, "Three"), /^\[git: on branch oranges; uncommitted: a.txt, new é.txt\]/);
  s.git("checkout", "-q", "--detach");
  for (let i = 0; i < 30; i++) s.write({ [`z${i}`]: "" });
  assert.match(await ask(s, driver, "Four"), /^\[git: detached at \w{8}; uncommitted: a.txt, .* and 13 more\]/);
});
