import assert from "node:assert/strict";
import { type ProgramSystem, removeProgram, replaceProgram, siblingOf } from "../../src/platform/self_replace.ts";

/** A disk with the rules of Windows: a running program can be renamed, but not deleted or overwritten. */
function windows(stuck = "") {
  const files = new Map([["kolk.exe", "running"], ["draft.exe", "new"]]);
  const started: { args: string[]; env: Record<string, string> }[] = [];
  const system: ProgramSystem = {
    os: "windows",
    rename(from, to) {
      if (from === stuck || files.get(to) === "running") throw new Error("Access is denied.");
      files.set(to, files.get(from)!).delete(from);
    },
    remove(path) {
      if (files.get(path) === "running") throw new Error("Access is denied.");
      files.delete(path);
    },
    spawnDetached: (_, args, env) => void started.push({ args, env }),
  };
  return { files, started, system };
}

Deno.test("on Windows the running program steps aside for the new one", () => {
  const { files, system } = windows();
  replaceProgram("kolk.exe", "draft.exe", system);
  assert.match([...files].sort().join(" "), /^\.kolk-old-\w+\.exe,running kolk\.exe,new$/);
});

Deno.test("on Windows the old program comes back if the new one cannot be moved", () => {
  const { files, system } = windows("draft.exe");
  assert.throws(() => replaceProgram("kolk.exe", "draft.exe", system), /denied/);
  assert.deepEqual(Object.fromEntries(files), { "kolk.exe": "running", "draft.exe": "new" });
});

Deno.test("on Windows the program leaves its name at once, and is deleted once it has ended", () => {
  const { files, started, system } = windows();
  removeProgram("kolk.exe", system);
  assert.deepEqual([files.has("kolk.exe"), files.get(started[0]!.env.KOLK_OLD!)], [false, "running"]);
  assert.match(started[0]!.args.at(-1)!, new RegExp(`^Wait-Process -Id ${Deno.pid} .*-LiteralPath \\$env:KOLK_OLD$`));
});

Deno.test("elsewhere it is one rename, so that the name never stands empty", () => {
  const renames: string[][] = [];
  replaceProgram("kolk", "draft", { ...windows().system, os: "linux", rename: (...paths) => void renames.push(paths) });
  assert.deepEqual(renames, [["draft", "kolk"]]);
});

Deno.test("a draft ends in .exe where the program does, so that Windows can try it out", () => {
  assert.match(siblingOf("bin/KOLK.EXE", "new"), /^bin.\.kolk-new-\w{8}\.exe$/);
  assert.match(siblingOf("bin/kolk", "new"), /^bin.\.kolk-new-\w{8}$/);
});
