// What is recalled, over the course of a conversation.
import assert from "node:assert/strict";
import { assertAppendOnly, scenario, type Scratch } from "../support/scratch.ts";
import { say } from "../support/scripted_model.ts";
import { ask, count, lines, run } from "./support.ts";

const QUESTION = "Where is boilQuince? See @sub/a.txt";
const RECALLED = ["DEEPER NOTE", "Likes tabs", "[git:", "MENTIONED", "RETRIEVED"];
const LONG = Array.from({ length: 1200 }, (_, i) => `w${i.toString(36)}x`).join(" ");
const everything = (s: Scratch) => s.server.messages.map(({ content }) => content).join("\n");

async function start(s: Scratch) {
  s.repository({
    "AGENTS.md": "FIRST NOTE",
    "sub/AGENTS.md": "DEEPER NOTE",
    "sub/a.txt": `MENTIONED\n${lines(20, () => "and a few more words")}`,
    "jam.ts": "const boilQuince = 'RETRIEVED';",
  });
  const driver = await s.open();
  for (const line of ["/index", "/memory save Likes tabs"]) await run(driver, line);
  await ask(s, driver, QUESTION);
  assert.deepEqual(RECALLED.map((piece) => count(everything(s), piece)), [1, 1, 1, 1, 1]);
  return driver;
}

for (const wire of ["openai", "ollama"] as const) {
  scenario(`changed notes, git state and memories are appended, also after a resume (${wire})`, async (s) => {
    const server = s.serve([], { wire });
    let driver = await start(s);
    for (const word of ["second", "third"]) {
      s.write({ "AGENTS.md": `${word} note`, "jam.ts": `const boilQuince = '${word} code';` });
      s.git("checkout", "-qb", word);
      for (const line of [`/remember ${word} wish`, `/memory save ${word} fact`]) await run(driver, line);
      if (word === "third") {
        await driver.session.close();
        driver = await s.open({ resume: "latest" });
      }
      const sent = await ask(s, driver, QUESTION);
      assert.match(
        sent,
        new RegExp([" note", " wish", " fact", "; uncommitted", " code"].map((end) => word + end).join("[^]*")),
      );
      assert.doesNotMatch(sent, /DEEPER NOTE|Likes tabs|MENTIONED/);
      assert.equal(await ask(s, driver, "thanks"), "thanks");
    }
    assertAppendOnly(server);
  });
}

scenario("notes that are removed are withdrawn, once", async (s) => {
  const driver = await start(s);
  Deno.renameSync(s.path("AGENTS.md"), s.path("old.md"));
  assert.match(await ask(s, driver, "thanks"), /notes from AGENTS.md no longer hold/);
  assert.equal(await ask(s, driver, "thanks"), "thanks");
  Deno.renameSync(s.path("old.md"), s.path("AGENTS.md"));
  assert.match(await ask(s, driver, "thanks"), /FIRST NOTE/);
});

scenario("a memory that is deleted is withdrawn, once", async (s) => {
  const driver = await start(s);
  await run(driver, "/memory delete 1");
  assert.match(await ask(s, driver, "thanks"), /Memory 1 was deleted/);
  assert.equal(await ask(s, driver, "thanks"), "thanks");
});

for (const line of ["/compact", "/undo"]) {
  scenario(`what ${line} takes out of the window is given again`, async (s) => {
    s.serve([say(LONG)]);
    const driver = await start(s);
    if (line === "/compact") { for (let i = 0; i < 6; i++) await driver.turn("thanks"); }
    await run(driver, line);
    await ask(s, driver, QUESTION);
    assert.deepEqual(RECALLED.map((piece) => count(s.server.messages.at(-1).content, piece)), [1, 1, 1, 1, 1]);
    assert.equal(count(everything(s), "RETRIEVED"), 1);
  });
}

const FILLER = lines(300, () => "some plain words to fill it up");
for (const [cause, more] of [["its words", `\n${FILLER}`], ["its mentions", " @fillre.txt"]]) {
  scenario(`a prompt that brings on a compaction by ${cause} has all that it needs`, async (s) => {
    s.serve([say(LONG)], { window: 8192 });
    s.write({ "filler.txt": FILLER });
    const driver = await start(s);
    for (let i = 0; i < 6; i++) await driver.turn("thanks");
    await ask(s, driver, QUESTION + more);
    assert.equal(driver.all("context.compacted").length, 1);
    assert.deepEqual(RECALLED.slice(0, -1).filter((piece) => !everything(s).includes(piece)), []);
    const warned = driver.all("warning").map(({ message }) => message);
    assert.deepEqual(warned, [...new Set(warned)]);
  });
}
