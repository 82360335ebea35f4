import assert from "node:assert/strict";
import { parseHookOutput } from "../../src/extensions/hooks/output.ts";
import { matchedName, matchesTrigger } from "../../src/extensions/hooks/hook_config.ts";
import { namesOf } from "../../src/extensions/hooks/claude_format.ts";
import { scenario } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { decides, payloads, prints, RECORD, specific, withHooks, WRITE } from "./hooks_support.ts";

const updates = (updatedInput: object) => specific({ updatedInput });

Deno.test("an exit code and what was printed make one answer", () => {
  const deny = { hookSpecificOutput: { permissionDecision: "deny", permissionDecisionReason: "json" } };
  const cases: [code: number, stdout: string | object, expected: RegExp][] = [
    [0, "", /^$/],
    [0, "formatted 3 files", /^$/],
    [0, { files: 3 }, /^$/],
    [2, "", /^block=stderr$/],
    [2, { decision: "approve" }, /^block=stderr/],
    [2, deny, /^block=json$/],
    [1, "", /^failure=exited with 1: stderr$/],
    [1, deny, /^block=json$/],
    [0, { ...deny, decision: "approve" }, /^block=json/],
    [0, { decision: "block" }, /^block=No reason given/],
    [0, { Decision: "BLOCK", reason: "r", systemMessage: null }, /^block=r$/],
    [0, { decision: "approve" }, /^wish=allow$/],
    [0, { decision: "approve", hookSpecificOutput: { permissionDecision: "ask" } }, /^wish=ask$/],
    [0, { continue: false, stopReason: "enough" }, /^halt=enough$/],
    [0, `\ufeff\x1b[32mchecked\x1b[0m\r\n${JSON.stringify(deny, null, 2)}\r\n`, /^block=json$/],
    [0, `${JSON.stringify(deny)}\nchecked 3 files`, /^block=json$/],
    [0, { decision: "maybe" }, /^failure=.*decision/],
    [0, { ...deny, systemMessage: ["a list"] }, /^block=json failure=.*systemMessage/],
    [0, { decision: "block", reason: { line: 3 } }, /^block=.* failure=.*reason/],
    [0, { continue: false, stopReason: 7 }, /^halt=.* failure=.*stopReason/],
    [0, { decision: "approve", hookSpecificOutput: { updatedInput: "ls" } }, /^failure=.*updatedInput/],
    [0, "{'decision': 'block'}", /^failure=printed invalid JSON$/],
  ];
  for (const [code, printed, expected] of cases) {
    const stdout = typeof printed === "string" ? printed : JSON.stringify(printed);
    const { block, halt, permission: wish, context, failure } = parseHookOutput({ event: "PreToolUse", timeoutMs: 1 }, {
      code,
      stdout,
      stderr: "stderr\n",
    });
    const said = Object.entries({ block, halt, wish: wish?.outcome, context, failure }).filter(([, value]) => value);
    assert.match(said.map((entry) => entry.join("=")).join(" "), expected, `${code} ${stdout}`);
  }
});

Deno.test("a matcher finds a tool under any of its names, and an occasion only if it names one", () => {
  const tools: [matcher: string, tool: string, name?: string][] = [
    ["", "bash", "Bash"],
    ["*", "list", "LS"],
    ["exec", "bash", "exec"],
    ["bash", "bash", "bash"],
    ["Edit|Write", "write", "Write"],
    ["Read, Glob", "glob", "Glob"],
    ["Edit|Write", "todo"],
    ["Edit|Write", "read"],
    ["^Web.*", "fetch", "WebFetch"],
    ["(Todo|Notebook)W", "todo", "TodoWrite"],
    ["mcp__files__.*", "mcp__files__read", "mcp__files__read"],
    ["mcp__files", "mcp__files__read", "mcp__files__read"],
    ["mcp__file", "mcp__files__read"],
  ];
  for (const [matcher, tool, name] of tools) assert.equal(matchedName(matcher, namesOf(tool)), name, matcher);
  const matchers = ["", "*", "Bash", "startup|resume", "resume", "clear"];
  assert.deepEqual(matchers.filter((one) => matchesTrigger("SessionStart", one, "startup")), matchers.slice(0, 4));
  assert.ok(matchesTrigger("Stop", "resume", ""));
});

scenario("deny beats ask, ask beats allow and holds in full-auto, and allow spares the approval", async (s) => {
  const cases: [tier: "ask" | "full-auto", hooks: string[], told: RegExp][] = [
    ["full-auto", [decides("allow"), decides("ask"), decides("deny")], /^Refused.*because deny/],
    ["full-auto", [decides("allow"), decides("ask")], /^Refused. The call needs approval.*because ask/],
    ["full-auto", [decides("allow"), "echo No way >&2; exit 2"], /^Refused.*No way/],
    ["ask", ["true"], /^Refused. The call needs approval/],
    ["ask", [decides("allow")], /^Created/],
    ["ask", [prints({ decision: "approve" })], /^Created/],
  ];
  for (const [index, [tier, PreToolUse, told]] of cases.entries()) {
    s.settings(withHooks({ PreToolUse }));
    const [result] = await s.calls([["write", { path: `${index}.txt`, content: "x" }]], { tier });
    assert.match(result!, told);
    assert.equal(s.read(`${index}.txt`) !== null, result!.startsWith("Created"));
  }
});

scenario("no hook lifts the floor, a deny rule or planning", async (s) => {
  s.settings({
    ...withHooks({ PreToolUse: [decides("allow"), RECORD] }),
    security: { allowRules: ["deny write(no)"] },
  });
  s.write({ "../home/.ssh/id_rsa": "KEY" });
  const results = await s.calls([
    ["read", { path: "~/.ssh/id_rsa" }],
    ["write", { path: `${s.kolkHome}/new`, content: "x" }],
    ["write", { path: "no", content: "x" }],
    ["bash", { command: "touch made\nif (" }],
  ]);
  s.serve([WRITE]);
  await (await s.open()).turn("/plan Write it");
  assert.deepEqual([...results, ...s.server.results].filter((told) => !told.startsWith("Refused.")), []);
  assert.deepEqual(["../home/.kolk/new", "no", "made", "a.txt"].filter((name) => s.read(name) !== null), []);
  assert.equal(payloads(s).at(-1).permission_mode, "plan");
});

scenario("tool_input has both spellings, and tool_name is the name that matched", async (s) => {
  s.write({ "sub/a.txt": "one\n" });
  s.git("init", "-q");
  s.cwd = s.path("sub");
  s.settings(
    withHooks({ PreToolUse: [{ matcher: "Edit|Write", command: RECORD }, { matcher: "exec", command: RECORD }] }),
  );
  await s.calls([["read", { path: "a.txt" }], ["edit", { path: "a.txt", old: "one", new: "two" }], ["bash", {
    command: "true",
  }]]);
  const twins = { file_path: s.path("sub/a.txt"), old_string: "one", new_string: "two" };
  assert.deepEqual(payloads(s).map(({ tool_name, tool_input }) => [tool_name, tool_input]), [
    ["Edit", { path: "a.txt", old: "one", new: "two", ...twins }],
    ["exec", { command: "true" }],
  ]);
});

scenario("updatedInput counts in either spelling, whole or in part, and is checked and judged anew", async (s) => {
  const given = { path: "a", old: "one", new: "two", file_path: s.path("a"), old_string: "one", new_string: "two" };
  const cases: [changes: object[], files: string, told: RegExp][] = [
    [[{ new: "own" }], "own one", /^Edited/],
    [[{ file_path: s.path("b"), new_string: "other", description: "unknown here" }], "one other", /^Edited/],
    [[{ ...given, path: "b" }], "one two", /^Edited/],
    [[{ ...given, new_string: "whole" }], "whole one", /^Edited/],
    [[{ ...given, path: "b" }, { ...given, new_string: "both" }], "one both", /^Edited/],
    [[{ file_path: s.path("denied") }], "one one", /^Refused.*deny write/],
    [[{ file_path: `${s.kolkHome}/settings.json` }], "one one", /^Refused/],
    [[{ old_string: "" }], "one one", /^Invalid arguments/],
  ];
  for (const [changes, files, told] of cases) {
    s.write({ a: "one", b: "one", denied: "one" });
    s.settings({
      ...withHooks({ PreToolUse: changes.map(updates) }),
      security: { allowRules: ["deny write(denied)"] },
    });
    const [result] = await s.calls([["edit", { path: "a", old: "one", new: "two" }]]);
    assert.match(result!, told);
    assert.equal(`${s.read("a")} ${s.read("b")} ${s.read("denied")}`, `${files} one`, JSON.stringify(changes));
  }
});

scenario("after a call a block is only told, and continue: false stops the turn on either side", async (s) => {
  const halt = prints({ continue: false, stopReason: "Enough" });
  s.settings(withHooks({ PostToolUse: "echo Lint failed >&2; exit 2" }));
  assert.match(
    (await s.calls([["write", { path: "b.txt", content: "x" }]]))[0]!,
    /^Created[^]*reported a problem: Lint failed$/,
  );
  for (const [event, content] of [["PreToolUse", null], ["PostToolUse", "raw\n"]] as const) {
    s.settings(withHooks({ [event]: halt }));
    const server = s.serve([WRITE, call("list", {})]);
    const { status, reason } = await s.turn();
    assert.deepEqual(
      [status, reason, server.requests.length, s.read("a.txt")],
      ["stopped", "A hook stopped the turn: Enough", 1, content],
    );
  }
});

scenario("`if` narrows a hook to the calls that its rule matches", async (s) => {
  s.settings(
    withHooks({ PreToolUse: ["Bash(echo push *)", "Edit(*.ts)"].map((test) => ({ if: test, command: "exit 2" })) }),
  );
  const results = await s.calls([
    ["bash", { command: "echo pull" }],
    ["bash", { command: "true && echo push it" }],
    ["write", { path: "src/a.md", content: "x" }],
    ["write", { path: "src/a.ts", content: "x" }],
  ]);
  assert.deepEqual(results.map((told) => told.includes("A user hook blocked")), [false, true, false, true]);
});
