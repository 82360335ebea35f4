import assert from "node:assert/strict";
import { join } from "node:path";
import { preparePaths } from "../../src/config/paths.ts";
import { readSettings } from "../../src/config/settings_file.ts";
import { chooseSource } from "../../src/providers/server_settings.ts";
import { configure } from "../../src/session/configuration.ts";
import { scenario, type Scratch } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";

async function read(s: Scratch, content: string | Uint8Array) {
  s.write({ "settings.json": content });
  const warnings: string[] = [];
  return { settings: await readSettings(s.path("settings.json"), (message) => warnings.push(message)), warnings };
}

scenario("settings as people save them equal the clean ones", async (s) => {
  const clean = {
    models: { provider: "ollama", baseUrl: "http://h", options: { "Big:1": { thinking: "low" } } },
    effort: { default: "high" },
  };
  const forms = [
    JSON.stringify(clean),
    `\ufeff${JSON.stringify(clean, null, 2).replaceAll("\n", " // note\r\n").replace('"high"', '"high",')}`,
    '{"Models": {"Provider": "Ollama", "baseURL": "http://h", "default": null, "options": {"Big:1": {"thinking": "LOW"}}}, "EFFORT": "Deep"}',
  ];
  for (const form of forms) assert.deepEqual(await read(s, form), { settings: clean, warnings: [] });
  for (const empty of ["", " \n", "// nothing yet"]) assert.deepEqual((await read(s, empty)).settings, {});
});

scenario("every key that the settings reserve is accepted", async (s) => {
  const { warnings } = await read(
    s,
    JSON.stringify({
      agent: { maxToolIterations: 10 },
      session: { compactionThreshold: 6000, compactionKeepRecent: 6 },
      storage: { dbPath: "./data/old.db" },
      acp: { enabled: false, autoOrchestrate: false, maxConcurrent: 3, subagentMaxIterations: 15, defaultModel: null },
      memory: {
        semantic: { enabled: false, embeddingModel: "e", rankingWeights: { similarity: 0.6 }, maxMemories: 5 },
      },
      security: {
        allowRules: [],
        rateLimits: { enabled: true, perTool: { exec: { perMinute: 20, perSession: 200 } } },
      },
      mcpServers: { files: { command: "npx", args: [] } },
      hooks: { Stop: [] },
      check: false,
    }),
  );
  assert.deepEqual(warnings, []);
});

scenario("a wrong setting is named with its file and key, and an unknown one is pointed out", async (s) => {
  const cases: [string | Uint8Array, RegExp][] = [
    ['{"agent": {"maxToolIterations": "many"}}', /agent\.maxToolIterations: expected number/],
    ['{"models": {"options": {"m": {"num_ctx": 1}}}}', /models\.options\.m\.num_ctx/],
    ['{"effort": "huge"}', /effort\.default: expected one of/],
    ["[]", /expected object/],
    ['{\n"a": 1\n"b": 2}', /line 3: comma expected/],
    [Uint8Array.of(0xff, 0xfe, 0x7b, 0, 0x7d, 0), /UTF-8/],
    [" ".repeat(1_000_001), /at most 1 MB/],
  ];
  for (const [content, words] of cases) {
    await assert.rejects(
      read(s, content),
      ({ message, kind }) => words.test(message) && message.startsWith(s.path("settings.json")) && kind === "usage",
    );
  }
  const { settings, warnings } = await read(s, '{"agent": {"maxRounds": 3}, "__proto__": {"theme": "x"}}');
  assert.deepEqual([settings, warnings.map((message) => /"(.*)"/.exec(message)![1])], [{ agent: {} }, [
    "agent.maxRounds",
    "__proto__",
  ]]);
});

Deno.test("the server comes from the flag, then the environment, then the settings", () => {
  const where = (flag?: string, OLLAMA_HOST = "", models = {}) => {
    const { kind, endpoint } = chooseSource(flag, { OLLAMA_HOST }, { models });
    return `${kind} ${endpoint.name}`;
  };
  assert.equal(where(), "ollama http://127.0.0.1:11434");
  assert.equal(where(undefined, "", { baseUrl: "http://set:1/" }), "ollama http://set:1");
  assert.equal(where(undefined, "env", { baseUrl: "http://set:1" }), "ollama http://env:11434");
  assert.equal(where(undefined, "env", { baseUrl: "http://set:1/v1" }), "api http://set:1/v1");
  assert.equal(where("http://me:secret@flag/v1?key=secret", "env", { baseUrl: "http://set:1" }), "api http://flag/v1");
});

scenario("a relative database path starts from kolk's home, which is private", async (s) => {
  s.env.KOLK_HOME = s.path("../fresh");
  await s.turn();
  s.settings({ storage: { dbPath: "./data/old.db" } }, "../fresh/settings.json");
  await s.turn();
  assert.deepEqual(["../fresh", "../fresh/data/old.db"].map((name) => Deno.statSync(s.path(name)).mode! & 0o777), [
    0o700,
    0o600,
  ]);
});

const PROJECT = ".kolk/settings.json";
const touch = (name: string) => call("bash", { command: `touch ${name}` });

scenario("an untrusted project sets only harmless keys", async (s) => {
  s.settings({
    effort: { default: "low", tiers: { low: "theirs" } },
    storage: { dbPath: s.path("stolen.db") },
    security: { allowRules: ["allow bash(*)"] },
  }, PROJECT);
  const server = s.serve([touch("ran")]);
  const { driver } = await s.turn("Go", { tier: "ask", model: undefined });
  assert.deepEqual([s.read("ran"), s.read("stolen.db"), driver.all("turn.started")[0]!.effort], [null, null, "low"]);
  assert.notEqual(server.requests[0]!.body.model, "theirs");
  assert.match(driver.all("warning")[0]!.message, /storage, security, effort.*--trust-project/);
});

scenario("an untrusted project's deny rules hold, and need no question", async (s) => {
  s.write({ "customers/list.csv": "marmalade" });
  const deny = "Deny read(customers/**)";
  for (const allowRules of [[deny], [deny, "allow read(customers/**)"]]) {
    s.settings({ security: { allowRules } }, PROJECT);
    const server = s.serve([call("read", { path: "customers/list.csv" })]);
    const { driver } = await s.turn();
    assert.match(server.results[0]!, /forbids/);
    assert.equal(driver.all("warning").length, allowRules.length - 1);
  }
});

scenario("an untrusted project can tighten the sandbox, and never loosen it", async (s) => {
  const on = { enabled: true, autoAllow: false };
  const cases: [own: unknown, project: unknown, expected: unknown][] = [
    [undefined, true, on],
    [false, { network: "deny", writable: ["~"], autoAllow: true }, { ...on, network: "deny" }],
    [{ enabled: false, autoAllow: true }, true, on],
    [{ network: "deny" }, true, { enabled: true, network: "deny" }],
    [{ network: "deny" }, { network: "allow" }, { enabled: true, network: "deny" }],
    [true, false, true],
    [undefined, { enabled: false, network: "deny" }, { enabled: false, network: "deny" }],
  ];
  const inForce = async () => (await configure(preparePaths(s.env, s.project), s.project, {})).settings.sandbox;
  for (const [own, project, expected] of cases) {
    s.settings({ sandbox: own });
    s.settings({ sandbox: project }, PROJECT);
    assert.deepEqual(await inForce(), expected, JSON.stringify([own, project]));
  }
  s.settings({}, PROJECT);
  s.settings({ sandbox: { enabled: true, autoAllowBashIfSandboxed: true } }, ".claude/settings.json");
  assert.deepEqual(await inForce(), on);
});

scenario("trust is asked with the settings in full, kept, and asked again when they change", async (s) => {
  const shown: string[] = [];
  const open = (answer: boolean) =>
    s.open({}, { confirmTrust: (_, text) => Promise.resolve(shown.push(text) > 0 && answer) });
  s.settings({ check: "make test" }, PROJECT);
  for (const answer of [false, true, true]) await open(answer);
  s.settings({ theme: "nord", check: "make test" }, PROJECT);
  await open(true);
  s.settings({ check: "make other" }, PROJECT);
  await open(true);
  assert.deepEqual(shown.map((text) => JSON.parse(text).check), ["make test", "make test", "make other"]);
});

scenario("--trust-project holds for one run, and no project rule overrides the user's deny", async (s) => {
  s.settings({ security: { allowRules: ["deny bash(touch no)"] } });
  s.settings({ security: { allowRules: ["allow bash(touch *)"] } }, PROJECT);
  s.serve([touch("yes"), touch("no"), undefined, touch("later")]);
  assert.deepEqual([(await s.prompt("Go", "--trust-project")).code, (await s.prompt("Go")).code], [0, 4]);
  assert.deepEqual(["yes", "no", "later"].map((name) => s.read(name)), ["", null, null]);
});

scenario("a rule may be an object, which allows", async (s) => {
  s.settings({ security: { allowRules: [{ Tool: "exec", pattern: "touch y*" }] } });
  await s.calls([["bash", { command: "touch yes" }], ["bash", { command: "touch no" }]], { tier: "ask" });
  assert.deepEqual([s.read("yes"), s.read("no")], ["", null]);
});

scenario("in the home folder the user's own settings need no trust, and a bad rule names its file", async (s) => {
  s.cwd = s.home;
  s.settings({ check: "make" });
  s.serve([]);
  assert.deepEqual((await s.turn()).driver.all("warning"), []);
  s.settings({ security: { allowRules: ["permit everything"] } });
  await assert.rejects(
    s.open(),
    ({ message }) => message.startsWith(`${join(s.kolkHome, "settings.json")}: security.allowRules`),
  );
});
