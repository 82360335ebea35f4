import assert from "node:assert/strict";
import { scenario } from "../support/scratch.ts";

scenario("no cut leaves half a character for the model", async (s) => {
  for (const lead of ["", "x"]) {
    s.write({ "wide.txt": `${lead}${"😀".repeat(40_000)} needle ${lead}${"😀".repeat(40_000)}\n` });
    const results = await s.calls([
      ["bash", { command: "cat wide.txt" }],
      ["bash", { command: "head -c 30002 wide.txt" }],
      ["bash", { command: "tail -c 30 wide.txt" }],
      ["read", { path: "wide.txt" }],
      ["grep", { pattern: "needle" }],
      ["edit", { path: "wide.txt", old: "no needle", new: "x" }],
    ], { window: 200_000 });
    for (const result of results) assert.ok(result.includes("😀") && !result.includes("\ufffd"), result.slice(-200));
  }
});
