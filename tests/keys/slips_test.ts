// Keys and names that people put in the wrong place.
import assert from "node:assert/strict";
import { KOLK, scenario } from "../support/scratch.ts";
import { keyOf, PLAIN_KEY, STORE, stored } from "./support.ts";

scenario("a subscription token is not sent to a named server", async (s) => {
  s.env.KOLK_API_KEY = `sk-ant-oat01-${PLAIN_KEY}`;
  const { code, stderr } = await s.prompt("Hi");
  assert.deepEqual([code, s.server.requests.length, s.server.lookups.length], [2, 0, 0]);
  assert.match(stderr, /KOLK_API_KEY contains a Claude subscription token/);
});

scenario("a key in place of a variable's name is never shown, and a reserved name is a warning", async (s) => {
  const baseUrl = s.server.origin;
  s.settings({
    endpoints: {
      y: { baseUrl, apiKeyEnv: PLAIN_KEY },
      z: { baseUrl, apiKeyEnv: keyOf("groq") },
      fine: { baseUrl, apiKeyEnv: "MY_COMPANY_GATEWAY_KEY_2" },
      Claude: baseUrl,
    },
  });
  for (const line of ["/key --why", "/config"]) {
    const { stdout, stderr } = await s.kolk("-p", line);
    assert.ok(![PLAIN_KEY, keyOf("groq")].some((key) => (stdout + stderr).includes(key)));
    assert.match(stderr, /endpoints\.y\.apiKeyEnv[^]*endpoints\.z\.apiKeyEnv[^]*endpoints\.Claude.*reserved/);
    assert.doesNotMatch(stderr, /endpoints\.fine/);
  }
  const set = await s.kolk("-p", `/config set endpoints.fine.apiKeyEnv ${PLAIN_KEY}`);
  assert.deepEqual([set.code, (set.stdout + set.stderr).includes(PLAIN_KEY)], [2, false]);
});

scenario("a line of a .env file may have a comment", async (s) => {
  await s.spawn([...KOLK, "-p", "/key -"], `# Groq\nGROQ_API_KEY="${keyOf("groq")}" # mine\n`).done;
  assert.equal(stored(s).groq.key, keyOf("groq"));
});

scenario("with a damaged store, --why still shows the links", async (s) => {
  s.write({ [STORE]: "{" });
  const { code, stderr } = await s.kolk("-p", "/key --why groq");
  assert.equal(code, 1);
  assert.match(stderr, /credentials\.json[^]*GROQ_API_KEY: not set\n.*key store: ✗/);
});
