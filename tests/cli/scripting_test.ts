// The flags and inputs that scripts use.
import assert from "node:assert/strict";
import { COMMAND_GROUPS } from "../../src/session/commands/groups.ts";
import { BUILTIN_COMMANDS } from "../../src/session/commands/registry.ts";
import { run } from "../context/support.ts";
import { PNG } from "../extensions/mcp/support.ts";
import { AUTO, KOLK, scenario } from "../support/scratch.ts";
import { call, fail, say } from "../support/scripted_model.ts";
import { bash, write } from "../undo/support.ts";

const SCHEMA = { type: "object", properties: { bugs: { type: "integer" } }, required: ["bugs"] };

scenario("--output-schema prints conforming JSON, asks again for it, and fails without it", async (s) => {
  s.write({ "schema.json": `\ufeff${JSON.stringify(SCHEMA)}\r\n` });
  const flag = ["--output-schema", "schema.json"];
  s.serve([say('Here:\n```json\n{ "bugs": 2 }\n```')]);
  assert.deepEqual([(await s.prompt("Count", ...flag)).stdout, s.server.requests.length], ['{"bugs":2}\n', 1]);

  s.serve([say("Three."), fail(400, "response_format is unknown"), say('{"bugs": "3"}'), say('{"bugs": 3}')]);
  const again = await s.prompt("Count", "--output-schema", JSON.stringify(SCHEMA), "--output-format", "json");
  assert.deepEqual([again.code, JSON.parse(again.stdout).structured_output], [0, { bugs: 3 }]);
  assert.match(s.server.messages.at(-1).content, /bugs must be integer/);

  s.serve(() => say("Many."));
  const never = await s.prompt("Count", ...flag);
  assert.deepEqual([never.code, never.stdout, s.server.requests.length], [1, "", 4]);

  for (const bad of ["missing.json", "{", '{"type": "nonsense"}']) {
    const { code, stderr } = await s.prompt("Count", "--output-schema", bad);
    assert.deepEqual([code, /Cannot use --output-schema/.test(stderr)], [2, true], bad);
  }
});

scenario("--output-schema does not round a large number", async (s) => {
  s.serve(() => say('{ "bugs": 1234567890123456789 }'));
  const { stdout } = await s.prompt("Count", "--output-schema", JSON.stringify(SCHEMA), "--output-format", "json");
  assert.match(stdout, /"structured_output":\{"bugs":1234567890123456789\}/);
});

scenario("another agent's flag points to kolk's", async (s) => {
  assert.match((await s.kolk("--max-turns", "3")).stderr, /Unknown option --max-turns. Did you mean --max-rounds\?/);
});

scenario("--append-system-prompt lasts for one run, -c resumes, and --max-rounds stops a turn", async (s) => {
  await s.prompt("First", "--append-system-prompt", "Speak French.");
  assert.match(s.server.messages[0].content, /Speak French\.$/);
  s.serve((_, index) => bash(`echo ${index}`));
  const { code, stderr } = await s.prompt("Second", "-c", "--max-rounds", "2", ...AUTO);
  assert.deepEqual([code, s.server.results.length, s.server.messages[1].content], [3, 2, "First"]);
  assert.match(stderr, /--max-rounds/);
  assert.doesNotMatch(s.server.messages[0].content, /French/);
  assert.equal((await s.prompt("Go", "--max-rounds", "0")).code, 2);
});

scenario("a piped image is attached", async (s) => {
  const piped = (...args: string[]) => s.spawn([...KOLK, ...s.flags, ...args], Uint8Array.fromBase64(PNG)).done;
  assert.equal((await piped("-p", "What is this?")).code, 0);
  assert.ok(JSON.stringify(s.server.messages).includes(`data:image/png;base64,${PNG}`));
  assert.match((await piped("-p", "-")).stderr, /An image needs a prompt/);
});

scenario("an added directory follows the tier, as the project does", async (s) => {
  s.write({ "../lib/a.txt": "SHARED", "../other/b.txt": "APART", "../lib/secret/c.txt": "DENIED" });
  s.settings({ security: { allowRules: [`deny read(${s.root}/lib/secret/**)`] } });
  const attempt = async (tier: string) => {
    const reads = ["lib/a.txt", "other/b.txt", "lib/secret/c.txt"].map((path) => call("read", { path: `../${path}` }));
    s.serve([...reads, write("../lib/.git/hooks/x", ""), write("../lib/new.txt", tier)]);
    await s.prompt("See @../lib/a.txt", "--add-dir", "../lib", "-P", tier);
    assert.match(s.server.messages[1].content, /SHARED/);
    return s.server.results.map((result) => !result.startsWith("Refused"));
  };
  assert.deepEqual(await attempt("ask"), [true, false, false, false, false]);
  assert.deepEqual(await attempt("auto-approve"), [true, false, false, false, true]);
  assert.match((await s.prompt("Go", "--add-dir", "../nowhere")).stderr, /Expected an existing directory/);
});

scenario("the help fits two screens, and names every command in one group", async (s) => {
  const { stdout } = await s.kolk("help");
  assert.ok(stdout.split("\n").length <= 50, stdout);
  const names = BUILTIN_COMMANDS.map(({ name }) => name);
  assert.deepEqual(COMMAND_GROUPS.flatMap(([, names]) => names), names);
  assert.deepEqual(names.filter((name) => !stdout.includes(`/${name}`)), []);
  assert.match((await s.kolk("help", "review")).stdout, /\/review \[<base>/);
});

scenario("the names from other tools work, unless a file has one", async (s) => {
  s.serve([{ text: "Hi.", cost: 0.25 }]);
  const driver = await s.open();
  await driver.turn("Hello");
  await run(driver, "/rename Greeting");
  assert.match(await run(driver, "/cost"), /session \| Greeting[^]*\$0\.2500/);
  assert.match(await run(driver, "/export"), /Hello[^]*Hi\./);
  assert.match(await run(driver, "/fork"), /Forked/);
  for (const name of ["/usage", "/models", "/login", "/status"]) await run(driver, name);
  s.write({ ".claude/commands/status.md": "MINE", ".claude/commands/cost.md": "OURS" });
  for (const [name, text] of [["/status", "MINE"], ["/cost", "OURS"]]) {
    await driver.turn(name!);
    assert.match(s.server.messages.at(-1).content, new RegExp(text!));
  }
});
