// When a language server may start. tests/live has the real servers.
import assert from "node:assert/strict";
import { addedErrors } from "../../src/tools/diagnostics/error_tracker.ts";
import { scenario, type Scratch } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";

const COMMAND = "node_modules/.bin/pyright-langserver --stdio";

/** The project's own server, which notes each start and then exits. */
function project(s: Scratch, settings = {}) {
  s.write({ "node_modules/.bin/pyright-langserver": `#!/bin/sh\necho started >> ${s.home}/starts\n` });
  Deno.chmodSync(s.path("node_modules/.bin/pyright-langserver"), 0o755);
  s.settings({ check: false, ...settings });
  return s.serve(
    ["a", "b"].map((name) => call("write", { path: `${name}.py`, content: `${name} = ${Math.random()}\n` })),
  );
}

Deno.test("errors that have only moved are not new, and one more of the same kind is", () => {
  const at = (line: number, message = "x is undefined") => ({ line, message });
  assert.deepEqual(addedErrors([at(3)], [at(5)]), []);
  assert.deepEqual(addedErrors([at(9)], [at(2), at(9), at(4, "other")]), [at(2), at(4, "other")]);
});

scenario("a server does not start where its command could not run, and the edit still succeeds", async (s) => {
  project(s);
  const { status, driver } = await s.turn("Go", { tier: "auto-approve" });
  assert.equal(status, "ok");
  assert.deepEqual(driver.all("notice").map(({ message }) => message.includes(`--allow 'bash(${COMMAND})'`)), [true]);
  for (const settings of [{ diagnostics: false }, { security: { allowRules: ["deny bash(*pyright*)"] } }]) {
    project(s, settings);
    assert.deepEqual((await s.turn()).driver.all("notice"), []);
  }
  assert.equal(s.read("../home/starts"), null);
});

scenario("the user is asked once, and a server that exits is reported once", async (s) => {
  for (const decision of ["deny", "allow"] as const) {
    const server = project(s);
    const driver = await s.open({ tier: "auto-approve", attended: true });
    const turn = driver.turn("Go");
    const { id, summary } = await driver.next("permission.requested");
    await driver.session.send({ type: "permission.resolve", data: { id, decision } });
    assert.deepEqual([(await turn).status, summary, driver.all("permission.requested").length], [
      "ok",
      `bash ${COMMAND}`,
      1,
    ]);
    assert.ok(server.results.every((text) => /^(?:Created|Replaced) \S+ \(1 line\)\.$/.test(text)));
    assert.deepEqual(
      [s.read("../home/starts"), driver.all("notice").length],
      decision === "allow" ? ["started\n", 1] : [null, 0],
    );
  }
});
