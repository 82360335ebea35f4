import assert from "node:assert/strict";
import { AUTO, type Driver, freePort, isRunning, KOLK, until } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";
import { confined, outcomeOf, python, run, shellIn } from "./support.ts";

const STUBBORN_CHILD = `set -m; sh -c 'trap "" TERM; echo $$ > pid; sleep 60' & echo so-far; wait`;
const answer = async (driver: Driver, line: string) => JSON.stringify(await driver.command(line));

/** Runs a program on a kernel that seems to lack one system call. */
const WITHOUT_CALL = `import ctypes, os, struct, sys
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, int(sys.argv[1])), (6, 0, 0, 0x50026), (6, 0, 0, 0x7fff0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0 and libc.prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(code))) == 0
os.execv(sys.argv[2], sys.argv[2:])`;

confined(
  "a confined command has no terminal or input, and gives its output in order and its exit code",
  {},
  async (s) => {
    const shell = shellIn(s, true);
    const command = "cat; echo out; echo err >&2; (: </dev/tty) 2>/dev/null || echo né; yes | head -1; exit 3";
    assert.deepEqual(await run(shell, command), { code: 3, output: "out\nerr\nné\ny" });
    assert.equal((await run(shell, "kill -9 $$")).code, 137);
    assert.match((await run(shell, "seq 1 500000")).output, /^1\n2\n[^]*\n499999\n500000$/);
    const together = await Promise.all([1, 2, 3].map((n) => run(shell, `echo ${n}; exit ${n}`)));
    assert.deepEqual(together, [1, 2, 3].map((n) => ({ code: n, output: String(n) })));
  },
);

confined("a confined command that cannot start says why", {}, async (s) => {
  const shell = shellIn(s, true);
  await run(shell, "true");
  Deno.removeSync(s.project);
  await assert.rejects(shell.start("true"), /Cannot start a command in .*project/);
});

confined("the temp folder is private, lasts for the session, and goes with it", {}, async (s) => {
  const shell = shellIn(s, true);
  const { output: temp } = await run(shell, 'cd "$TMPDIR"; mkdir a; echo kept > a/b; chmod 500 a; pwd');
  assert.equal(Deno.statSync(temp).mode! & 0o777, 0o700);
  assert.equal((await run(shell, 'cat "$TMPDIR/a/b"')).output, "kept");
  await shell.close();
  assert.deepEqual([...Deno.readDirSync(s.env.TMPDIR!)], []);
});

confined("what appears in the home later is readable unless it is a credential, and jobs go on", {}, async (s) => {
  const shell = shellIn(s, true);
  const job = await shell.start("until test -e go; do sleep 0.05; done; echo still here");
  s.write({ "../home/later": "plain", "../home/.aws/credentials": "secret" });
  assert.match(
    (await run(shell, "cat ~/later ~/.aws/credentials; touch go")).output,
    /^plaincat: .*(denied|permitted)$/,
  );
  assert.deepEqual(await outcomeOf(job), { code: 0, output: "still here" });
});

confined("a command that kills the launcher is ended, and the next is confined again", { linux: true }, async (s) => {
  const shell = shellIn(s, true);
  const { code, output } = await run(shell, "echo $$ > pid; kill -9 $PPID; sleep 60");
  assert.deepEqual([code, /launcher exited/.test(output)], [137, true]);
  await until("the command to end", () => !isRunning(s.read("pid")!));
  assert.match((await run(shell, "touch ~/new")).output, /denied/);
});

confined("a timeout ends all of a confined command", {}, async (s) => {
  const [result] = await s.calls([["bash", { command: STUBBORN_CHILD, timeout: 2 }]], { sandbox: true });
  assert.match(result!, /^so-far\n[^]*Timed out after 2 s/);
  await until("the child to end", () => !isRunning(s.read("pid")!));
});

confined("a confined job names its port, and a later command can end it", { programs: ["python3"] }, async (s) => {
  const shell = shellIn(s, true);
  const port = freePort();
  const serve = python(`import socket; socket.create_server(("127.0.0.1", ${port})).accept()`);
  const job = await shell.start(`echo $$ > pid; exec ${serve}`);
  await until("the port", async () => (await job.ports()).includes(port));
  if (Deno.build.os === "linux") await run(shell, "kill $(cat pid)");
  else await job.stop();
  assert.equal((await outcomeOf(job)).code, 143);
});

confined("no confined command, and no launcher, outlives kolk after SIGKILL", {}, async (s) => {
  s.serve([call("bash", { command: `echo $PPID > parent; ${STUBBORN_CHILD}` })]);
  const kolk = s.spawn([...KOLK, ...s.flags, ...AUTO, "--sandbox", "-p", "Go"]);
  const pids = [await until("the command", () => s.read("pid")), s.read("parent")!];
  assert.ok(pids.every(isRunning));
  kolk.child.kill("SIGKILL");
  await until("them to end", () => !pids.some(isRunning));
});

for (const [number, cause] of [["444", /no Landlock/], ["446", /refused to apply the Landlock rules/]] as const) {
  confined(`nothing runs where system call ${number} is missing`, { linux: true, programs: ["python3"] }, async (s) => {
    const server = s.serve([call("bash", { command: "touch ran" })]);
    const kolk = (...args: string[]) =>
      s.spawn(["python3", "-c", WITHOUT_CALL, number, ...KOLK, ...s.flags, ...AUTO, ...args]).done;
    for (const args of [["--sandbox", "-p", "Go"], ["-p", "/sandbox on"]]) {
      const { code, stderr } = await kolk(...args);
      assert.match(stderr, cause);
      assert.equal(code, 2);
    }
    assert.deepEqual([server.requests.length, s.read("ran")], [0, null]);
  });
}

confined("/sandbox turns it on and off, and names the jobs that it does not hold", {}, async (s) => {
  s.settings({ sandbox: { enabled: false, network: "Deny", writable: ["~/out"], unknown: 1 } });
  s.write({ "../home/out/old": "" });
  const touch = (name: string) => [call("bash", { command: `touch ~/${name}` }), say("Done.")];
  s.serve([call("bash", { command: "sleep 60", background: true }), say("Up."), ...touch("on"), ...touch("off")]);
  const driver = await s.open();
  assert.match(await answer(driver, "/sandbox"), /Sandbox: off/);
  assert.match(await answer(driver, "/sandbox maybe"), /Use on or off/);
  await driver.turn("Start a job");
  assert.match(
    await answer(driver, "/sandbox on"),
    /Sandbox: on.*job 1 .*not sandboxed.*Writable:.*project.*home\/out.*Network: denied.*Limits:/,
  );
  await driver.turn("Touch");
  assert.match(await answer(driver, "/sandbox off"), /Sandbox: off/);
  await driver.turn("Touch");
  assert.deepEqual([s.read("../home/on"), s.read("../home/off")], [null, ""]);
});

confined("/sandbox on stays off in a project that the sandbox would hide", {}, async (s) => {
  Deno.mkdirSync(s.cwd = s.path("../home/.ssh"));
  const driver = await s.open();
  assert.match(await answer(driver, "/sandbox on"), /cannot confine.*which is hidden/);
  assert.match(await answer(driver, "/sandbox"), /Sandbox: off/);
});

confined("a network setting that is neither allow nor deny is refused", {}, async (s) => {
  s.settings({ sandbox: { network: "off" } });
  await assert.rejects(s.open(), /sandbox.*deny/);
});

confined("only a sandbox that is on allows commands, or explains their failure", {}, async (s) => {
  const [on, off] = [shellIn(s, { autoAllow: true }), shellIn(s, false)];
  assert.deepEqual([on, off, shellIn(s, true)].map(({ sandbox }) => sandbox.allowsCommands), [true, false, false]);
  const { output } = await run(on, "touch ~/new");
  assert.match(on.sandbox.explain(output)!, /sandbox.*\$TMPDIR/);
  assert.deepEqual([on.sandbox.explain("1 test failed"), off.sandbox.explain(output)], [undefined, undefined]);
});

confined("a helper program is confined while commands are, and gives only its standard output", {}, async (s) => {
  const script = ["-c", "echo out; echo err >&2; touch $0"];
  const [on, off] = [shellIn(s, true), shellIn(s, false)];
  assert.equal(await on.capture("sh", [...script, "inside"]), "out\n");
  assert.equal(await on.capture("sh", [...script, "../outside"]), undefined);
  assert.equal(await off.capture("sh", [...script, "../outside"]), "out\n");
});

confined("what is sent while /sandbox on makes it ready comes after it", {}, async (s) => {
  const changed = await s.open();
  assert.match(await answer(changed, "/sandbox"), /Sandbox: off/);
  await Promise.all([changed.command("/sandbox on"), changed.command("/sandbox off")]);
  assert.match(await answer(changed, "/sandbox"), /Sandbox: off/);

  s.serve([call("bash", { command: "touch inside ../outside" })]);
  const hasty = await s.open();
  const switching = hasty.command("/sandbox on");
  await hasty.command("/mode");
  await hasty.session.send({ type: "turn.start", data: { prompt: "Go" } });
  await switching;
  assert.deepEqual([s.read("inside"), s.read("../outside")], ["", null]);
});

confined("the file tools keep to the sandbox's bounds, whatever the rules allow", {}, async (s) => {
  s.write({ "../home/.bashrc": "mine", "../out/keep": "" });
  s.settings({ sandbox: { writable: ["../out"] }, security: { allowRules: ["allow write(~/**)"] } });
  Deno.symlinkSync(s.home, s.path("link"));
  const results = await s.calls([
    ["write", { path: "~/new", content: "x" }],
    ["edit", { path: "link/.bashrc", old: "mine", new: "x" }],
    ["read", { path: "~/.kolk/settings.json" }],
    ["read", { path: "~/.bashrc" }],
    ["write", { path: "a", content: "x" }],
    ["write", { path: "../out/b", content: "x" }],
  ]);
  assert.deepEqual(results.map((result) => /sandbox does not allow/.test(result)), [
    true,
    true,
    true,
    false,
    false,
    false,
  ]);
  assert.deepEqual(["../home/new", "../home/.bashrc", "a", "../out/b"].map((name) => s.read(name)?.trim()), [
    undefined,
    "mine",
    "x",
    "x",
  ]);
});
