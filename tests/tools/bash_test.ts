import assert from "node:assert/strict";
import { AUTO, freePort, isRunning, KOLK, scenario, until } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";

// With job control on, it gets a process group of its own, as it does under `timeout`.
const STUBBORN_CHILD = `set -m; sh -c 'trap "" TERM; echo $$ > pid; sleep 60' & echo so-far; wait`;
const serverOn = (port: number) =>
  `'${Deno.execPath()}' eval 'Deno.listen({hostname:"127.0.0.1",port:${port}}).accept()'`;

scenario("a command has no terminal and no input, and its output comes in order with its exit code", async (s) => {
  const command =
    "cat; test -t 1 || echo out; echo err >&2; (: </dev/tty) 2>/dev/null || printf '10%%\\r\\033[32mno tty\\033[0m\\n'; exit 3";
  assert.deepEqual(await s.calls([["bash", { command }], ["exec", { command: "[[ $PAGER == cat ]]" }]]), [
    "out\nerr\nno tty\n[Exit code 3.]",
    "[Done, with no output.]",
  ]);
});

scenario("a flood keeps its head and tail, within a quarter of the window, in events too", async (s) => {
  const server = s.serve([call("bash", { command: "seq 1 2000000" })], { window: 8192 });
  const { driver } = await s.turn();
  assert.match(server.results[0]!, /^1\n2\n[^]*\d+ characters left out[^]*\n1999999\n2000000$/);
  const live = driver.all("tool.output").map(({ text }) => text).join("");
  assert.ok(live.startsWith("1\n2\n") && live.length <= 6144 && server.results[0]!.length <= 6144);
});

scenario("a timeout ends the whole group, also what ignores SIGTERM, and gives the output so far", async (s) => {
  const [result] = await s.calls([["bash", { command: STUBBORN_CHILD, timeout: 1 }]]);
  assert.match(result!, /^so-far\n[^]*Timed out after 1 s/);
  await until("the child to end", () => !isRunning(s.read("pid")!));
});

for (const [signal, code] of [["SIGINT", 130], ["SIGTERM", 143], ["SIGKILL", 137]] as const) {
  scenario(`no command or job outlives kolk after ${signal}`, async (s) => {
    s.serve([call("bash", { command: "sleep 60 & echo $! > job" }), call("bash", { command: STUBBORN_CHILD })]);
    const run = s.spawn([...KOLK, ...s.flags, ...AUTO, "-p", "Go"]);
    const pids = [await until("the command", () => s.read("pid")), s.read("job")!];
    assert.ok(pids.every(isRunning));
    run.child.kill(signal);
    assert.equal((await run.done).code, code);
    await until("them to end", () => !pids.some(isRunning));
  });
}

scenario("a background job can be polled, listed and stopped, and names its port", async (s) => {
  const port = freePort();
  const server = s.serve([call("bash", { command: `echo starting; ${serverOn(port)}`, background: true }), say("Up.")]);
  const driver = await s.open();
  await driver.turn("Serve");
  assert.match(server.results[0]!, /^starting\n\[Background job 1: running/);
  await until(
    "the port",
    async () => JSON.stringify((await driver.command("/jobs")).view).includes(`listening on port ${port}`),
  );

  const poll = call("use", { name: "job", args: { id: 1, action: "output" } });
  const steps = [
    poll,
    call("job", { id: "1", action: "stop" }),
    poll,
    poll,
    poll,
    call("job", { id: "2", action: "stop" }),
  ];
  server.script = () => steps.shift();
  assert.equal((await driver.turn("Stop it")).status, "ok");
  assert.deepEqual(server.results.slice(1), [
    `No new output.\n[Job 1: running, listening on port ${port}.]`,
    ...Array(4).fill("No new output.\n[Job 1: stopped.]"),
    "There is no job 2. The jobs are: 1.",
  ]);
});

scenario("a child left behind becomes a job that ends with the session", async (s) => {
  const [result] = await s.calls([["bash", { command: "sleep 60 & echo $! > pid; echo left" }]]);
  assert.match(result!, /^left\n\[Background job 1: running/);
  await until("the child to end", () => !isRunning(s.read("pid")!));
});

scenario("a server in the foreground times out with its port and the remedy", async (s) => {
  const port = freePort();
  const [result] = await s.calls([["bash", { command: serverOn(port), timeout: 3 }]]);
  assert.match(result!, new RegExp(`listening on port ${port}: start a server with background`));
});

scenario("each command records the paths that it changed, and no others", async (s) => {
  s.repository({
    "clean": "1",
    "dirty": "1",
    "mine": "1",
    "gone": "1",
    "back": "1",
    ".gitignore": "*.log\n",
    "sub/x": "",
  });
  s.write({ "dirty": "2", "mine": "2", "back": "2" });
  s.cwd = s.path("sub");
  const commands = {
    "cd ..; echo 3 > clean; echo 33 > dirty; rm gone; echo > 'sub/né w'; echo > a.log; git checkout -q back": [
      "back",
      "clean",
      "dirty",
      "gone",
      "sub/né w",
    ],
    "git add -A ..; git commit -qm all": [],
    "echo 4 > x; git commit -qam x": ["sub/x"],
  };
  s.serve(Object.keys(commands).map((command) => call("bash", { command })));
  const { driver, files_changed } = await s.turn();
  assert.deepEqual(driver.all("tool.finished").map(({ changed }) => changed.sort()), Object.values(commands));
  assert.equal(files_changed.length, 6);
});

scenario("changes are seen in a repository that the turn itself began", async (s) => {
  s.serve([
    call("bash", { command: "git init -q" }),
    call("bash", { command: "echo > a; git add a; git commit -qm first" }),
  ]);
  assert.deepEqual((await s.turn()).files_changed, ["a"]);
});

scenario("a command that only opens an editor is refused at once", async (s) => {
  const results = await s.calls(
    ["vim a.txt", "cd . && nano a.txt", "echo vim a.txt"].map((command) => ["bash", { command }]),
  );
  assert.deepEqual(results.map((result) => result.includes("needs a terminal")), [true, true, false]);
});
