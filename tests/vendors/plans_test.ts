import assert from "node:assert/strict";
import { PseudoTerminal } from "../cli/pseudo_terminal.ts";
import { type Driver, freePort, KOLK, scenario, scenarioWithPython, until } from "../support/scratch.ts";
import { open } from "../tui/support.ts";
import { claudeSays, codexModel, codexSays, StandIn } from "./support.ts";

async function rows(driver: Driver, line: string): Promise<string[]> {
  const { view } = await driver.command(line);
  return view.kind === "table" ? view.rows.map((row) => row.join("|")) : [JSON.stringify(view)];
}

scenario("a model is listed, then verified, then gone and refused by name", async (s) => {
  const codex = new StandIn(s, "codex", { turns: [codexSays("Hi")] });
  const driver = await codex.open();
  assert.deepEqual(await rows(driver, "/plans"), [
    "claude|Claude|not installed: npm install -g @anthropic-ai/claude-code|",
    "codex|ChatGPT|signed in, unverified|gpt-9, gpt-9-mini",
  ]);
  await driver.turn("Go");
  assert.match((await rows(driver, "/plans chatgpt")).join(), /^codex\|ChatGPT\|signed in, verified/);
  const states = async () => (await rows(driver, "/pmodels")).map((row) => row.replace(/\|[^|]*$/, ""));
  assert.deepEqual(await states(), ["codex:gpt-9|verified", "codex:gpt-9-mini|listed"]);

  codex.change({ models: [codexModel("gpt-10", 1), codexModel("gpt-9", 2)] });
  await driver.command("/plogin codex --exited 0");
  assert.deepEqual(await states(), ["codex:gpt-10|listed", "codex:gpt-9|listed", "codex:gpt-9-mini|gone"]);
  assert.match((await rows(driver, "/model codex:gpt-9-mini")).join(), /codex no longer lists gpt-9-mini/);
  assert.match((await rows(driver, "/model codex:--oss")).join(), /Invalid model name/);
  codex.change({ models: [] });
  await driver.command("/plogin codex --exited 0");
  assert.equal((await states())[0], "codex:gpt-10|listed", "an empty list bars nothing");
});

scenario("a full screen has the vendors list their models, and a one-shot run does not", async (s) => {
  const [claude, codex] = [new StandIn(s, "claude"), new StandIn(s, "codex", { signIn: "none" })];
  await s.prompt("Go");
  assert.deepEqual([claude.all("start"), codex.all("start")], [[], []]);
  const driver = await s.open({ interactive: true });
  await until("the listing", () => claude.all("start").length === 2 && codex.all("start").length);
  assert.deepEqual(await rows(driver, "/pmodels"), [
    "claude:opus|listed|low medium high xhigh max",
    "claude:sonnet|listed|low medium high",
    "claude:haiku|listed|",
  ]);
  assert.deepEqual([claude.prompts, codex.all("start").filter(({ args }) => args[0] === "debug")], [[], []]);
  assert.match((await rows(driver, "/model claude")).join(), /claude:sonnet \(subscription\)/);
});

scenario(
  "with no other model a plan is found, without a process for each look, and at once after a login",
  async (s) => {
    const claude = new StandIn(s, "claude", { signIn: "none", turns: [claudeSays("Hi")] });
    s.env.OLLAMA_HOST = `127.0.0.1:${freePort()}`;
    const now = Date.now();
    const clock = { now: () => now, sleep: () => Promise.resolve() };
    const driver = await s.open({ baseUrl: undefined, model: undefined }, { clock });
    for (const prompt of ["A", "B"]) assert.equal((await driver.turn(prompt)).status, "failed");
    assert.equal(claude.all("start").length, 1);
    claude.change({ signIn: "plan" });
    await driver.command("/plogin claude --exited 0");
    assert.match((await driver.turn("C")).reason!, /To use a remote model, select claude:/);
  },
);

scenario("/plogin says what is wrong", async (s) => {
  new StandIn(s, "claude", { signIn: "none" });
  const driver = await s.open();
  assert.match((await rows(driver, "/plogin gemini")).join(), /Specify a vendor/);
  assert.match((await rows(driver, "/plogin codex")).join(), /codex is not on your PATH.*npm install/);
  assert.match((await rows(driver, "/plogin claude")).join(), /needs a terminal. Run 'claude auth login'/);
  assert.match((await rows(driver, "/plogin claude --exited 0")).join(), /claude is not signed in/);
});

scenarioWithPython("/plogin lends the terminal in a one-shot run and in the plain session", async (s) => {
  const codex = new StandIn(s, "codex", { signIn: "none" });
  s.env.OPENAI_API_KEY = "1";
  const once = new PseudoTerminal(s, [...KOLK, "-p", "/plogin codex"]);
  await once.on("on a terminal, the code please:", "wrong\r");
  await once.on("failed with exit code 5");
  assert.equal(await once.exitCode(), 1);

  const plain = new PseudoTerminal(s, ["env", "TERM=dumb", ...KOLK, ...s.flags]);
  await plain.on("> ", "/plogin codex\r");
  await plain.on("the code please:", "sesame\r");
  await plain.on("Signed in to codex, unverified");
  await plain.on("> ", "/exit\r");
  assert.equal(await plain.exitCode(), 0);
  assert.ok(codex.all("start").every(({ env }) => !env.OPENAI_API_KEY));
});

scenarioWithPython("/plogin is a picker on the full screen, which it leaves for the vendor's program", async (s) => {
  new StandIn(s, "codex", { signIn: "none" });
  const ui = await open(s);
  await ui.send("/plogin");
  await ui.answer("ChatGPT: not signed in", "chatgpt");
  await ui.answer("filter: chatgpt", "\r");
  await ui.answer("Run it in this terminal", "\r");
  await ui.shows("on a terminal, the code please:");
  ui.assertGivenBack();
  await ui.type("sesame\r");
  await ui.shows("Signed in to codex, unverified");
  await ui.send("/pmodels mini");
  await ui.shows(/gpt-9-mini.*listed/);
});

scenario("a signed-in vendor does not stand in for a missing local model without a yes", async (s) => {
  const claude = new StandIn(s, "claude", { signIn: "plan", turns: [claudeSays("Hi")] });
  s.env.OLLAMA_HOST = `127.0.0.1:${freePort()}`;
  for (const flags of [[], ["-m", "opus"], ["-P", "full-auto", "--mode", "agent"]]) {
    const { code, stderr } = await s.kolk(...flags, "-p", "Hi");
    assert.match(stderr, /To use a remote model, select claude:/);
    assert.deepEqual([code, claude.prompts], [1, []]);
  }
  const driver = await s.open({ baseUrl: undefined, model: undefined, attended: true });
  const turn = driver.turn("Asked");
  const { id, options } = await driver.next("question.asked");
  await driver.session.send({ type: "question.answer", data: { id, answer: options[1]! } });
  assert.equal((await turn).result, "Hi");
});

scenario("a one-shot /pmodels shows what the vendor lists now", async (s) => {
  const codex = new StandIn(s, "codex");
  assert.match((await s.kolk("-p", "/pmodels")).stdout, /gpt-9-mini +listed/);
  codex.change({ models: [codexModel("gpt-9", 1)] });
  assert.match((await s.kolk("-p", "/pmodels")).stdout, /gpt-9-mini +gone/);
});

scenario("a plan's model in the spelling of other tools is answered with kolk's", async (s) => {
  const stderrFor = async (...flags: string[]) => (await s.kolk(...flags, "-p", "Hi")).stderr;
  s.env.OLLAMA_HOST = s.serve([], { wire: "ollama", routes: { "/api/show": null } }).origin;
  assert.match(await stderrFor("-m", "claude-opus"), /has no model claude-opus.* write claude:opus\./);
  assert.doesNotMatch(await stderrFor("-m", "claude-distilled-7b"), /subscription/);
  s.env.OLLAMA_HOST = `127.0.0.1:${freePort()}`;
  assert.match(await stderrFor("-m", "Codex-gpt-9"), /Cannot connect.* write codex:gpt-9\./);

  const served = { data: [{ id: "claude-sonnet" }] };
  const api = ["--base-url", s.serve([], { routes: { "/v1/models": served } }).origin];
  assert.match(await stderrFor(...api, "-m", "claude-opus"), /does not list claude-opus.* write claude:opus\./);
  assert.doesNotMatch(await stderrFor(...api, "-m", "claude-sonnet"), /subscription/);
});

scenario("a claude that lists no models shows its usual ones, until it does", async (s) => {
  const claude = new StandIn(s, "claude", { models: [], turns: [claudeSays("Hi")] });
  const driver = await claude.open();
  await driver.turn("Go");
  assert.deepEqual(await rows(driver, "/pmodels"), [
    "claude:opus|verified|",
    "claude:fable|not listed|",
    "claude:sonnet|not listed|",
    "claude:haiku|not listed|",
  ]);
  claude.change({ models: [{ value: "opus" }] });
  assert.deepEqual(await rows(driver, "/pmodels"), ["claude:opus|verified|"]);
});

scenario("a codex with a provider of the user's own is not turned to unasked, whatever its sign-in", async (s) => {
  const codex = new StandIn(s, "codex", { signIn: "plan", turns: [codexSays("Hi")] });
  s.write({ "../home/.codex/config.toml": 'model_provider = "own"' });
  s.env.OLLAMA_HOST = `127.0.0.1:${freePort()}`;
  assert.match((await s.kolk("-p", "Go")).stderr, /Cannot connect/);
  assert.deepEqual(codex.runs, []);
});
