import assert from "node:assert/strict";
import { AUTO, type Driver, scenario, until } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { act, bash, failed, picture, rescued, said, write } from "./support.ts";

const lastRequest = (s: { server: { messages: unknown[] } }) => JSON.stringify(s.server.messages);

async function answering(driver: Driver, line: string, option: number) {
  const count = driver.all("question.asked").length + 1;
  const done = driver.command(line);
  const { id, question, options } = await driver.next("question.asked", count);
  await driver.session.send({ type: "question.answer", data: { id, answer: options[option]! } });
  return { question, ...await done };
}

scenario("a command is undone byte for byte in another process, and the repository is never written", async (s) => {
  s.repository({ "a.txt": "a\n", "crlf.txt": "b\r\n", "id.txt": "$Id$\n", ".gitattributes": "* text=auto ident\n" });
  s.write({ "new née.txt": "untracked\n", "key": "private\n", "bin": new Uint8Array([0, 255, 13, 10]) });
  Deno.chmodSync(s.path("key"), 0o600);
  const before = picture(s.project, "");
  s.serve([bash("rm crlf.txt id.txt new* key bin; echo x > a.txt; mkdir -p d/e; echo y > d/f")]);
  assert.equal((await s.prompt("Wreck it, marmalade", ...AUTO)).code, 0);
  const wrecked = picture(s.project, "");

  assert.match((await s.prompt("/undo")).stderr, /kolk -r -p \/undo/);
  assert.match((await s.prompt("/undo", "-r")).stdout, /Undid the turn "Wreck it, marmalade"[^]*Removed: d\/f/);
  assert.deepEqual(picture(s.project, ""), before);
  await s.prompt("/redo", "-r");
  assert.deepEqual(picture(s.project, ""), wrecked);
});

scenario(
  "undo takes the conversation along, rewind leaves it and tells the model, and redo reverses both",
  async (s) => {
    const driver = await s.open();
    await act(s, driver, [write("a.txt", "1")], "first");
    await act(s, driver, [write("a.txt", "2"), write("deep/b.txt", "b")], "second");
    await act(s, driver, [], "third");
    assert.equal(driver.all("checkpoint.created").length, 2);

    assert.match(await said(driver, "/rewind"), /"second"/);
    assert.deepEqual(Object.keys(picture(s.project)), ["a.txt"]);
    assert.match(await said(driver, "/undo all"), /3 turns/);
    assert.deepEqual(picture(s.project), {});
    assert.match(await said(driver, "/undo"), /no turn to undo/);
    await said(driver, "/redo 3");
    assert.equal(s.read("a.txt"), "1");
    await act(s, driver, [], "fourth");
    assert.match(
      lastRequest(s),
      /second.*third.*reverted your latest changes to these files: deep\/b.txt, a.txt.*fourth/,
    );
    assert.match(await said(driver, "/redo"), /nothing to redo/);

    await said(driver, "/undo 3");
    await act(s, driver, [], "fifth");
    assert.doesNotMatch(lastRequest(s), /second|third|fourth|taken back/);
    assert.deepEqual([s.read("a.txt"), /first/.test(lastRequest(s))], ["1", true]);
  },
);

scenario("what the user saves while the model thinks is not the turn's", async (s) => {
  s.repository({ "mine.txt": "old", "a.txt": "a" });
  const driver = await s.open();
  const save = () => s.write({ "mine.txt": "new", "also.txt": "new", "a.txt": "saved first" });
  const { files_changed } = await act(s, driver, [bash("touch one"), save, bash("echo x > a.txt")]);
  assert.deepEqual(files_changed, ["one", "a.txt"]);
  assert.equal(s.read(`${rescued(await said(driver, "/undo"))}/earlier-versions/mine.txt.~1~`), "old");
  assert.deepEqual(["mine.txt", "also.txt", "a.txt", "one"].map((f) => s.read(f)), ["new", "new", "saved first", null]);
});

scenario("a file that the user has changed since is asked about, and their version is never lost", async (s) => {
  const driver = await s.open({ attended: true });
  await act(s, driver, [write("a.txt", "model"), write("b.txt", "model")]);
  s.write({ "a.txt": "user" });
  const files = () => [s.read("a.txt"), s.read("b.txt")];

  assert.match((await answering(driver, "/undo", 0)).question, /possibly yours: a.txt\./);
  assert.deepEqual(files(), ["user", "model"]);
  await answering(driver, "/undo", 1);
  assert.deepEqual(files(), ["user", null]);
  await said(driver, "/redo");
  await answering(driver, "/undo", 2);
  assert.deepEqual(files(), [null, null]);
  await said(driver, "/redo");
  assert.deepEqual(files(), ["user", "model"]);
});

scenario("with nobody to ask, a save between two of the turn's calls stops the undo", async (s) => {
  s.write({ "a.txt": "start" });
  const driver = await s.open();
  await act(s, driver, [write("a.txt", "one"), () => s.write({ "a.txt": "user" }), bash("printf two >a.txt")]);
  const { status, view } = await driver.command("/undo");
  assert.deepEqual([status, s.read("a.txt")], ["failed", "two"]);
  assert.match(JSON.stringify(view), /undo keep.*undo force/);
  assert.doesNotMatch(await said(driver, "/diff"), /-one\n.*\n\+user/);
  await said(driver, "/undo keep");
  assert.equal(s.read("a.txt"), "user");
  for (const bad of ["0", "-1", "2 3", "keep force", "it"]) {
    assert.equal((await driver.command(`/undo ${bad}`)).status, "usage");
  }
});

scenario(
  "an ignored file is covered where it is tracked, or changed by a file tool, and so is one outside",
  async (s) => {
    s.repository({ ".gitignore": "*.cfg\n" });
    s.write({ "tracked.cfg": "t", "own.cfg": "o", "../far.txt": "f" });
    s.git("add", "-f", "tracked.cfg");
    const driver = await s.open();
    const edit = call("edit", { path: "own.cfg", old: "o", new: "x" });
    await act(s, driver, [bash("rm tracked.cfg"), bash("echo x > tracked.cfg"), edit, write("../far.txt", "x")]);
    await said(driver, "/undo");
    assert.deepEqual(["tracked.cfg", "own.cfg", "../far.txt"].map((f) => s.read(f)), ["t", "o", "f"]);
  },
);

scenario("a forced redo keeps a copy of the user's version", async (s) => {
  const driver = await s.open();
  await act(s, driver, [write("a", "model")]);
  await said(driver, "/undo");
  s.write({ a: "user" });
  const folder = rescued(await said(driver, "/redo force"));
  assert.deepEqual([s.read("a"), s.read(`${folder}/a`)], ["model", "user"]);
});

scenario("undo says when a merge is left open, and restores a file that grew large", async (s) => {
  s.repository({ a: "1\n", grows: "small" });
  const conflict = "git switch -qc b; echo 2 > a; git commit -qam b; git switch -q -; echo 3 > a; git commit -qam c";
  await s.spawn(["sh", "-c", conflict]).done;
  const driver = await s.open();
  await act(s, driver, [bash("git merge b; head -c 11000000 /dev/zero >> grows")]);
  assert.match(await said(driver, "/undo"), /git merge --abort/);
  assert.deepEqual([s.read("a"), s.read("grows")], ["3\n", "small"]);
});

scenario("a restore does not write through a link that has taken a folder's place", async (s) => {
  s.repository({ "d/a.txt": "a" });
  s.write({ "../elsewhere/keep": "" });
  const driver = await s.open();
  await act(s, driver, [bash("rm d/a.txt")]);
  Deno.removeSync(s.path("d"));
  Deno.symlinkSync(s.path("../elsewhere"), s.path("d"));
  assert.match(await failed(driver, "/undo"), /Cannot restore d\/a.txt/);
  assert.equal(s.read("../elsewhere/a.txt"), null);
});

scenario("a command that was interrupted is undone too", async (s) => {
  s.repository({ "a.txt": "a" });
  const driver = await s.open();
  const turn = act(s, driver, [bash("rm a.txt; sleep 60")]);
  await until("the removal", () => s.read("a.txt") === null);
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.deepEqual((await turn).files_changed, ["a.txt"]);
  await said(driver, "/undo");
  assert.equal(s.read("a.txt"), "a");
});

scenario("two sessions in one project each undo their own changes, also where one ran inside the other", async (s) => {
  s.repository({ "a.txt": "a", "b.txt": "b" });
  s.serve([bash("echo 1 > a.txt; until [ -e ../go ]; do sleep 0.05; done")]);
  const slow = await s.open();
  const waiting = slow.turn("Slow");
  await until("the slow command", () => s.read("a.txt") === "1\n");
  s.serve([bash("echo 2 > b.txt")]);
  const quick = await s.open();
  await quick.turn("Quick");
  s.write({ "../go": "" });
  await waiting;
  await said(slow, "/undo");
  assert.deepEqual([s.read("a.txt"), s.read("b.txt")], ["a", "2\n"]);
  await said(quick, "/undo");
  assert.equal(s.read("b.txt"), "b");
});

scenario("a fork can undo the turns that it shares", async (s) => {
  const driver = await s.open();
  await act(s, driver, [write("a.txt", "a")]);
  const id = (await said(driver, "/sessions fork")).split(" ").at(-1)!;
  await said(await s.open({ resume: { id } }), "/undo");
  assert.equal(s.read("a.txt"), null);
});

scenario("the diff is a patch that git applies, of the session or of its last turns", async (s) => {
  s.repository({ "a.txt": "1\n2\n\n", "gone.txt": "x", "run.sh": "" });
  const before = picture(s.project);
  const driver = await s.open();
  assert.equal(await said(driver, "/diff"), "No changes.");
  await act(s, driver, [bash("rm gone.txt; chmod +x run.sh; echo new > 'a b.txt'; touch empty")]);
  await act(s, driver, [write("a.txt", "one\n2\n\n")]);
  assert.doesNotMatch(await said(driver, "/diff 1"), /gone/);
  await driver.session.close();
  s.write({ "../all.patch": (await s.prompt("/diff", "-r")).stdout });
  s.git("apply", "-R", "../all.patch");
  assert.deepEqual(picture(s.project), before);
});
