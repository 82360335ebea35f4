import assert from "node:assert/strict";
import { parseArguments } from "../../src/cli/arguments.ts";
import { printable } from "../../src/util/text.ts";

Deno.test("the prompt is found wherever people put it", () => {
  const cases: [string[], string | undefined, boolean][] = [
    [["-p", "fix it"], "fix it", true],
    [["-rp", "fix it"], "fix it", true],
    [["--prompt=fix it"], "fix it", true],
    [["-p", "-P", "ask", "fix it"], "fix it", true],
    [["fix it", "-p"], "fix it", true],
    [["-p", "- fix it"], "- fix it", true],
    [["-p", "--verbose is broken"], "--verbose is broken", true],
    [["-p", "sessions"], "sessions", true],
    [["-p"], undefined, true],
    [["help", "me", "fix", "it"], "help me fix it", false],
    [["--", "-p"], "-p", false],
  ];
  for (const [argv, prompt, oneShot] of cases) {
    const parsed = parseArguments(argv);
    assert.deepEqual([parsed.action, parsed.prompt, parsed.oneShot], ["run", prompt, oneShot], argv.join(" "));
  }
});

Deno.test("choices take any letter case and the older words, and rules add up", () => {
  const { session } = parseArguments([
    "-e",
    "Quick",
    "-P",
    "FULL-AUTO",
    "--allow",
    "a",
    "--allow=b",
    "--max-cost",
    "0.5",
  ]);
  assert.deepEqual([session.effort, session.tier, session.allow, session.maxCost], [
    "low",
    "full-auto",
    ["a", "b"],
    0.5,
  ]);
});

Deno.test("bad usage names the flag", () => {
  const cases = [
    "-e huge",
    "--mode",
    "-m -r",
    "--timeout 0",
    "--timeout 5m",
    "--max-cost -1",
    "--debug=1",
    "--nope",
    "-r -s x",
    "--session=",
  ];
  for (const line of cases) {
    const flag = line.match(/[a-z][\w-]*/)![0];
    assert.throws(
      () => parseArguments(line.split(" ")),
      ({ kind, message }) => kind === "usage" && message.includes(`-${flag}`),
      line,
    );
  }
  assert.throws(() => parseArguments(["-p", "fix", "it"]), /in quotes/);
  assert.throws(() => parseArguments(["sessions", "all"]), /Unexpected argument "all"/);
});

Deno.test("control characters are shown, not obeyed", () => {
  assert.equal(printable("a\x1b[2J\rb\u202e\tc\r\n"), "a\\u{1b}[2J\\u{d}b\\u{202e}\tc\n");
});
