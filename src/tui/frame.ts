import { timeOfDay } from "../util/time.ts";
import type { SessionActivity } from "./activity.ts";
import type { Composer } from "./composer/composer.ts";
import type { Dialog } from "./dialogs/dialog.ts";
import type { Keymap } from "./keybindings.ts";
import { keyRows, queueRows, todoRows } from "./panels.ts";
import type { Frame } from "./terminal/tty.ts";
import { BLANK, clipped, type Role, type Row, type Span, span, widthOf } from "./text/row.ts";
import type { TranscriptPane } from "./transcript/pane.ts";

export interface FrameContent {
  pane: TranscriptPane;
  composer: Composer;
  activity: SessionActivity;
  dialog: Dialog | undefined;
  /** A temporary message, such as "Copied." */
  notice: string | undefined;
  queued: readonly string[];
  keymap: Keymap;
}

const DROPDOWN_ROWS = 8;
const TODO_ROWS = 7;
const QUEUE_ROWS = 3;

/** Lays out the screen from the top: transcript, todo list, activity, queue or dialog, composer, and status or dropdown. */
export function frameOf(
  { pane, composer, activity, dialog, notice, queued, keymap }: FrameContent,
  width: number,
  height: number,
  now: number,
): Frame {
  const hasDraft = composer.draft.text !== "";
  const dropdown = dialog
    ? []
    : composer.draft.text === "?"
    ? keyRows(keymap.help, width).slice(0, height - 5)
    : composer.dropdownRows(width, Math.min(DROPDOWN_ROWS, Math.floor(height / 3)));
  const foot = dropdown.length ? dropdown : statusRows(activity, width, now).slice(0, Math.floor(height / 6));
  const placeholder = activity.turnStartedAt
    ? `Type to steer this turn · ${keymap.label("complete") ?? "no key"} queues it for afterwards`
    : "Ask for a change · / commands · @ files · ! shell";
  const draft = composer.frame(
    width,
    dialog && height < 20 ? 1 : dialog ? 3 : Math.max(1, Math.floor(height / 3)),
    dialog ? undefined : placeholder,
  );
  const asked = dialog?.frame(width, Math.max(4, Math.floor(height * 0.6) - foot.length));
  const doing = activitySpans(activity, now);
  const line = notice ? [...doing, span(`${doing.length ? "  " : ""}${notice}`, "accent")] : doing;

  const todoHeight = activity.turnStartedAt ? Math.min(TODO_ROWS, Math.floor(height / 4)) : 1;
  const above = asked ? [rule(width), ...asked.rows] : [
    ...todoRows(pane.transcript.todo, width, todoHeight),
    { spans: clipped(line, width) },
    ...queueRows(queued, width, QUEUE_ROWS),
  ];
  const bottom = [
    ...above,
    rule(width, activity.status?.title),
    ...draft.rows,
    rule(width, composer.isInNormalMode ? "NORMAL" : undefined, "accent"),
    ...foot,
  ].slice(-height);
  const room = height - bottom.length;
  const transcript = pane.rows(width, Math.max(0, room - (asked ? 0 : 1)));
  // These hints depend on the transcript's height, which is known only now.
  if (!pane.viewport.isFollowing && room) bottom[above.length] = rule(width, "↓ more below: PgDn");
  if (asked && pane.unseenRows) bottom[0] = rule(width, `↑ ${pane.unseenRows} more rows above: PgUp`, "warn");
  const rows = [...transcript, ...Array<Row>(room - transcript.length).fill(BLANK), ...bottom];

  const draftTop = height - foot.length - 1 - draft.rows.length;
  const cursor = asked?.cursor ?? (!asked || hasDraft ? draft.cursor : undefined);
  const top = asked?.cursor ? draftTop - 1 - asked.rows.length : draftTop;
  return { rows, cursor: cursor && { x: cursor.x, y: Math.max(0, top + cursor.y) } };
}

function rule(width: number, label?: string, role: Role = "dim"): Row {
  const end: Span[] = label ? [...clipped([span(` ${label}`, role)], width - 6), span(" ──", "dim")] : [];
  return { spans: [span("─".repeat(Math.max(0, width - widthOf(end))), "dim"), ...end] };
}

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const TICK_MS = 100;
const TIER_ROLES = { "ask": "dim", "auto-approve": "warn", "full-auto": "bad" } as const;
const DOT = span(" · ", "dim");

/** On a narrow screen the status wraps onto more rows rather than dropping items. */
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
    span(` ${seconds} s · Esc ${isChecking ? "skips the check" : "interrupts"}`, "dim"),
  ];
}
