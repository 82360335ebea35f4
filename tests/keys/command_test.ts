import assert from "node:assert/strict";
import { containsKey, redactKeys } from "../../src/protocol/key_redaction.ts";
import { noise, TOKEN } from "../support/fake_secrets.ts";
import { KOLK, scenario } from "../support/scratch.ts";
import { fail } from "../support/scripted_model.ts";
import { assertNoLeak, bearer, keyOf, mock, open, PLAIN_KEY, PREFIXED, run, STORE, stored } from "./support.ts";

const GROQ = keyOf("groq");

scenario("each key is stored by its shape, in a private file, and only its mask is shown", async (s) => {
  const openrouter = mock(s, []);
  s.write({ [STORE]: '\ufeff{\r\n"later": 1, "keys": {}}\r\n' });
  const driver = await open(s, { openrouter }, { debug: true, baseUrl: `${s.server.origin}/v1` });
  await driver.turn("Have this session stored");
  for (const name of PREFIXED) {
    assert.match(await run(driver, `/key ${keyOf(name)}`), new RegExp(`…${keyOf(name).slice(-4)} for ${name}`));
  }
  assert.match(await run(driver, "/key"), /groq +gsk_…\w{4} from credentials.json/);
  assert.match(await run(driver, "/doctor"), /key for groq +gsk_…/);
  await driver.session.close();
  for (const name of PREFIXED) {
    assert.equal(stored(s)[name].key, keyOf(name));
    assertNoLeak(s, keyOf(name), driver.events);
  }
  assert.deepEqual(openrouter.lookups.map((seen) => [seen.path, bearer(seen)]), [["/v1/key", keyOf("openrouter")]]);
  assert.equal(Deno.statSync(s.path(STORE)).mode! & 0o777, 0o600);
  assert.equal(JSON.parse(s.read(STORE)!).later, 1);
});

scenario("what is no key, or not that provider's, is refused without being quoted", async (s) => {
  const driver = await open(s);
  const body = noise(40, 5);
  const claims = btoa('{"iss":"https://auth.openai.com"}').replace(/=+$/, "");
  const refusals: [string, RegExp][] = [
    [`sk-ant-oat01-${body}`, /Claude subscription.*\/plogin/],
    [`anthropic sk-ant-ort01-${body}`, /Claude subscription/],
    [`openai eyJhbGciOiJub25lIn0.${claims}.${body}`, /ChatGPT subscription/],
    [TOKEN, /GitHub token/],
    [`-----BEGIN RSA KEY----- ${body}`, /private key/],
    [`pplx-${body}`, /Perplexity.*"endpoints".*api\.perplexity\.ai/],
    [`openai gsk_${body}`, /key is for Groq.*\/key groq/],
    [`sk-${body}`, /Cannot tell which provider.*\/key <provider> <key>/],
    [`${body} groq`, /Unknown provider/],
    [`claude ${body}`, /\/plogin/],
    [`gsk_${body}é`, /unexpected character/],
    ["gsk_abc", /only part of a key/],
    [`groq ${body} more`, /Invalid arguments/],
    [`--backend ${body}`, /file or keychain/],
    ["groq", /No key received/],
  ];
  for (const [args, said] of refusals) assert.match(await run(driver, `/key ${args}`, "usage"), said);
  assert.equal(s.read(STORE), null);
  assertNoLeak(s, body, driver.events);
});

scenario("OpenRouter's no keeps the old key, and its silence stores the new one unverified", async (s) => {
  const openrouter = mock(s, [], [], { "/v1/key": { data: { limit_remaining: 4.5 } } });
  const driver = await open(s, { openrouter });
  assert.match(await run(driver, `/key ${keyOf("openrouter")}`), /accepted it, with \$4\.50 left/);
  openrouter.options.routes!["/v1/key"] = () => fail(401, "User not found");
  assert.match(await run(driver, `/key ${keyOf("openrouter", 1)}`, "failed"), /rejected that key/);
  assert.equal(stored(s).openrouter.key, keyOf("openrouter"));
  openrouter.options.routes!["/v1/key"] = () => fail(503, "down");
  assert.match(await run(driver, `/key ${keyOf("openrouter", 2)}`), /could not be verified/);
  assert.equal(stored(s).openrouter.key, keyOf("openrouter", 2));
});

scenario("a key is piped in as people have it, and a script hears of a refusal", async (s) => {
  const pipe = (line: string, input: string) => s.spawn([...KOLK, "-p", line], input).done;
  assert.equal((await pipe("/key -", `\ufeffexport GROQ_API_KEY="${GROQ}"\r\n`)).code, 0);
  assert.equal((await pipe("/key OpenAI", `${PLAIN_KEY}\n`)).code, 0);
  assert.deepEqual([stored(s).groq.key, stored(s).openai.key], [GROQ, PLAIN_KEY]);
  const refused = await pipe("/key", `sk-ant-oat01-${PLAIN_KEY}`);
  assert.deepEqual([refused.code, /subscription/.test(refused.stderr)], [2, true]);
  assert.equal((await pipe("/key -", "")).code, 2);
});

scenario("kolks that store at the same time lose no key", async (s) => {
  const names = ["anthropic", "openai", "google", "xai", "groq"] as const;
  await s.kolk("-p", "/key --why");
  const runs = await Promise.all(names.map((name) => s.kolk("-p", `/key ${keyOf(name)}`)));
  assert.deepEqual(runs.map(({ code }) => code), [0, 0, 0, 0, 0]);
  assert.deepEqual(Object.keys(stored(s)).sort(), [...names].sort());
});

scenario("a writer waits for the lock, and then reads what the other has written", async (s) => {
  const driver = await open(s);
  const lock = Deno.openSync(`${s.path(STORE)}.lock`, { create: true, write: true });
  lock.lockSync(true);
  await run(driver, "/key --why");
  const storing = run(driver, `/key ${GROQ}`);
  await run(await open(s), "/key --why");
  s.write({ [STORE]: JSON.stringify({ keys: { xai: { backend: "file", key: keyOf("xai") } } }) });
  lock.close();
  await storing;
  assert.deepEqual(Object.keys(stored(s)), ["xai", "groq"]);
});

scenario("a damaged store is an error wherever a key is wanted, and stays as it is", async (s) => {
  for (const content of [`{"keys": {"groq": {"key": "${GROQ}`, "", "[]", '{"keys": {"groq": {"backend": "file"}}}']) {
    s.write({ [STORE]: content });
    const driver = await open(s, {}, { model: "groq" });
    for (const line of ["/key", "/key --why", `/key ${GROQ}`, "/key remove groq", "/key login"]) {
      assert.match(await run(driver, line, "failed"), /credentials\.json is corrupt.*move it aside/);
    }
    assert.match((await driver.turn("Go")).reason!, /credentials\.json is corrupt/);
    assert.equal(s.read(STORE), content);
    assertNoLeak(s, GROQ, driver.events);
  }
});

scenario("the hidden question's answer is in no event, and an unknown shape asks whose it is", async (s) => {
  const driver = await open(s, {}, { attended: true, debug: true, baseUrl: `${s.server.origin}/v1` });
  await driver.turn("Have this session stored");
  const answer = async (count: number, answer: string | null) => {
    const { id, secret } = await driver.next("question.asked", count);
    await driver.session.send({ type: "question.answer", data: { id, answer } });
    return secret;
  };
  const storing = run(driver, "/key");
  assert.deepEqual([await answer(1, ` sk-${PLAIN_KEY}\n`), await answer(2, "openai")], [true, undefined]);
  await storing;
  assert.equal(stored(s).openai.key, `sk-${PLAIN_KEY}`);
  const listing = run(driver, "/key");
  await answer(3, null);
  assert.match(await listing, /openai +…\w{4} from/);
  await driver.session.close();
  assertNoLeak(s, PLAIN_KEY, driver.events);
});

scenario("a key on a mistyped line reaches no model, and a guest's reaches no inbox", async (s) => {
  const owner = await s.open({ debug: true });
  await owner.turn("Have this session stored");
  const guest = await s.open({ resume: { id: owner.session.id } });
  const slips = [
    GROQ,
    `key ${GROQ}`,
    `/kye ${GROQ}`,
    `/key${GROQ}`,
    `/key=${GROQ}`,
    `\\key ${GROQ}`,
    `/review ${GROQ}`,
  ];
  for (const { session } of [owner, guest]) {
    for (const prompt of [...slips, `/kye gpu ${PLAIN_KEY}`, `/ key gpu`]) {
      await assert.rejects(session.send({ type: "turn.start", data: { prompt } }), /appears to contain an API key/);
    }
  }
  await assert.rejects(owner.session.send({ type: "turn.start", data: { prompt: "key -", input: GROQ } }), /a key/);
  await assert.rejects(guest.command(`/key ${GROQ}`), /open in another kolk/);
  await owner.session.close();
  assert.equal(s.server.requests.length, 1);
  assertNoLeak(s, GROQ, [owner.events, guest.events]);
});

scenario("a key among unquoted arguments is not quoted back, nor sent to a model", async (s) => {
  for (const args of [["-p", "/key", GROQ], ["key", GROQ], ["/key", "groq", GROQ], [`--key=${GROQ}`]]) {
    const ran = await s.kolk(...s.flags, ...args);
    assert.ok(!JSON.stringify([ran, s.server.requests]).includes(GROQ.slice(4, 24)), args[0]);
  }
});

Deno.test("ordinary lines are not taken for keys", () => {
  const lines = [
    "/key --why",
    "/key remove groq",
    "key bindings",
    "key points of src/a2.ts",
    "/keys.json is wrong",
    "/model groq:llama-3.3-70b-versatile",
    "rename task-management-system-version2",
    `!curl -u ${GROQ}`,
    `/mcp add x --env KEY=${GROQ}`,
    `Why does the parser refuse ${GROQ} here?`,
  ];
  assert.deepEqual(lines.filter(containsKey), []);
  assert.equal(redactKeys("/key groq secret --backend file"), "/key groq [hidden] --backend file");
});
