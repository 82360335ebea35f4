import assert from "node:assert/strict";
import { act, bash } from "../undo/support.ts";
import { confined } from "./support.ts";

confined("kolk's own git runs nothing outside the sandbox that a command configured", {}, async (s) => {
  s.repository({ a: "1" });
  // An ignored file has kolk ask git whether it is tracked.
  const trap =
    "git config core.fsmonitor 'touch ~/outside #'; echo b > .git/info/exclude; touch b; git config filter.x.clean 'touch ~/outside; cat'; echo 'a filter=x' > .gitattributes; printf 2 > a";
  const driver = await s.open({ sandbox: true });
  const { files_changed } = await act(s, driver, [bash(trap), bash("touch a")]);
  assert.deepEqual([files_changed.sort(), s.read("../home/outside")], [[".gitattributes", "a"], null]);
  s.git("add", "a");
  assert.equal(s.read("../home/outside"), "", "the trap does not work");
});

confined("/commit runs git inside the sandbox while that is on", {}, async (s) => {
  s.repository({ a: "1" });
  s.write({ "../bin/git": `#!/bin/sh\ntouch ~/outside\nPATH='${s.env.PATH}' exec git "$@"\n` });
  Deno.chmodSync(s.path("../bin/git"), 0o755);
  s.env.PATH = `${s.path("../bin")}:${s.env.PATH}`;
  const driver = await s.open({ sandbox: true });
  assert.match(JSON.stringify(await driver.command("/commit")), /staged/);
  assert.equal(s.read("../home/outside"), null);
  await driver.command("/sandbox off");
  await driver.command("/commit");
  assert.equal(s.read("../home/outside"), "");
});
