import assert from "node:assert/strict";
import { AUTO, scenario, type Scratch } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";

const LATER = [call("bash", { command: "touch ran.txt" }), call("write", { path: "written.txt", content: "w" })];

function startInSubfolder(s: Scratch): void {
  s.repository({ "src/app/a.txt": "a\n", "lib/b.txt": "b\n" });
  s.cwd = s.path("src/app");
}

/** A command, and where the working directory is after it. */
const MOVES = {
  "mv ../app ../web": "src/web",
  "mv ../../src ../../source": "source/app",
  "mv ../app ../../lib/app": "lib/app",
  "cd .. && rm -r app": "src",
};

for (const [command, place] of Object.entries(MOVES)) {
  scenario(`commands and file tools go on after: ${command}`, async (s) => {
    startInSubfolder(s);
    const server = s.serve([call("bash", { command }), ...LATER]);
    await s.prompt("Go", ...AUTO);
    assert.ok(server.results[0]!.includes(`now start in ${s.path(place)}.`), server.results[0]);
    assert.deepEqual([s.read(`${place}/ran.txt`), s.read(`${place}/written.txt`)], ["", "w"]);
    assert.throws(() => Deno.statSync(s.cwd));
  });
}

for (const [command, project] of [["mv project renamed", "../renamed"], ["rm -rf project", "."]]) {
  scenario(`commands and file tools go on after: ${command}`, async (s) => {
    s.repository({ "a.txt": "a\n" });
    s.write({ "../change.sh": `cd .. && ${command}` });
    const server = s.serve([call("bash", { command: "sh ../change.sh" }), ...LATER]);
    await s.prompt("Go", ...AUTO);
    const found = [s.read(`${project}/ran.txt`), s.read(`${project}/written.txt`)];
    assert.deepEqual(found, ["", "w"], server.results.join("\n"));
  });
}

scenario("a project that the user renames is followed, and can be resumed and undone there", async (s) => {
  startInSubfolder(s);
  s.serve([call("bash", { command: "touch early.txt" }), say("Done."), ...LATER]);
  const driver = await s.open({ interactive: true });
  await driver.turn("One");
  Deno.renameSync(s.project, s.path("../renamed"));
  await driver.command("/shell touch own.txt");
  assert.equal(s.read("../renamed/src/app/own.txt"), "");
  await driver.turn("Two");
  await driver.session.close();
  const files = () => ["early", "ran", "written"].map((name) => s.read(`../renamed/src/app/${name}.txt`));
  assert.deepEqual(files(), ["", "", "w"]);
  s.cwd = s.path("../renamed/src/app");
  await (await s.open({ resume: "latest" })).command("/undo");
  assert.deepEqual(files(), ["", null, null]);
  assert.throws(() => Deno.statSync(s.project));
});

for (const removed of ["src", "."]) {
  scenario(`a call that was meant for a removed folder is not run elsewhere: ${removed}`, async (s) => {
    startInSubfolder(s);
    const server = s.serve([call("bash", { command: "touch stray.txt" }), ...LATER]);
    const driver = await s.open();
    Deno.removeSync(s.path(removed), { recursive: true });
    await driver.turn("Go");
    assert.match(server.results[0]!, /^Nothing was done[^]*no longer exists/);
    assert.deepEqual(["stray", "ran", "written"].map((name) => s.read(`${name}.txt`)), [null, "", "w"]);
  });
}
