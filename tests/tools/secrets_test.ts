import assert from "node:assert/strict";
import * as fc from "fast-check";
import { scrubberFor } from "../../src/safety/scrubber.ts";
import { editMaskedText } from "../../src/tools/edits/edit_text.ts";
import { maskedDiff } from "../../src/tools/files/masked_diff.ts";
import { liveOutput } from "../../src/tools/output.ts";
import { UnreadOutput } from "../../src/tools/shell/job.ts";
import { KEY_BODY, KEY_LINES, leakIn, MASK, noise, PASSWORD, TOKEN } from "../support/fake_secrets.ts";
import { scenario } from "../support/scratch.ts";
import { call, MODEL, say } from "../support/scripted_model.ts";

const KNOWN = noise(24, 11);
const SECRETS = [TOKEN, PASSWORD, KNOWN, ...KEY_BODY];
const scrub = scrubberFor({ SERVICE_TOKEN: KNOWN });
const OUTPUT = ["start", `a ${TOKEN} b`, `DB_PASSWORD=${PASSWORD}`, ...KEY_LINES, `c ${KNOWN}`, "end", ""].join("\n");
const ENV = `HOST=a\r\nDB_PASSWORD=${PASSWORD}\r\nURL=pg://app:${KNOWN}@old/db\r\nPORT=1\r\n`;

Deno.test("however output is split, the live view and a job's pieces are the scrubbed whole", async () => {
  const cuts = fc.array(fc.nat(OUTPUT.length), { maxLength: 30, size: "max" });
  await fc.assert(
    fc.property(cuts, fc.constantFrom("\n", "\r\n"), (at, ending) => {
      const text = OUTPUT.replaceAll("\n", ending);
      const chunks = [0, ...at.sort((a, b) => a - b)].map((start, index) => text.slice(start, at[index]));
      let live = "";
      chunks.forEach(liveOutput(9999, scrub, (shown) => live += shown));
      assert.equal(live, scrub(text));
      assert.equal(leakIn(live, ...SECRETS), undefined);

      const unread = new UnreadOutput();
      const taken = chunks.flatMap((chunk) => (unread.add(chunk), unread.take(9999, scrub, false).split("\n")));
      assert.deepEqual(taken.filter((line) => !/^$|last line/.test(line)), scrub(OUTPUT).trimEnd().split("\n"));
    }),
    { seed: 4, numRuns: 200 },
  );
});

Deno.test("wherever long output is cut, no part of a secret is left", async () => {
  const filler = `${"\x1b[0m".repeat(50)} ${TOKEN} ${KNOWN}`;
  await fc.assert(
    fc.property(fc.integer({ min: 300, max: 9000 }), fc.nat(300), fc.constantFrom(40, 700), (limit, shift, count) => {
      const unread = new UnreadOutput();
      unread.add(" ".repeat(shift) + filler.repeat(count));
      const text = unread.take(limit, scrub, true);
      assert.ok(text.includes(MASK));
      assert.equal(leakIn(text, ...SECRETS), undefined);
    }),
    { seed: 4, numRuns: 40 },
  );
});

scenario("read, grep and a missed edit show nothing of a secret that they cut into", async (s) => {
  s.write({
    "key.txt": KEY_LINES.join("\n"),
    "long.txt": `${"a".repeat(1985)} ${TOKEN} ${"b".repeat(40)} needle ${"c".repeat(300)}\n`,
    "near.txt": `alpha ${"-".repeat(100)} ${TOKEN}\n`,
  });
  const results = await s.calls([
    ["read", { path: "key.txt", offset: 3, limit: 2 }],
    ["grep", { pattern: KEY_BODY[2]!.match(/\w{4}/)![0], path: "key.txt" }],
    ["read", { path: "long.txt" }],
    ["grep", { pattern: "needle" }],
    ["edit", { path: "near.txt", old: "alpha beta", new: "x" }],
  ]);
  assert.match(results[0]!, /^3\t\[private key hidden\]\n4\t\[private key hidden\]\n\[Lines 3-4 of 7/);
  assert.equal(results[1], "key.txt:4:[private key hidden]");
  [/line cut/, /needle/, /nearest lines/].forEach((words, index) => assert.match(results[index + 2]!, words));
  assert.equal(leakIn(results.join(), ...SECRETS), undefined);
});

scenario("a job's unfinished line waits, but not that of a shell that has exited", async (s) => {
  s.write({ "first": `ready\n${TOKEN.slice(0, 20)}`, "second": TOKEN.slice(20) });
  const results = await s.calls([
    ["bash", { command: "cat first; until [ -e go ]; do sleep 0.02; done; cat second; touch done", background: true }],
    ["bash", { command: "touch go; until [ -e done ]; do sleep 0.02; done; sleep 30 & printf answer" }],
    ["job", { id: "1", action: "stop" }],
  ]);
  assert.match(results[0]!, /^ready\n\[The last line/);
  assert.match(results[1]!, /^answer\n/);
  assert.ok(results.slice(1).join("\n").split("\n").includes(MASK), results.join());
  assert.equal(leakIn(results.join(), TOKEN), undefined);
});

scenario("no write, edit or command puts a mask in the place of a value", async (s) => {
  const line = `DB_PASSWORD=${MASK}`;
  s.write({ ".env": ENV });
  const results = await s.calls([
    ["write", { path: ".env", content: `HOST=b\n${line}\n` }],
    ["write", { path: ".env.copy", content: line }],
    ["edit", { path: ".env", old: "PORT=1", new: "KEY=[KOLK_API_KEY hidden]" }],
    ["edit", { path: ".env", old: line, new: "DB_PASSWORD=your-password" }],
    ["bash", { command: `echo '${line}' > .env` }],
    ["bash", { command: "sed -i 's/=.*/=\\[secret hidden\\]/' .env" }],
    ["bash", { command: `grep -v '${MASK}' .env > .env.copy` }],
  ]);
  results.forEach((result) => assert.match(result, /is a placeholder for a hidden secret/));
  assert.match(results[0]!, /Use edit/);
  assert.deepEqual([s.read(".env"), s.read(".env.copy")], [ENV, null]);
});

scenario("edits beside a mask, or across one, keep the real values", async (s) => {
  s.write({ ".env": ENV, "run.sh": `psql pg://app:${KNOWN}@old/db\n` });
  await s.calls([
    ["edit", { path: ".env", old: "PORT=1", new: "PORT=2" }],
    ["edit", { path: ".env", old: `HOST=${MASK}\nDB_PASSWORD=${MASK}`, new: `HOST=b\nDB_PASSWORD=${MASK}\nNEW=1` }],
    ["edit", { path: "run.sh", old: `${MASK}@old`, new: `${MASK}@new` }],
  ]);
  assert.equal(
    s.read(".env"),
    `HOST=b\r\nDB_PASSWORD=${PASSWORD}\r\nNEW=1\r\nURL=pg://app:${KNOWN}@old/db\r\nPORT=2\r\n`,
  );
  assert.equal(s.read("run.sh"), `psql pg://app:${KNOWN}@new/db\n`);
});

Deno.test("masks that look alike are told apart by their place, and never guessed", () => {
  const section = (name: string, value: string) => `${name}:\n  password: ${value}\n`;
  const text = section("a", PASSWORD) + section("b", TOKEN);
  const edit = (old: string, wanted: string) => editMaskedText(text, { old, new: wanted }, "f", true, scrub).text;
  assert.equal(edit(section("b", MASK), section("c", MASK)), section("a", PASSWORD) + section("c", TOKEN));
  assert.throws(() => edit(scrub(text), `${section("b", MASK)}${section("a", MASK)}c: 1\n`), /nothing changed/);
});

scenario("a guided model rewrites a file of settings, and its secrets stay", async (s) => {
  s.write({ "app.env": ENV });
  s.settings({ models: { options: { [MODEL]: { guided: true } } } });
  const block = `HOST=b\nDB_PASSWORD=${MASK}\nURL=${MASK}\nPORT=2`;
  const server = s.serve([say(`app.env\n\`\`\`\n${block}\n\`\`\``)]);
  assert.equal((await s.turn("Set HOST to b and PORT to 2 in app.env")).status, "ok");
  assert.equal(s.read("app.env"), ENV.replace("=a", "=b").replace("PORT=1", "PORT=2"));
  assert.equal(leakIn(JSON.stringify(server.requests[0]!.body), ...SECRETS), undefined);
});

scenario("text about masks can be searched, written and edited", async (s) => {
  s.write({ "a_test.js": `expect("${MASK}");\n` });
  const results = await s.calls([
    ["edit", { path: "a_test.js", old: `expect("${MASK}");`, new: `check("${MASK}");\ncheck("[A_TOKEN hidden]");` }],
    ["write", { path: "notes.md", content: `It shows ${MASK}.` }],
    ["write", { path: "view.m", content: "[UI hidden];" }],
    ["bash", { command: `grep -cF '${MASK}' a_test.js` }],
  ]);
  assert.deepEqual(results.map((result) => result.split(/\s/)[0]), ["Edited", "Created", "Created", "1"]);
});

Deno.test("a preview shows that a secret changes, and neither value", () => {
  const before = `${KEY_LINES.join("\n")}\nDB_PASSWORD=${PASSWORD}\n`;
  const view = maskedDiff("f", before, before.replace(PASSWORD, TOKEN), scrub);
  const patch = view.kind === "diff" ? view.patch : "";
  assert.ok(patch.endsWith(` ${KEY_LINES.at(-1)}\n-DB_PASSWORD=${MASK}\n+DB_PASSWORD=${MASK}\n`), patch);
  assert.equal(leakIn(patch, ...SECRETS), undefined);
});

scenario("no event, log or stored message has a secret, and the debug log stays JSON", async (s) => {
  s.env.SERVICE_TOKEN = KNOWN;
  s.write({ "out.txt": OUTPUT });
  s.serve([call("read", { path: "out.txt" }), call("bash", { command: "cat out.txt; env" })]);
  assert.equal((await s.prompt("Look", "-P", "full-auto", "--debug")).code, 0);
  const logs = [...Deno.readDirSync(`${s.kolkHome}/logs`)].map(({ name }) => s.read(`${s.kolkHome}/logs/${name}`)!);
  const events = logs.flatMap((log) => log.trim().split("\n")).map((line) => JSON.parse(line));
  assert.match(JSON.stringify(events), /SERVICE_TOKEN=\[SERVICE_TOKEN hidden\]/);
  const database = ["kolk.db", "kolk.db-wal"].map((name) => s.read(`${s.kolkHome}/${name}`));
  assert.equal(leakIn([...logs, ...database, ...s.server.results].join(), ...SECRETS), undefined);
});
