import assert from "node:assert/strict";
import { titleFrom } from "../../src/session/state.ts";
import { scenario } from "../support/scratch.ts";
import { say } from "../support/scripted_model.ts";
import { act, bash, said, write } from "../undo/support.ts";

Deno.test("a session is named after the first prompt that says something", () => {
  const titles = {
    "hi|Hey, can you please fix the login bug? It is urgent.": "Fix the login bug",
    "```\nlog\n```\nparseDate drops the zone": "parseDate drops the zone",
    "修复登录错误": "修复登录错误",
    "ok|thanks": undefined,
    [`explain ${"words ".repeat(20)}`]: `Explain ${"words ".repeat(8).trim()}…`,
  };
  for (const [prompts, title] of Object.entries(titles)) assert.equal(titleFrom(prompts.split("|")), title);
});

scenario("a session of one-shot runs earns its name too, and keeps one that it was given", async (s) => {
  const titles = async () => JSON.parse((await s.kolk("sessions", "--output-format", "json")).stdout)[0].title;
  await s.turn("hi");
  assert.equal(await titles(), "hi");
  await s.prompt("please fix the login bug", "-r");
  assert.equal(await titles(), "Fix the login bug");
  await s.prompt("/sessions rename Mine", "-r");
  await s.prompt("and now the logout bug", "-r");
  assert.equal(await titles(), "Mine");
});

scenario("/config changes one key, keeps the rest of the file, and writes nothing that is wrong", async (s) => {
  const file = '{\r\n  // Mine.\r\n  "Effort": "high",\r\n  "Models": { "default": "a" },\r\n}\r\n';
  s.settings(`\ufeff${file}`);
  const driver = await s.open();
  for (
    const bad of [
      "set models.keepLoadedMinutes soon",
      "set modles.default a",
      "set theme pink",
      "set check",
      "set Models.default.x 1",
      "get",
    ]
  ) {
    assert.equal((await driver.command(`/config ${bad}`)).status, "usage", bad);
  }
  assert.equal(s.read("../home/.kolk/settings.json"), `\ufeff${file}`);
  for (
    const good of [
      "set check npm test",
      "set models.options.q2.5:1b.num_ctx 4096",
      "unset models.default",
      "set effort.tiers.low=x",
    ]
  ) {
    await said(driver, `/config ${good}`);
  }
  assert.match(s.read("../home/.kolk/settings.json")!, /\/\/ Mine\.\r\n/);
  assert.deepEqual(JSON.parse(await said(await s.open(), "/config")).rows, [
    ["models.options.q2.5:1b.num_ctx", "4096"],
    ["effort.default", '"high"'],
    ["effort.tiers.low", '"x"'],
    ["check", '"npm test"'],
  ]);
});

scenario("/doctor says what it found, with or without a server, and never a key", async (s) => {
  s.env.KOLK_API_KEY = ["sk", "not-a-real-key-0123456789"].join("-");
  const found = await said(await s.open(), "/doctor");
  assert.match(found, /is reachable, with 1 model.*window of 32768.*"KOLK_API_KEY","set".*git version/);
  assert.ok(!found.includes(s.env.KOLK_API_KEY));
  s.server.stop();
  assert.match(await said(await s.open(), "/doctor"), /✗ Cannot connect.*database/);
});

scenario("a session is exported as Markdown or JSON, and over no file", async (s) => {
  const driver = await s.open();
  await act(s, driver, [bash("echo '```'"), say("The answer.")], "The question");
  assert.match(
    await said(driver, "/sessions export"),
    /^# The question\n\n## You\n[^]*\n````\n```\n````\n[^]*The answer\.$/,
  );
  await said(driver, "/sessions export out.JSON");
  assert.deepEqual(JSON.parse(s.read("out.JSON")!).messages.map(({ role }: { role: string }) => role), [
    "user",
    "assistant",
    "tool",
    "assistant",
  ]);
  for (const target of ["out.JSON", "pdf"]) {
    assert.equal((await driver.command(`/sessions export ${target}`)).status, "usage");
  }
});

scenario("deleting a session takes its words out of the store, and leaves its fork whole", async (s) => {
  const first = await s.open();
  await act(s, first, [write("a", "1")], "shared");
  const fork = await s.open({ resume: { id: (await said(first, "/sessions fork")).split(" ").at(-1)! } });
  await act(s, first, [], "marmalade");
  const remove = `/sessions delete ${first.session.id}`;
  assert.match(JSON.stringify(await fork.command(remove)), /is open/);
  assert.match(await said(fork, "/sessions search marmalade"), new RegExp(first.session.id));
  await first.session.close();
  await said(fork, remove);
  assert.doesNotMatch(await said(fork, "/sessions"), new RegExp(first.session.id));

  const db = new (await import("node:sqlite")).DatabaseSync(`${s.kolkHome}/kolk.db`);
  const stored = ["messages", "events WHERE session <> '" + fork.session.id + "'", "checkpoints"].map((table) =>
    db.prepare(`SELECT * FROM ${table}`).all()
  );
  db.close();
  assert.doesNotMatch(JSON.stringify(stored), /marmalade/);
  await act(s, fork, [], "later");
  assert.match(JSON.stringify(s.server.messages), /shared/);
  await said(fork, "/undo all");
  assert.equal(s.read("a"), null);
});

scenario("a switch in the settings takes on and off", async (s) => {
  const driver = await s.open();
  for (const change of ["sandbox OFF", "index.enabled on", "subagent_network off"]) {
    await said(driver, `/config set ${change}`);
  }
  assert.equal((await driver.command("/config set index.enabled maybe")).status, "usage");
  assert.deepEqual(JSON.parse(await said(await s.open(), "/config")).rows, [
    ["index.enabled", "true"],
    ["sandbox", "false"],
    ["subagent_network", '"off"'],
  ]);
});

scenario("/config takes the short form of a section and its keys for the same, and loses none of them", async (s) => {
  const driver = await s.open();
  const after = async (before: object, change: string) => {
    s.settings(JSON.stringify(before));
    await said(driver, `/config ${change}`);
    return JSON.parse(s.read("../home/.kolk/settings.json")!);
  };
  assert.deepEqual(await after({ sandbox: { enabled: false, network: "deny" } }, "set sandbox true"), {
    sandbox: { enabled: true, network: "deny" },
  });
  assert.deepEqual(await after({ effort: { tiers: { low: "x" } } }, "set Effort high"), {
    effort: { tiers: { low: "x" }, default: "high" },
  });
  assert.deepEqual(await after({ sandbox: false }, "set sandbox.network deny"), {
    sandbox: { enabled: false, network: "deny" },
  });
  assert.deepEqual(await after({ effort: "high" }, "unset effort.Default"), {});
  assert.deepEqual(await after({ effort: "high" }, "unset effort.tiers"), { effort: "high" });
  assert.deepEqual(await after({ sandbox: { network: "deny" } }, "set sandbox {}"), { sandbox: {} });
  assert.deepEqual(await after({ sandbox: { network: "deny" } }, "unset sandbox"), {});
});

scenario("/config unset finds a model with dots in its name, and says so where it finds nothing", async (s) => {
  s.settings(JSON.stringify({ models: { options: { "q2.5:1b": { num_ctx: 4096 }, "llama3.2": { guided: true } } } }));
  const driver = await s.open();
  for (const key of ["models.options.q2.5:1b", "models.options.llama3.2"]) {
    assert.match(await said(driver, `/config unset ${key}`), /^Removed/);
    assert.match(await said(driver, `/config unset ${key}`), /is not set in .*nothing has changed/);
  }
  assert.deepEqual(JSON.parse(s.read("../home/.kolk/settings.json")!), { models: { options: {} } });
});

scenario("a fork takes no id, and a title's control characters do not get through a pipe", async (s) => {
  await s.turn("Paint \x1b[31m it");
  const forked = await s.prompt("/sessions fork abc", "-r");
  assert.deepEqual([forked.code, /kolk -s <id>/.test(forked.stderr)], [2, true]);
  for (const { stdout } of [await s.kolk("sessions"), await s.prompt("/sessions search paint")]) {
    assert.equal(stdout.trim().split("\n").length, 2);
    assert.ok(stdout.includes("[31m it") && !stdout.includes("\x1b"), stdout);
  }
});

scenario("/help describes one command, and an unknown command gets a suggestion", async (s) => {
  const driver = await s.open();
  const help = await said(driver, "/help /undo");
  assert.match(help, /Undo the last turns/);
  assert.doesNotMatch(help, /\/jobs/);
  for (const [typed, meant] of Object.entries({ udno: "undo", modl: "model", sttas: "stats", zebra: undefined })) {
    assert.equal(/Did you mean \/(\w+)/.exec(JSON.stringify(await driver.command(`/${typed}`)))?.[1], meant);
  }
});

scenario("printed lists say how to pick a row, or that nothing matches", async (s) => {
  s.serve([]);
  await s.prompt("first");
  await s.prompt("second", "-r");
  assert.match((await s.prompt("/back", "-r")).stdout, /\/undo 1 +second\n +\/undo 2 +first/);
  assert.match((await s.prompt("/sessions search zebra")).stdout, /No sessions match "zebra"/);
  assert.match((await s.prompt("/retry stronger", "-r")).stderr, /no other model is available as "stronger"/);
});
