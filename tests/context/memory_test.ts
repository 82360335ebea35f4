import assert from "node:assert/strict";
import { Store } from "../../src/store/store.ts";
import { rankMemories, type SemanticSettings } from "../../src/context/memory/memory_bank.ts";
import { leakIn, TOKEN } from "../support/fake_secrets.ts";
import { type Driver, scenario, type Scratch } from "../support/scratch.ts";
import { call, fail, say } from "../support/scripted_model.ts";
import { ask, askAnew, configure, run, serve } from "./support.ts";

const FACTS = ["Their dog is Rex", "Invoices go out on Mondays", "It rains a lot there"];
const PUPPY = "What is my puppy called?";

const memory = (args: object) => call("use", { name: "memory", args });
const given = (sent: string) => [...sent.matchAll(/^- (.*) \(\w+, id \d+\)$/gm)].map(([, content]) => content);
const kept = async (driver: Driver) => (await run(driver, "/memory")).match(/(?<= \| )[^|\n]*$/gm) ?? [];
const semantic = (s: Scratch, more: SemanticSettings = {}) =>
  configure(s, { memory: { semantic: { enabled: true, maxMemories: 1, ...more } } });

async function save(s: Scratch, facts: string[]) {
  const driver = await s.open();
  for (const fact of facts) await run(driver, `/memory save ${fact}`);
  return driver;
}

scenario("the tool saves, lists, searches and deletes, and says what is wrong with a call", async (s) => {
  const steps: [object, RegExp][] = [
    [{ action: "save", content: "Likes\ntabs", category: "User", importance: 8 }, /^Saved as memory 1/],
    [{ action: "save", content: `Deploys with ${TOKEN}` }, /^Saved as memory 2/],
    [{ action: "list" }, /^- Deploys with \[secret hidden\] \(general, id 2\)\n- Likes tabs \(user, id 1\)$/],
    [{ action: "list", category: "user" }, /^- Likes tabs[^\n]*$/],
    [{ action: "search", query: "how is it deployed" }, /^- Deploys[^\n]*$/],
    [{ action: "search", query: "zebra" }, /No memory was found/],
    [{ action: "delete", id: 9 }, /Memory 9 not found/],
    [{ action: "save", content: "word ".repeat(201) }, /at most 1000/],
    [{ action: "save", content: "Short-lived" }, /^Saved as memory 3/],
    [{ action: "save" }, /content/],
    [{ action: "delete", id: 3 }, /Deleted: Short-lived/],
  ];
  const results = await s.calls(steps.map(([args]) => ["use", { name: "memory", args }]));
  steps.forEach(([, expected], index) => assert.match(results[index]!, expected));
  const listed = await run(await s.open(), "/memory list");
  assert.match(listed, /^2 \| general \| 0.5 \| .*\n1 \| user \| 0.8 \| [\d-]{10} \| Likes tabs$/);
  assert.equal(leakIn(listed, TOKEN), undefined);
});

scenario("/memory keeps one copy of a fact, searches, and deletes all or nothing", async (s) => {
  const driver = await save(s, [...FACTS, "their DOG is Rex"]);
  assert.deepEqual(await kept(driver), ["their DOG is Rex", FACTS[2], FACTS[1]]);
  assert.match(await run(driver, "/memory search invoice"), /^2 \|[^\n]*$/);
  assert.match(await run(driver, "/memory delete 2 99", "failed"), /Memory 99 not found/);
  assert.match(await run(driver, "/memory delete all", "usage"), /Invalid arguments.* Use \/memory/);
  await run(driver, "/memory delete #2, 4");
  assert.deepEqual(await kept(driver), [FACTS[2]]);
});

scenario("a memory stays in its project, unless it is saved as the user's", async (s) => {
  const categories = ["project", "decision", undefined, "User"];
  s.serve(categories.map((category) => memory({ action: "save", content: `Of ${category}`, category })));
  await s.turn();
  await save(s, ["Typed"]);
  const everywhere = ["Typed", "Of User"];
  assert.deepEqual(given((await askAnew(s, "Go")).sent), [...everywhere, "Of undefined", "Of decision", "Of project"]);
  Deno.mkdirSync(s.cwd = s.path("../other"));
  assert.deepEqual(given((await askAnew(s, "Go")).sent), everywhere);
});

scenario("an old memory whose project is not known is listed for the user, and given to no model", async (s) => {
  s.serve([]);
  const store = await Store.open(`${s.kolkHome}/kolk.db`);
  const id = store.memories.save({ content: "Orphan", category: "general", importance: 1, project: null }, "gone");
  store.db.close();
  assert.deepEqual(given((await askAnew(s, "Go")).sent), []);
  const driver = await s.open();
  assert.match(await run(driver, "/memory"), /no project.*Orphan/);
  assert.match(await run(driver, `/memory delete ${id}`), /Deleted/);
});

scenario("by default the 30 most recent are given, once, and nothing is embedded", async (s) => {
  const { embedder } = serve(s);
  configure(s);
  const facts = Array.from({ length: 32 }, (_, i) => `Fact ${i}.`);
  const driver = await save(s, facts);
  assert.deepEqual(given(await ask(s, driver, "Go")), facts.slice(2).reverse());
  assert.deepEqual([await ask(s, driver, "Again"), embedder.texts], ["Again", []]);
  assert.deepEqual(driver.all("warning"), []);
});

scenario("a memory is given though its words are part of something else in the window", async (s) => {
  s.write({ "AGENTS.md": "In YAML, never use tabs" });
  await save(s, ["use tabs"]);
  assert.deepEqual(given((await askAnew(s, "Go")).sent), ["use tabs"]);
});

scenario("/undo and /redo take a turn's memory changes with them, but not what the user deleted", async (s) => {
  const changes = [{ action: "delete", id: 1 }, { action: "save", content: "REPLACED", category: "user" }, {
    action: "save",
    content: "New",
  }];
  s.serve([...changes.map(memory), say("Done.")]);
  const driver = await save(s, ["Deleted", "Replaced"]);
  await driver.turn("Go");
  assert.doesNotMatch(await ask(s, driver, "It knows what it saved"), /You remember/);
  await run(driver, "/undo");
  for (const [line, expected] of [["/undo", ["Replaced", "Deleted"]], ["/redo", ["New", "REPLACED"]]] as const) {
    await run(driver, line);
    assert.deepEqual(await kept(driver), expected);
  }
  await run(driver, "/memory delete 3");
  await run(driver, "/undo");
  assert.deepEqual(await kept(driver), ["Deleted"]);
});

scenario("a turn that only plans changes no memory", async (s) => {
  const server = s.serve([memory({ action: "save", content: "New" }), memory({ action: "delete", id: 1 })]);
  const driver = await save(s, ["Old"]);
  await run(driver, "/plan");
  await driver.turn("Go");
  assert.deepEqual(server.results.map((result) => /Plan mode is read-only/.test(result)), [true, true]);
  assert.deepEqual(await kept(driver), ["Old"]);
});

Deno.test("memories are ranked by similarity, importance and recency, as the settings weigh them", () => {
  const DAY = 86_400_000;
  const memories = [["similar", 0, 0], ["important", 1, 0], ["recent", 0, 300 * DAY]] as const;
  const scores = (settings: SemanticSettings) =>
    rankMemories(
      memories.map(([content, importance, created_at], id) => (
        { id, content, importance, created_at, category: "", project: null }
      )),
      ({ id }) => id ? 0 : 1,
      settings,
      330 * DAY,
    ).map(({ memory, score }) => `${memory.content} ${score.toFixed(2)}`);
  assert.deepEqual(scores({}), ["similar 0.60", "important 0.30", "recent 0.05"]);
  assert.deepEqual(
    scores({ rankingWeights: { similarity: 0.1, importance: 0.2, recency: 1 }, recencyHalflifeDays: 15 }),
    ["recent 0.25", "important 0.20", "similar 0.10"],
  );
});

scenario("with semantic memory the nearest in meaning are given and found", async (s) => {
  const { embedder } = serve(s);
  semantic(s);
  const driver = await save(s, FACTS);
  assert.deepEqual(given(await ask(s, driver, `${PUPPY} ${TOKEN}`)), [FACTS[0]]);
  assert.deepEqual(given(await ask(s, driver, "When is the bill due?")), [FACTS[1]]);
  assert.match(await run(driver, "/memory search umbrella"), /^3 \|[^\n]*$/);
  assert.equal(embedder.texts[0], `search_document: ${FACTS[0]}`);
  assert.equal(embedder.texts.at(-1), "search_query: umbrella");
  assert.equal(leakIn(embedder.texts.join(), TOKEN), undefined);
});

const FAILURES: Record<string, (embedder: ReturnType<typeof serve>["embedder"], s: Scratch) => unknown> = {
  "is gone": (embedder) => embedder.isInstalled = false,
  "fails": (embedder) => embedder.intercept = () => fail(500, "out of memory"),
  "gives no vectors": (embedder) => embedder.intercept = () => Response.json({ embeddings: [] }),
  "has other weights": (embedder) => embedder.digest = "second",
  "is not Ollama's": (_, s) => semantic(s, { provider: "other" }),
};
for (const [name, spoil] of Object.entries(FAILURES)) {
  scenario(`the recent memories are given where the embedding model ${name}`, async (s) => {
    const { embedder } = serve(s);
    semantic(s);
    await save(s, FACTS);
    spoil(embedder, s);
    assert.deepEqual(given((await askAnew(s, PUPPY)).sent), FACTS.toReversed());
  });
}

for (const [availabilityCheckTtlMs, embedded] of [[3_600_000, 0], [0, 1]]) {
  scenario(`a missing embedding model is looked for again after ${availabilityCheckTtlMs} ms`, async (s) => {
    const { embedder } = serve(s);
    semantic(s, { availabilityCheckTtlMs });
    embedder.isInstalled = false;
    const driver = await save(s, ["First"]);
    embedder.isInstalled = true;
    await run(driver, "/memory save Second");
    assert.deepEqual([embedder.texts.length, await kept(driver)], [embedded, ["Second", "First"]]);
  });
}

scenario("backfill embeds what lacks a vector of the present model, when asked or at the start", async (s) => {
  const { embedder } = serve(s);
  const driver = await save(s, FACTS);
  embedder.isInstalled = false;
  assert.match(await run(driver, "/memory backfill", "failed"), /ollama pull nomic-embed-text/);
  embedder.isInstalled = true;
  assert.match(await run(driver, "/memory backfill"), /Created 3 embeddings.*memory.semantic.enabled/);
  assert.match(await run(driver, "/memory backfill"), /Every memory has/);

  semantic(s, { autoBackfillOnStart: true, embeddingModel: "other" });
  assert.deepEqual(given((await askAnew(s, PUPPY)).sent), [FACTS[0]]);
  assert.deepEqual(embedder.texts.slice(3), [...FACTS.toReversed(), PUPPY]);
});

scenario("one memory that the embedding model refuses does not hold up the others", async (s) => {
  const { embedder } = serve(s);
  const driver = await save(s, [...FACTS, "poison"]);
  embedder.intercept = (input) => input.join().includes("poison") ? fail(500, "unsupported value: NaN") : undefined;
  assert.match(await run(driver, "/memory backfill", "failed"), /Created 3 embeddings, but.*NaN/);
  assert.deepEqual(FACTS.filter((fact) => !embedder.texts.join().includes(fact)), []);
});

scenario("/memory dates a fact by the user's own calendar", async (s) => {
  await s.kolk("-p", "/memory save A fact");
  const dateIn = async (zone: string) => {
    s.env.TZ = zone;
    return /\d{4}-\d\d-\d\d/.exec((await s.kolk("-p", "/memory")).stdout)?.[0];
  };
  // These are 26 hours apart, so they never share a date.
  assert.notEqual(await dateIn("Etc/GMT-14"), await dateIn("Etc/GMT+12"));
});
