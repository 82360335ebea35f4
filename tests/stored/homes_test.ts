// What each released version stored must open, whole, in this one. The archives never change.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { sleep } from "../../src/util/time.ts";
import type { SessionOptions } from "../../src/session/options.ts";
import { prune } from "../../src/store/snapshots/prune.ts";
import { Store } from "../../src/store/store.ts";
import { askAnew, run, serve, warnings } from "../context/support.ts";
import { script, subjects, write } from "../saga/support.ts";
import { serveProcess } from "../server/support.ts";
import { noise } from "../support/fake_secrets.ts";
import { type Driver, scenario, type Scratch } from "../support/scratch.ts";
import { picture, undoServices } from "../undo/support.ts";
import { claudeSays, StandIn } from "../vendors/support.ts";
import { HOMES, rowCounts, schemaOf, unpack, type Witness } from "./archive.ts";

type Open = (id?: string, options?: SessionOptions) => Promise<Driver>;

const archives = readdirSync(HOMES);
assert.ok(archives.length);

function stored(name: string, body: (s: Scratch, witness: Witness, open: Open) => Promise<void>) {
  for (const archive of archives) {
    scenario(`the home of ${archive.replace(".tar.gz", "")}: ${name}`, async (s) => {
      serve(s);
      const witness = unpack(s, join(HOMES, archive));
      // Snapshots and cooldowns run out, so it is a minute later.
      const clock = { now: () => witness.at + 60_000, sleep };
      await body(s, witness, (id, options) => s.open({ ...id && { resume: { id } }, ...options }, { clock }));
    });
  }
}

stored("its database gets today's schema, and loses no row", async (s) => {
  const [old, fresh] = [join(s.kolkHome, "kolk.db"), join(s.root, "fresh.db")];
  const before = rowCounts(old);
  // An archive must use every table. Only the inbox is empty whenever kolk is at rest.
  assert.deepEqual(Object.keys(before).filter((table) => !before[table]).sort(), ["inbox"]);
  for (const path of [old, fresh]) (await Store.open(path)).db.close();
  assert.deepEqual(schemaOf(old), schemaOf(fresh));
  assert.partialDeepStrictEqual(rowCounts(old), before);
});

stored("its sessions are listed, found and exported", async (s, { sessions }, open) => {
  const { code, stdout, stderr } = await s.kolk("sessions", "--output-format", "json");
  assert.deepEqual([code, stderr], [0, ""]);
  const listed: { id: string; title: string }[] = JSON.parse(stdout);
  assert.deepEqual(listed.map(({ id }) => id).sort(), Object.values(sessions).sort());
  assert.equal(listed.find(({ id }) => id === sessions.work)!.title, "The greeting");
  for (const id of [sessions.work, sessions.fork]) {
    assert.match(await run(await open(id), "/sessions export"), /grüß dich 👋[^]*The greeting is there[^]*Counted\./);
  }
  assert.match(await run(await open(), "/sessions search dog"), new RegExp(sessions.work));
});

stored("a compacted session goes on from the very bytes that it last sent", async (s, { sessions, request }, open) => {
  const driver = await open(sessions.work);
  assert.equal((await driver.turn("And now?")).status, "ok");
  const { messages, tools } = s.server.requests[0]!.body;
  assert.match(JSON.stringify(request.messages), /wanted a greeting, and has a dog/);
  assert.equal(
    JSON.stringify([tools, messages.slice(0, request.messages.length)]),
    JSON.stringify([request.tools, request.messages]),
  );
  assert.equal(warnings(driver), "");
});

stored("its turns can be redone and undone", async (s, { sessions }, open) => {
  const driver = await open(sessions.work);
  const files = () => ["greeting.txt", "old.txt", "a.txt", "farewell.txt"].map((name) => s.read(name));
  assert.match(Object((await driver.command("/diff")).view).patch, /-one\n\+two/);
  await run(driver, "/redo");
  assert.deepEqual(files(), ["grüß dich\r\n", null, "two\n", "my own farewell\n"]);
  await run(driver, "/undo all force");
  assert.deepEqual(files(), [null, "to be deleted\n", "one\n", null]);
  assert.doesNotMatch(await run(driver, "/memory"), /Rex/);
});

stored("its turns can still be undone after pruning has moved their snapshots", async (s, { sessions, at }, open) => {
  const { store, snapshots, close } = await undoServices(s);
  await snapshots.using(() => {});
  prune(snapshots, store.changes, at + 60_000);
  assert.deepEqual(readdirSync(snapshots.folder).filter((name) => !name.startsWith("contents.db")), ["lock"]);
  snapshots.close();
  await close();
  await run(await open(sessions.work), "/undo all force");
  assert.ok(Object.values(picture(s.project)).some((file) => file.endsWith(btoa("to be deleted\n"))));
});

stored("its settings, rules, trust, key and model profile hold", async (_s, { sessions }, open) => {
  const driver = await open(sessions.work);
  assert.match(await run(driver, "/config"), /nord/);
  const rules = await run(driver, "/rules");
  for (const rule of ["deny bash(curl *)", "allow bash(make *)", "deny read(private/**)"]) {
    assert.ok(rules.includes(rule), rules);
  }
  assert.match(await run(driver, "/localia"), /native calls, 3 of 3 edits landed/);
  assert.match(await run(driver, "/check"), /sh test\.sh/);
  assert.match(await run(driver, "/key --why groq"), new RegExp(`gsk_…${noise(52).slice(-4)}`));
  assert.equal(warnings(driver), "");
});

stored("its notes, memory, skill and command file reach the model", async (s, _witness, open) => {
  const { system, sent } = await askAnew(s, "What is my puppy called?");
  assert.match(system, /I like short answers/);
  assert.match(system + JSON.stringify(s.server.requests[0]!.body.tools), /How to deploy/);
  assert.match(sent, /The dog is called Rex/);
  await (await open()).turn("/review the invoice");
  assert.match(s.server.messages.at(-1).content, /Review the invoice with care/);
});

stored("what the model remembered stays in its project", async (s) => {
  Deno.mkdirSync(s.cwd = s.path("../other"));
  assert.doesNotMatch((await askAnew(s, "What is my puppy called?")).sent, /Rex/);
});

stored("a paused turn, a saga and a subscription's thread go on", async (s, { sessions }, open) => {
  const paused = await open(sessions.paused);
  assert.match(await run(paused, "/doctor"), /quota/);
  await run(paused, "/resume");
  assert.match(s.server.messages.at(-1).content, /Meet a limit/);

  s.server.script = script(["Write the end"], [write("end.txt", "End\n")]);
  assert.equal((await (await open(sessions.saga)).turn("/saga")).status, "ok");
  assert.equal(subjects(s).length, 3);

  const claude = new StandIn(s, "claude", { turns: [claudeSays("Again.")] });
  assert.equal((await (await open(sessions.vendor)).turn("Once more")).status, "ok");
  assert.match(claude.runs[0]!.line, /--resume/);
});

stored("a run is shown with its kept work, and can be undone", async (s, { sessions }, open) => {
  const driver = await open(sessions.run);
  const [id] = (await run(driver, "/runs")).split(" ");
  const tasks = await run(driver, `/runs ${id}`);
  assert.match(tasks, /lands.*completed[^]*breaks.*failed/);
  assert.equal(s.read(`${/\S+\/worktrees\/[\w/-]+/.exec(tasks)}/kept.txt`), "kept\n");
  await run(driver, "/undo");
  assert.equal(s.read("landed.txt"), null);
});

stored("a paired device gets in, the events replay, and the usage adds up", async (s, witness) => {
  const { api } = await serveProcess(s);
  const tap = await api.as(witness.deviceToken).follow(witness.sessions.work, { "last-event-id": "0" });
  await tap.next("session.ended", 2);
  assert.deepEqual(tap.events, witness.events);
  const { stdout } = await s.kolk("-p", "/stats");
  assert.match(
    stdout,
    new RegExp(`${witness.requests} requests[^]*scripted:8b.* 4\\.0 \\(1\\)[^]*Compactions +manual 1`),
  );
});

stored("its pages show the conversation, and its code index is rebuilt if need be", async (s, { sessions }, open) => {
  const { api, end } = await serveProcess(s);
  const page = await (await api.fetch(`/sessions/${sessions.work}/history`)).text();
  assert.match(page, /grüß dich 👋[^]*The greeting is there[^]*Changed[^]*Counted\./);
  assert.doesNotMatch(page, />Add a farewell</);
  await end("SIGTERM");
  const driver = await open();
  await run(driver, "/index");
  assert.match(await run(driver, "/locate invoiceTotal"), /invoice\.ts/);
});
