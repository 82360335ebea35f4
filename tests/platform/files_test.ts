import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { writeAtomically } from "../../src/platform/files.ts";
import { scenario } from "../support/scratch.ts";

scenario("a write clears away the drafts of killed writers, and no other", async (s) => {
  const { child, done } = s.spawn(["true"]);
  await done;
  const kept = [`.kolk-${Deno.pid}_abcd1234.tmp`, ".kolk-notes.tmp"];
  for (const name of [...kept, `.kolk-${child.pid}_abcd1234.tmp`]) s.write({ [name]: "half" });
  writeAtomically(s.path("a.txt"), "whole");
  assert.deepEqual(readdirSync(s.project).sort(), [...kept, "a.txt"]);
});
