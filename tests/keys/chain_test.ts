import assert from "node:assert/strict";
import { scenario } from "../support/scratch.ts";
import { call, fail } from "../support/scripted_model.ts";
import { assertNoLeak, bearer, keyOf, mock, open, PLAIN_KEY, run, stored } from "./support.ts";

const MODELS = [{ id: "llama-70b" }];

scenario("the first link wins, and --why shows what it shadows", async (s) => {
  const groq = mock(s, MODELS);
  const used = async () => {
    const driver = await open(s, { groq }, { model: "groq" });
    assert.equal((await driver.turn("Go")).status, "ok");
    return [bearer(groq.requests.at(-1)!), await run(driver, "/key --why groq")] as const;
  };
  await run(await open(s), `/key ${keyOf("groq")}`);
  assert.equal((await used())[0], keyOf("groq"));
  Object.assign(s.env, { GROQ_API_KEY: ` ${keyOf("groq", 1)}\r`, KOLK_API_KEY: keyOf("xai") });
  let [key, why] = await used();
  assert.equal(key, keyOf("groq", 1));
  assert.match(why, /KOLK_API_KEY +skipped: it is a key for xAI\n.*is used\n.*shadowed by GROQ_API_KEY/);
  s.env.KOLK_API_KEY = keyOf("groq", 2);
  [key, why] = await used();
  assert.equal(key, keyOf("groq", 2));
  for (const seed of [0, 1, 2]) assertNoLeak(s, keyOf("groq", seed), why);
  assert.match(await run(await open(s), `/key ${keyOf("groq", 3)}`), /KOLK_API_KEY is set and takes precedence/);
});

scenario("a service gets no key of another shape, and never a subscription token", async (s) => {
  const [openai, anthropic] = [mock(s, [{ id: "gpt-5" }]), mock(s, [])];
  Object.assign(s.env, {
    KOLK_API_KEY: PLAIN_KEY,
    OPENAI_API_KEY: keyOf("openrouter"),
    ANTHROPIC_API_KEY: `sk-ant-oat01-${PLAIN_KEY}`,
  });
  const reason = async (model: string) => (await (await open(s, { openai, anthropic }, { model })).turn("Go")).reason!;
  assert.match(await reason("openai"), /No API key for OpenAI.*\/key openai/);
  assert.match(await reason("anthropic"), /ANTHROPIC_API_KEY contains a Claude subscription token/);
  assert.deepEqual([...openai.lookups, ...anthropic.lookups], []);
  await (await open(s, { openai }, { baseUrl: `${openai.origin}/v1/` })).turn("Go");
  assert.equal(bearer(openai.requests[0]!), PLAIN_KEY);
});

scenario("a new key holds from the next turn, and a removed one is gone", async (s) => {
  const groq = mock(s, MODELS);
  const driver = await open(s, { groq }, { model: "groq" });
  for (const seed of [0, 1]) {
    await run(driver, `/key ${keyOf("groq", seed)}`);
    await driver.turn("Go");
  }
  assert.deepEqual(groq.requests.map(bearer), [keyOf("groq"), keyOf("groq", 1)]);
  await run(driver, "/key remove groq");
  assert.match((await driver.turn("Go")).reason!, /No API key for Groq/);
  await run(driver, "/key remove groq", "failed");
});

scenario("an endpoint has its own key, which a changed address does not get", async (s) => {
  const [first, second] = [mock(s, MODELS), mock(s, MODELS)];
  const turnOn = async (server: typeof first) => {
    s.settings({ endpoints: { Gpu: { baseUrl: `${server.origin}/v1`, apiKeyEnv: "GPU" } } });
    const driver = await open(s, {}, { model: "gpu:llama-70b" });
    assert.equal((await driver.turn("Go")).status, "ok");
    return { driver, key: bearer(server.requests.at(-1)!) };
  };
  s.env.KOLK_API_KEY = keyOf("groq");
  const keyless = await turnOn(first);
  assert.equal(keyless.key, undefined);
  await run(keyless.driver, `/key gpu ${PLAIN_KEY}`);

  const moved = await turnOn(second);
  assert.ok([...second.lookups, ...second.requests].every((seen) => !bearer(seen)));
  assert.match(moved.driver.all("warning")[0]!.message, new RegExp(`stored for ${first.origin}`));
  s.env.KOLK_API_KEY = "of-no-known-shape";
  assert.equal((await turnOn(second)).key, "of-no-known-shape");
  assert.equal((await turnOn(first)).key, PLAIN_KEY);
  s.env.GPU = "from-its-variable";
  assert.equal((await turnOn(first)).key, "from-its-variable");

  s.settings({});
  const driver = await open(s);
  assert.match(await run(driver, "/key"), /gpu +stored, but no such endpoint/);
  await run(driver, "/key remove gpu");
  assert.deepEqual(stored(s), {});
});

scenario("a stored key in use is masked in tool output and in a server's error", async (s) => {
  await run(await open(s), `/key groq ${PLAIN_KEY}`);
  s.write({ note: `it is ${PLAIN_KEY}\n` });
  const groq = mock(s, MODELS, [call("bash", { command: "cat note" }), fail(401, `Bad ${PLAIN_KEY}`)]);
  const driver = await open(s, { groq }, { model: "groq", debug: true });
  assert.match((await driver.turn("Go")).reason!, /\/key --why.*\/key groq/);
  assert.equal(groq.results[0], "it is [STORED_API_KEY hidden]");
  await driver.session.close();
  assertNoLeak(s, PLAIN_KEY, driver.events);
});

const redirect = (location: string) => new Response(null, { status: 307, headers: { location } });

scenario("a key follows a redirect within its origin, and to no other port, in any header", async (s) => {
  const key = s.env.ANTHROPIC_API_KEY = keyOf("anthropic");
  const other = mock(s, [{ id: "claude-sonnet-4-5" }], [fail(401, "No key")]);
  const anthropic = mock(s, [], [redirect(`${other.origin}/v1/chat/completions`)], {
    "/v1/models": () => redirect("/moved"),
    "/moved": () => redirect(`${other.origin}/v1/models`),
  });
  const { reason } = await (await open(s, { anthropic }, { model: "anthropic" })).turn("Go");
  assert.match(reason!, new RegExp(`redirects to ${other.origin}, and keys are not forwarded`));
  assert.deepEqual(anthropic.lookups.map(({ headers }) => headers.get("x-api-key")), [key, key]);
  assert.equal(other.requests[0]!.body.model, "claude-sonnet-4-5");
  assertNoLeak(s, key, [...other.lookups, ...other.requests].map(({ headers }) => [...headers]));
});

scenario("a redirect without end is an error", async (s) => {
  s.serve(() => redirect("/v1/chat/completions"));
  assert.match((await s.turn()).reason!, /redirects in a loop/);
});
