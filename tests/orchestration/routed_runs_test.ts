// Routing through whole turns in agent mode.
import assert from "node:assert/strict";
import { keyOf, mock, open, PAID, row } from "../keys/support.ts";
import { AUTO, type Driver, scenario, type Scratch } from "../support/scratch.ts";
import { call, fail, MODEL, say, type Script, type ScriptedModel, type Seen } from "../support/scripted_model.ts";
import { StandIn } from "../vendors/support.ts";

const CLAUDES = ["claude-opus", "claude-sonnet", "claude-haiku"];
const listing = (ids: string[]) => ({ routes: { "/v1/models": { data: ids.map((id) => ({ id })) } } });
const task = (id: string, more = {}) => ({ id, prompt: `Do ${id}.`, kind: "research", ...more });
const taskOf = ({ body }: Seen) => /Your task:\\nDo (\w+)\./.exec(JSON.stringify(body.messages))?.[1];
const tasksAt = ({ requests }: ScriptedModel) => requests.flatMap((request) => taskOf(request) ?? []);
const hasResult = ({ body }: Seen) => body.messages.some(({ role }: { role: string }) => role === "tool");
const warnings = (driver: Driver) => driver.all("warning").map(({ message }) => message).join("\n");
const statuses = (driver: Driver) => driver.all("subagent.finished").map(({ status }) => status);

type Worker = Exclude<Script, unknown[]>;

/** Plans these tasks, and leaves their requests to `work`. */
function leading(tasks: unknown[], work: Worker = () => say("Found.")): Script {
  return (seen, index) =>
    taskOf(seen) ? work(seen, index) : hasResult(seen) ? say("Done.") : call("subagent", { tasks });
}

/** Holds each reply until `count` requests are there, so that a run with fewer at once never ends. */
function together(count: number): Worker {
  const { promise, resolve } = Promise.withResolvers<void>();
  return async () => {
    if (--count === 0) resolve();
    await promise;
    return say("Found.");
  };
}

function mostAtOnce({ events }: Driver): number {
  let running = 0;
  return Math.max(
    ...events.map(({ type }) => running += Number(type === "subagent.started") - Number(type === "subagent.finished")),
  );
}

async function run(s: Scratch, model = MODEL) {
  return (await s.turn("Go", { mode: "agent", model })).driver;
}

scenario("the plan shows each task's slot and model, and its requests go to that model", async (s) => {
  const tasks = [task("a"), task("b", { kind: "trivial" }), task("c", { model: "claude-opus" })];
  const server = s.serve(leading(tasks), listing(CLAUDES));
  const { code, stdout, stderr } = await s.kolk(
    ...["--base-url", `${server.origin}/v1`, "-m", "claude-sonnet", "--mode", "agent", ...AUTO, "-p", "Go"],
  );
  assert.equal(code, 0, stderr);
  assert.match(stdout + stderr, /\bb\b.*claude-haiku/);
  assert.match(stderr, /claude-opus is above the ceiling/);
  assert.deepEqual(
    Object.fromEntries(server.requests.map((request) => [taskOf(request) ?? "lead", request.body.model])),
    { lead: "claude-sonnet", a: "claude-sonnet", b: "claude-haiku", c: "claude-sonnet" },
  );
});

scenario("/mode agent prints the lane, and asks no model", async (s) => {
  const server = s.serve([], listing(CLAUDES));
  const driver = await s.open({ model: "claude-opus" });
  assert.match(JSON.stringify(await driver.command("/mode agent")), /claude-opus → claude-sonnet → claude-haiku/);
  assert.deepEqual(server.requests, []);
});

scenario("a subscription's lane is its vendor's", async (s) => {
  const claude = new StandIn(s, "claude");
  const shown = JSON.stringify(await (await claude.open()).command("/mode agent"));
  assert.match(shown, /Lane: claude:opus → claude:sonnet → claude:haiku/);
  assert.deepEqual(claude.prompts, []);
});

scenario("a free ceiling never sends trivial work to a cheaper model that is paid", async (s) => {
  s.env.OPENROUTER_API_KEY = keyOf("openrouter");
  const top = "qwen/qwen3-235b:free";
  const models = [row(top), row("qwen/qwen3-32b:free"), row("qwen/qwen3-8b", PAID)];
  const openrouter = mock(s, models, leading([task("a", { kind: "trivial" }), task("b", { model: "qwen/qwen3-8b" })]));
  await (await open(s, { openrouter }, { model: `openrouter:${top}`, mode: "agent" })).turn("Go");
  assert.deepEqual(
    Object.fromEntries(openrouter.requests.map((request) => [taskOf(request) ?? "lead", request.body.model])),
    { lead: top, a: "qwen/qwen3-32b:free", b: top },
  );
});

scenario("the orchestrator's slot plans and answers, while the tasks keep the ceiling", async (s) => {
  s.settings({ slots: { orchestrator: "cheaper" } });
  const server = s.serve(leading([task("a")]), listing(CLAUDES));
  await run(s, "claude-opus");
  assert.deepEqual(server.requests.map(({ body }) => body.model), ["claude-sonnet", "claude-opus", "claude-sonnet"]);
});

scenario("a rung that is refused falls back to the ceiling, announced", async (s) => {
  const work: Worker = ({ body }) => body.model === "claude-haiku" ? fail(404, "no such model") : say("Found.");
  s.serve(leading([task("a", { kind: "trivial" })], work), listing(CLAUDES));
  const driver = await run(s, "claude-opus");
  assert.deepEqual(driver.all("subagent.started").map(({ model }) => model), ["claude-haiku", "claude-opus"]);
  assert.deepEqual(statuses(driver), ["completed"]);
  assert.match(warnings(driver), /claude-haiku at .* cannot be used, so the task continues on claude-opus/);
});

scenario("an API gets three tasks at once, and an Ollama one", async (s) => {
  const tasks = ["a", "b", "c"].map((id) => task(id));
  s.serve(leading(tasks, together(3)));
  assert.equal(mostAtOnce(await run(s)), 3);
  s.serve(leading(tasks), { wire: "ollama" });
  const driver = await run(s);
  assert.deepEqual(statuses(driver), ["completed", "completed", "completed"]);
  const order = driver.events.flatMap(({ type, data }) =>
    type === "subagent.started" ? data.id : type === "usage.reported" ? data.subagent ?? [] : []
  );
  assert.equal(order.join(""), "aabbcc");
});

scenario("tasks spread over two machines, and each stays on one", async (s) => {
  const meet = together(2);
  const work: Worker = (seen, index) => hasResult(seen) ? meet(seen, index) : call("list", {});
  const other = s.serve(work, { wire: "ollama" });
  s.settings({ endpoints: { other: { baseUrl: other.origin, provider: "ollama" } } });
  const own = s.serve(leading([task("a"), task("b")], work), { wire: "ollama" });
  await run(s);
  assert.deepEqual([tasksAt(own), tasksAt(other)], [["a", "a"], ["b", "b"]]);
});

scenario("a task whose machine dies goes on at another, with its work so far", async (s) => {
  s.write({ "found.txt": "" });
  const other: ScriptedModel = s.serve((seen) => {
    if (!hasResult(seen)) return call("list", {});
    other.stop();
    return { stop: "close" };
  }, { wire: "ollama" });
  s.settings({ endpoints: { other: { baseUrl: other.origin, provider: "ollama" } } });
  const later = { after: ["a", "b"] };
  const own = s.serve(leading([task("a"), task("b"), task("c", later), task("d", later)]), { wire: "ollama" });
  const driver = await run(s);
  assert.deepEqual(statuses(driver), Array(4).fill("completed"));
  assert.deepEqual([tasksAt(own), tasksAt(other)], [["a", "b", "c", "d"], ["b", "b"]]);
  const { messages } = own.requests.find((request) => taskOf(request) === "b")!.body;
  assert.match(messages.findLast(({ role }: { role: string }) => role === "tool").content, /found.txt/);
  assert.equal(JSON.stringify(messages).match(/Your task:/g)!.length, 1);
  assert.match(warnings(driver), /at other stopped responding/);
});

scenario("an endpoint at its limit hands its task on, and gets none in the next turn", async (s) => {
  const other = s.serve(() => fail(429, "daily quota exceeded", { "retry-after": "3600" }));
  s.env.OTHER_KEY = "key-of-the-other-endpoint";
  s.settings({ endpoints: { other: { baseUrl: other.origin, apiKeyEnv: "OTHER_KEY" } } });
  s.serve(leading([task("a"), task("b")]));
  for (const _ of ["first turn", "second turn"]) {
    assert.deepEqual(statuses(await run(s)), ["completed", "completed"]);
    assert.deepEqual(other.requests.map(({ headers }) => headers.get("authorization")), [`Bearer ${s.env.OTHER_KEY}`]);
  }
});
