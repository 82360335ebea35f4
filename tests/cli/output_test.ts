import assert from "node:assert/strict";
import { AUTO, KOLK, scenario, scenarioWithPython, type Scratch, until } from "../support/scratch.ts";
import { call, delta, raw, say } from "../support/scripted_model.ts";

const JSON_FORMAT = ["--output-format", "json"];
const LONG = Array.from({ length: 15_000 }, (_, index) => `line ${index}\n`).join("");
const longAnswer = () => raw(delta({ content: LONG }, "stop"), "data: [DONE]\n\n");

function summary({ code, stdout }: { code: number; stdout: string }) {
  const { session, status, reason } = JSON.parse(stdout);
  assert.ok(reason);
  return [code, status, session];
}

/** Runs kolk with a reader that takes the first byte of stdout and no more. */
async function withStalledReader(s: Scratch, ...args: string[]) {
  const reader = `
import os, subprocess, sys
kolk = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
os.read(kolk.stdout.fileno(), 1)
with open("pid", "w") as file: file.write(str(kolk.pid))
sys.exit(kolk.wait())`;
  s.write({ pid: "" });
  const { done } = s.spawn(["python3", "-c", reader, ...KOLK, ...s.flags, ...args, "-p", "Go"]);
  return { done, pid: Number(await until("the answer", () => s.read("pid"))) };
}

scenario("json: a run that ends before its turn prints the object too, unless it is bad usage", async (s) => {
  s.serve([]);
  const owner = await s.open();
  await owner.turn("Hi");
  assert.deepEqual(summary(await s.prompt("Hi", "-r", ...JSON_FORMAT)), [1, "failed", owner.session.id]);
  const waiting = s.spawn([...KOLK, ...JSON_FORMAT, "--timeout", "0.1", "-p", "-"], null);
  assert.deepEqual(summary(await waiting.done), [3, "stopped", null]);

  const reading = s.spawn([...KOLK, ...JSON_FORMAT, "-p", "-"], null);
  // More than a pipe holds, so this returns only once kolk is reading.
  await reading.input.write(new Uint8Array(500_000).fill(97));
  reading.child.kill("SIGINT");
  assert.deepEqual(summary(await reading.done), [130, "interrupted", null]);

  assert.equal((await s.prompt("Hi", "-s", "nope", ...JSON_FORMAT)).stdout, "");
  s.env.KOLK_HOME = s.path("../damaged");
  s.write({ "../damaged/kolk.db": "not a database ".repeat(99) });
  assert.deepEqual(summary(await s.prompt("Hi", ...JSON_FORMAT)), [1, "failed", null]);
});

scenarioWithPython("a slow reader of a non-blocking pipe gets the whole answer", async (s) => {
  s.serve(longAnswer, { window: 1_000_000 });
  const reader = `
import os, subprocess, sys, time
source, sink = os.pipe()
os.set_blocking(sink, False)
kolk = subprocess.Popen(sys.argv[1:], stdout=sink)
os.close(sink)
for data in iter(lambda: os.read(source, 8000), b""):
    sys.stdout.buffer.write(data)
    time.sleep(0.01)
sys.exit(kolk.wait())`;
  const { code, stdout } = await s.spawn(["python3", "-c", reader, ...KOLK, ...s.flags, "-p", "Go"]).done;
  assert.deepEqual([code, stdout.length, stdout === LONG], [0, LONG.length, true]);
});

scenarioWithPython("a stalled reader holds up neither a signal nor --timeout", async (s) => {
  s.serve(longAnswer, { window: 1_000_000 });
  const { done, pid } = await withStalledReader(s);
  Deno.kill(pid, "SIGTERM");
  assert.equal((await done).code, 143);
  assert.equal((await (await withStalledReader(s, "--timeout", "1")).done).code, 3);
});

scenario("the end of a command's output goes to stderr, and keeps its place in a shared pipe", async (s) => {
  s.serve([call("bash", { command: "seq 9" }), call("bash", { command: "echo broken; exit 3" }), say("All green.")]);
  const { stdout } = await s.spawn(["sh", "-c", '"$@" 2>&1', "sh", ...KOLK, ...s.flags, ...AUTO, "-p", "Go"]).done;
  assert.match(stdout, /seq 9\n {2}│ …\n {2}│ 5\n[^]*│ 9\n→ .*\n {2}│ broken\n {2}✗ Exit code 3\.\n[^]*All green\.\n/);
});

scenario("a refusal shows the user its cause, and only the model its instructions", async (s) => {
  const server = s.serve([call("bash", { command: "touch ran" })]);
  const { code, stderr } = await s.prompt("Go");
  const [cause, instructions] = server.results[0].split("\n\n");
  assert.deepEqual([code, stderr.split("\n")[1]], [4, `  ✗ ${cause}`]);
  assert.match(instructions, /tell the user/);
});

scenario("piped bytes that are not UTF-8 are replaced, with a warning", async (s) => {
  const server = s.serve([]);
  const piped = (stdin: string | Uint8Array) => s.spawn([...KOLK, ...s.flags], stdin).done;
  const { code, stderr } = await piped(Uint8Array.of(99, 97, 102, 0xe9));
  assert.deepEqual([code, server.messages[1].content], [0, "caf\ufffd"]);
  assert.match(stderr, /not UTF-8/);
  assert.equal((await piped("caf\ufffd")).stderr, "");
});

scenario("a slash command that is cut short ends as a turn would", async (s) => {
  s.repository({ "a.txt": "1\n" });
  s.write({ "a.txt": "2\n" });
  await s.spawn(["git", "add", "a.txt"]).done;
  s.serve(() => ({ text: "Change", stop: "hang" }));
  const command = [...KOLK, ...s.flags, "-p", "/commit", ...JSON_FORMAT];
  const waiting = s.spawn(command);
  await until("the request", () => s.server.requests.length > 0);
  waiting.child.kill("SIGINT");
  assert.deepEqual(summary(await waiting.done).slice(0, 2), [130, "interrupted"]);
  assert.deepEqual(summary(await s.spawn([...command, "--timeout", "2"]).done).slice(0, 2), [3, "stopped"]);
});

scenario("/doctor that is cut short reports no findings", async (s) => {
  const silent = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  s.after(() => silent.close());
  s.env.OLLAMA_HOST = `127.0.0.1:${silent.addr.port}`;
  const { code, stdout } = await s.kolk("-p", "/doctor", "--timeout", "1");
  assert.deepEqual([code, stdout], [3, ""]);
});
