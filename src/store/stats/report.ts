import * as z from "zod/mini";
import { join } from "../../platform/paths.ts";
import type { UsageReport } from "../../protocol/usage_report.ts";
import { isRecord } from "../../util/validate.ts";
import { readLog } from "../jsonl_reader.ts";
import { EVENT_LOG } from "../turn_log.ts";
import { USAGE_LOG } from "../usage_log.ts";
import { ActivityMeter, eventLine } from "./activity.ts";
import { DAY_MS, dayName, dayOf, justBefore } from "./calendar.ts";
import { UsageTotals } from "./usage_totals.ts";
import { usageLine } from "./usage_lines.ts";

/** In days, for all time: one bar is no chart. */
const MIN_TIMELINE_DAYS = 14;

export interface Period {
  /** Today is one of them. With none, all time. */
  days?: number;
  now: number;
  signal?: AbortSignal;
}

/** A union of lines, told apart by `type`. */
interface Kinds {
  def: { options: readonly { shape: { type: { def: { values: readonly unknown[] } } } }[] };
}

/** Reads both logs once, in memory that does not grow with them. */
export async function usageReport(folder: string, { days, now, signal }: Period): Promise<UsageReport> {
  const today = dayOf(now);
  const earliest = days ? today - days + 1 : -Infinity;
  let skipped = 0;

  function read<Line>(
    name: string,
    schema: z.ZodMiniType<Line> & Kinds,
    sums: { add(line: Line, day: number): void },
  ): Promise<void> {
    const counted = new Set(schema.def.options.flatMap(({ shape }) => shape.type.def.values));
    return readLog(join(folder, name), (value) => {
      const { ts, type } = isRecord(value) ? value : { ts: undefined, type: undefined };
      const at = typeof ts === "string" ? Date.parse(ts) : NaN;
      // A clock may run a little ahead, but a line from next year must not count as today's until then.
      if (!(at >= 0 && at < now + DAY_MS)) return void skipped++;
      const day = dayOf(Math.min(at, now));
      if (day < earliest || !counted.has(type)) return;
      const line = z.safeParse(schema, value).data;
      if (line) sums.add(line, day);
      else skipped++;
    }, { since: justBefore(earliest), signal });
  }

  const [ledger, events] = [new UsageTotals(), new ActivityMeter()];
  await read(USAGE_LOG, usageLine, ledger);
  await read(EVENT_LOG, eventLine, events);
  const from = days ? earliest : Math.min(ledger.firstDay, events.firstDay, today);
  return {
    days,
    from: dayName(from),
    to: dayName(today),
    ...ledger.sums(days ? from : Math.min(from, today - MIN_TIMELINE_DAYS + 1), today),
    activity: events.activity(),
    skipped_lines: skipped,
  };
}
