import assert from "node:assert/strict";
import { EFFORT_LIMITS } from "../../src/config/effort_limits.ts";
import { afterCall, limitsOf, overrun } from "../../src/safety/quotas.ts";
import { scenario } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { act, bash, said } from "../undo/support.ts";

const limited = (limits: unknown, more = {}) => ({ security: { rateLimits: { perTool: { Exec: limits }, ...more } } });
const touches = (...names: string[]) => names.map((name) => bash(`touch ${name}`));

Deno.test("the default quotas never bind before the round limit, and a figure that is set stays", () => {
  const tools = ["bash", "fetch", "subagent", "read"];
  assert.deepEqual(
    tools.map((tool) => Object.values(limitsOf(tool, undefined, 40))),
    [[20, 200], [30, 300], [5, 40], [60, 600]],
  );
  for (const rounds of [...Object.values(EFFORT_LIMITS).map(({ toolRounds }) => toolRounds), 5000]) {
    for (const tool of tools) assert.ok(limitsOf(tool, undefined, rounds).perSession >= rounds);
  }
  assert.deepEqual(limitsOf("bash", { perTool: { exec: { perSession: 3 } } }, 300), { perMinute: 20, perSession: 3 });
});

Deno.test("a minute's quota slides, and says when it is free", () => {
  const limits = { perMinute: 2, perSession: 9 };
  const use = afterCall(afterCall({ count: 0, recent: [] }, 0), 20_000);
  assert.deepEqual(overrun(use, limits, 30_000), { per: "perMinute", seconds: 30 });
  assert.equal(overrun(use, limits, 60_000), undefined);
  assert.equal(overrun(use, limits, -5000), undefined, "a clock that was set back must not block");
});

scenario("a session's quota lasts across a resume, counts only what ran, and spares other tools", async (s) => {
  s.settings({
    security: { ...limited({ perSession: 2 }).security, allowRules: ["deny bash(touch no)"] },
    check: "true",
  });
  const first = await s.open();
  await act(s, first, [bash("touch no"), call("write", { path: "w", content: "" }), ...touches("a")]);
  await first.session.close();
  const driver = await s.open({ resume: "latest" });
  const { status } = await act(s, driver, [...touches("b", "c"), call("list", {})]);
  assert.deepEqual([status, s.server.results.at(-1)], ["ok", "a\nb\nw"]);
  assert.match(s.server.results.at(-2)!, /^Refused. bash has reached its quota of 2 calls in this session/);
  assert.equal(s.log.filter(({ outcome }) => outcome === "rate_limited").length, 1);

  assert.match(await said(driver, "/quota"), /"bash","2","2","20"/);
  await said(driver, "/quota renew");
  await act(s, driver, touches("c"));
  assert.equal(s.read("c"), "");
});

scenario("a user can renew a session's quota, and a no holds for the turn", async (s) => {
  s.settings(limited({ perSession: 1 }));
  const driver = await s.open({ attended: true });
  const answers = ["Renew it", "No"];
  driver.session.subscribe(({ type, data }) => {
    if (type === "question.asked") {
      driver.session.send({ type: "question.answer", data: { id: data.id, answer: answers.shift()! } });
    }
  });
  await act(s, driver, touches("a", "b", "c", "d"));
  assert.deepEqual([..."abcd"].map((name) => s.read(name)), ["", "", null, null]);
  assert.equal(driver.all("question.asked").length, 2);
});

scenario("the settings can turn quotas off", async (s) => {
  s.settings(limited({ perMinute: 0 }));
  await act(s, await s.open(), touches("a"));
  s.settings(limited({ perMinute: 0 }, { enabled: false }));
  await act(s, await s.open(), touches("b"));
  assert.deepEqual([s.read("a"), s.read("b")], [null, ""]);
});
