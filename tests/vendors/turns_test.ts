// What holds for both vendors.
import assert from "node:assert/strict";
import { isRunning, scenario, until } from "../support/scratch.ts";
import { MODEL, say } from "../support/scripted_model.ts";
import { frames, item, SAYS, StandIn } from "./support.ts";

const PNG = Uint8Array.fromBase64(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
);

for (const name of ["claude", "codex"] as const) {
  const says = (...texts: string[]) => texts.map((text) => SAYS[name](text));
  const resumes = (vendor: StandIn) => vendor.runs.map(({ line }) => /resume /.test(line));

  scenario(`${name} is told what another model did, and that model goes on from ${name}'s calls`, async (s) => {
    const calling = name === "claude" ? [{ tool: "Bash", input: { command: "echo seen" }, run: "echo seen" }] : frames(
      item({ type: "command_execution", command: "echo seen", aggregated_output: "seen\n", status: "completed" }),
    );
    const vendor = new StandIn(s, name, { turns: [[...calling, ...SAYS[name]("Vendor one")], ...says("Vendor two")] });
    const server = s.serve([say("Local one"), say("Local two")]);
    const driver = await s.open();
    await driver.turn("First");
    await driver.command(`/model ${vendor.model}`);
    await driver.turn("Second");
    assert.match(vendor.prompts[0]!, /First[^]*Local one\n<\/record>\n\nSecond$/);
    await driver.command(`/model ${MODEL}`);
    await driver.turn("Third");
    assert.ok(!isRunning(vendor.runs[0]!.pid), "the retired process is released");
    const [, , , , call, result, answer] = server.messages;
    assert.deepEqual(call.tool_calls[0].function, { name: "bash", arguments: '{"command":"echo seen"}' });
    assert.deepEqual([result.tool_call_id, result.content, answer.content], [
      call.tool_calls[0].id,
      "seen\n",
      "Vendor one",
    ]);
    await driver.command(`/model ${vendor.model}`);
    await driver.turn("Fourth");
    assert.match(vendor.prompts[1]!, /<record>\n\[user\]\nThird[^]*Local two\n<\/record>\n\nFourth$/);
    assert.deepEqual(resumes(vendor), [false, true]);
  });

  scenario(`/undo takes back what ${name} changed, and ${name} hears no more of that turn`, async (s) => {
    s.repository({ "a.txt": "old\n" });
    const changing = [{ sh: "echo new > a.txt; echo b > b.txt" }, ...SAYS[name]("Changed")];
    const vendor = new StandIn(s, name, { turns: [...says("Kept"), changing, ...says("Next", "Last")] });
    const driver = await vendor.open();
    await driver.turn("Talk");
    assert.deepEqual((await driver.turn("Regretted")).files_changed.sort(), ["a.txt", "b.txt"]);
    await driver.command("/undo");
    assert.deepEqual([s.read("a.txt"), s.read("b.txt")], ["old\n", null]);
    await driver.turn("Other");
    assert.match(vendor.prompts[2]!, /Talk[^]*Kept[^]*Other$/);
    assert.doesNotMatch(vendor.prompts[2]!, /Regretted/);
    assert.equal(resumes(vendor).at(-1), false);
    await driver.session.close();

    vendor.change({ forgets: true });
    assert.equal((await s.kolk("-r", "-p", "Lost")).stdout, "Last\n");
    assert.match(vendor.prompts[3]!, /Talk[^]*Next[^]*Lost$/);
  });

  scenario(`${name} gets notes, mentions, input, steering, a red check and a Stop hook's word`, async (s) => {
    s.repository({ "AGENTS.md": "NOTED", "a.txt": "MENTIONED" });
    s.write({ "p.png": PNG });
    const hook = (command: string) => [{ hooks: [{ type: "command", command }] }];
    const once = "[ -e ../stopped ] || { touch ../stopped; echo OBJECTION >&2; exit 2; }";
    s.settings({ check: "test -e mended", hooks: { UserPromptSubmit: hook("echo HOOKED"), Stop: hook(once) } });
    const vendor = new StandIn(s, name, {
      turns: [
        [{ waitFor: "../go" }, ...SAYS[name]("1")],
        [{ sh: "touch broken" }, ...SAYS[name]("2")],
        [{ sh: "touch mended" }, ...SAYS[name]("3")],
        ...says("4"),
      ],
    });
    const driver = await vendor.open();
    const sent = driver.session.send({ type: "turn.start", data: { prompt: "See @a.txt @p.png", input: "PIPED" } });
    await until("the prompt", () => vendor.prompts[0]);
    await driver.session.send({ type: "turn.steer", data: { prompt: "STEERED" } });
    s.write({ "../go": "" });
    await sent;
    for (const word of ["NOTED", "MENTIONED", "HOOKED", "PIPED"]) assert.ok(vendor.prompts[0]!.includes(word), word);
    assert.deepEqual(vendor.all("prompt").map(({ images }) => images), [1, 0, 0, 0]);
    assert.match(
      vendor.prompts.slice(1).join("|"),
      /STEERED\|\[Automatic message[^|]*`test -e mended` fails[^|]*\|[^|]*OBJECTION$/,
    );
    const { status, result, check } = driver.all("turn.finished")[0]!;
    assert.deepEqual([status, result, check?.state], ["ok", "4", "green"]);
  });

  scenario(`${name} drafts and sums up in a run of its own, and starts anew after /compact`, async (s) => {
    s.repository({ "a.txt": "old\n" });
    const long = (word: string) => `${word} `.repeat(3000);
    const vendor = new StandIn(s, name, { turns: says(long("one"), long("two"), "Change a", "THE GIST", "Next") });
    const driver = await vendor.open();
    await driver.turn("First");
    await driver.turn("Second");
    s.write({ "a.txt": "new\n" });
    s.git("add", "a.txt");
    assert.match(JSON.stringify((await driver.command("/commit")).view), /Change a/);
    const aside = vendor.runs.at(-1)!;
    assert.match(aside.line, /--tools {2}--.*--no-session-persistence|read-only.*--ephemeral.*shell_tool=false/);
    assert.deepEqual([aside.cwd, isRunning(aside.pid)], [s.kolkHome, false]);
    await driver.command("/compact");
    assert.equal((await driver.turn("Third")).result, "Next");
    assert.match(vendor.prompts.at(-1)!, /THE GIST/);
    assert.equal(resumes(vendor).at(-1), false);
  });

  scenario(`effort steps down to what a model of ${name} offers, which is said once`, async (s) => {
    const vendor = new StandIn(s, name, { turns: says("1", "2") });
    const [model, level] = name === "claude" ? ["claude:sonnet", "high"] : [vendor.model, "xhigh"];
    const driver = await vendor.open({ model, effort: "ultra" });
    await driver.turn("One");
    await driver.turn("Two");
    assert.match(vendor.runs.at(-1)!.line, new RegExp(`effort.\"?${level}\\b`));
    assert.deepEqual(driver.all("notice"), [{
      message: `${model} does not support effort ultra, so it runs at ${level}.`,
    }]);
  });
}
