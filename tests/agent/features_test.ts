import assert from "node:assert/strict";
import { scenario } from "../support/scratch.ts";
import { call, type Reply, say } from "../support/scripted_model.ts";

const WRITE = { path: "a.txt", content: "new\n" };
const CASES: [mechanism: string, what: string, replies: Reply[]][] = [
  ["calls", "a call as text", [say(`<tool_call>${JSON.stringify({ name: "write", arguments: WRITE })}</tool_call>`)]],
  ["calls", "another agent's names", [call("write_file", { file_path: "a.txt", text: "new\n" })]],
  ["edits", "an edit that misses by blanks", [call("edit", { path: "a.txt", old: "old  \n", new: "new\n" })]],
  ["recovery", "an empty reply", [say(""), call("write", WRITE)]],
];

for (const [mechanism, what, replies] of CASES) {
  scenario(`${what} comes to nothing without "${mechanism}"`, async (s) => {
    for (const [without, expected] of [[mechanism, "old\n"], ["", "new\n"]] as const) {
      s.write({ "a.txt": "old\n" });
      s.env.KOLK_WITHOUT = without;
      s.serve(replies);
      await s.turn();
      assert.equal(s.read("a.txt"), expected);
    }
  });
}

scenario('a syntax error goes unreported without "syntax"', async (s) => {
  s.env.KOLK_WITHOUT = "Syntax, check";
  assert.deepEqual(await s.calls([["write", { path: "a.json", content: "{" }]]), ["Created a.json (1 line)."]);
});

scenario("a name that is no mechanism is bad usage", async (s) => {
  s.env.KOLK_WITHOUT = "edit";
  const { code, stderr } = await s.prompt("Go");
  assert.equal(code, 2);
  assert.match(stderr, /Unknown feature "edit" in KOLK_WITHOUT.*edits/);
});
