// A server that fails costs only its own call, and none outlives kolk.
import assert from "node:assert/strict";
import { AUTO, freePort, isRunning, KOLK, scenario, until } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import {
  count,
  declare,
  fixture,
  holdTimers,
  httpFixture,
  loadedNames,
  notices,
  recorded,
  result,
  run,
  warnings,
} from "./mcp/support.ts";

const sh = (script: string) => ({ command: "sh", args: ["-c", script] });

scenario("each server that cannot start is reported once, and the others work", async (s) => {
  const broken: Record<string, [unknown, RegExp]> = {
    missing: [{ command: "no-such-program" }, /code 127: .*no-such-program.*not found/],
    crash: [sh("echo 'KeyError: no key' >&2; echo '  at main' >&2; exit 2"), /code 2: KeyError: no key\. Check/],
    silent: [sh("true"), /exited with code 0\./],
    unset: [{ command: "sh", env: { A: "${NOT_SET}" } }, /the variable NOT_SET is not set/],
    nowhere: [{ ...fixture(s), cwd: "gone" }, /gone/],
    closed: [{ url: `http://127.0.0.1:${freePort()}/mcp` }, /refused/i],
    other: [{ url: `${s.server.origin}/mcp` }, /returned 404/],
    scheme: [{ url: "127.0.0.1/mcp" }, /not an http or https URL/],
    empty: [{}, /neither a command nor a url/],
    wrong: [{ command: "sh", args: "-c" }, /args/],
    number: [5, /object/],
  };
  declare(s, { ...Object.fromEntries(Object.entries(broken).map(([name, [entry]]) => [name, entry])), fx: fixture(s) });
  const driver = await s.open();
  for (const n of [1, 2]) assert.equal(await result(s, driver, "mcp__fx__echo", { n }), `echo {"n":${n}}`);
  for (const [name, [, why]] of Object.entries(broken)) {
    const said = warnings(driver).split("\n").filter((line) => line.startsWith(`The MCP server ${name} did not start`));
    assert.equal(said.length, 1, name);
    assert.match(said[0]!, why);
  }
  assert.deepEqual(loadedNames(s).filter((name) => !name.startsWith("mcp__fx__")), []);
  assert.match(await result(s, driver, "mcp__missing__any"), /server missing failed: .*not found/);
});

scenario("/mcp <name> tries a failed server again, and the next prompt names it", async (s) => {
  declare(s, { fx: { ...fixture(s), cwd: "later" } });
  const driver = await s.open();
  await driver.turn("Go");
  assert.match(await run(driver, "/mcp"), /fx: failed: /);
  s.write({ "later/file": "" });
  assert.match(await run(driver, "/mcp fx"), /mcp__fx__echo \| \d+ \| through use/);
  await driver.turn("Again");
  assert.match(s.server.messages.at(-1).content, /mcp__fx__<name> \(8 tools/);
});

for (const noise of ['Listening\n{"level":"info"}\n', "50%\r"]) {
  scenario(`${JSON.stringify(noise)} on stdout and a flood on stderr cost nothing`, async (s) => {
    declare(s, { fx: fixture(s, { noise, flood: 2_000_000 }) });
    const driver = await s.open();
    for (const n of [1, 2]) assert.equal(await result(s, driver, "mcp__fx__echo", { n }), `echo {"n":${n}}`);
    assert.equal(
      count(warnings(driver), "non-MCP output to stdout, which was ignored: Listening"),
      noise.endsWith("\n") ? 1 : 0,
    );
  });
}

scenario("a server that writes without end is ended", async (s) => {
  declare(s, { fx: sh("exec cat /dev/zero") });
  assert.match(warnings((await s.turn()).driver), /fx did not start: it wrote over .* without ending a message/);
});

scenario("a server that dies in a call, or between two, is started again by the next", async (s) => {
  declare(s, { fx: fixture(s) });
  const driver = await s.open();
  assert.match(await result(s, driver, "mcp__fx__die"), /failed: it exited with code 3: Error: out of luck\.$/);
  assert.equal(await result(s, driver, "mcp__fx__echo"), "echo {}");
  Deno.kill(Number(recorded(s, "pids")[1]), "SIGKILL");
  await until("the report", () => count(warnings(driver), "fx stopped") === 2);
  assert.equal(await result(s, driver, "mcp__fx__echo", { n: 2 }), 'echo {"n":2}');
  assert.deepEqual([recorded(s, "pids").length, count(recorded(s, "heard").join(), "die")], [3, 1]);
});

for (const style of ["json", "stream", "sse"] as const) {
  scenario(`an HTTP server may die in a call, or be restarted between two (${style})`, async (s) => {
    const server = await httpFixture(s, { style });
    declare(s, { fx: { ...server.entry, timeout: 15 } });
    const driver = await s.open();
    assert.equal(await result(s, driver, "mcp__fx__echo"), "echo {}");
    await server.restart();
    assert.equal(await result(s, driver, "mcp__fx__echo", { n: 2 }), 'echo {"n":2}');
    assert.match(await result(s, driver, "mcp__fx__die"), /server fx failed: .*connection (was lost|closed)/);
    await server.restart();
    assert.equal(await result(s, driver, "mcp__fx__echo", { n: 3 }), 'echo {"n":3}');
    assert.deepEqual(recorded(s, "heard").filter((one) => /echo|die/.test(one)), ["echo", "echo", "die", "echo"]);
  });

  scenario(`a 401 says where the token goes (${style})`, async (s) => {
    const { entry } = await httpFixture(s, { style, token: "right" });
    s.env.THE_TOKEN = "right";
    declare(s, { bare: entry, fx: { ...entry, headers: { Authorization: "Bearer ${THE_TOKEN}" } } });
    const driver = await s.open();
    assert.equal(await result(s, driver, "mcp__fx__echo"), "echo {}");
    assert.match(
      warnings(driver),
      /^The MCP server bare did not start: it returned 401, .*\/mcp login bare.*"headers".*$/,
    );
  });
}

scenario("a call whose connection breaks is not sent again, though the server lives", async (s) => {
  const { url } = (await httpFixture(s, { style: "json" })).entry;
  const proxy = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  let calls = 0;
  const relay = async (near: Deno.Conn) => {
    const far = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(url).port) });
    far.readable.pipeTo(near.writable).catch(() => {});
    for await (const bytes of near.readable) {
      if (new TextDecoder().decode(bytes).includes("tools/call") && ++calls === 1) break;
      await far.write(bytes);
    }
  };
  (async () => {
    for await (const near of proxy) relay(near).catch(() => {});
  })();
  s.after(() => proxy.close());
  declare(s, { fx: { url: `http://127.0.0.1:${proxy.addr.port}/mcp` } });
  const driver = await s.open();
  assert.match(await result(s, driver, "mcp__fx__echo"), /server fx failed/);
  assert.deepEqual([await result(s, driver, "mcp__fx__echo", { n: 2 }), calls], ['echo {"n":2}', 2]);
});

scenario("a call that an HTTP server may have begun is not sent twice, and a 429 keeps the session", async (s) => {
  declare(s, { fx: (await httpFixture(s)).entry });
  const driver = await s.open();
  for (const status of [429, 500]) {
    assert.match(await result(s, driver, "mcp__fx__echo", { status }), new RegExp(`it returned ${status}`));
  }
  assert.deepEqual(recorded(s, "heard").filter((one) => /^(\d+|initialize|DELETE)$/.test(one)), [
    ...["initialize", "429", "500", "DELETE"],
  ]);
});

scenario("a call times out after its last progress; only a server that is stuck is started again", async (s) => {
  const clock = holdTimers(s, 77_000, 3000);
  declare(s, { fx: { ...fixture(s), timeout: 77 } });
  const driver = await s.open();
  const slow = result(s, driver, "mcp__fx__progress", { message: "begun", until: s.path("go") });
  await driver.next("tool.output");
  const before = clock.timers();
  s.write({ go: "" });
  await driver.next("tool.output", 2);
  assert.deepEqual([before.length, clock.timers().length, clock.timers()[0] === before[0]], [1, 1, false]);
  await clock.pass(77_000);
  assert.match(await slow, /failed: it timed out after 77 s\.$/);
  assert.ok(recorded(s, "heard").includes("notifications/cancelled"));

  const stuck = result(s, driver, "mcp__fx__freeze");
  await until("the call", () => recorded(s, "heard").includes("freeze"));
  assert.equal(recorded(s, "pids").length, 1);
  await clock.pass(77_000);
  await clock.pass(3000);
  assert.match(await stuck, /timed out after 77 s/);
  assert.equal(await result(s, driver, "mcp__fx__echo"), "echo {}");
  assert.deepEqual(recorded(s, "pids").map(isRunning), [false, true]);
});

scenario("a timeout is the effort's, or from 1,000 on in milliseconds, however many", async (s) => {
  const clock = holdTimers(s, 120_000, 4321);
  declare(s, { usual: fixture(s), ms: { ...fixture(s), timeout: 4321 }, long: { ...fixture(s), timeout: 1e12 } });
  const driver = await s.open({ effort: "medium" });
  for (const [index, [name, ms]] of ([["usual", 120_000], ["ms", 4321]] as const).entries()) {
    const late = result(s, driver, `mcp__${name}__hang`);
    await until("the call", () => count(recorded(s, "heard").join(), "hang") > index);
    await clock.pass(ms);
    assert.match(await late, new RegExp(`timed out after ${ms / 1000} s`));
  }
  assert.equal(await result(s, driver, "mcp__long__progress", { message: "soon" }), "through");
});

scenario("a cancelled call is withdrawn, and its server goes on", async (s) => {
  declare(s, { fx: fixture(s) });
  s.serve([call("mcp__fx__hang", {})]);
  const driver = await s.open();
  const turn = driver.turn("Go");
  await until("the call", () => recorded(s, "heard").includes("hang"));
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.equal((await turn).status, "interrupted");
  assert.equal(await result(s, driver, "mcp__fx__echo"), "echo {}");
  assert.deepEqual(recorded(s, "heard").slice(-3), ["hang", "notifications/cancelled", "echo"]);
  assert.deepEqual([recorded(s, "pids").length, warnings(driver)], [1, ""]);
});

scenario("a slow server is waited for 10 s, is named when it comes, and has 60 s in all", async (s) => {
  const clock = holdTimers(s, 2000, 8000, 60_000);
  declare(s, { never: fixture(s, { waitFor: "never" }, "never"), fx: fixture(s, { waitFor: "go" }) });
  const driver = await s.open();
  const turn = driver.turn("Go");
  await clock.pass(2000);
  await clock.pass(8000);
  assert.deepEqual([(await turn).status, loadedNames(s)], ["ok", []]);
  assert.match(notices(driver), /Waiting for MCP: never.*fx/);
  assert.match(warnings(driver), /Continuing while .* never.*fx/);

  s.write({ go: "" });
  await run(driver, "/mcp fx");
  assert.equal(await result(s, driver, "mcp__fx__echo"), "echo {}");
  await driver.turn("Thanks");
  assert.deepEqual([count(JSON.stringify(s.server.messages), "mcp__fx__<name> (8 tools"), loadedNames(s)], [1, []]);

  const pid = await until("its start", () => recorded(s, "pids", "never")[0]);
  await clock.pass(60_000);
  await until("the report", () => /never did not start: it did not answer within 60 s/.test(warnings(driver)));
  assert.equal(isRunning(pid), false);
});

scenario("a server that was slow last time does not delay the first request, and its tools still work", async (s) => {
  declare(s, { fx: fixture(s, { waitFor: "go" }) });
  const first = s.turn();
  await until("its start", () => recorded(s, "pids")[0]);
  setTimeout(() => s.write({ go: "" }), 600);
  await first;
  const names = loadedNames(s);
  Deno.removeSync(s.path("go"));

  s.serve((_, index) => index ? undefined : (s.write({ go: "" }), call("mcp__fx__echo", {})));
  const { driver } = await s.turn();
  assert.deepEqual([loadedNames(s), s.server.results, notices(driver)], [names, ["echo {}"], ""]);
});

scenario("a cancel ends the wait for a server, and closing ends the server", async (s) => {
  declare(s, { fx: fixture(s, { waitFor: "never" }) });
  const driver = await s.open();
  const turn = driver.turn("Go");
  const pid = await until("its start", () => recorded(s, "pids")[0]);
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.equal((await turn).status, "interrupted");
  await driver.session.close();
  assert.deepEqual([isRunning(pid), warnings(driver)], [false, ""]);
});

for (const signal of [undefined, "SIGTERM", "SIGKILL"] as const) {
  scenario(`a server and its child that ignore SIGTERM end with kolk (${signal ?? "by itself"})`, async (s) => {
    declare(s, { fx: fixture(s, { stubborn: true }) });
    const started = () => until("its child", () => recorded(s, "children")[0]);
    s.serve(async (_, index) =>
      index ? undefined : (await started(), call(`mcp__fx__${signal ? "hang" : "echo"}`, {}))
    );
    const { child, done } = s.spawn([...KOLK, ...s.flags, ...AUTO, "-p", "Go"]);
    await until("the call", () => recorded(s, "heard").some((one) => /hang|echo/.test(one)));
    const pids = [...recorded(s, "pids"), ...recorded(s, "children")];
    s.after(() => pids.filter(isRunning).forEach((pid) => Deno.kill(Number(pid), "SIGKILL")));
    if (signal) child.kill(signal);
    await done;
    if (signal === "SIGKILL") await until("their end", () => !pids.some(isRunning));
    assert.deepEqual(pids.map(isRunning), [false, false]);
  });
}
