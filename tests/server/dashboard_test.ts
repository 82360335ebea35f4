import assert from "node:assert/strict";
import type { SessionSummary } from "../../src/protocol/session_summary.ts";
import { dollarTick, roundTicks } from "../../src/server/pages/usage_charts.ts";
import { dashboardPage } from "../../src/server/pages/dashboard.ts";
import { renderPage } from "../../src/server/pages/layout.ts";
import { STYLE } from "../../src/server/pages/style.ts";
import { sessionList } from "../../src/server/pages/session_list.ts";
import { sleep } from "../../src/util/time.ts";
import { scenario } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { daysAgo, event, NOW, rating, reportOf, request } from "../support/usage_history.ts";
import { serve } from "./support.ts";

const session = (id: string, fields: Partial<SessionSummary> = {}): SessionSummary => ({
  id,
  title: `Title ${id}`,
  project: "/work/shop",
  cwd: "/work/shop",
  created_at: daysAgo(9),
  updated_at: daysAgo(0),
  state: "closed",
  usage: { input_tokens: 1000, output_tokens: 500, cost_usd: 1.5 },
  shares_with: [],
  ...fields,
});

const words = (markup: unknown) => String(markup).replace(STYLE, "").replace(/(?:<[^>]*>|\s)+/g, " ").trim();
const all = (markup: unknown, pattern: RegExp) => [...String(markup).matchAll(pattern)].map((match) => match[1]);

Deno.test("the session list has the waiting first, every live one, and only the newest closed ones", () => {
  const git = { branch: "fix", changed: 2 };
  const sessions = [
    session("old", { updated_at: daysAgo(3) }),
    session("new"),
    session("idle", { state: "idle", updated_at: daysAgo(5) }),
    session("runs", { state: "running", shares_with: ["asks"] }),
    session("asks", { state: "waiting", waiting_on: "bash: make", git, shares_with: ["runs"], model: "a:one" }),
  ];
  const list = sessionList(sessions, NOW, 1);
  assert.deepEqual(all(list, /href="sessions\/(\w+)\/view"/g), ["asks", "runs", "idle", "new"]);
  assert.equal(
    words(list).split(" Title runs Running")[0],
    "Title asks Waiting /work/shop fix 2 files changed a:one $1.50 1.5k tokens 3 h ago bash: make " +
      "Shares its checkout with “Title runs”",
  );
  assert.match(words(list), /1 older session not shown$/);
  assert.match(words(sessionList([], NOW)), /^No sessions yet/);
});

scenario("the dashboard draws each day to scale, marks its period and shows the figures", async (s) => {
  const usage = [request({ ts: daysAgo(2), cost_usd: 1 }), request({ cost_usd: 4 }), rating(4)];
  const report = await reportOf(s, { usage, events: [event("retry", { kind: "empty" })] }, 7);
  const page = renderPage(dashboardPage({ report, sessions: [session("a", { state: "waiting" })], now: NOW }), "");
  const [, spend = "", ...others] = page.split('<section class="card chart">');
  assert.equal(others.length, 3);
  assert.deepEqual(all(spend, /class="series-0"[^>]*height="([^"]*)"/g), ["25%", "100%"]);
  assert.deepEqual(all(spend, /<title>([^<]*)/g).slice(-3), [
    "Mar 29, 2027: $1.00",
    "Mar 30, 2027: $0.00",
    "Mar 31, 2027: $4.00",
  ]);
  assert.deepEqual(all(page, /href="([^"]*)"\s+aria-current="true"/g), ["dash?days=7"]);
  assert.deepEqual(all(page, /href="dash\?days=(\w+)"/g), ["1", "7", "30", "90", "all"]);
  for (const piece of ["1 session waiting", "Spend $5.00 2 requests", "Rating 4.0 / 5", "Retries empty 1"]) {
    assert.ok(words(page).includes(piece), piece);
  }
});

scenario("an empty dashboard says what to do, and zeros draw nothing broken", async (s) => {
  const show = async (usage: unknown[], days?: number) =>
    renderPage(dashboardPage({ report: await reportOf(s, { usage }, days), sessions: [], now: NOW }), "");
  assert.match(words(await show([])), /No usage yet Run kolk/);
  assert.match(words(await show([request({ ts: daysAgo(8) })], 7)), /no usage .* Show all time/);
  const zeros = request({ input_tokens: 0, output_tokens: 0, cost_usd: 0, latency_ms: 0 });
  for (const page of [await show([zeros]), await show([rating(3)]), await show([zeros], 1)]) {
    assert.match(page, /a:one/);
    assert.doesNotMatch(page.replace(STYLE, ""), /NaN|Infinity|undefined|false|Spend by/);
  }
});

scenario("text stays text on the dashboard, which has no script and loads nothing", async (s) => {
  const text = `"'><script>\u202e`;
  const report = await reportOf(s, {
    usage: [request({ model: text, billing: text, mode: text, effort: text })],
    events: [
      event("tool_call", { name: text, success: true, durationMs: 1 }),
      event("gate_decision", { outcome: "blocked", via: text }),
    ],
  });
  const fields = { title: text, cwd: text, model: text, waiting_on: text, git: { branch: text, changed: 0 } };
  const sessions = [session(text, { ...fields, state: "waiting", shares_with: [text] })];
  const page = renderPage(dashboardPage({ report, sessions, now: NOW }), "");
  assert.equal(all(page, /(&lt;script&gt;)/g).length, 12);
  assert.doesNotMatch(page, /<script|\u202e|\s(?:style|src|on\w+)=|url\(|@import/);
  assert.deepEqual(
    all(page, /href="([^"]*)"/g).filter((target) => !/^(?:\/$|\.\/$|\w+(?:[./?]|$)|data:)/.test(target!)),
    [],
  );
  assert.deepEqual(all(page, /<style>([^]*?)<\/style>/g), [STYLE]);
});

Deno.test("an axis has round steps that reach the highest value", () => {
  assert.deepEqual(roundTicks(0, 1), [0, 1]);
  assert.deepEqual(roundTicks(3, 1), [0, 1, 2, 3]);
  assert.deepEqual(roundTicks(1201, 1), [0, 500, 1000, 1500]);
  const labels = (highest: number) => roundTicks(highest, 0.001).map(dollarTick).join(" ");
  assert.deepEqual([0.02, 0.3, 2, 3000].map(labels), [
    "$0 $0.005 $0.01 $0.015 $0.02",
    "$0 $0.10 $0.20 $0.30",
    "$0 $0.50 $1 $1.50 $2",
    "$0 $1k $2k $3k",
  ]);
});

scenario("refused calls are counted apart, and waiting for the user is not a tool's time", async (s) => {
  s.serve([
    ...["a", "b", "c"].map((name) => call("bash", { command: `touch ${name}` })),
    call("ask", { question: "More?", options: ["Yes", "No"] }),
  ]);
  const api = await serve(s);
  const session = await api.session();
  const tap = await api.follow(session);
  await api.command(session, "turn.start", { prompt: "Go" });
  const started = performance.now();
  for (const [index, decision] of ["deny", "deny", "allow"].entries()) {
    const { id } = (await tap.next("permission.requested", index + 1)).data;
    if (decision === "allow") await sleep(500);
    await api.command(session, "permission.resolve", { id, decision });
  }
  const { id } = (await tap.next("question.asked")).data;
  await sleep(500);
  await api.command(session, "question.answer", { id, answer: "No" });
  await tap.next("turn.finished");
  const toolMs = s.log.reduce((sum, line) => sum + (line.type === "tool_call" ? line.durationMs : 0), 0);
  assert.ok(toolMs <= performance.now() - started - 990, `${toolMs} ms`);
  assert.match((await s.kolk("-p", "/stats")).stdout, /CALLS +FAILED +REFUSED.*\n *bash +3 +0 +2 /i);
});
