// A call that could not be undone runs only if the user says so.
import assert from "node:assert/strict";
import { join } from "node:path";
import { scenario, type Scratch } from "../support/scratch.ts";
import { act, bash, failed, said, write } from "./support.ts";

function hugeFile(s: Scratch) {
  s.write({ "a.txt": "a", "data/huge": "" });
  Deno.truncateSync(s.path("data/huge"), 5e9);
}

scenario("with nobody to ask, nothing runs while snapshots cannot be stored", async (s) => {
  s.write({ "a.txt": "a", [join(s.kolkHome, "snapshots")]: "not a folder" });
  const driver = await s.open();
  assert.equal((await act(s, driver, [write("b", ""), bash("rm a.txt"), bash("cat a.txt")])).status, "needs_approval");
  assert.deepEqual([s.read("a.txt"), s.read("b")], ["a", null]);
  assert.equal(driver.all("warning").filter(({ message }) => /set "undo" to false/.test(message)).length, 2);
  assert.equal(driver.all("tool.finished").at(-1)?.status, "ok");
});

scenario("with undo turned off, commands run, and /undo says that it cannot reach them", async (s) => {
  hugeFile(s);
  s.settings({ undo: false });
  const driver = await s.open();
  assert.equal((await act(s, driver, [write("b", ""), bash("rm a.txt")])).status, "ok");
  assert.match(await failed(driver, "/undo"), /`rm a.txt` cannot be undone/);
  assert.deepEqual([s.read("a.txt"), s.read("b")], ["a", null], "what a call names is still saved");
});

scenario("a file that is too large is named, and the user decides", async (s) => {
  hugeFile(s);
  const driver = await s.open({ attended: true });
  for (const [index, [option, made]] of ([[2, null], [0, ""], [1, ""]] as const).entries()) {
    const turn = act(s, driver, [bash(`touch made${index}`)]);
    const { id, question, options } = await driver.next("question.asked", index + 1);
    assert.match(question, /data\/huge \(too large, at 5.0 GB\).*undo.exclude/);
    await driver.session.send({ type: "question.answer", data: { id, answer: options[option]! } });
    await turn;
    assert.equal(s.read(`made${index}`), made);
  }
  await act(s, driver, [bash("find . -type f -size +1000 -delete; rm a.txt")]);
  assert.match(await failed(driver, "/undo"), /Lost, because the earlier content was not saved: data\/huge/);
  assert.equal(s.read("a.txt"), "a");
});

scenario("what the user has excluded needs no question", async (s) => {
  hugeFile(s);
  s.settings({ undo: { exclude: ["data/"] } });
  const driver = await s.open();
  assert.equal((await act(s, driver, [bash("rm a.txt")])).status, "ok");
  await said(driver, "/undo");
  assert.equal(s.read("a.txt"), "a");
});

scenario("a name that is not UTF-8 cannot be saved", async (s) => {
  await s.spawn(["sh", "-c", "echo only > $(printf 'x\\377')"]).done;
  assert.equal((await act(s, await s.open(), [bash("rm x*")])).status, "needs_approval");
  assert.equal([...Deno.readDirSync(s.project)].length, 1);
}, Deno.build.os !== "linux");
