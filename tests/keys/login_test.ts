import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { abortable } from "../../src/util/time.ts";
import { scenario, type Scratch, until } from "../support/scratch.ts";
import { assertNoLeak, keyOf, mock, open, run, STORE, stored } from "./support.ts";

const KEY = keyOf("openrouter");

async function begin(s: Scratch, status: string) {
  s.write({ "../browser": '#!/bin/sh\necho "$1" > "$0.url"\n' });
  Deno.chmodSync(s.env.BROWSER = s.path("../browser"), 0o755);
  const openrouter = mock(s, [], [], { "/v1/auth/keys": { key: KEY } });
  const late = Promise.withResolvers<void>();
  const clock = { now: Date.now, sleep: (_: number, signal?: AbortSignal) => abortable(late.promise, signal!) };
  const driver = await open(s, { openrouter }, {}, { clock });
  const done = run(driver, "/key login", status);
  const url = new URL((await driver.next("notice")).message.split("\n")[1]!);
  assert.equal((await until("the browser", () => s.read("../browser.url"))).trim(), url.href);
  const callback = url.searchParams.get("callback_url")!.replace("localhost", "127.0.0.1");
  return { driver, openrouter, done, url, callback, timeOut: late.resolve };
}

scenario("the browser sign-in trades its code and its verifier for a key", async (s) => {
  const { driver, openrouter, done, url, callback } = await begin(s, "ok");
  assert.equal(url.origin + url.pathname, `${openrouter.origin}/auth`);
  assert.equal((await fetch(new URL("/?code=forged", callback))).status, 404);
  assert.match(await (await fetch(`${callback}?code=granted`)).text(), /back to kolk/);
  assert.match(await done, /Stored sk-or-v1-….*accepted it/);
  const { code, code_verifier } = openrouter.lookups[0]!.body;
  const challenge = createHash("sha256").update(code_verifier).digest("base64url");
  assert.deepEqual([code, challenge], ["granted", url.searchParams.get("code_challenge")]);
  assert.equal(stored(s).openrouter.key, KEY);
  assertNoLeak(s, KEY, driver.events);
});

for (const [ending, said] of [["no", /declined/], ["cancel", /Interrupted/], ["timeout", /5 minutes/]] as const) {
  scenario(`a sign-in that ends by ${ending} stores nothing`, async (s) => {
    const { driver, openrouter, done, callback, timeOut } = await begin(s, "failed");
    if (ending === "no") await (await fetch(`${callback}?error=access_denied`)).text();
    if (ending === "cancel") await driver.session.send({ type: "turn.cancel", data: {} });
    if (ending === "timeout") timeOut();
    assert.match(await done, said);
    assert.deepEqual([s.read(STORE), openrouter.lookups], [null, []]);
  });
}
