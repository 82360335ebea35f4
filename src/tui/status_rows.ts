import { timeOfDay } from "../util/time.ts";
import type { SessionActivity } from "./activity.ts";
import { clipped, type Row, type Span, span, widthOf } from "./text/row.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const TICK_MS = 100;
const TIER_ROLES = { "ask": "dim", "auto-approve": "warn", "full-auto": "bad" } as const;
const DOT = span(" · ", "dim");

/** On a narrow screen it takes more rows, and drops nothing. */
export function statusRows(
  { status, tokensPerSecond, coolsUntil = 0 }: SessionActivity,
  width: number,
  now: number,
): Row[] {
  if (!status) return [{ spans: [] }];
  const {
    mode,
    plan,
    model,
    effort,
    permission,
    sandbox,
    context_tokens,
    window,
    cost_usd,
    problem,
    indexing,
    paused,
  } = status;
  const share = window ? Math.round(context_tokens / window * 100) : undefined;
  const parts = [
    plan ? span("plan", { role: "accent", bold: true }) : span(mode, "dim"),
    problem ? span("no model", "warn") : span(model ?? "looking for a model", model ? "accent" : "dim"),
    span(effort, "dim"),
    span(permission, TIER_ROLES[permission]),
    sandbox ? span("sandbox", "good") : span("no sandbox", "dim"),
    share !== undefined && span(`context ${share}%`, share >= 80 ? "warn" : "dim"),
    span(`$${cost_usd.toFixed(cost_usd > 0 && cost_usd < 1 ? 3 : 2)}`, "dim"),
    tokensPerSecond && span(`${tokensPerSecond.toFixed(tokensPerSecond < 10 ? 1 : 0)} tok/s`, "dim"),
    indexing && span(indexing, "dim"),
    coolsUntil > now && span(`cooling down until ${timeOfDay(coolsUntil, now)}`, "warn"),
    paused && span("paused: /resume", "warn"),
  ].filter((part): part is Span => Boolean(part));
  const rows: Span[][] = [];
  for (const part of parts) {
    const last = rows.at(-1);
    if (last && widthOf([...last, DOT, part]) <= width) last.push(DOT, part);
    else rows.push([part]);
  }
  return rows.map((spans) => ({ spans: clipped(spans, width) }));
}

export function activitySpans({ phase, isChecking }: SessionActivity, now: number): Span[] {
  if (!phase) return [];
  const spinner = SPINNER.charAt(Math.floor(now / TICK_MS) % SPINNER.length);
  const seconds = Math.max(0, Math.floor((now - phase.since) / 1000));
  return [
    span(`${spinner} `, "accent"),
    span(phase.what),
    span(` ${seconds} s · Esc ${isChecking ? "skips it" : "interrupts"}`, "dim"),
  ];
}
