import assert from "node:assert/strict";
import { endpoints, FakeClock, quota, run } from "../continuity/support.ts";
import { AUTO, KOLK, scenario, scenarioWithPython, until } from "../support/scratch.ts";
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

scenario(
  "after a crash the next wake rolls the open chapter back, except what the user has made their own",
  async (s) => {
    project(s);
    const files = ["a.txt", "new/b.txt", "edited.txt", "committed.txt"];
    chapter(s, "Half a step", ...files.map((path) => costing(0.25, write(path, "half\n"))), HANG);
    const { child, done } = s.spawn([...KOLK, ...s.flags, ...AUTO, "-p", "/saga Count"]);
    await until("the chapter", () => s.server.requests[5]);
    child.kill("SIGKILL");
    await done;
    s.write({ "edited.txt": "mine\n" });
    s.git("add", "committed.txt");
    s.git("commit", "-qm", "Mine");
    const driver = await s.open();
    assert.match(await said(driver, "/saga status"), /open in session \w+: Half a step$/);

    chapter(s, "Change a.txt", write("a.txt", "two\n"));
    assert.equal((await driver.turn("/saga")).status, "ok");
    assert.match(
      driver.all("warning")[0]!.message,
      /never finished\. Rolled back: new\/b\.txt, a\.txt\. Not.*edited\.txt/,
    );
    assert.deepEqual([subjects(s), status(s)], [["Change a.txt", "Mine", "Start"], "?? SAGA.md\n?? edited.txt\n"]);
    assert.deepEqual(outcomes(s), ["interrupted", "committed"]);
    assert.match(
      await said(driver, "/saga status"),
      /Cost: \$1\.0000 of \$5\.\n.*\n +committed: Change a\.txt\nSend \/saga/,
    );
    await said(driver, "/undo");
    assert.equal(s.read("new/b.txt"), "half\n");
  },
);

scenario("a new wake ends a paused chapter, and asks whose its changes are", async (s) => {
  project(s);
  chapter(s, "Add b.txt", write("b.txt", "two\n"), costing(1, write("b.txt", "2")));
  const { driver: { session: { id } } } = await s.turn("/saga Count", { maxCost: 0.5 });
  const driver = await s.open({ attended: true });
  chapter(s, "Add c.txt", write("c.txt", "three\n"));
  const ending = driver.turn("/saga");
  const asked = await driver.next("question.asked");
  assert.match(asked.question, /"Add b\.txt" was never finished.* still in b\.txt/);
  await driver.session.send({ type: "question.answer", data: { id: asked.id, answer: asked.options[0]! } });
  assert.deepEqual([(await ending).status, status(s)], ["ok", "?? SAGA.md\n?? b.txt\n"]);
  assert.equal((await (await s.open({ resume: { id } })).command("/resume")).status, "usage");
});

scenario("/saga status and other would-be subcommands set no model to work", async (s) => {
  project(s);
  const driver = await s.open();
  assert.match(await said(driver, "/saga status"), /has no saga yet/);
  s.write({ "SAGA.md": "## Goal\nCount\n- [ ] Add c.txt\n## Log\n- committed ($0.5): Add b.txt — b.txt\n" });
  assert.equal(
    await said(driver, "/saga Status?"),
    "Goal: Count\nChapters: 1 of at most 15. Cost: $0.5000 of $5.\n  committed: Add b.txt\n  queued: Add c.txt\n" +
      "Send /saga for the next chapter.",
  );
  for (const line of ["status /saga", "/saga stop"]) assert.match((await driver.turn(line)).reason!, /neither a goal/);
  assert.deepEqual(s.server.requests, []);
});

scenario("a saga needs a mode that changes files", async (s) => {
  project(s);
  assert.match((await s.turn("/saga Count", { mode: "chat" })).reason!, /chat mode/);
  const driver = await s.open();
  await said(driver, "/plan on");
  assert.match((await driver.turn("Count /saga")).reason!, /plan mode is read-only/);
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
  await ui.shows("Chapter 1 passed and was committed");
  assert.deepEqual([outcomes(s), status(s)], [["interrupted", "committed"], "?? SAGA.md\n"]);
});
