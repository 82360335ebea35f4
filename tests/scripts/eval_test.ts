import assert from "node:assert/strict";
import { grade } from "../../scripts/eval/grade.ts";
import { readResults } from "../../scripts/eval/results.ts";
import { loadTasks, selectTasks } from "../../scripts/eval/tasks.ts";
import { piTrace } from "../../scripts/eval/trace.ts";
import { Workspace } from "../../scripts/eval/workspace.ts";
import { evaluate } from "../support/eval.ts";
import { isInstalled, isRunning, scenario, type Scratch, until } from "../support/scratch.ts";
import { call, fail, type Reply, say, type Seen } from "../support/scripted_model.ts";

const QUESTION = "py-which-port";
const SCRIPT = "sh-count-errors";

function scenarioWithTools(name: string, body: (scratch: Scratch) => Promise<void>) {
  scenario(name, body, !["python3", "bash"].every(isInstalled));
}

/** Makes this call when asked for the script, and otherwise gives this answer. */
function model(first: Reply, answer: string) {
  return ({ body }: Seen) => {
    const last = body.messages.at(-1);
    return last.role === "user" && last.content.includes("count-errors.sh") ? first : say(answer);
  };
}

Deno.test("a third of the tasks are frozen, and every kind is in both sets", () => {
  const [tuning, frozen] = [selectTasks("tuning"), selectTasks("frozen")];
  assert.deepEqual([tuning.length, frozen.length], [14, 7]);
  for (const set of [tuning, frozen]) assert.equal(new Set(set.map(({ kind }) => kind)).size, 7);
});

for (const task of loadTasks()) {
  scenario(`the grader of ${task.id} fails the untouched project and passes the solution`, async (scratch) => {
    const workspace = await Workspace.in(scratch.root);
    await workspace.reset(task.files);
    // For a question, reciting the whole project must not pass either.
    assert.equal((await grade(task, Object.values(task.files).join("\n"), workspace)).pass, false);
    await workspace.reset(task.files);
    const solved = await workspace.shell(task.solve);
    assert.equal(solved.code, 0, solved.output);
    const { pass, output } = await grade(task, solved.output, workspace);
    assert.ok(pass, output);
  }, !task.needs.every((program) => program === "deno" || isInstalled(program)));
}

scenarioWithTools("a solution fails if it guts the tests, and an answer if files changed", async (scratch) => {
  const workspace = await Workspace.in(scratch.root);
  const cases = [["py-rename", "sub self.assertEqual print test_invoice.py", /lost/], [
    QUESTION,
    ": >new",
    /changed/,
  ]] as const;
  for (const [id, damage, reason] of cases) {
    const task = selectTasks("tuning", [id])[0]!;
    await workspace.reset(task.files);
    const { pass, output } = await grade(task, (await workspace.shell(task.solve + damage)).output, workspace);
    assert.equal(pass, false);
    assert.match(output, reason);
  }
});

scenarioWithTools("eval records passes and failures, and resumes after a torn line", async (scratch) => {
  const write = call("write", { path: "scripts/count-errors.sh", content: 'grep -c ERROR "$1"\n' });
  scratch.env.KOLK_API_KEY = "the-key";
  const server = scratch.serve(model(write, "Port 80."));
  const tasks = ["--task", `${QUESTION},${SCRIPT}`];
  const first = await evaluate(scratch, ...tasks);
  assert.equal(first.code, 0, first.stderr);
  assert.match(first.stdout, /FAIL +kolk +run 1 +py-which-port.*\npass +kolk +run 1 +sh-count-errors.* 1 of 1 calls/);
  assert.match(first.stdout, /\| kolk \| 1 \| 1 of 2 \| 0 \| 1 \| 1 \|/);
  assert.match(scratch.read(`out/tuning/kolk/${SCRIPT}.1.txt`)!, /\[call\] write[^]*\[result: ok[^]*\+grep -c/);
  assert.match(scratch.read(`out/tuning/kolk/${QUESTION}.1.txt`)!, /Port 80[^]*the answer lacks/);
  assert.equal(server.requests[0]!.headers.get("authorization"), "Bearer the-key");

  scratch.write({ "out/results.jsonl": scratch.read("out/results.jsonl")!.slice(0, -20) });
  const resumed = await evaluate(scratch, ...tasks);
  assert.doesNotMatch(resumed.stdout, /py-which-port/);
  assert.deepEqual(readResults(scratch.path("out")).map(({ task }) => task), [QUESTION, SCRIPT]);

  const refused = await evaluate(scratch, ...tasks, "--window", "4096");
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, /--window 16384, not 4096/);

  await evaluate(scratch, "--task", SCRIPT, "--agent", "bare");
  assert.match((await evaluate(scratch, "--report")).stdout, /\| bare \| 1 \| 1 of 1 .*\n\| kolk \| 1 \| 1 of 2 /);
});

scenarioWithTools("the time limit ends the agent and its commands, and what is on disk is graded", async (scratch) => {
  const command = `echo 'grep -c ERROR "$1"' >scripts/count-errors.sh; echo $$ >${scratch.path("pid")}; exec sleep 99`;
  scratch.serve(model(call("bash", { command }), "OK"));
  const { stdout, stderr } = await evaluate(scratch, "--task", SCRIPT, "--time-limit", "6");
  assert.match(stdout, /pass .* timed out/, stdout + stderr);
  await until("the command to end", () => !isRunning(scratch.read("pid")!));
});

scenarioWithTools("a server that refuses the warm-up stops the run, and nothing is recorded", async (scratch) => {
  scratch.serve(() => fail(401, "bad key"));
  const { code, stderr } = await evaluate(scratch, "--task", SCRIPT);
  assert.equal(code, 1);
  assert.match(stderr, /kolk got no reply/);
  assert.deepEqual(readResults(scratch.path("out")), []);
});

scenario("bad usage of eval exits 2 with one line", async (scratch) => {
  for (const args of [["--agent", "x"], ["--task", "x"], ["--without", "x"], ["--runs", "0"], ["--local"]]) {
    const { code, stderr } = await evaluate(scratch, ...args);
    assert.deepEqual([code, stderr.trim().split("\n").length], [2, 1], stderr);
  }
});

Deno.test("pi's calls count as having run only when they did", () => {
  const reply = (...content: unknown[]) => ({ type: "message_end", message: { role: "assistant", content } });
  const events = [
    reply({ type: "toolCall" }, { type: "toolCall" }),
    { type: "tool_execution_start", toolName: "read", args: {} },
    { type: "tool_execution_end", isError: true, result: { content: [{ type: "text", text: "no path" }] } },
    { type: "tool_execution_start", toolName: "read", args: { path: "a" } },
    { type: "tool_execution_end", isError: false, durationMs: 0, result: { content: [] } },
    reply({ type: "text", text: "Done." }),
  ];
  const { answer, callsMade, callsRan } = piTrace(events.map((event) => JSON.stringify(event)).join("\n"));
  assert.deepEqual([answer, callsMade, callsRan], ["Done.", 2, 1]);
});
