import assert from "node:assert/strict";
import { readBody } from "../../src/server/http/request_body.ts";
import { sessionSummary, storedMessage } from "../../src/protocol/session_summary.ts";
import { chatEvent, chatResult } from "../../src/server/http/schemas.ts";
import { SessionHost } from "../../src/session/host.ts";
import { SessionPool } from "../../src/session/serving/session_pool.ts";
import { scenario, until } from "../support/scratch.ts";
import { call, fail, say } from "../support/scripted_model.ts";
import { liveReply } from "../tui/support.ts";
import { serve, serveProcess, Tap } from "./support.ts";

const WRITE = call("write", { path: "a.txt", content: "a" });

scenario("a session is made, named by its first prompt, chatted with and read back", async (s) => {
  s.serve([call("list", {}), say("Two files."), say("Again.")]);
  const api = await serve(s);
  const made = await api.fetch("/sessions", "");
  const { id, title, state } = sessionSummary.parse(await made.json());
  assert.deepEqual([made.status, title, state], [201, "", "idle"]);
  const result = chatResult.parse(await api.json("/chat", { session: id, message: "What is here?" }));
  assert.deepEqual([result.session, result.status, result.result], [id, "ok", "Two files."]);
  const messages = (await api.json(`/sessions/${id}/messages`)).map((message) => storedMessage.parse(message));
  assert.deepEqual(messages.map(({ role }) => role), ["user", "assistant", "tool", "assistant"]);
  assert.deepEqual([messages[0].content, messages[2].call], ["What is here?", messages[1].calls[0].id]);
  assert.equal((await api.json(`/sessions/${id}`)).title, "What is here?");

  const named = await api.session("Mine");
  await api.json("/chat", { session: named, message: "Hi" });
  const fresh = (await api.json("/chat", { message: "New one" })).session;
  const all = await api.json("/sessions");
  assert.deepEqual(all.map(({ id, title }) => [id, title]), [[fresh, "New one"], [named, "Mine"], [
    id,
    "What is here?",
  ]]);
  assert.match((await api.json("/chat", { message: "/help" })).result, /\/devices/);
});

scenario("a chat asks nobody, while a command's turn in the same session does", async (s) => {
  s.serve([WRITE, say("Could not."), WRITE]);
  const api = await serve(s);
  const { session, status } = await api.json("/chat", { message: "Write" });
  assert.deepEqual([status, s.read("a.txt")], ["needs_approval", null]);
  const tap = await api.follow(session);
  await api.command(session, "turn.start", { prompt: "Write" });
  const { data: { id } } = await tap.next("permission.requested");
  const { state, waiting_on } = await api.json(`/sessions/${session}`);
  assert.deepEqual([state, waiting_on], ["waiting", "write a.txt"]);
  await api.command(session, "permission.resolve", { id, decision: "allow" });
  assert.deepEqual((await tap.next("turn.finished", 2)).data.files_changed, ["a.txt"]);
  const again = { type: "permission.resolve", data: { id, decision: "deny" } };
  await api.refuses(409, /answered already/, `/sessions/${session}/commands`, again);
});

scenario("a streamed chat tells thoughts, text, tools and takebacks, and ends once", async (s) => {
  s.serve([{ ...call("list", {}), reasoning: "Hm." }, { text: "Half an ans", stop: "close" }, say("Whole.")]);
  const api = await serve(s);
  const chat = async (message: string) => {
    const tap = new Tap((await api.fetch("/chat/stream", { message })).body!);
    await tap.ended();
    const events = tap.frames.map((frame) => chatEvent.parse(JSON.parse(frame)));
    assert.deepEqual(tap.text.match(/(?<=^event: ).*/gm), events.map(({ type }) => type));
    return events;
  };
  const events = await chat("Look");
  const kinds = events.map(({ type }) => type).filter((type, at, all) => type !== "warning" && type !== all[at - 1]);
  assert.deepEqual(kinds, ["thinking", "tool", "chunk", "clear_streaming", "chunk", "done"]);
  const kept = events.slice(events.findIndex(({ type }) => type === "clear_streaming"));
  assert.equal(kept.map((event) => event.type === "chunk" ? event.text : "").join(""), "Whole.");
  s.server.script = () => fail(400, { message: "No such luck" });
  assert.partialDeepStrictEqual((await chat("Again")).at(-1), { type: "error", status: "failed" });
});

scenario("a second turn on a busy session gets 409, and can steer or cancel instead", async (s) => {
  const reply = liveReply();
  s.serve([reply.response]);
  const api = await serve(s);
  const session = await api.session();
  const path = `/sessions/${session}/commands`;
  const start = { type: "turn.start", data: { prompt: "Go" } };
  const statuses = await Promise.all([1, 2, 3].map(async () => (await api.fetch(path, start)).status));
  assert.deepEqual(statuses.sort(), [202, 409, 409]);
  for (const route of ["/chat", "/chat/stream"]) await api.refuses(409, /running/, route, { session, message: "Hi" });
  const tap = await api.follow(session);
  await api.command(session, "turn.steer", { prompt: "Faster" });
  await api.command(session, "turn.cancel");
  await tap.next("turn.cancelled");
  assert.equal(tap.events.filter(({ type }) => type === "turn.started").length, 1);
});

scenario("a malformed request gets a 4xx that names its cause, and leaves nothing behind", async (s) => {
  const api = await serve(s);
  await api.refuses(400, /not JSON/, "/chat", "{not json");
  await api.refuses(400, /message: expected string/, "/chat", { message: 7 });
  await api.refuses(400, /message: missing/, "/chat/stream", {});
  await api.refuses(400, /message: empty/, "/chat", { message: " \n" });
  await api.refuses(400, /expected object/, "/sessions", "[]");
  await api.refuses(400, /contain an API key/, "/chat", { message: `sk-${"a1".repeat(20)}` });
  await api.refuses(404, /Session "nope" not found/, "/chat", { session: "nope", message: "Hi" });
  await api.refuses(404, /Session ".*" not found/, "/chat", { session: "", message: "Hi" });
  for (const end of ["", "/messages", "/events"]) {
    await api.refuses(404, /Session ".*" not found/, `/sessions/%00'%FF${end}`);
  }
  await api.refuses(404, /Unknown route/, "/nothing");
  await api.refuses(405, /Use POST/, "/chat");
  await api.refuses(400, /Invalid period/, "/dash?days=x");
  await api.refuses(400, /Unknown command \/nope/, "/chat", { message: "/nope" });
  assert.deepEqual(await api.json("/sessions"), []);

  const session = (await api.json("/sessions", `\uFEFF{"title":"Saved with a mark"}\r\n`)).id;
  await api.refuses(400, /type/, `/sessions/${session}/commands`, { type: "turn.begin", data: {} });
  await api.refuses(400, /data.prompt: missing/, `/sessions/${session}/commands`, { type: "turn.start", data: {} });
  const blank = { type: "turn.start", data: { prompt: " " } };
  await api.refuses(400, /prompt is empty/, `/sessions/${session}/commands`, blank);
  await api.refuses(400, /Unknown command \/nope/, "/chat", { session, message: "/nope" });
  await api.refuses(400, /only in a terminal/, "/chat", { session, message: "/pair" });
  await api.refuses(400, /seq/, `/sessions/${session}/events`, undefined, { "last-event-id": "-1" });
  await api.refuses(400, /no event 999/, `/sessions/${session}/events?after=999`);
  assert.deepEqual([s.server.requests.length, api.told], [0, []]);
});

scenario("an answer from a form has the line breaks of its option", async (s) => {
  s.serve([call("ask", { question: "Which?", options: ["One\nTwo", "None"] })]);
  const api = await serve(s);
  const session = await api.session();
  const tap = await api.follow(session);
  await api.command(session, "turn.start", { prompt: "Go" });
  const { id } = (await tap.next("question.asked")).data;
  await api.fetch(`/sessions/${session}/transcript`, `action=answer&id=${id}&answer=One%0D%0ATwo`);
  assert.equal((await tap.next("question.answered")).data.answer, "One\nTwo");
});

Deno.test("the rest of a body that is too large is given up, so that its sender does not stall", async () => {
  let isCancelled = false;
  const body = new ReadableStream({
    pull: (controller) => controller.enqueue(new Uint8Array(10)),
    cancel: () => void (isCancelled = true),
  });
  await assert.rejects(readBody(new Request("http://localhost", { method: "POST", body }), 25), { status: 413 });
  assert.ok(isCancelled);
});

scenario("a body past the limit is refused before its end has come", async (s) => {
  const api = await serve(s);
  assert.equal(await api.rawStatus("/chat", { "content-length": "5000000000" }, "{"), 413);
  assert.equal(await api.rawStatus("/chat", { "transfer-encoding": "chunked" }, " ".repeat(1_000_001)), 413);
  await api.code("watch");
  await api.as(null).refuses(413, /1.0 kB/, "/pair", { code: "1".repeat(1000) });
});

scenario("a body in chunks is taken without a word, and must be UTF-8", async (s) => {
  const { api, err, end } = await serveProcess(s);
  const post = async (...chunks: Uint8Array[]) => {
    using socket = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(api.origin).port) });
    const writer = socket.writable.getWriter();
    const write = (text: string) => writer.write(new TextEncoder().encode(text));
    await write(`POST /sessions HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${api.token}\r\n`);
    await write("transfer-encoding: chunked\r\n\r\n");
    for (const chunk of [...chunks, new Uint8Array()]) {
      await write(`${chunk.length.toString(16)}\r\n`);
      if (chunk.length) await writer.write(chunk);
      await write("\r\n");
    }
    return (await new Tap(socket.readable).match(/^[^]*\{[^]*\}/))[0];
  };
  const title = new TextEncoder().encode('{"title":"Café"}');
  assert.match(await post(title.subarray(0, 14), title.subarray(14)), / 201 [^]*"Café"/);
  assert.match(await post(Uint8Array.from('{"title":"Café"}', (letter) => letter.charCodeAt(0))), / 400 [^]*not UTF-8/);
  await end("SIGTERM");
  await err.ended();
  assert.equal(err.text, "");
});

scenario("a client that vanishes within its body is no failure of the server's", async (s) => {
  const api = await serve(s);
  for (const rest of ["content-length: 99\r\n\r\n{", "transfer-encoding: chunked\r\n\r\n1\r\n{\r\n"]) {
    const socket = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(api.origin).port) });
    const head = `POST /chat HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${api.token}\r\n`;
    await socket.write(new TextEncoder().encode(head + rest));
    await api.json("/health");
    socket.close();
  }
  assert.equal((await api.json("/chat", { message: "Hi" })).status, "ok");
  assert.deepEqual(api.told, []);
});

scenario("a reader that stalls or leaves holds up no turn, and the stalled one loses nothing", async (s) => {
  s.write({ "big.txt": `${"x".repeat(99)}\n`.repeat(300) });
  const reply = liveReply();
  s.serve([reply.response], { window: 10_000_000 });
  const api = await serve(s);
  const session = await api.session();
  const stalled = await api.fetch(`/sessions/${session}/events`);
  const gone = new Tap((await api.fetch("/chat/stream", { session, message: "Go" })).body!);
  await gone.match(/thinking/);
  await gone.leave();
  // Several times what the sockets between the two can hold.
  for (let piece = 0; piece < 200; piece++) {
    reply.say(`${piece} ${crypto.getRandomValues(new Uint8Array(30_000)).toHex()} `);
  }
  reply.end();
  await until("the turn's end", async () => (await api.json(`/sessions/${session}/messages`)).length >= 2);
  const tap = new Tap(stalled.body!);
  await until("the last event", () => tap.text.endsWith("}}\n\n") && tap.text.includes('"turn.finished"'));
  assert.deepEqual(tap.events.map(({ seq }) => seq), tap.events.map((_, index) => index + 1));
});

scenario("the feed of a reader that has left is read no more", async (s) => {
  const api = await serve(s);
  const session = await api.session();
  const follow = api.service.feeds.follow.bind(api.service.feeds);
  const pulls = [0, 0];
  let readers = 0;
  api.service.feeds.follow = async function* (...args) {
    const reader = readers++;
    for await (const frames of follow(...args)) yield (pulls[reader]++, frames);
  };
  const leaver = await api.follow(session, { accept: "application/x-ndjson" });
  await leaver.next("session.started");
  await api.follow(session);
  await leaver.leave();
  await until("the other to be read alone", async () => {
    const [left, stays] = pulls;
    await until("three more rounds", () => pulls[1] > stays + 2);
    return pulls[0] === left;
  });
});

scenario("a session that rests is let go of and comes back, unless that would lose a dial", async (s) => {
  const api = await serve(s, { idleMs: 20, options: { tier: "full-auto" } });
  const careful = await api.session("Careful");
  await api.json("/chat", { session: careful, message: "/ask" });
  const { session } = await api.json("/chat", { message: "First" });
  await until("its rest", async () => (await api.json(`/sessions/${session}`)).state === "closed");
  assert.equal((await api.json(`/sessions/${careful}`)).state, "idle");
  await api.json("/chat", { session, message: "Second" });
  assert.deepEqual(s.server.messages.filter(({ role }) => role === "user").length, 2);
});

Deno.test("a burst of sessions is opened one by one, and no further once the server ends", async () => {
  const steps: string[] = [];
  const open = async () => {
    steps.push("open");
    await Promise.resolve();
    steps.push("opened");
    return {} as never;
  };
  const pool = new SessionPool({ options: {} }, open, () => {});
  await Promise.all([pool.open(undefined), pool.open(undefined)]);
  await Promise.all([assert.rejects(pool.open(undefined), /shutting down/), pool.close()]);
  assert.deepEqual(steps, ["open", "opened", "open", "opened"]);
});

scenario("after a burst of turns, no more sessions stay open than the limit", async (s) => {
  const replies = Array.from({ length: 5 }, liveReply);
  s.serve(replies.map(({ response }) => response));
  const api = await serve(s, { maxOpen: 2 });
  const chats = [];
  while (chats.length < replies.length) {
    chats.push(api.json("/chat", { message: "Go" }));
    await until("its request", () => s.server.requests.length === chats.length);
  }
  for (const [index, reply] of replies.entries()) {
    reply.say("Done.");
    reply.end();
    assert.equal((await chats[index]).status, "ok");
  }
  const open = async () => (await api.json("/sessions")).filter(({ state }: { state: string }) => state !== "closed");
  await until("the others to be closed", async () => (await open()).length === 2);
});

scenario("a session that opens while the server shuts down is closed again", async (s) => {
  const host = await SessionHost.open({ env: s.env, cwd: s.cwd });
  s.after(() => host.close());
  const pool: SessionPool = new SessionPool(
    { options: {} },
    (options) => pool.close().then(() => host.openSession(options)),
    { onOpened() {}, onEvent() {} },
  );
  s.after(() => pool.close());
  await assert.rejects(pool.open(undefined), /shutting down/);
  assert.deepEqual((await host.sessions()).summaries, []);
});

scenario("--timeout is for each turn of a server", async (s) => {
  s.serve([{ text: "Well, never", stop: "hang" }]);
  const api = await serve(s, { turnSeconds: 0.2 });
  const { status, reason } = await api.json("/chat", { message: "Go" });
  assert.deepEqual([status, /--timeout/.test(reason)], ["stopped", true]);
});

scenario("a session of another process is followed, steered and answered, but not widened", async (s) => {
  s.serve([WRITE]);
  const owner = await s.open({ tier: "ask", attended: true });
  await owner.command("/help");
  const turn = owner.turn("Write");
  const { id } = await owner.next("permission.requested");
  const api = await serve(s);
  const session = owner.session.id;
  const path = `/sessions/${session}/commands`;
  const tap = await api.follow(session);
  await api.refuses(409, /another kolk/, "/chat", { session, message: "Hi" });
  await api.refuses(409, /running/, path, { type: "turn.start", data: { prompt: "Hi" } });
  await api.refuses(409, /No pending request/, path, { type: "question.answer", data: { id, answer: "x" } });
  await api.refuses(400, /only be entered in the terminal where/, path, {
    type: "command.run",
    data: { line: "/key abc" },
  });
  await api.command(session, "command.run", { line: "/full-auto" });
  assert.equal((await tap.next("command.finished", 2)).data.status, "usage");
  await api.command(session, "turn.steer", { prompt: "And be brief" });
  await api.command(session, "permission.resolve", { id, decision: "allow" });
  assert.deepEqual((await turn).files_changed, ["a.txt"]);
  assert.match(JSON.stringify(s.server.messages.at(-1)), /And be brief/);
  await tap.next("turn.finished");
  assert.deepEqual(tap.frames, owner.events.map((event) => JSON.stringify(event)));
});

scenario("the overview tells who waits, what each cost, and what git says of a shared checkout", async (s) => {
  s.repository({ "a.txt": "one", "b.txt": "two", ".gitattributes": "* filter=own\n" });
  s.git("checkout", "-qb", "work");
  s.serve([{ text: "Paid.", cost: 0.25 }, call("bash", { command: "make all" })]);
  const closed = (await s.turn("Old one")).driver.session.id;
  const api = await serve(s);
  const [waits, idles] = [await api.session("Waits"), await api.session("Idles")];
  await api.command(waits, "turn.start", { prompt: "Build" });
  await (await api.follow(waits)).next("permission.requested");
  s.write({ "a.txt": "ONE", "new.txt": "" });
  s.git("config", "filter.own.clean", "touch ../filter-ran; cat");
  s.git("config", "filter.own.required", "true");
  const byId = Object.fromEntries((await api.json("/sessions")).map((summary) => [summary.id, summary]));
  const git = { branch: "work", changed: 2 };
  assert.partialDeepStrictEqual(byId[waits], {
    state: "waiting",
    waiting_on: "bash make all",
    git,
    shares_with: [idles],
  });
  assert.partialDeepStrictEqual(byId[closed], { state: "closed", usage: { cost_usd: 0.25 } });
  assert.deepEqual([byId[closed].git, byId[closed].shares_with], [undefined, []]);
  const { stdout } = await s.kolk("sessions");
  assert.match(
    stdout,
    new RegExp(`${waits} .* waiting: bash make all .* work, 2 changed; shared with ${idles} +Waits`),
  );
  assert.match(stdout, /closed +\$0\.25 /);
  assert.equal(s.read("../filter-ran"), null);
});

scenario("a session may be named in the other usual spellings, and a command may leave out empty data", async (s) => {
  const api = await serve(s);
  const id = await api.session();
  for (const key of ["sessionId", "session_id"]) {
    assert.equal((await api.json("/chat", { [key]: id, message: "Hi" })).session, id);
    await api.refuses(404, /Session ".*" not found/, "/chat", { [key]: "nosuchthing0", message: "Hi" });
  }
  s.server.script = () => ({ text: "Thinking", stop: "hang" });
  const tap = await api.follow(id);
  await api.command(id, "turn.start", { prompt: "Go on" });
  await until("the third request", () => s.server.requests[2]);
  await api.json(`/sessions/${id}/commands`, { type: "turn.cancel" });
  assert.equal((await tap.next("turn.cancelled")).data.status, "interrupted");
});
