import type { SessionActivity } from "./activity.ts";
import type { Composer } from "./composer/composer.ts";
import type { Dialog } from "./dialogs/dialog.ts";
import { activitySpans, statusRows } from "./status_rows.ts";
import type { Frame } from "./terminal/tty.ts";
import { BLANK, clipped, type Role, type Row, type Span, span, widthOf } from "./text/row.ts";
import type { TranscriptPane } from "./transcript/pane.ts";

export interface Scene {
  pane: TranscriptPane;
  composer: Composer;
  activity: SessionActivity;
  dialog: Dialog | undefined;
  /** A word that passes, such as "Copied." */
  notice: string | undefined;
}

const DROPDOWN_ROWS = 8;

/** From the top: transcript, activity, a dialog, the composer, and the status or a dropdown. */
export function frameOf(
  { pane, composer, activity, dialog, notice }: Scene,
  width: number,
  height: number,
  now: number,
): Frame {
  const hasDraft = composer.draft.text !== "";
  const dropdown = dialog ? [] : composer.dropdownRows(width, Math.min(DROPDOWN_ROWS, Math.floor(height / 3)));
  const foot = dropdown.length ? dropdown : statusRows(activity, width, now).slice(0, Math.floor(height / 6));
  const placeholder = activity.turnStartedAt
    ? "Type to steer this turn"
    : "Ask for a change · / commands · @ files · ! shell";
  const draft = composer.frame(
    width,
    dialog && height < 20 ? 1 : dialog ? 3 : Math.max(1, Math.floor(height / 3)),
    dialog ? undefined : placeholder,
  );
  const asked = dialog?.frame(width, Math.max(4, Math.floor(height * 0.6) - foot.length));
  const doing = activitySpans(activity, now);
  const line = notice ? [...doing, span(`${doing.length ? "  " : ""}${notice}`, "accent")] : doing;

  const above = asked ? [rule(width), ...asked.rows] : [{ spans: clipped(line, width) }];
  const bottom = [...above, rule(width, activity.status?.title), ...draft.rows, rule(width), ...foot].slice(-height);
  const room = height - bottom.length;
  const transcript = pane.rows(width, Math.max(0, room - (asked ? 0 : 1)));
  // Only now is it known what the transcript has room for.
  if (!pane.viewport.isFollowing && room) bottom[above.length] = rule(width, "↓ more below: PgDn");
  if (asked && pane.unseenRows) bottom[0] = rule(width, `↑ ${pane.unseenRows} more rows of this above: PgUp`, "warn");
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
