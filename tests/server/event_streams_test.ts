import assert from "node:assert/strict";
import { sessionEvent } from "../../src/protocol/json_schema.ts";
import { Store } from "../../src/store/store.ts";
import { scenario } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";
import { launch, serve, serveProcess, Tap, TOKEN } from "./support.ts";

const NDJSON = { accept: "application/x-ndjson" };
const AWKWARD = 'Line\r\ndata: {"x":1}\n\nid: 9 \u2028 \0 é 🐙 \\n';
const WRITE = call("write", { path: "a.txt", content: AWKWARD });

scenario("stdio, SSE and NDJSON carry the same bytes, live and in a replay", async (s) => {
  s.serve([{ ...WRITE, reasoning: AWKWARD }, say(AWKWARD)]);
  const api = await serve(s);
  const stdio = launch(s, "serve", "--stdio");
  const { session } = await stdio.out.next("session.started");
  const [sse, ndjson] = [await api.follow(session), await api.follow(session, NDJSON)];
  await stdio.send("turn.start", { prompt: AWKWARD });
  const asked = await stdio.out.next("permission.requested");
  await stdio.send("permission.resolve", { id: asked.data.id, decision: "allow" });
  assert.equal(await stdio.finish(), 0);
  await Promise.all([sse.next("session.ended"), ndjson.next("session.ended")]);

  const { text, frames, events } = stdio.out;
  assert.equal((await stdio.out.next("turn.finished")).data.result, AWKWARD);
  events.forEach((event, index) => assert.equal(sessionEvent.parse(event).seq, index + 1));
  assert.equal(ndjson.text, text);
  const asSse = (from: number) => frames.map((frame, at) => `id: ${at + 1}\ndata: ${frame}\n\n`).slice(from).join("");
  assert.equal(sse.text.replaceAll(/^:\n\n/gm, ""), asSse(0));

  const rest = frames.slice(asked.seq).map((frame) => `${frame}\n`).join("");
  const replay = async (query: string, headers = {}) =>
    await (await api.fetch(`/sessions/${session}/events?follow=false${query}`, undefined, headers)).text();
  assert.equal(await replay("&after=1", { "last-event-id": `${asked.seq}` }), asSse(asked.seq));
  assert.equal(await replay(`&format=ndjson&after=${asked.seq}`), rest);
  const again = launch(s, "serve", "--stdio", "-s", session, "--last-event-id", `${asked.seq}`);
  assert.equal(await again.finish(), 0);
  assert.equal(again.out.text.slice(0, rest.length), rest);
  assert.deepEqual(again.out.events.slice(-2).map(({ type }) => type), ["session.started", "session.ended"]);
});

scenario("after a kill, a new server replays from the last id, closes the turn and goes on", async (s) => {
  s.env.KOLK_TOKEN = TOKEN;
  s.serve([WRITE, say("Back.")]);
  const first = await serveProcess(s);
  assert.ok(!first.out.text.includes(TOKEN));
  const session = await first.api.session();
  const { token } = await first.api.device("steer", session);
  const before = await first.api.follow(session);
  await first.api.command(session, "turn.start", { prompt: "Write" });
  const asked = await before.next("permission.requested");
  await first.end("SIGKILL");

  const device = (await serve(s)).as(token);
  assert.equal((await device.json(`/sessions/${session}`)).state, "closed");
  const after = await device.follow(session, { "last-event-id": "2" });
  assert.equal((await after.next("turn.cancelled")).data.reason, "kolk exited before the turn finished.");
  const late = { type: "permission.resolve", data: { id: asked.data.id, decision: "allow" } };
  await device.refuses(409, /No pending request/, `/sessions/${session}/commands`, late);
  assert.equal((await device.json("/chat", { session, message: "Again" })).result, "Back.");
  await after.next("turn.finished");
  assert.deepEqual(after.frames.slice(0, asked.seq - 2), before.frames.slice(2, asked.seq));
  assert.equal(after.events[asked.seq - 2].type, "turn.cancelled");
  assert.deepEqual(after.events.map(({ seq }) => seq), after.events.map((_, index) => index + 3));
});

scenario("those who follow a session whose process is killed are told once that its turn is over", async (s) => {
  s.serve([WRITE]);
  const owner = launch(s, "serve", "--stdio");
  await owner.send("turn.start", { prompt: "Write" });
  const { session, seq, turn } = await owner.out.next("permission.requested");
  const api = await serve(s);
  const ends = async () => {
    const replay = await api.follow(session, {}, `?follow=false&after=${seq}`);
    await replay.ended();
    return replay.events.map(({ type, turn }) => [type, turn]);
  };
  const taps = [await api.follow(session), await api.follow(session)];
  assert.deepEqual(await ends(), []);
  await owner.end("SIGKILL");
  for (const tap of taps) await tap.next("turn.cancelled");
  assert.deepEqual(await ends(), [["turn.cancelled", turn]]);
});

scenario("a replay past the pruned events says so, and numbers on without a break", async (s) => {
  const { session: { id }, events } = (await s.turn()).driver;
  const store = await Store.open(`${s.kolkHome}/kolk.db`);
  store.events.prune(id, 2);
  store.db.close();
  const tap = await (await serve(s)).follow(id, { "last-event-id": "1" }, "?follow=false");
  await tap.ended();
  const [gap, ...rest] = tap.events;
  assert.partialDeepStrictEqual(gap, { type: "warning", seq: events.length - 2, data: { pruned: events.length - 3 } });
  assert.deepEqual(rest, JSON.parse(JSON.stringify(events.slice(-2))));
});

scenario(
  "stdio answers each bad line, and at the end of its input finishes the turn and denies what it asks",
  async (s) => {
    s.serve([WRITE, say("I could not.")]);
    const stdio = launch(s, "serve", "--stdio");
    await stdio.write(`\uFEFF{"type":"command.run","data":{"line":"/help"}}\r\n\r\n{oops\n{"type":"nope"}\n`);
    await stdio.write("é".repeat(500_001));
    await stdio.out.match(/over the limit/);
    await stdio.write(`${"x".repeat(1_000_001)}\n{"type":"turn.start","data":{"prompt":"Write"}}`);
    assert.equal(await stdio.finish(), 0);
    const errors = stdio.out.events.flatMap(({ type, turn, data }) => type === "error" && !turn ? data.message : []);
    assert.match(
      errors.join("\n"),
      /^A line is not JSON.*\nInvalid command: type.*\nA line is over the limit.*$/,
    );
    assert.equal((await stdio.out.next("command.finished")).data.status, "ok");
    assert.equal((await stdio.out.next("turn.finished")).data.result, "I could not.");
    assert.equal(s.read("a.txt"), null);
  },
);

scenario("stdio leaves no session where nothing was said, and ends when its reader does", async (s) => {
  const stdio = launch(s, "serve", "--stdio");
  await stdio.out.next("session.started");
  await stdio.out.leave();
  const asker = setInterval(() => stdio.send("command.run", { line: "/help" }).catch(() => {}), 50);
  s.after(() => clearInterval(asker));
  await stdio.err.ended();
  assert.equal(await stdio.end("SIGKILL"), 141);
  assert.equal((await s.kolk("sessions", "--output-format", "json")).stdout, "[]\n");
});

scenario("a one-shot /dash serves the dashboard until it is interrupted, and no event holds the code", async (s) => {
  await s.turn("Marmalade");
  const dash = launch(s, "-r", "-p", "/dash", "--output-format", "stream-json");
  const [address] = await dash.err.match(/http:\/\/127\.0\.0\.1:\d+\/dash/);
  const [, code] = await dash.err.match(/Pairing code: (\d{6})/);
  const paired = await fetch(new URL("/pair", address), { method: "POST", body: JSON.stringify({ code }) });
  const headers = { authorization: `Bearer ${(await paired.json()).token}` };
  await new Tap((await fetch(address, { headers })).body!).match(/Marmalade/);
  assert.equal(await dash.end("SIGINT"), 130);
  assert.ok(dash.out.text.includes('"pair"') && !dash.out.text.includes(code));
});
