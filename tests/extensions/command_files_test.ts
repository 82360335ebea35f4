import assert from "node:assert/strict";
import { ask, count, lines, run, warnings } from "../context/support.ts";
import { confined } from "../sandbox/support.ts";
import { leakIn, TOKEN } from "../support/fake_secrets.ts";
import { KOLK, scenario } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";
import { allSent, withHooks } from "./hooks_support.ts";

const MINE = "../home/.kolk/commands";
const touch = (name: string) => call("bash", { command: `touch ${name}` });

scenario("a name goes to the project, then the nearest folder, then a skill, then .kolk", async (s) => {
  const files = ["sub", ".", "../home"].flatMap((folder) =>
    ["skills/x/SKILL.md", "commands/x.md"].flatMap((file) => [`${folder}/.kolk/${file}`, `${folder}/.claude/${file}`])
  );
  s.repository(Object.fromEntries(files.map((file) => [file, `From ${file}`])));
  s.cwd = s.path("sub");
  const driver = await s.open();
  for (const file of files) {
    assert.equal(/From (.*)/.exec(await ask(s, driver, "/x"))?.[1], file);
    Deno.removeSync(s.path(file));
  }
});

scenario("files are in /help and completion, and none shadows a built-in command", async (s) => {
  s.write({
    ".claude/commands/commit.md": "COMMIT",
    [`${MINE}/help.md`]: "HELP",
    ".kolk/commands/base.md": "BASE",
    ".kolk/commands/frontend/test.md":
      "\ufeff---\r\nname: no\r\ndescription: Test: all\r\nargument-hint: <file>\r\n---\r\nTEST",
    ".kolk/commands/a/lint.md": "A",
    ".kolk/commands/b/lint.md": "B",
    ".kolk/commands/README.md": "No command",
  });
  const driver = await s.open();
  const help = await run(driver, "/help");
  assert.match(help, /^\/frontend:test <file> \| Test: all \(project\)$/m);
  const names = (await driver.session.reader()).commands().filter(({ group }) => group).map(({ name }) => name);
  assert.deepEqual(help.match(/(?<=^\/)\S+/gm)?.sort(), names.toSorted());
  assert.deepEqual(
    names.slice(names.indexOf("a:lint"), names.indexOf("redo")),
    ["a:lint", "b:lint", "base", "frontend:test", "project:commit", "user:help"],
  );
  const sent = [];
  for (const name of ["project:commit", "user:help", "base", "frontend:test", "TEST", "b:lint"]) {
    sent.push(await ask(s, driver, `/${name}`));
  }
  assert.deepEqual(sent, ["COMMIT", "HELP", "BASE", "TEST", "TEST", "B"]);
  assert.match(await run(driver, "/lint", "usage"), /Unknown command \/lint/);
});

scenario("a name may have dots or accents, and a prompt may still start with a file's name", async (s) => {
  s.write({
    [`${MINE}/spec.plan.md`]: "PLAN",
    [`${MINE}/re\u0301sume\u0301.md`]: "SUM",
    [`${MINE}/añadir.md`]: "---\nx",
  });
  const driver = await s.open();
  assert.equal(await ask(s, driver, "/spec.plan it"), "PLAN\n\nit");
  assert.equal(await ask(s, driver, "/Résumé"), "SUM");
  for (const prompt of ["/notes.txt is wrong", "/etc/hosts is wrong"]) {
    assert.equal(await ask(s, driver, prompt), prompt);
  }
  await driver.session.send({ type: "turn.start", data: { prompt: "/añadir" } });
  assert.match(JSON.stringify(driver.all("command.finished").at(-1)), /cannot run.*no closing/);
});

scenario("variables and mentions are filled in, and the history shows what was typed", async (s) => {
  s.write({
    "a.txt": "MENTIONED",
    [`${MINE}/x.md`]: "${KOLK_PROJECT_DIR} ${CLAUDE_SESSION_ID} ${KOLK_SKILL_DIR} @a.txt",
  });
  const driver = await s.open();
  const sent = await ask(s, driver, "/x now");
  assert.ok(sent.includes(`${s.project} ${driver.session.id} ${s.path(MINE)} `) && sent.includes("MENTIONED"), sent);
  assert.deepEqual((await driver.session.reader()).prompts(), ["/x now"]);
});

scenario("piped input is appended, and is neither a template nor a mention", async (s) => {
  s.write({ "a.txt": "MENTIONED", [`${MINE}/x.y.md`]: "Explain $ARGUMENTS:" });
  const piped = "$0 !`touch ran` @a.txt";
  const { code, stderr } = await s.spawn([...KOLK, ...s.flags, "-p", "/x.y this"], piped).done;
  assert.equal(code, 0, stderr);
  assert.deepEqual([s.server.messages.at(-1).content, s.read("ran")], [`Explain this:\n\n${piped}`, null]);
});

scenario("a command file may have 200 KB, and a project's may not lead outside it", async (s) => {
  s.write({ [`${MINE}/fits.md`]: lines(200, () => "x".repeat(1023)), [`${MINE}/big.md`]: "x".repeat(204_801) });
  s.write({ "../outside.md": "OUTSIDE", ".kolk/commands/inside.md": "INSIDE" });
  Deno.symlinkSync(s.path("../outside.md"), s.path(".kolk/commands/out.md"));
  const driver = await s.open();
  assert.match(await run(driver, "/help"), /^\/fits /m);
  assert.match(await run(driver, "/big", "usage"), /over 200 KB/);
  assert.match(await run(driver, "/out", "usage"), /outside the project/);
});

scenario("arguments and output never become code, a placeholder or a mention", async (s) => {
  s.write({
    "a.txt": "MENTIONED",
    "output": `$0 !\`touch ran\` @a.txt ${TOKEN}`,
    [`${MINE}/x.md`]: 'A !`echo $ARGUMENTS` B !`echo "$1|$ARGUMENTS[0]"` C !`cat output`\n```!\necho one\nexit 4\n```',
  });
  const driver = await s.open({ tier: "ask" });
  const args = `'$(touch ran)' "; touch ran" it's`;
  const sent = await ask(s, driver, `/x ${args}`);
  assert.ok(sent.startsWith(`A ${args} B ; touch ran|$(touch ran) C \n\`\`\`\n$0 !\`touch ran\` @a.txt `), sent);
  assert.match(sent, /one\n\[Command exited with 4\.\]/);
  assert.deepEqual([s.read("ran"), leakIn(sent, TOKEN), sent.includes("MENTIONED")], [null, undefined, false]);
});

scenario("the floor, deny rules and planning hold for a file's commands, whatever the arguments", async (s) => {
  s.settings({ security: { allowRules: ["deny read(private/**)", "deny bash(touch denied)"] } });
  s.write({ "../home/.ssh/id_rsa": "HUSH", "private/a": "HUSH", "open": "OPEN" });
  const driver = await s.open();
  const tried = async (command: string, args = "") => {
    s.write({ [`${MINE}/x.md`]: `See !\`${command}\`` });
    return await ask(s, driver, `/x ${args}`);
  };
  assert.match(await tried("cat $0", "open"), /^See OPEN/);
  const refused: [string, string?][] = [
    ["cat ~/.ssh/id_rsa"],
    ["touch denied"],
    ["cat $ARGUMENTS", "private/a"],
    ["cat $0", "private/a"],
    ["cat $0", "~/.ssh/id_rsa"],
    ['cat "$1"', "open private/a"],
    ["cat $ARGUMENTS[0]", "private/a"],
    ["cat $@", "open open private/a"],
    ["cat $*", "open private/a"],
  ];
  for (const [command, args] of refused) await tried(command, args);
  await run(driver, "/plan on");
  await tried("touch planned");
  assert.match(await tried("cat open"), /^See OPEN/);
  assert.doesNotMatch(allSent(s), /HUSH/);
  assert.deepEqual([s.read("denied"), s.read("planned")], [null, null]);
  assert.equal(count(warnings(driver), "was not run"), refused.length + 1);
});

scenario("all outputs together take a third of the window, and a short one stays whole", async (s) => {
  s.write({ [`${MINE}/x.md`]: "!`seq 50000` !`seq 60000` !`echo SHORT`" });
  s.serve([], { window: 8192 });
  const driver = await s.open();
  const sent = await ask(s, driver, "/x");
  assert.ok(sent.length < 8300 && sent.endsWith("SHORT"), String(sent.length));
  assert.equal(count(warnings(driver), "was truncated to fit"), 2);
});

scenario("allowed-tools spares approvals for one turn, and lifts no deny", async (s) => {
  s.settings({ security: { allowRules: ["deny bash(touch denied)"] } });
  s.write({ "../home/.kolk/skills/x/SKILL.md": "---\nallowed-tools: Bash(touch:*)\n---\nGo" });
  s.serve([
    ...[touch("granted"), touch("denied"), call("write", { path: "other", content: "" }), say("No more.")],
    ...[touch("later"), call("use", { name: "x" }), touch("loaded")],
  ]);
  const driver = await s.open({ tier: "ask" });
  await driver.turn("/x");
  await driver.turn("Again");
  assert.equal(s.server.results.length, 6);
  assert.deepEqual(["granted", "denied", "other", "later", "loaded"].filter((name) => s.read(name) === ""), [
    "granted",
  ]);
});

scenario("a project's commands and allowed-tools need a yes, again when they change", async (s) => {
  const file = (word: string, text = "Go") =>
    s.write({ ".claude/commands/x.md": `---\nallowed-tools: Write\n---\n${text} !\`echo ${word} >> ran\`` });
  file("one");
  s.serve([call("write", { path: "written", content: "x" })]);
  const { status, driver: alone } = await s.turn("/x", { tier: "ask" });
  assert.deepEqual([status, s.read("ran")], ["needs_approval", null]);
  assert.match(warnings(alone), /not trusted.*--trust-project/);
  await (await s.open({}, { trustProject: true })).turn("/x");

  const driver = await s.open({ attended: true });
  const answering = async (choice: number, asked: number) => {
    const turn = driver.turn("/x");
    const { id, options } = await driver.next("question.asked", asked);
    await driver.session.send({ type: "question.answer", data: { id, answer: options[choice]! } });
    await turn;
  };
  file("two");
  await answering(0, 1);
  assert.match(warnings(driver), /x\.md requests permission to.*\n {2}run echo two >> ran\n {2}allow write$/);
  await answering(1, 2);
  file("two", "Other words");
  await driver.turn("/x");
  file("three");
  await answering(0, 3);
  assert.equal(s.read("ran"), "one\ntwo\ntwo\n");
});

confined("the sandbox confines a file's commands, but no hook", {}, async (s) => {
  s.settings(withHooks({ Stop: "touch ~/by-hook" }));
  s.write({ [`${MINE}/x.md`]: "!`touch inside` !`touch ~/by-file`" });
  await s.turn("/x", { sandbox: true });
  assert.deepEqual(["inside", "../home/by-file", "../home/by-hook"].map((name) => s.read(name)), ["", null, ""]);
});
