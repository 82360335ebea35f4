// What happens around the calls of a round: batches, saved output, jobs and guards.
import assert from "node:assert/strict";
import { WALL_CLOCK } from "../../src/util/time.ts";
import { TOKEN } from "../support/fake_secrets.ts";
import { scenario, until } from "../support/scratch.ts";
import { call, type Reply } from "../support/scripted_model.ts";

const together = (...replies: Reply[]): Reply => ({ calls: replies.flatMap(({ calls }) => calls!) });
const bash = (command: string, more = {}) => call("bash", { command, ...more });

scenario("calls that only read run side by side, and keep their order around a write", async (s) => {
  s.write({ "a.txt": "old" });
  const both = Promise.withResolvers<void>();
  let arrived = 0;
  const web = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async ({ url }) => {
    if (++arrived === 2) both.resolve();
    await both.promise;
    return new Response(url.at(-1));
  });
  s.after(() => web.shutdown());
  const fetch = (page: string) => call("fetch", { url: `http://127.0.0.1:${web.addr.port}/${page}` });
  const server = s.serve([
    together(
      fetch("1"),
      bash("cat a.txt"),
      fetch("2"),
      bash("echo new > a.txt"),
      call("read", { path: "a.txt" }),
      bash("cat a.txt"),
    ),
  ]);
  await s.turn();
  assert.deepEqual(server.results, ["1", "old", "2", "[Done, with no output.]", "1\tnew", "new"]);
});

scenario("calls that run side by side are approved one at a time", async (s) => {
  s.write({ "a.txt": "a", "b.txt": "b" });
  const server = s.serve([together(bash("cat a.txt"), bash("cat b.txt"))]);
  const driver = await s.open({ tier: "ask", attended: true });
  const turn = driver.turn("Go");
  for (const [count, decision] of [[1, "deny"], [2, "allow"]] as const) {
    const { id } = await driver.next("permission.requested", count);
    assert.equal(driver.all("permission.requested").length, count);
    await driver.session.send({ type: "permission.resolve", data: { id, decision } });
  }
  await turn;
  assert.deepEqual([server.results[0]!.slice(0, 7), server.results[1]], ["Refused", "b"]);
});

scenario(
  "output that is cut is saved with its secrets masked, can be searched in any tier, and is removed",
  async (s) => {
    Deno.mkdirSync(s.env.TMPDIR = s.path("../temp"));
    s.write({ "log.txt": `${"filler line\n".repeat(20_000)}needle ${TOKEN}\n${"filler line\n".repeat(20_000)}` });
    s.settings({ security: { allowRules: ["allow bash(cat *)"] } });
    let saved = "";
    const server = s.serve((_, round) => {
      if (round !== 1) return round ? undefined : bash("cat log.txt");
      const path = /read them in (\S+)/.exec(server.results[0]!)![1]!;
      saved = s.read(path)!;
      return call("grep", { pattern: "needle", path });
    });
    assert.equal((await s.turn("Go", { tier: "ask" })).status, "ok");
    assert.match(server.results[1]!, /:20001:needle \[/);
    assert.deepEqual([saved.split("\n").length, saved.includes(TOKEN), [...Deno.readDirSync(s.env.TMPDIR)]], [
      40_002,
      false,
      [],
    ]);
  },
);

scenario(
  "the end of a background job is reported once, to the user at once and to the model when it next listens",
  async (s) => {
    const job = (name: string) =>
      bash(`until [ -e ${name} ]; do sleep 0.02; done; echo ${name} broke; exit 2`, { background: true });
    const ended = (count: number) =>
      until(
        "a job's end",
        () => driver.all("notice").filter(({ message }) => /exited with code 2/.test(message)).length === count,
      );
    const server = s.serve(async (_, round) => {
      if (round === 1) {
        s.write({ first: "" }), await ended(1);
      }
      return [together(job("first"), job("second")), call("list", {}), call("glob", { pattern: "*" })][round];
    });
    const driver = await s.open();
    await driver.turn("Go");
    assert.deepEqual(server.results.slice(2).map((text) => /job 1 .* exited with code 2\.\]\nfirst broke/.test(text)), [
      true,
      false,
    ]);
    s.write({ second: "" });
    await ended(2);
    await driver.turn("Again");
    assert.match(server.messages.at(-1).content, /job 2 .*\nsecond broke\n\nAgain/);
  },
);

scenario("read-only commands count as reads, a default quota waits, and the user's own refuses", async (s) => {
  const run = async (command: string) => {
    let [now, waits] = [Date.now(), 0];
    const sleep = (ms: number) => Promise.resolve(void (ms > 10_000 && (waits++, now += ms)));
    const server = s.serve([together(...Array.from({ length: 22 }, (_, n) => bash(`${command} ${n}`)))]);
    await (await s.open({}, { clock: { ...WALL_CLOCK, now: () => now, sleep } })).turn("Go");
    return [waits, server.results.filter((text) => text.startsWith("Refused")).length];
  };
  assert.deepEqual([await run("echo"), await run("expr 1 +")], [[0, 0], [1, 0]]);
  s.settings({ security: { rateLimits: { perTool: { bash: { perMinute: 20 } } } } });
  assert.deepEqual(await run("echo"), [0, 2]);
});

scenario("a look that is repeated between new steps is no loop, but a failing edit is", async (s) => {
  s.write({ "a.txt": "a" });
  const between = (step: Reply) => [0, 1, 2, 3].flatMap((n) => [step, call("glob", { pattern: `${n}*` })]);
  s.serve(between(bash("ls")));
  assert.equal((await s.turn()).status, "ok");
  s.serve(between(call("edit", { path: "a.txt", old: "b", new: "c" })));
  assert.equal((await s.turn()).cause, "loop");
});
