import assert from "node:assert/strict";
import * as fc from "fast-check";
import { statsText } from "../../src/session/commands/stats.ts";
import { formatCost, formatDuration, formatShort } from "../../src/util/format.ts";
import { parseDays } from "../../src/protocol/usage_report.ts";
import { SessionHost } from "../../src/session/host.ts";
import { DurationStats } from "../../src/store/stats/meter.ts";
import { UsageLog } from "../../src/store/usage_log.ts";
import { CHECKOUT, DENO_RUN, scenario } from "../support/scratch.ts";
import { call, MODEL } from "../support/scripted_model.ts";
import { daysAgo, event, NOW, rating, reportOf, request, writeLogs } from "../support/usage_history.ts";

scenario("/stats counts a real turn, its tools, the gate and its rating, and asks no model", async (s) => {
  assert.match((await s.kolk("-p", "/stats")).stdout, /^No usage yet/);
  const server = s.serve([call("list", {}), call("read", { path: "missing.txt" })]);
  const driver = await s.open();
  await driver.turn("Look");
  await driver.command("/rate 4");
  const { code, stdout } = await s.kolk("-p", "/stats 7");
  assert.equal(code, 0);
  assert.match(stdout, new RegExp(`${MODEL} +3 .* 4\\.0 \\(1\\)$`, "m"));
  assert.match(stdout, /^list +1 +0 /m);
  assert.match(stdout, /^read +1 +1 /m);
  assert.match(stdout, /^Security gate +allowed 2$/m);
  assert.match(stdout, /^Turn endings +done 1$/m);
  assert.doesNotMatch(stdout, /damaged/);
  assert.equal(server.requests.length, 3);

  const host = await SessionHost.open({ env: s.env, cwd: s.cwd });
  s.after(() => host.close());
  assert.equal((await host.usage(7)).total.requests, 3);
  await assert.rejects(host.usage(7, AbortSignal.abort()), { name: "AbortError" });
  assert.equal((await driver.command("/stats soon")).status, "usage");
});

scenario("/stats sums by model and by day through rotated files, and keeps estimates out of the spend", async (s) => {
  const report = await reportOf(s, {
    "usage.9": [request({ ts: daysAgo(2), latency_ms: 200 }), rating(1, { ts: daysAgo(2) })],
    "usage.10": [rating(5, { ts: daysAgo(2) }), '{"ts":"2027-03', request({ turn: "u", latency_ms: 9000 })],
    "usage": [
      request({ turn: "u", input_tokens: 12_145 }),
      rating(2, { turn: "u" }),
      request({ model: "claude:opus", billing: "subscription", cost_usd: 3 }),
    ],
    "events.1": [event("tool_call", { name: "bash", success: false, durationMs: 30 }), event("mcp_server")],
    "events": [
      event("tool_call", { name: "bash", success: true, durationMs: 10 }),
      event("gate_decision", { outcome: "allowed", via: "tier" }),
      event("gate_decision", { outcome: "rate_limited", via: "quota" }),
      event("retry", { kind: "intent-nudge" }),
      event("compaction", { kind: "auto", tokensBefore: 9000, tokensAfter: 2000 }),
      event("diagnostics", { ok: false }),
      event("subagent_done", { status: "done" }),
      event("hook_run", { outcome: "blocked" }),
      event("memory_retrieval", { returned: 0 }),
      event("code_retrieval", { returned: 2 }),
    ],
  });
  assert.equal(
    statsText(report),
    `All time (2027-03-29 to 2027-03-31)
$0.75 spent · 4 requests · 12.4k tokens in, 40 out
Subscriptions covered ~$3.00 more, at API prices.

MODEL        REQS     IN  OUT   SPEND  MEDIAN   RATING
a:one           3  12.3k   30   $0.75   1.0 s  3.5 (2)
claude:opus     1    100   10  ~$3.00   1.0 s        -

DAY         REQS     IN  OUT  SPEND  MEDIAN   RATING
2027-03-31     3  12.3k   30  $0.50   1.0 s  2.0 (1)
2027-03-29     1    100   10  $0.25  200 ms  5.0 (1)

TOOL  CALLS  FAILED  REFUSED  MEDIAN    P95
bash      2       1        0   10 ms  30 ms

Security gate  allowed 1 · rate limited 1
Refused by     quota 1
Retries        intent nudge 1
Compactions    auto 1 · 7k tokens freed
Checks         failed 1
Tasks          done 1
Hooks          blocked 1
Recall         memory miss 1 · code hit 1

Events are counted from 2027-03-31.

1 damaged log line skipped.`,
  );
  const log = new UsageLog(`${s.kolkHome}/logs`, () => NOW);
  assert.deepEqual(await log.ratings(), new Map([["a:one", 3.5]]));
  Deno.removeSync(`${s.kolkHome}/logs/usage.jsonl`);
  assert.equal((await log.lastOf("s"))?.turn, "u");
});

scenario("a period is whole local days, and its timeline has every request once", async (s) => {
  const usage = [daysAgo(3000), daysAgo(400), daysAgo(7, 23, 59), daysAgo(6, 0), daysAgo(0, 0)];
  writeLogs(s, { usage: usage.map((ts) => request({ ts })) });
  const expected = [[1, 1, "day", 1], [7, 2, "day", 7], [365, 3, "week", 53], [730, 4, "month", 24]] as const;
  for (const [days, requests, step, points] of [...expected, [undefined, 5, "year", 9] as const]) {
    const { total, timeline, from } = await reportOf(s, {}, days);
    assert.deepEqual([total.requests, timeline.step, timeline.points.length], [requests, step, points]);
    assert.equal(timeline.points.reduce((sum, point) => sum + point.requests, 0), requests);
    assert.equal(timeline.points[0]!.name, from);
  }
  assert.match(statsText(await reportOf(s, { usage: [request({ ts: daysAgo(9) })] }, 7)), /^Last 7 days: no usage/);
});

scenario("a damaged line spoils no sum, and a name cannot act on the terminal or grow the report", async (s) => {
  const damaged = [
    ...[{ cost_usd: "1" }, { cost_usd: -1 }, { input_tokens: 1e308 }, { latency_ms: null }, { model: 5 }].map(request),
    ...[{ ts: "soon" }, { ts: daysAgo(-400) }, { ts: undefined }].map(request),
    ...[rating(0), rating(6), "null", "[]", "text"],
  ];
  const report = await reportOf(s, {
    usage: [...damaged, event("of_a_later_kolk"), request({ model: "a\x1b[2J\nb", added_later: true })],
    events: Array.from(
      { length: 3000 },
      (_, n) => event("tool_call", { name: `${n}`.padEnd(300, "x"), success: false, durationMs: 0 }),
    ),
  });
  assert.deepEqual([report.total.requests, report.total.cost_usd, report.skipped_lines], [1, 0.25, damaged.length]);
  const { tools } = report.activity;
  assert.deepEqual([tools.length, tools[0]!.name, tools[0]!.calls], [1001, "(others)", 2000]);
  assert.match(statsText(report), /^a\\u\{1b\}\[2J b /m);
  assert.ok(statsText(report).length < 3000);
});

scenario("a log of twice the heap's size is summed up", async (s) => {
  const turns = Array.from({ length: 130_000 }, (_, n) => `turn-${n}`);
  writeLogs(s, { usage: turns.flatMap((turn, n) => [request({ turn, latency_ms: n }), rating(4, { turn })]) });
  assert.ok(Deno.statSync(`${s.kolkHome}/logs/usage.jsonl`).size > 40e6);
  s.write({
    "sum.ts": `import { usageReport } from ${JSON.stringify(`${CHECKOUT}src/store/stats/report.ts`)};
      const { total } = await usageReport(Deno.args[0], { now: ${NOW} });
      console.log([total.requests, total.rating.count].join(" "));`,
  });
  const heap = "--v8-flags=--max-old-space-size=20,--max-semi-space-size=2";
  const { stdout, stderr } = await s.spawn([...DENO_RUN, heap, "sum.ts", `${s.kolkHome}/logs`]).done;
  assert.equal(stdout, "130000 130000\n", stderr);
});

scenario("a log that cannot be read is named, not taken for an empty one", async (s) => {
  Deno.mkdirSync(`${s.kolkHome}/logs/usage.jsonl`, { recursive: true });
  await assert.rejects(reportOf(s, {}), /Cannot read .*usage\.jsonl: it is a folder/);
});

Deno.test("a percentile is within 5% of the true one", () => {
  const property = fc.property(fc.array(fc.nat(600_000), { minLength: 1, maxLength: 300 }), (times) => {
    const [first, second] = [new DurationStats(), new DurationStats()];
    times.forEach((ms, index) => (index % 2 ? first : second).add(ms));
    first.merge(second);
    const { median_ms, p95_ms } = first.latency()!;
    for (const [found, percent] of [[median_ms, 50], [p95_ms, 95]] as const) {
      const exact = times.toSorted((a, b) => a - b)[Math.ceil(times.length * percent / 100) - 1]!;
      assert.ok(Math.abs(found - exact) <= exact * 0.05 + 1, `${found} for ${exact}`);
    }
  });
  fc.assert(property, { seed: 1 });
});

Deno.test("periods are read as people write them, and figures stay short and true", () => {
  const periods = ["", "ALL", "today", " 7 ", "30d", "90 Days"];
  assert.deepEqual(periods.map(parseDays), [undefined, undefined, 1, 7, 30, 90]);
  for (const text of ["0", "-1", "1.5", "1e2", "3651", "7 8"]) assert.throws(() => parseDays(text), /Invalid period/);
  assert.equal([0, 1e-6, 0.0042, 0.00999, 1234.5].map(formatCost).join(" "), "$0.00 <$0.0001 $0.0042 $0.01 $1,234.50");
  assert.equal([999, 999_999, 1_234_567].map(formatShort).join(" "), "999 1M 1.23M");
  assert.equal([999.6, 9990, 150_000, 7.2e6].map(formatDuration).join(", "), "1.0 s, 10 s, 2.5 min, 2.0 h");
});
