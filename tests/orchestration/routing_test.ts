import assert from "node:assert/strict";
import * as fc from "fast-check";
import { databasePath, preparePaths } from "../../src/config/paths.ts";
import type { Settings } from "../../src/config/schema.ts";
import { EndpointPool } from "../../src/orchestration/routing/endpoint_pool.ts";
import { Lane } from "../../src/orchestration/routing/lane.ts";
import { type Lease, TaskRouter } from "../../src/orchestration/routing/router.ts";
import { ConcurrencyLimiter } from "../../src/orchestration/routing/concurrency_limiter.ts";
import { TASK_KINDS, type TaskKind } from "../../src/orchestration/task.ts";
import { WALL_CLOCK } from "../../src/util/time.ts";
import { ProviderRegistry } from "../../src/providers/registry.ts";
import type { AvailableModel } from "../../src/providers/provider.ts";
import { chooseSource } from "../../src/providers/server_settings.ts";
import { ALL_MODELS } from "../../src/store/cooldowns.ts";
import { Store } from "../../src/store/store.ts";
import { freePort, scenario, type Scratch } from "../support/scratch.ts";

const NEVER = new AbortController().signal;
const CLAUDES = ["claude-opus", "claude-sonnet", "claude-haiku"];
const settled = () => new Promise((resolve) => setTimeout(resolve));

function api(s: Scratch, ...ids: string[]): string {
  return `${s.serve([], { routes: { "/v1/models": { data: ids.map((id) => ({ id })) } } }).origin}/v1`;
}

/** An Ollama whose models weigh what their names say. The last that is started is the user's own. */
function ollama(s: Scratch, installed: string[], loaded: string[] = []) {
  const list = (names: string[]) => ({
    models: names.map((name) => ({ name, size: parseFloat(name.split(":")[1]!) * 6e8 })),
  });
  const routes = { "/api/tags": list(installed), "/api/ps": list(loaded) };
  return { baseUrl: s.serve([], { wire: "ollama", routes }).origin, provider: "ollama" as const };
}

async function route(s: Scratch, reference: string, settings: Settings = {}, baseUrl?: string) {
  const paths = preparePaths(s.env, s.cwd);
  const store = await Store.open(databasePath(paths));
  s.after(() => store.db.close());
  const warnings: string[] = [];
  const warn = (message: string) => void warnings.push(message);
  const start = () => assert.fail("a program was started");
  const directory = new ProviderRegistry(
    { env: s.env, paths, settings, store, clock: WALL_CLOCK, cwd: s.cwd, addresses: {}, start, warn, maskKey() {} },
    () => chooseSource(baseUrl, s.env, settings),
  );
  const { provider, name } = directory.parse(reference);
  const wish = { name, needsTools: true, optionsFor: () => ({ num_ctx: 8192 }) };
  const connection = await (await directory.provider(provider)).connect(wish, NEVER);
  const ceiling = { ...connection, provider, name: connection.id, reference };
  const router = await TaskRouter.open({ providers: directory, ceiling, maxConcurrent: 3, warn }, NEVER);
  const model = (kind: Parameters<TaskRouter["assign"]>[0]["kind"], model?: string) =>
    router.assign({ kind, model }).reference;
  const seat = (kind: TaskKind = "edit") => router.acquire(router.assign({ kind }), NEVER);
  /** Asks for many seats. The list grows as they are given. */
  const crowd = async (count = 8) => {
    const seats: Lease[] = [];
    for (let index = 0; index < count; index++) seat().then((given) => seats.push(given));
    await settled();
    return seats;
  };
  return { router, warnings, store, model, seat, crowd };
}

const references = (seats: Lease[]) => seats.map(({ reference }) => reference);

scenario("a task goes to Ollama's cloud only where the settings spell that out", async (s) => {
  const endpoints = { desk: { ...ollama(s, ["qwen3:8b-cloud", "qwen3:32b"]), billing: "local" as const } };
  const trivial = async (settings: Settings) =>
    (await route(s, "desk:qwen3:32b", { endpoints, ...settings })).model("trivial");
  const vague = [{}, { slots: { fast: "desk" } }, { ladders: { mine: ["desk:qwen3:32b", "desk:qwen*"] } }];
  for (const settings of vague) assert.equal(await trivial(settings), "desk:qwen3:32b");
  assert.equal(await trivial({ slots: { fast: "desk:qwen3:8b-cloud" } }), "desk:qwen3:8b-cloud");
});

scenario("trivial work goes to the foot of the lane, and all else to the ceiling", async (s) => {
  const { router, model, warnings } = await route(s, "claude-opus", {}, api(s, "claude-fable", ...CLAUDES));
  assert.deepEqual(router.assign({ kind: "trivial" }), { slot: "fast", reference: "claude-haiku" });
  for (const kind of ["edit", "test", "research", "review", "critic", "orchestrator", "attempt"] as const) {
    assert.equal(model(kind), "claude-opus");
  }
  assert.deepEqual(router.lane().split("\n"), [
    "Lane: claude-opus → claude-sonnet → claude-haiku",
    "Slots: orchestrator, worker, reader, critic → claude-opus; fast → claude-haiku",
    `Machines: ${s.server.origin}, 3 at a time`,
  ]);
  assert.deepEqual(warnings, []);
});

scenario("a plan may ask for a model of the lane, and any other is announced once", async (s) => {
  const { model, warnings } = await route(s, "claude-sonnet", {}, api(s, ...CLAUDES, "mystery"));
  assert.equal(model("edit", "claude-haiku"), "claude-haiku");
  assert.equal(model("edit", "cheaper"), "claude-haiku");
  for (const name of ["strongest", "claude-opus", "claude-opus", "mystery", "nothing", " "]) {
    assert.equal(model("edit", name), "claude-sonnet");
  }
  assert.deepEqual(warnings, [
    "The requested model claude-opus is above the ceiling, so claude-sonnet is used.",
    "The requested model mystery is outside the lane, so claude-sonnet is used.",
    "The requested model nothing is not available, so claude-sonnet is used.",
  ]);
});

scenario("a slot wins over defaultModel, and neither passes the ceiling", async (s) => {
  const slots = { Reader: "mystery", critic: "claude-opus", orchestrator: "cheaper", fast: 7, boss: "x", worker: null };
  const settings = { slots, acp: { defaultModel: "claude-haiku" } };
  const { model, warnings } = await route(s, "claude-sonnet", settings, api(s, ...CLAUDES, "mystery"));
  assert.deepEqual(
    (["research", "edit", "critic", "orchestrator", "attempt"] as const).map((kind) => model(kind)),
    ["mystery", "claude-haiku", "claude-sonnet", "claude-haiku", "claude-sonnet"],
  );
  assert.match(
    warnings.join("\n"),
    /slots.fast is ignored.*\n.*slots.boss is ignored.*\n.*critic: claude-opus is above/,
  );
});

scenario("settings with odd slots, a wrong concurrency or a null defaultModel still load", async (s) => {
  const endpoints = { gpu: { ...ollama(s, ["big:8b"]), concurrency: "two" } };
  s.settings({ slots: { fast: { model: 1 } }, endpoints, orchestration: { defaultModel: null } });
  const { code, stderr } = await s.kolk("-m", "gpu:big:8b", "-p", "Hello");
  assert.equal(code, 0, stderr);
  const { warnings, crowd } = await route(s, "gpu:big:8b", { endpoints });
  assert.match(warnings[0]!, /endpoints.gpu.concurrency is ignored/);
  assert.equal((await crowd()).length, 1);
});

scenario("the user's ladder may span providers, and no vendor's program is started for it", async (s) => {
  const ladders = { mine: ["claude:opus", "big", "claude:haiku", "gpu:small:*"] };
  const endpoints = { gpu: ollama(s, ["small:1b"]) };
  const { router } = await route(s, "big", { ladders, endpoints }, api(s, "big"));
  assert.match(router.lane(), /^Lane: big → claude:haiku → gpu:small:1b\n/);
});

Deno.test("no lane rises above its ceiling or changes who pays", () => {
  const strengths = ["gpt-5-pro", "gpt-5", "gpt-5-mini", "gpt-5-nano"];
  const offering = fc.record({
    name: fc.constantFrom(...strengths),
    billing: fc.constantFrom<AvailableModel["billing"]>("paid", "free"),
  });
  const catalog = fc.uniqueArray(offering, { minLength: 1, selector: ({ name }) => name });
  const property = fc.property(catalog, fc.constantFrom(...strengths, "strongest", "*"), (offerings, wish) => {
    const [provider, server, top] = ["openrouter", "service", offerings[0]!];
    const spell = (provider: string, name: string) => `${provider}:${name}`;
    const lane = new Lane(
      new EndpointPool({
        listings: [{ provider, server, offerings }],
        ceiling: { ...top, provider, server, reference: spell(provider, top.name) },
        namedEndpoints: [],
        concurrency: new Map(),
        maxConcurrent: 3,
        spell,
      }),
    );
    for (const { name, billing } of [...lane.rungs, lane.resolveRequested(wish, []).model ?? top]) {
      assert.ok(strengths.indexOf(name) >= strengths.indexOf(top.name) && billing === top.billing);
    }
  });
  fc.assert(property, { seed: 9, numRuns: 200 });
});

scenario("a smaller local model is used only where it unloads nothing", async (s) => {
  const installed = ["big:32b", "small:8b", "tiny:1b"];
  ollama(s, installed, ["big:32b"]);
  const alone = await route(s, "big:32b");
  assert.deepEqual(new Set(TASK_KINDS.map((kind) => alone.model(kind, "small:8b"))), new Set(["big:32b"]));
  assert.match(alone.router.lane(), /1 at a time\nEverything runs on the ceiling. small:8b might unload it/);
  assert.equal((await route(s, "big:32b", { slots: { fast: "small:8b" } })).model("trivial"), "small:8b");

  const endpoints = { spare: ollama(s, ["small:8b"]) };
  ollama(s, installed, ["big:32b"]);
  assert.equal((await (await route(s, "big:32b", { endpoints })).seat("trivial")).reference, "spare:small:8b");

  ollama(s, installed, installed);
  assert.equal((await route(s, "big:32b")).model("trivial"), "small:8b");
  assert.equal((await route(s, "big-32b", {}, api(s, "big-32b", "small-8b"))).model("trivial"), "big-32b");
});

scenario("a paid ceiling with nothing below says what would unlock more", async (s) => {
  const endpoints = { work: { baseUrl: api(s, "claude-haiku"), billing: "paid" as const } };
  assert.match((await route(s, "work:claude-haiku", { endpoints })).router.lane(), /sign in .* or add a key/);
});

scenario("an API takes maxConcurrent tasks, an Ollama one, and two names share their seats", async (s) => {
  assert.equal((await (await route(s, "m", {}, api(s, "m"))).crowd()).length, 3);
  const own = ollama(s, ["big:8b"]);
  assert.equal((await (await route(s, "big:8b", {}, `${own.baseUrl}/v1`)).crowd()).length, 1);
  const again = { baseUrl: `${own.baseUrl.replace("127.0.0.1", "localhost")}/v1` };
  assert.equal((await (await route(s, "big:8b", { endpoints: { own, again } })).crowd()).length, 1);
  const endpoints = { own: { ...own, concurrency: 2 }, again };
  assert.deepEqual(references(await (await route(s, "big:8b", { endpoints })).crowd()), ["big:8b", "big:8b"]);
});

scenario(
  "tasks spread over the endpoints that have the model, answer, charge nothing and are not cooling",
  async (s) => {
    const endpoints = {
      a: ollama(s, ["big:8b"]),
      b: { baseUrl: api(s, "big:8b"), concurrency: 2 },
      other: ollama(s, ["else:8b"]),
      paid: { baseUrl: api(s, "big:8b"), billing: "paid" as const },
      cooling: { baseUrl: `${ollama(s, ["big:8b"]).baseUrl}/v1` },
      off: `http://127.0.0.1:${freePort()}/v1`,
      wrong: "ftp://",
    };
    const { router, crowd, store } = await route(s, "a:big:8b", { endpoints });
    store.cooldowns.add({ server: s.server.origin, models: ALL_MODELS, kind: "quota", until: 9e12, stated: 1 });
    assert.deepEqual(references(await crowd()), ["a:big:8b", "b:big:8b", "b:big:8b"]);
    assert.match(router.lane(), /a, 1 at a time; b, 2 at a time;.* off, not responding/);
  },
);

scenario("an endpoint that never replies does not hold up the turn", async (s) => {
  const mute = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  s.after(() => mute.close());
  const { router } = await route(s, "m", { endpoints: { mute: `127.0.0.1:${mute.addr.port}` } }, api(s, "m"));
  assert.match(router.lane(), /mute, not responding/);
});

scenario("a task moves on from a dead machine, which gets no more", async (s) => {
  const endpoints = { a: ollama(s, ["big:8b"]), b: ollama(s, ["big:8b"]) };
  const { crowd, seat, warnings } = await route(s, "a:big:8b", { endpoints });
  const seats = await crowd(3);
  const moving = seats[0]!.failOver("unreachable", NEVER);
  await settled();
  assert.equal(seats.length, 2);
  seats[1]!.release();
  await settled();
  assert.deepEqual(references(seats), ["a:big:8b", "b:big:8b", "b:big:8b"]);
  seats[2]!.release();
  const moved = (await moving)!;
  assert.deepEqual(warnings, ["big:8b at a stopped responding, so the task continues on b:big:8b."]);

  assert.equal(await moved.failOver("unreachable", NEVER), undefined);
  assert.equal((await seat()).reference, "a:big:8b", "with none left, a task still meets the cause");
});

scenario("a fault of the task's own moves nothing, and frees the seat", async (s) => {
  const { seat } = await route(s, "a:big:8b", { endpoints: { a: ollama(s, ["big:8b"]), b: ollama(s, ["big:8b"]) } });
  for (const fault of [undefined, "refusal", "budget", "overflow"]) {
    const given = await seat();
    assert.deepEqual([given.reference, await given.failOver(fault, NEVER)], ["a:big:8b", undefined]);
  }
});

scenario("a rung that cannot be used falls back to the ceiling, announced", async (s) => {
  const { seat, warnings } = await route(s, "claude-opus", {}, api(s, ...CLAUDES));
  assert.equal((await (await seat("trivial")).failOver("overflow", NEVER))!.reference, "claude-opus");
  const low = await seat("trivial");
  assert.equal(low.reference, "claude-haiku");
  const top = (await low.failOver("unusable", NEVER))!;
  assert.match(warnings[1]!, /^claude-haiku at .* cannot be used, so the task continues on claude-opus.$/);
  assert.equal((await seat("trivial")).reference, "claude-opus");
  assert.match(warnings[2]!, /^claude-haiku is unavailable/);
  assert.equal(await top.failOver("unusable", NEVER), undefined);
});

Deno.test("seats are never overbooked, idle before a waiting task, given out of turn or lost", async () => {
  const step = fc.record({
    does: fc.constantFrom("take", "take", "release", "abort", "abort early"),
    pick: fc.nat(),
    wants: fc.subarray([0, 1, 2], { minLength: 1 }),
  });
  const sizes = fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 3, maxLength: 3 });
  const property = fc.asyncProperty(sizes, fc.array(step, { maxLength: 40, size: "max" }), async (sizes, steps) => {
    const places = sizes.map((concurrency) => ({ machine: { concurrency } }));
    type Place = typeof places[number];
    const seats = new ConcurrencyLimiter<Place>();
    const tasks: { wants: Place[]; stop: AbortController; at?: Place; was?: Place; release?(): void }[] = [];
    const used = (place: Place) => tasks.filter(({ at }) => at === place).length;
    const ask = (wants: Place[], stop = new AbortController()) => {
      const task: typeof tasks[number] = { wants, stop };
      tasks.push(task);
      seats.acquire(() => wants, stop.signal).then((taken) => {
        task.at = task.was = taken!.endpoint;
        task.release = () => (task.at = undefined, taken!.release());
      }, (reason) => assert.equal(reason, stop.signal.reason));
    };
    const waiting = () => tasks.filter(({ was, stop }) => !was && !stop.signal.aborted);

    for (const { does, pick, wants } of steps) {
      const [task, stop] = [tasks[pick % tasks.length], new AbortController()];
      if (does === "abort early") stop.abort();
      if (does === "release") task?.release?.();
      else if (does === "abort") task?.stop.abort();
      else ask(wants.map((index) => places[index]!), stop);
      await Promise.resolve();
      for (const place of places) assert.ok(used(place) <= place.machine.concurrency);
      for (const waiter of waiting()) {
        assert.ok(waiter.wants.every((place) => used(place) === place.machine.concurrency));
        assert.ok(!tasks.slice(tasks.indexOf(waiter)).some(({ was }) => was && waiter.wants.includes(was)));
      }
    }
    tasks.forEach(({ stop }) => stop.abort());
    tasks.forEach(({ release }) => release?.());
    for (const place of places) for (let seat = 0; seat < place.machine.concurrency; seat++) ask([place]);
    await Promise.resolve();
    assert.deepEqual(waiting(), []);
  });
  await fc.assert(property, { seed: 9, numRuns: 200 });
});

Deno.test("a cancel that frees a seat does not give it to a task of the same cancel", async () => {
  const [seats, stop, places] = [new ConcurrencyLimiter(), new AbortController(), [{ machine: { concurrency: 1 } }]];
  stop.signal.addEventListener("abort", (await seats.acquire(() => places, stop.signal))!.release);
  const waiting = seats.acquire(() => places, stop.signal);
  stop.abort("cancelled");
  await assert.rejects(waiting, (reason) => reason === "cancelled");
  assert.ok(await seats.acquire(() => places, NEVER));
});
