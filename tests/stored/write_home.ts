// Uses this version as a user would, and saves what it stored for homes_test.ts.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import config from "../../deno.json" with { type: "json" };
import { TASKS } from "../../src/session/commands/localia/edit_trial.ts";
import { SessionHost } from "../../src/session/host.ts";
import type { SessionOptions } from "../../src/session/options.ts";
import { Store } from "../../src/store/store.ts";
import { quota } from "../continuity/support.ts";
import { bash, write } from "../orchestration/plans.ts";
import { run, serve } from "../context/support.ts";
import { CHECK, FILES, script } from "../saga/support.ts";
import { serveProcess } from "../server/support.ts";
import { noise } from "../support/fake_secrets.ts";
import { Driver, Scratch } from "../support/scratch.ts";
import { call, fail, say, type Script } from "../support/scripted_model.ts";
import { claudeSays, StandIn } from "../vendors/support.ts";
import { HOMES, pack } from "./archive.ts";

const archive = join(HOMES, `${config.version}.tar.gz`);
if (existsSync(archive)) throw new Error(`${archive} stands for a release and never changes. Raise the version first.`);

const s = new Scratch();
const model = serve(s);

async function turn(driver: Driver, prompt: string, replies: Script, expected = "ok") {
  model.requests.length = 0;
  model.script = replies;
  const { status, reason } = await driver.turn(prompt) as { status: string; reason?: string };
  assert.equal(status, expected, reason);
}

async function session(use: (driver: Driver) => Promise<unknown>, options: SessionOptions = {}) {
  const host = await SessionHost.open({ env: s.env, cwd: s.cwd, confirmTrust: () => Promise.resolve(true) });
  const driver = new Driver(await host.openSession({ tier: "full-auto", ...options }));
  await use(driver);
  await driver.session.close();
  host.close();
  return driver;
}

s.repository({ ...FILES, "old.txt": "to be deleted\n", "invoice.ts": "export const invoiceTotal = () => 0;\n" });
s.settings({ check: CHECK }, s.path(".kolk/settings.json"));
s.settings('// My settings\n{ "memory": { "semantic": { "enabled": true } }, }\n');
s.write({
  "../home/.kolk/commands/review.md": "Review $ARGUMENTS with care.\n",
  "../home/.kolk/skills/deploy/SKILL.md": "---\ndescription: How to deploy\n---\nPush the tag.\n",
});

let request = { messages: [], tools: [] };
let fork = "";
const work = await session(async (driver) => {
  for (
    const line of [
      "/config set theme nord",
      "/remember I like short answers",
      "/rules everywhere deny bash(curl *)",
      "/rules project allow bash(make *)",
      "/rules session deny read(private/**)",
      `/key groq gsk_${noise(52)}`,
      "/index",
    ]
  ) await run(driver, line);
  await turn(driver, "Start the greeting: grüß dich 👋", [
    write("greeting.txt", "grüß dich\r\n"),
    bash("rm old.txt; seq 900"),
    { reasoning: "That went well.", text: "The greeting is there." },
  ]);
  await run(driver, "/rate 4");
  await turn(driver, "Keep my dog in mind", [call("memory", { action: "save", content: "The dog is called Rex" })]);
  model.script = () => say("The user wanted a greeting, and has a dog.");
  await run(driver, "/compact");
  await turn(driver, "Count on", [call("edit", { path: "a.txt", old: "one", new: "two" }), say("Counted.")]);
  request = model.requests.at(-1)!.body;
  await run(driver, "/sessions rename The greeting");
  await turn(driver, "Add a farewell", [write("farewell.txt", "bye\n")]);
  s.write({ "farewell.txt": "my own farewell\n" });
  await run(driver, "/undo force");
});
await session(async (driver) => fork = /--session (\w+)/.exec(await run(driver, "/sessions fork"))![1]!, {
  resume: { id: work.session.id },
});

const agents = await session(async (driver) => {
  const tasks = [{ id: "lands", prompt: "Land a file" }, { id: "breaks", prompt: "Break off", after: ["lands"] }];
  const [lands, breaks] = [[write("landed.txt", "landed\n"), say("Landed.")], [
    write("kept.txt", "kept\n"),
    fail(400, "no"),
  ]];
  await turn(
    driver,
    "Share out the work",
    [call("subagent", { tasks }), ...lands, ...breaks, say("One of two.")],
    "failed",
  );
}, { mode: "agent" });

const saga = await session((driver) =>
  turn(driver, "Write the book /saga", script(["Write the preface"], [write("preface.txt", "Preface\n")]))
);

const claude = new StandIn(s, "claude", { turns: [claudeSays("Hello from the plan.")] });
const vendor = await session((driver) => turn(driver, "Hello, subscription", []), { model: claude.model });

await session((driver) => {
  model.script = ({ body }) => {
    const task = TASKS.find(({ instruction: wish }) => body.messages.at(-1).content.includes(wish));
    return task ? call("edit", { path: task.path, old: task.before, new: task.after }) : say("1, 2, 3");
  };
  return run(driver, "/localia check");
});

const paused = await session((driver) => turn(driver, "Meet a limit", [quota()], "stopped"));

const store = await Store.open(join(s.kolkHome, "kolk.db"));
store.events.prune(agents.session.id, 2);
store.checks.keep(s.project, "make test", false);
store.db.close();

const server = await serveProcess(s);
const { token } = await server.api.device("steer", work.session.id);
const tap = await server.api.follow(work.session.id, { "last-event-id": "0" });
await tap.next("session.ended", 2);
await server.end("SIGTERM");

const host = await SessionHost.open({ env: s.env, cwd: s.cwd });
const { total } = await host.usage();
host.close();
pack(s, {
  at: Date.now(),
  sessions: {
    work: work.session.id,
    fork,
    run: agents.session.id,
    paused: paused.session.id,
    saga: saga.session.id,
    vendor: vendor.session.id,
  },
  request,
  events: tap.events,
  requests: total.requests,
  deviceToken: token!,
}, archive);
await s.dispose();
