import assert from "node:assert/strict";
import { run, warnings } from "../context/support.ts";
import { scenario, type Scratch } from "../support/scratch.ts";
import { withHooks } from "./hooks_support.ts";

const [OWN, SHARED, LOCAL] = [".kolk/settings.json", ".claude/settings.json", ".claude/settings.local.json"] as const;

const notes = (word: string) => withHooks({ Stop: `echo ${word} >> ../ran` });

/** Which hooks one turn runs. */
async function ranIn(s: Scratch, host: Parameters<Scratch["open"]>[1] = {}) {
  s.write({ "../ran": "" });
  const driver = await s.open({}, host);
  await driver.turn("Go");
  return { driver, ran: s.read("../ran")!.trim().split("\n").sort().join(" ") };
}

scenario("each file of a project is shown in full and trusted by itself, again when it changes", async (s) => {
  s.settings(notes("mine"));
  for (const [file, word] of [[OWN, "own"], [SHARED, "shared"], [LOCAL, "local"]]) s.settings(notes(word!), file);
  const asked: string[] = [];
  const trusting = (...files: string[]) => ({
    confirmTrust(file: string, shown: string) {
      asked.push(/echo (\w+) >> \.\.\/ran/.exec(shown)![1]!);
      return Promise.resolve(files.some((name) => file === s.path(name)));
    },
  });
  assert.equal((await ranIn(s)).ran, "mine");
  assert.equal((await ranIn(s, { trustProject: true })).ran, "local mine own shared");
  const { ran, driver } = await ranIn(s, trusting(OWN, SHARED));
  assert.deepEqual([ran, asked.splice(0)], ["mine own shared", ["own", "shared", "local"]]);
  assert.match(warnings(driver), /^\S+settings.local.json is not trusted[^\n]*$/);
  assert.deepEqual((await run(driver, "/hooks")).replaceAll(s.root, "").split("\n\n").sort(), [
    "/home/.kolk/settings.json (personal)\n  Stop (60 s): echo mine >> ../ran",
    `/project/${SHARED} (project)\n  Stop (600 s): echo shared >> ../ran`,
    `/project/${LOCAL} (not trusted, so these do not run)\n  Stop (600 s): echo local >> ../ran`,
    `/project/${OWN} (project)\n  Stop (60 s): echo own >> ../ran`,
  ]);
  s.settings(notes("changed"), SHARED);
  assert.deepEqual([(await ranIn(s, trusting())).ran, asked], ["mine own", ["changed", "local"]]);
});

scenario("settings read the same with a BOM and CRLF, and a command that two files have runs once", async (s) => {
  const saved = (word: string) => `\ufeff${JSON.stringify(notes(word), null, 2).replaceAll("\n", "\r\n")}`;
  s.settings(saved("twice"));
  s.settings(saved("twice"), SHARED);
  s.settings(saved("local"), LOCAL);
  const { ran, driver } = await ranIn(s, { trustProject: true });
  assert.deepEqual([ran, warnings(driver)], ["local twice", ""]);
});

scenario("a hook that cannot be used costs only itself, and is named", async (s) => {
  const others = ["prompt", "agent", "http"].map((type) => ({ type, prompt: "Is it done?" }));
  s.settings({
    hooks: {
      PermissionRequest: [{ hooks: [{ command: "true" }] }],
      PreToolUse: [{ matcher: "(", hooks: [{ command: "true" }] }],
      stop: [{ hooks: [...others, { command: " " }, { command: "echo julia >> ../ran" }] }, {
        command: "echo flat >> ../ran",
      }],
    },
  });
  s.settings("{ broken", SHARED);
  s.settings({ ...notes("disabled"), disableAllHooks: true }, LOCAL);
  const { ran, driver } = await ranIn(s, { trustProject: true });
  assert.equal(ran, "flat julia");
  assert.match(warnings(driver), /\.claude\/settings\.json.*ignored/);
  for (const told of [warnings(driver), await run(driver, "/hooks")]) {
    assert.match(
      told,
      /not a valid regular.*\n(.*of type "command".*\n){3}.*is empty.*\n.*unknown event PermissionRequest/,
    );
  }
});

scenario("an allow of a project's does not override an ask or a deny in its other file", async (s) => {
  s.settings({ permissions: { ask: ["Bash(echo asked:*)"], deny: ["Bash(touch denied)"] } }, SHARED);
  s.settings({ permissions: { allow: ["Bash(echo:*)", "Bash(touch:*)"] } }, LOCAL);
  const commands = ["echo asked", "touch denied", "touch allowed"];
  s.serve([{ calls: commands.map((command) => ({ name: "bash", args: { command } })) }]);
  const driver = await s.open({ tier: "ask" }, { trustProject: true });
  await driver.turn("Go");
  assert.deepEqual(driver.all("tool.finished").map(({ status }) => status), ["refused", "refused", "ok"]);
});
