import assert from "node:assert/strict";
import {
  describeAddresses,
  isLoopback,
  isOurHost,
  isSameOrigin,
  normalizeHost,
} from "../../src/server/access/addresses.ts";
import { bindingFor } from "../../src/server/http_server.ts";
import { ROUTES } from "../../src/server/http/app.ts";
import { scenario, until } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { serve, serveProcess, TOKEN } from "./support.ts";

const other = (code: string) => String((Number(code) + 1) % 1e6).padStart(6, "0");

scenario("exactly two routes are open, and a third only while a code is armed", async (s) => {
  const api = await serve(s);
  const session = await api.session("Marmalade");
  const open = async (token: string | null) => {
    const found = [];
    for (const { method, path } of [...ROUTES, { method: "GET", path: "/unknown" }]) {
      const response = await api.as(token).fetch(path.replace(":id", session), method === "POST" ? {} : undefined);
      const text = await response.text();
      assert.ok(!text.includes("Marmalade") && !text.includes(session), path);
      if (response.status !== 401 && !/No pairing code/.test(text)) found.push(`${method} ${path}`);
    }
    return found;
  };
  for (const token of [null, "wrong", TOKEN.slice(0, -1), `${TOKEN}x`]) {
    assert.deepEqual(await open(token), ["GET /health", "GET /"]);
  }
  await api.code("watch");
  assert.deepEqual(await open(null), ["GET /health", "POST /pair", "GET /"]);
  const elsewhere = { cookie: `kolk_browser=${TOKEN}` };
  await api.as(null).refuses(401, /no longer paired/, `/sessions?token=${TOKEN}`, undefined, elsewhere);
});

Deno.test("a bind beyond loopback needs a token, however the address is spelt", () => {
  const bind = (host: string, KOLK_TOKEN = "") => bindingFor({ host, ports: [0] }, { KOLK_TOKEN });
  for (const host of ["0.0.0.0", "0", "::", "[::]", "192.168.1.4", "127.example.com", "localhost.example.com", "box"]) {
    assert.throws(() => bind(host, " "), /KOLK_TOKEN/, host);
    assert.equal(bind(host, `${TOKEN}\r\n`).token, TOKEN);
  }
  for (const host of ["LocalHost", "127.0.0.1", "127.1", "::1", "[::1]"]) assert.ok(isLoopback(bind(host).host));
  for (const host of ["a b", "http://box", "box:80", "me@box", "box/x"]) {
    assert.throws(() => normalizeHost(host), /Invalid host/);
  }
  assert.throws(() => bind("localhost", "two words"), /invalid in an HTTP header/);
});

Deno.test("only names that are ours are answered to", () => {
  const takes = (bound: string, host: string) => isOurHost(host, { bound, machine: "Box", allowed: ["box.ts.net"] });
  for (const host of ["localhost:9", "LOCALHOST", "127.0.0.1:1", "[::1]:1", "box.ts.net"]) {
    assert.ok(takes("127.0.0.1", host));
  }
  for (const host of ["box", "box.local:1", "192.168.1.4:1"]) {
    assert.deepEqual([takes("127.0.0.1", host), takes("0.0.0.0", host)], [false, true], host);
  }
  for (
    const host of ["", "evil.example", "localhost.evil.example", "evil.example@localhost", "127.0.0.1.evil.example"]
  ) {
    assert.ok(!takes("0.0.0.0", host), host);
  }
  assert.ok(isSameOrigin("https://box.ts.net", "box.ts.net:443"));
  for (const origin of ["null", "file://", "http://localhost:3000", "http://localhost"]) {
    assert.ok(!isSameOrigin(origin, "localhost:18800"), origin);
  }
});

Deno.test("a start names the tailnet first, the local network as such, and a tunnel for loopback", () => {
  const addresses = ["127.0.0.1", "203.0.113.9", "192.168.1.4", "fe80::1", "100.101.1.2", "fd7a:115c:a1e0::5"];
  const reach = (host: string) => describeAddresses(host, 80, "", { name: "box", user: "me", addresses }).join("\n");
  assert.match(
    reach("0.0.0.0"),
    /^ +http:..100.101.1.2:80 +your tailnet.*\n.*192.168.1.4:80 +the local network.*\n.*113.9:80 +a public.*\n.*localhost:80 +this machine$/,
  );
  assert.match(reach("[::]"), /\[fd7a:115c:a1e0::5\]:80 +your tailnet/);
  assert.match(reach("192.168.1.4"), /^.*the local network.*$/);
  assert.match(reach("127.0.0.1"), /this machine only\n.*ssh -N -L 80:127.0.0.1:80 me@box$/);
});

scenario("another Host or Origin is refused even with the token", async (s) => {
  const api = await serve(s, {}, ["Box.example"]);
  for (const path of ["/health", "/sessions"]) assert.equal(await api.rawStatus(path, { host: "evil.example" }), 403);
  assert.equal(await api.rawStatus("/sessions", { host: "box.example" }), 200);
  await api.refuses(403, /own pages/, "/chat", { message: "Hi" }, { origin: "http://evil.example" });
  const cookie = `kolk_browser=${(await api.device("steer-all")).token}`;
  for (const origin of [{}, { origin: "null" }, { origin: "http://127.0.0.1:1" }]) {
    await api.as(null).refuses(403, /own pages/, "/chat", { message: "Hi" }, { cookie, ...origin });
  }
  assert.equal(s.server.requests.length, 0);
  assert.equal((await api.as(null).fetch("/chat", { message: "Hi" }, { cookie, origin: api.origin })).status, 200);
});

scenario("a code serves once, for two minutes and five attempts, and its token is stored as a hash", async (s) => {
  const api = await serve(s);
  const stranger = api.as(null);
  const isGone = (code: string) => stranger.refuses(404, /No pairing code/, "/pair", { code });
  await isGone("000000");

  let code = await api.code("watch");
  for (const left of [4, 3, 2, 1]) await stranger.refuses(403, RegExp(`${left} more`), "/pair", { code: other(code) });
  await stranger.refuses(403, /No pairing code/, "/pair", { code: other(code) });
  await isGone(code);

  code = await api.code("watch");
  api.clock.ahead += 120_000;
  await isGone(code);

  code = await api.code("watch");
  api.clock.ahead += 60_000;
  await stranger.refuses(400, /six digits/, "/pair", { code: "12" });
  const body = { code: `${code.slice(0, 3)} ${code.slice(3)}`, name: "Kitchen\x1b[2J tablet" };
  const answers = await Promise.all([1, 2, 3].map(async () => await (await stranger.fetch("/pair", body)).json()));
  const [{ token, id }, ...more] = answers.filter(({ token }) => token);
  assert.deepEqual(more, []);
  assert.deepEqual(await api.as(token).json("/sessions"), []);
  for (const name of ["kolk.db", "kolk.db-wal"]) assert.ok(!s.read(`../home/.kolk/${name}`)!.includes(token));
  const { stdout } = await s.kolk("-p", "/devices");
  assert.match(stdout, new RegExp(`${id} +Kitchen\\\\u\\{1b\\}\\[2J tablet +watch every session`));
});

scenario("a device does what its grant covers, and nothing beyond", async (s) => {
  const closed = (await s.turn()).driver.session.id;
  s.serve([call("bash", { command: "touch made" })]);
  const api = await serve(s);
  const [own, another] = [await api.session(), await api.session()];
  const [watcher, steerer, all] = [
    await api.device("watch"),
    await api.device("steer", own),
    await api.device("steer-all"),
  ];
  const cancel = { type: "turn.cancel", data: {} };
  for (const [device, may] of [[watcher, []], [steerer, [own]], [all, [own, another]]] as const) {
    for (const session of [own, another, closed]) {
      await device.json(`/sessions/${session}/messages`);
      if (may.includes(session)) await device.command(session, "turn.cancel");
      else {
        await device.refuses(403, /device/, `/sessions/${session}/commands`, cancel);
        await device.refuses(403, /device/, "/chat", { session, message: "Hi" });
        await device.refuses(403, /device/, `/sessions/${session}/view`, "prompt=Hi");
        await device.refuses(403, /device/, `/sessions/${session}/transcript`, "action=stop");
      }
    }
    await device.refuses(403, /cannot pair another/, "/pairings", { grant: "steer-all" });
    if (device === all) continue;
    for (const path of ["/sessions", "/chat", "/new"]) await device.refuses(403, /device/, path, { message: "Hi" });
  }
  const lasting = ["/localia pull x --yes", "/localia check", "/localia forget", "/check forget"];
  for (const message of ["/full-auto", "/devices", "/pair steer-all", "/config set theme nord", ...lasting]) {
    await steerer.refuses(400, /Only the kolk/, "/chat", { session: own, message });
  }
  const tap = await steerer.follow(own);
  await steerer.command(own, "turn.start", { prompt: "Go" });
  const allow = { id: (await tap.next("permission.requested")).data.id, decision: "allow" };
  for (const more of [{ keep: "project" }, { keep: "everywhere" }, { preset: true }]) {
    const command = { type: "permission.resolve", data: { ...allow, ...more } };
    await steerer.refuses(403, /only for the session/, `/sessions/${own}/commands`, command);
  }
  await steerer.command(own, "permission.resolve", { ...allow, keep: "session" });
  await tap.next("turn.finished");
  assert.equal(s.read("made"), "");
});

scenario("a device cannot give the key that the operator is asked for", async (s) => {
  const api = await serve(s);
  const session = await api.session();
  const [device, tap] = [await api.device("steer", session), await api.follow(session)];
  await api.command(session, "command.run", { line: "/key openai" });
  const { id } = (await tap.next("question.asked")).data;
  const answer = { type: "question.answer", data: { id, answer: "part" } };
  await device.refuses(400, /only be entered in the terminal where/, `/sessions/${session}/commands`, answer);
  await api.command(session, "question.answer", { id, answer: null });
  assert.equal((await tap.next("question.answered")).data.answer, null);
});

scenario("to revoke a device, from any process, ends its streams and no other's", async (s) => {
  const api = await serve(s);
  const session = await api.session();
  const [lost, kept] = [await api.device("watch"), await api.device("watch")];
  const taps = [await lost.follow(session), await lost.follow(session, {}, "?format=ndjson")];
  const keptTap = await kept.follow(session);
  assert.equal((await s.kolk("-p", "/devices revoke nope")).code, 2);
  assert.equal((await s.kolk("-p", `/devices revoke ${lost.id.toUpperCase()}`)).code, 0);
  await Promise.all(taps.map((tap) => tap.ended()));
  await lost.refuses(401, /Invalid token/, "/sessions");
  await api.json("/chat", { session, message: "Hi" });
  await keptTap.next("turn.finished");
});

scenario(
  "serve prints a token and a code of its own, minds its port, and ends its turns when told to stop",
  async (s) => {
    s.serve([{ text: "Well, never", stop: "hang" }]);
    const { api, out, end } = await serveProcess(s, "--pair", "steer");
    assert.match(out.text, /ssh -N -L/);
    const [, code] = await out.match(/Pairing code: (\d{6})/);
    const { token, session } = await api.as(null).json("/pair", { code });
    const tap = await api.as(token).follow(session);
    await api.as(token).command(session, "turn.start", { prompt: "Go" });
    await tap.next("message.delta");
    await out.match(/Paired: Deno, as \w+, to steer a new session/);

    const second = await s.kolk("--gateway", "--port", new URL(api.origin).port);
    assert.deepEqual([second.code, /is in use/.test(second.stderr)], [1, true]);
    assert.equal(await end("SIGTERM"), 0);
    await tap.ended();
    assert.deepEqual(tap.events.slice(-2).map(({ type }) => type), ["turn.cancelled", "session.ended"]);
  },
);

scenario("a browser's cookie is limited to a random path, and a cookie for every path is exchanged once", async (s) => {
  const api = await serve(s);
  const visit = (path: string, cookie = "") => api.as(null).fetch(path, undefined, { accept: "text/html", cookie });
  const homes = [await visit("/"), await visit("/")].map(({ headers }) => headers.get("location")!);
  assert.notEqual(homes[0], homes[1]);
  const { token, id } = await api.device("watch");
  assert.equal((await visit("/sessions", `kolk_device=${token}`)).status, 401);

  const [removed, moved] = (await visit(homes[0], `kolk_device=${token}`)).headers.getSetCookie();
  assert.match(removed, /^kolk_device=; Max-Age=0; Path=\/$/);
  assert.ok(moved.includes(`Path=${homes[0].slice(0, -1)};`), moved);
  assert.match(await (await visit(homes[0], moved.split(";")[0])).text(), /paired to watch every session/);
  await api.as(token).refuses(401, /Invalid token/, "/sessions");
  assert.deepEqual(api.service.devices.list().map((device) => device.id), [id]);
});

scenario("a browser paired to steer starts exactly one session, and pairing starts none", async (s) => {
  const api = await serve(s);
  const headers = { accept: "text/html", origin: api.origin, cookie: "" };
  const post = (path: string, body = "") => api.as(null).fetch(path, body, headers);
  headers.cookie = (await post("/pair", `code=${await api.code("steer")}`)).headers.getSetCookie()[0].split(";")[0];
  assert.deepEqual(await api.json("/sessions"), []);
  const view = (await post("/new")).headers.get("location")!;
  assert.deepEqual([(await post("/new")).status, (await post(view, "prompt=Name+it")).status], [403, 303]);
  await until("the title", async () => (await api.json("/sessions"))[0].title);
  assert.match((await s.kolk("-p", "/devices")).stdout, /steer “Name it”/);

  const refused = await post(`/sessions/${await api.session()}/view`, "prompt=Keep+these+words");
  assert.match(await refused.text(), /can steer only the session[^]*Keep these words<\/textarea>/);
});
