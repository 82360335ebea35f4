import assert from "node:assert/strict";
import { AUTO, freePort, KOLK, scenario, scenarioWithPython } from "../support/scratch.ts";
import { call, fail, say } from "../support/scripted_model.ts";

const WRITE = { text: "Writing it.", ...call("write", { path: "a.txt", content: "a" }) };

function assertOneLine({ code, stderr }: { code: number; stderr: string }, wanted: number, words: RegExp) {
  assert.match(stderr, /^kolk: [^\n]+\n$/);
  assert.match(stderr, words);
  assert.equal(code, wanted);
}

scenario("text: stdout has the answer alone, and progress goes to stderr", async (s) => {
  s.serve([WRITE, { text: "Half", stop: "close" }, { reasoning: "Hm.", text: "Wrote it." }]);
  const { code, stdout, stderr } = await s.prompt("Write", ...AUTO);
  assert.deepEqual([code, stdout], [0, "Wrote it.\n"]);
  assert.match(stderr, /Writing it\.\n→ write a\.txt\n[^]*Changed: a\.txt\nCheck: unverified: .*\n$/);
});

scenario("json: one object, with paths from the project's root, also when the turn fails", async (s) => {
  s.repository({ "sub/keep": "" });
  s.cwd = s.path("sub");
  s.serve([WRITE, say("Wrote it."), fail(400, "no")]);
  const { session, usage, ...rest } = JSON.parse((await s.prompt("Write", ...AUTO, "--output-format", "json")).stdout);
  const check = { state: "unverified", note: rest.check.note };
  assert.deepEqual(rest, { status: "ok", result: "Wrote it.", files_changed: ["sub/a.txt"], check });
  assert.deepEqual([Object.keys(usage), usage.output_tokens], [["input_tokens", "output_tokens", "cost_usd"], 14]);
  assert.equal(JSON.parse((await s.kolk("sessions", "--output-format", "json")).stdout)[0].id, session);
  const failed = await s.prompt("Again", "-s", session, "--output-format", "json");
  assert.deepEqual([failed.code, JSON.parse(failed.stdout).status], [1, "failed"]);
  assert.equal(s.git("status", "--porcelain", "--ignored"), "?? sub/a.txt\n");
});

scenario("stream-json: one event a line, from start to end", async (s) => {
  s.serve([call("list", {}), say("Hi")]);
  const events = (await s.prompt("Look", "--output-format", "stream-json")).stdout.trim().split("\n").map((line) =>
    JSON.parse(line)
  );
  assert.deepEqual(Object.keys(events[0]), ["v", "seq", "ts", "session", "turn", "type", "data"]);
  assert.deepEqual(events.map(({ type }) => type), [
    ...[
      "session.started",
      "turn.started",
      "usage.reported",
      "message.completed",
      "tool.requested",
      "tool.started",
      "tool.finished",
    ],
    ...["message.delta", "usage.reported", "message.completed", "turn.finished", "session.ended"],
  ]);
});

scenario("exit 4 names what was refused and how to allow it; --allow does", async (s) => {
  s.serve([WRITE, say("Could not."), WRITE]);
  const refused = await s.prompt("Write");
  assert.deepEqual([refused.code, refused.stdout, s.read("a.txt")], [4, "Could not.\n", null]);
  assert.match(refused.stderr, /write a\.txt.*-P auto-approve/);
  assert.deepEqual([(await s.prompt("Write", "--allow", "write(*.txt)")).code, s.read("a.txt")], [0, "a"]);
});

scenario("--timeout stops a silent model, or a pipe that never ends, with exit 3", async (s) => {
  s.serve([{ stop: "hang" }]);
  const { code, stdout } = await s.prompt("Go", "--timeout", "0.5", "--output-format", "json");
  assert.deepEqual([code, JSON.parse(stdout).status], [3, "stopped"]);
  assertOneLine(await s.spawn([...KOLK, "--timeout", "0.2", "-p", "-"], null).done, 3, /--timeout/);
});

scenarioWithPython("piped input is the prompt or is appended to it, however slow the pipe", async (s) => {
  const server = s.serve([]);
  const piped = (stdin: string | Uint8Array | null, ...args: string[]) =>
    s.spawn([...KOLK, ...s.flags, ...args], stdin);
  const slow = s.spawn([
    "sh",
    "-c",
    '{ sleep 4; printf "\\251 ä\\303"; } | "$@"',
    "sh",
    ...KOLK,
    ...s.flags,
    "-p",
    "Slow",
  ]);
  const onSocket = "import socket,subprocess,sys; a,b=socket.socketpair(); subprocess.run(sys.argv[1:],stdin=a)";
  const silent = s.spawn(["python3", "-c", onSocket, ...KOLK, ...s.flags, "-p", "Silent"]);
  const late = piped(null, "-p", "-");
  await piped("\ufeffa\r\nb", "-p", "Explain").done;
  await piped("Alone").done;
  assert.match((await silent.done).stderr, /No input on stdin after 3 s/);
  await slow.done;
  await late.input.write(new TextEncoder().encode("Late"));
  await late.input.close();
  assert.match((await late.done).stderr, /Waiting for stdin/);
  assert.deepEqual(server.requests.map(({ body }) => body.messages[1].content).sort(), [
    "Alone",
    "Explain\n\na\nb",
    "Late",
    "Silent",
    "Slow\n\n ä",
  ]);
  assertOneLine(await piped(" \n").done, 2, /No prompt given/);
  assertOneLine(await piped(Uint8Array.of(1, 0), "-p", "Look").done, 2, /not UTF-8 text/);
  assertOneLine(await piped("x".repeat(10_000_001), "-p", "Look").done, 2, /over 10.0 MB/);
});

scenario("help, the version and slash commands need no model, and help needs no sound settings", async (s) => {
  assert.match((await s.kolk("-p", "/jobs")).stdout, /^No background jobs.\n$/);
  assert.match(JSON.parse((await s.kolk("--output-format", "json", "-p", "/help")).stdout).result, /\/jobs/);
  s.settings("{ broken");
  assert.match((await s.kolk("--version")).stdout, /^kolk \d+\.\d+\.\d+\n$/);
  assert.match((await s.kolk("help", "all")).stdout, /kolk sessions[^]*--base-url <url>[^]*\/effort[^]*Exit codes/);
  assert.deepEqual(s.server.lookups, []);
});

scenario("bad input gets one line with its remedy", async (s) => {
  const port = freePort();
  assertOneLine(await s.kolk("--modle", "x"), 2, /Did you mean.*--model/);
  assertOneLine(await s.kolk("-p", "/nope"), 2, /\/help/);
  assertOneLine(await s.kolk("-r", "-p", "Hi"), 2, /no session to resume/);
  assertOneLine(await s.kolk("--base-url", "ftp://x", "-p", "Hi"), 2, /--base-url/);
  assertOneLine(
    await s.kolk("--base-url", `127.0.0.1:${port}`, "-p", "Hi"),
    1,
    new RegExp(`127.0.0.1:${port}.*Start that server`),
  );
  assertOneLine(await s.kolk("-p", "Hi"), 1, /is not Ollama.*--base-url/);
  s.env.OLLAMA_HOST = `:${port}`;
  assertOneLine(await s.kolk("-p", "Hi"), 1, /ollama serve/);
  s.env.KOLK_HOME = s.path("../damaged");
  s.write({ "../damaged/kolk.db": "not a database ".repeat(99) });
  assertOneLine(await s.kolk("-p", "Hi"), 1, /kolk\.db.*Move it aside/);
  assert.equal(s.read("../damaged/kolk.db"), "not a database ".repeat(99));
  s.env.KOLK_HOME = s.path("../damaged/kolk.db");
  assertOneLine(await s.kolk("-p", "Hi"), 1, /KOLK_HOME/);
});

scenario("a disk that fills fails the turn in one line, and what was stored resumes", async (s) => {
  const server = s.serve([
    say("Kept."),
    say(Array.from({ length: 20_000 }, (_, index) => index).join()),
    say("Still here."),
  ]);
  await s.prompt("Marmalade");
  const limited = ["bash", "-c", 'trap "" XFSZ; ulimit -f 90; exec "$@"', "bash"];
  const full = await s.spawn([...limited, ...KOLK.toSpliced(2, 0, "--no-code-cache"), "-r", "-p", "More"]).done;
  assertOneLine(full, 1, /disk is full.*Free some space/);
  assert.equal((await s.prompt("Again", "-r")).stdout, "Still here.\n");
  assert.deepEqual(server.messages.slice(1, 3).map(({ content }) => content), ["Marmalade", "Kept."]);
});

scenario("a reader that leaves ends the run quietly", async (s) => {
  s.serve((_, index) => call("bash", { command: `sleep 0.2; echo ${index}` }));
  const { stdout, stderr } = await s.spawn([
    "bash",
    "-c",
    '"$@" | head -n 1; echo "${PIPESTATUS[0]}"',
    "bash",
    ...KOLK,
    ...s.flags,
    ...AUTO,
    "--output-format",
    "stream-json",
    "-p",
    "Go",
  ]).done;
  assert.match(stdout, /session.started.*\n141\n$/);
  assert.doesNotMatch(stderr, /error|\n\s+at /i);
});

scenario("a proxy for the internet never sees a local model's traffic", async (s) => {
  const proxy = s.serve([]);
  s.env.HTTP_PROXY = s.env.http_proxy = proxy.origin;
  s.serve([say("Direct.")]);
  assert.equal((await s.prompt("Hi")).stdout, "Direct.\n");
  assert.deepEqual([proxy.requests, proxy.lookups], [[], []]);
});

scenario("first starts at once share one home", async (s) => {
  s.serve([]);
  const runs = await Promise.all([1, 2, 3, 4].map((n) => s.prompt(`Run ${n}`)));
  assert.deepEqual(runs.map(({ code }) => code), [0, 0, 0, 0]);
  assert.equal((await s.kolk("sessions")).stdout.match(/Run \d/g)!.length, 4);
});

scenario("--debug writes the session's events and says where", async (s) => {
  s.serve([]);
  const path = /debug log is (\S+jsonl)/.exec((await s.prompt("Marmalade", "--debug")).stderr)![1]!;
  assert.match(s.read(path)!, /session.started[^]*Marmalade[^]*session.ended/);
});

scenario("a resume does not inherit the --mode chat of a one-shot run, but keeps /mode chat", async (s) => {
  const server = s.serve([]);
  await s.prompt("One", "--mode", "chat");
  await s.prompt("Two", "-r");
  await s.prompt("/mode chat", "-r");
  await s.prompt("Three", "-r");
  assert.deepEqual(server.requests.map(({ body }) => Boolean(body.tools?.length)), [false, true, false]);
});
