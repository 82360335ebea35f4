import assert from "node:assert/strict";
import type { Decision } from "../../src/protocol/user_prompter.ts";
import { assertAppendOnly, AUTO, type Driver, scenario } from "../support/scratch.ts";
import { MODEL, say } from "../support/scripted_model.ts";
import { act, bash, said, write } from "../undo/support.ts";

const ASKING = { tier: "ask", attended: true } as const;

function answering(driver: Driver, answer: Partial<Decision>): Driver {
  driver.session.subscribe(({ type, data }) => {
    if (type !== "permission.requested") return;
    driver.session.send({ type: "permission.resolve", data: { id: data.id, decision: "allow", ...answer } });
  });
  return driver;
}

function choosing(driver: Driver, ...options: string[]): Driver {
  driver.session.subscribe(({ type, data }) => {
    if (type !== "question.asked") return;
    driver.session.send({ type: "question.answer", data: { id: data.id, answer: options.shift() ?? null } });
  });
  return driver;
}

for (const [keep, expected] of Object.entries({ session: "ok no no", project: "ok ok no", everywhere: "ok ok ok" })) {
  scenario(`a rule kept for ${keep} holds that far, and no further`, async (s) => {
    const first = answering(await s.open(ASKING), { keep: keep as Decision["keep"] });
    await act(s, first, [bash("mkdir a"), bash("mkdir b")]);
    assert.deepEqual(first.all("permission.requested").map(({ rules }) => rules), [["allow bash(mkdir *)"]]);
    await first.session.close();

    const passes = async (resume?: "latest") =>
      (await act(s, await s.open({ tier: "ask", resume }), [bash("mkdir -p c")])).status === "ok" ? "ok" : "no";
    const seen = [await passes("latest"), await passes()];
    s.cwd = s.home;
    assert.equal([...seen, await passes()].join(" "), expected);
  });
}

scenario("a rule from an approval never overrides a deny, and a no keeps nothing", async (s) => {
  s.settings({ security: { allowRules: ["deny bash(mkdir no*)"] } });
  for (const keep of ["session", "everywhere"] as const) {
    await act(s, answering(await s.open(ASKING), { keep }), [bash(`mkdir ${keep}`), bash("mkdir no")]);
    assert.match(s.server.results[1]!, /Refused/);
  }
  const driver = answering(await s.open(ASKING), { decision: "deny", keep: "project", preset: true });
  await act(s, driver, [bash("touch a")]);
  assert.doesNotMatch(await said(driver, "/rules"), /touch|read-only/);
});

scenario("the preset is offered at the first approval, and where it would have helped", async (s) => {
  const plain = answering(await s.open(ASKING), {});
  await act(s, plain, [bash("touch a"), bash("touch b"), bash("ls")]);
  assert.deepEqual(plain.all("permission.requested").map(({ preset }) => Boolean(preset)), [true, false, true]);

  const taking = answering(await s.open(ASKING), { preset: true });
  await act(s, taking, [bash("ls"), bash("cat a | wc -l"), bash("touch c")]);
  assert.deepEqual(taking.all("permission.requested").map(({ summary }) => summary), ["bash ls", "bash touch c"]);
});

scenario("/rules keeps, lists and removes, and leaves the rest of the settings file as it was", async (s) => {
  const file =
    '{\r\n\t// Mine.\r\n\t"Security": {\r\n\t\t"AllowRules": [\r\n\t\t\t"deny fetch"\r\n\t\t]\r\n\t},\r\n}\r\n';
  s.settings(`\ufeff${file}`);
  const driver = await s.open({ allow: ["bash(make)"] });
  for (const line of ["everywhere allow exec(git *)", "deny bash(git push *)", "SESSION deny write(a)"]) {
    await said(driver, `/rules ${line}`);
  }
  const listed = JSON.parse(await said(driver, "/rules")).rows.map((row: string[]) => row.join(" "));
  assert.deepEqual(listed, [
    "1 deny fetch every project",
    "2 allow bash(git *) every project",
    "3 deny bash(git push *) this project",
    "4 deny write(a) this session",
    "5 allow bash(make) this run",
  ]);
  assert.match(await said(await s.open(), "/rules"), /git \*.*git push/);
  await act(s, driver, [write("a", "")]);
  assert.equal(s.read("a"), null);

  for (const bad of ["remove 5", "remove 9", "remove", "allow nothing", "bash(ls)"]) {
    assert.equal((await driver.command(`/rules ${bad}`)).status, "usage", bad);
  }
  for (const which of ["4", "allow bash(git *)"]) await said(driver, `/rules remove ${which}`);
  assert.equal(s.read("../home/.kolk/settings.json"), file);
  await act(s, driver, [write("a", "")]);
  assert.equal(s.read("a"), "");
});

scenario("another process cannot allow more in a session that is open", async (s) => {
  await (await s.open()).turn("Hello");
  for (const line of ["/rules allow bash", "/plan off", "/plan do it", "/sandbox off", "/quota renew"]) {
    assert.match((await s.prompt(line, "-r")).stderr, /Only the kolk process that has this session open/, line);
  }
});

scenario("/plan only reads, offers to carry the plan out, and extends the same prompt", async (s) => {
  const server = s.serve([write("a", "1"), bash("ls"), say("1. Write a. Then I'll run it."), write("a", "2")]);
  const driver = choosing(await s.open({ attended: true }), "Carry it out");
  await driver.turn("/plan make a");
  assert.match(server.results[0]!, /Refused.*planning/);
  assert.match(JSON.stringify(server.messages), /carry out your plan.*make a/);
  assert.deepEqual([s.read("a"), driver.all("message.discarded")], ["2", []]);
  assertAppendOnly(server);
});

scenario("planning lasts one turn, unless it is kept on", async (s) => {
  const driver = choosing(await s.open({ attended: true }), "Keep planning", "Not now", "Not now");
  const tries = async (prompt: string) => {
    s.server.script = ({ body }) => body.messages.at(-1).role === "user" ? write("a", "") : say("A plan.");
    await driver.session.send({ type: "turn.start", data: { prompt } });
    return s.read("a") !== null;
  };
  assert.deepEqual([await tries("/plan one"), await tries("two")], [false, false]);
  await said(driver, "/plan off");
  assert.deepEqual([await tries("/plan three"), await tries("four")], [false, true]);
});

scenario("/plan go carries out the latest plan, and never repeats an ordinary request", async (s) => {
  s.serve([]);
  await s.prompt("delete the drafts");
  assert.match((await s.prompt("/plan go", "-r")).stderr, /no plan yet/);
  await s.prompt("/plan", "-r");
  await s.prompt("add a discount", "-r");
  await s.prompt("/plan off", "-r");
  await s.prompt("what is a discount?", "-r");
  await s.prompt("/plan go", "-r");
  assert.match(s.server.messages.at(-1).content, /carry out your plan.*\nadd a discount/);
});

scenario(
  "in a one-shot run the plan is the answer, and /plan go carries it out, also for a guided model",
  async (s) => {
    s.write({ "a.py": "x = 1\n" });
    s.settings({ models: { options: { [MODEL]: { guided: true } } } });
    const reply = "a.py\n```\nx = 2\n```";
    s.serve([say(reply), say(reply)]);
    assert.equal((await s.prompt("/plan go")).code, 2);
    const { stdout, stderr, code } = await s.prompt("/plan Set x to 2 in a.py", ...AUTO);
    assert.deepEqual([code, stdout, s.read("a.py")], [0, `${reply}\n`, "x = 1\n"]);
    assert.match(stderr, /kolk -r -p "\/plan go"/);
    await s.prompt("/plan go", "-r", ...AUTO);
    assert.equal(s.read("a.py"), "x = 2\n");
  },
);
