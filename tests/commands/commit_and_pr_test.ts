import assert from "node:assert/strict";
import { readDraft } from "../../src/session/commands/commit_and_pr.ts";
import { scenario } from "../support/scratch.ts";
import { say } from "../support/scripted_model.ts";
import { said } from "../undo/support.ts";

const TITLE = 'Don\'t run $(touch ran) or `touch ran`; "quote" ~ \\n!';
const BODY = "- one\n'; touch ran; '";

Deno.test("a draft is read from under what models put around it", () => {
  const replies = [
    "Add a flag\n\nIt helps.",
    "Here is the commit message:\n\n```text\nAdd a flag\n\nIt helps.\n```\nLet me know!",
    '**Title:** "Add a flag"\r\n\r\n**Description:** It helps.',
    "## Title\n\x1b[31mAdd a flag\x07\n## Body\nIt helps.",
  ];
  for (const reply of replies) assert.deepEqual(readDraft(reply), { title: "Add a flag", body: "It helps." }, reply);
  assert.equal(readDraft("Here it is:\n"), undefined);
});

scenario("/commit sees only what is staged and may be read, and its command commits exactly the draft", async (s) => {
  s.repository({ "a.txt": "a\n", "b.txt": "b\n" });
  s.settings({ security: { allowRules: ["deny read(private/**)"] } });
  const server = s.serve([say(`${TITLE}\n\n${BODY}`)], { window: 4096 });
  const driver = await s.open();
  assert.match(JSON.stringify(await driver.command("/commit")), /Nothing is staged/);

  const password = ["q7Lw", "Zx93", "mTr8"].join("");
  s.write({
    "a.txt": "staged\n",
    ".env": `DB_PASSWORD=${password}\n`,
    "private/x": "hush\n",
    "big": "line\n".repeat(50_000),
  });
  s.git("add", "-A");
  s.write({ "b.txt": "not yet\n" });
  const command = await said(driver, "/commit mention the ticket");
  const request = JSON.stringify(server.messages);
  assert.match(request, /A private\/x.*\+staged.*mention the ticket/);
  assert.doesNotMatch(request, new RegExp(`not yet|hush|${password}`));
  assert.ok(request.length < 4096 * 2);
  assert.equal(s.git("rev-list", "--count", "HEAD"), "1\n");

  await s.spawn(["bash", "-c", command]).done;
  assert.deepEqual([s.git("log", "-1", "--format=%B").trim(), s.read("ran")], [`${TITLE}\n\n${BODY}`, null]);
});

scenario("/pr describes the branch against its base, in a command whose words arrive whole", async (s) => {
  const server = s.serve([say(`${TITLE}\n\n${BODY}`)]);
  const driver = await s.open();
  assert.match(JSON.stringify(await driver.command("/pr")), /Not a git repository/);
  s.repository({ "a.txt": "a\n" });
  s.git("branch", "-M", "main");
  assert.match(JSON.stringify(await driver.command("/pr")), /no commits that main lacks/);
  s.git("switch", "-qc", "topic");
  s.write({ "a.txt": "on the branch\n" });
  s.git("commit", "-qam", "Move on");
  for (const base of ["nowhere", "--output=x"]) assert.equal((await driver.command(`/pr ${base}`)).status, "usage");

  const command = await said(driver, "/pr");
  assert.match(JSON.stringify(server.messages), /\+on the branch.*- Move on/);
  const { stdout } = await s.spawn(["sh", "-c", `gh() { printf '%s|' "$@"; }; ${command}`]).done;
  assert.equal(stdout, `pr|create|--base|main|--title|${TITLE}|--body|${BODY}|`);
});
