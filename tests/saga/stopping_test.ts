import assert from "node:assert/strict";
import { endpoints, FakeClock, quota, run } from "../continuity/support.ts";
import { AUTO, scenario, scenarioWithPython, until } from "../support/scratch.ts";
import { fail, type Reply, say } from "../support/scripted_model.ts";
import { ESC, open } from "../tui/support.ts";
import {
  chapter,
  CHECK,
  FILES,
  isPlanning,
  outcomes,
  project,
  said,
  script,
  status,
  subjects,
  write,
} from "./support.ts";

const HANG: Reply = { text: "Let me think about that for a good while.\n", stop: "hang" };
const costing = (cost: number, reply: Reply): Reply => ({ ...reply, cost });

scenario("a wake that a limit pauses, in planning and in the chapter, goes on in later runs as one turn", async (s) => {
  s.repository(FILES);
  const steps = [costing(0.25, write("b.txt", "two\n")), quota(), write("c.txt", "three\n")];
  const spec = { models: ["claude-sonnet-5"], script: script([quota(), "Add two files"], steps) };
  const { a, open } = endpoints(s, { a: spec }, { check: CHECK });
  let driver = await open("a:claude-sonnet-5");
  assert.match((await driver.turn("Count /saga")).reason!, /\/resume/);
  for (const wanted of ["stopped", "ok"]) {
    await driver.session.close();
    driver = await open(undefined, { resume: "latest" });
    await run(driver, "/resume");
    assert.equal(driver.all("turn.finished").at(-1)!.status, wanted);
  }
  assert.equal(a.requests.filter(isPlanning).length, 2);
  assert.equal(s.git("show", "--format=%s", "--name-only"), "Add two files\n\nb.txt\nc.txt\n");
  assert.match(s.read("SAGA.md")!, /committed \(\$0\.2500\)/);
  await run(driver, "/undo");
  assert.deepEqual(["SAGA.md", "b.txt", "c.txt"].map((name) => s.read(name)), [null, null, null]);
});

scenario("piped input does not make a saga of a turn that is resumed", async (s) => {
  s.repository(FILES);
  const { open } = endpoints(s, { a: { models: ["m"], script: [quota(), say("Plain.")] } }, { check: CHECK });
  const driver = await open("a:m");
  await driver.session.send({ type: "turn.start", data: { prompt: "Explain", input: "do /saga now" } });
  await run(driver, "/resume");
  assert.deepEqual([driver.all("turn.finished").at(-1)!.result, s.read("SAGA.md")], ["Plain.", null]);
});

scenario("the budget counts across wakes and stops a chapter, while --max-cost only pauses it", async (s) => {
  project(s, {}, { saga: { maxCost: 1 } });
  chapter(s, costing(0.25, say("Add b.txt")), write("b.txt", "two\n"), costing(0.25, write("b.txt", "2")));
  assert.match((await s.turn("/saga Count", { maxCost: 0.5 })).reason!, /--max-cost/);
  const driver = await s.open({ resume: "latest" });
  await run(driver, "/resume");
  assert.deepEqual(subjects(s), ["Add b.txt", "Start"]);
  chapter(s, "Add c.txt", write("c.txt", "three\n"), costing(0.5, write("c.txt", "3")));
  const end = await driver.turn("/saga");
  assert.match(end.reason!, /cost \$1\.0000, and its budget is \$1\..*Rolled back: c\.txt/);
  assert.match((await driver.turn("/saga")).reason!, /raise saga\.maxCost/);
});

scenario("the timeout ends a chapter and rolls it back, and no second saga runs meanwhile", async (s) => {
  project(s, {}, { saga: { timeoutMinutes: 5 } });
  const clock = new FakeClock();
  chapter(s, "Add b.txt", write("b.txt", "two\n"), HANG);
  const driver = await s.open({}, { clock });
  const ending = driver.turn("/saga Count");
  await driver.next("message.delta");
  assert.match((await s.turn("/saga")).reason!, /Another kolk/);
  await clock.pass(5 * 60_000);
  const end = await ending;
  assert.match(end.reason!, /timeout of 5 minutes.*Rolled back: b\.txt/);
  assert.deepEqual([end.status, status(s), outcomes(s)], ["stopped", "?? SAGA.md\n", ["fruitless"]]);
});

scenario("a server's error rolls the chapter back, except for what the user has changed since", async (s) => {
  project(s);
  const saves = () => s.write({ "a.txt": "mine\n" });
  chapter(s, "Write", write("a.txt", "new\n"), write("b.txt", "two\n"), saves, fail(400, "No."));
  const { status: ended, driver } = await s.turn("/saga Count");
  assert.match(driver.all("warning").at(-1)!.message, /Rolled back: b\.txt\. Not rolled back.*a\.txt/);
  assert.deepEqual([ended, s.read("a.txt"), s.read("b.txt"), outcomes(s)], ["failed", "mine\n", null, ["interrupted"]]);
});

scenario("a saga needs a mode that changes files", async (s) => {
  project(s);
  assert.match((await s.turn("/saga Count", { mode: "chat" })).reason!, /chat mode/);
  const driver = await s.open();
  await said(driver, "/plan on");
  assert.match((await driver.turn("Count /saga")).reason!, /only plans/);
});

scenarioWithPython("on the full screen, Esc rolls a chapter back and the next wake commits", async (s) => {
  project(s);
  chapter(s, "Add b.txt", write("b.txt", "two\n"), HANG);
  const ui = await open(s, AUTO);
  await ui.send("Count to two /saga");
  await ui.shows(/Chapter 1: Add b\.txt[^]*Let me think/);
  await ui.type(ESC);
  await ui.shows(/Rolled back: b\.txt/);
  await until("the log", () => outcomes(s).length);
  await ui.idle();
  chapter(s, "Add c.txt", write("c.txt", "two\n"));
  await ui.send("/saga be brief");
  await ui.shows("Chapter 1 is green and committed");
  assert.deepEqual([outcomes(s), status(s)], [["interrupted", "committed"], "?? SAGA.md\n"]);
});
