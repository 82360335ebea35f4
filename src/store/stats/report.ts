import * as z from "zod/mini";
import { join } from "../../platform/paths.ts";
import type { UsageReport } from "../../protocol/usage_report.ts";
import { isRecord } from "../../util/validate.ts";
import { readLog } from "../jsonl_reader.ts";
import { EVENT_LOG } from "../turn_log.ts";
import { USAGE_LOG } from "../usage_log.ts";
import { ActivityMeter, eventLine } from "./activity.ts";
import { DAY_MS, dayName, dayOf, justBefore } from "./calendar.ts";
import { usageLine } from "./usage_lines.ts";
import { UsageTotals } from "./usage_totals.ts";

/** An all-time chart covers at least this many days, so that it is never a single bar. */
const MIN_TIMELINE_DAYS = 14;

export interface Period {
  /** The number of days including today, or undefined for all time. */
  days?: number;
  now: number;
  signal?: AbortSignal;
}

/** A zod union of line schemas, discriminated by `type`. */
interface Kinds {
  def: { options: readonly { shape: { type: { def: { values: readonly unknown[] } } } }[] };
}

/** Builds the report in one pass over both logs, in constant memory. */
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
      // A clock may run slightly fast, but a line dated far in the future must not count as today's.
      if (!(at >= 0 && at < now + DAY_MS)) return void skipped++;
      const day = dayOf(Math.min(at, now));
      if (day < earliest || !counted.has(type)) return;
      const line = z.safeParse(schema, value).data;
      if (line) sums.add(line, day);
      else skipped++;
    }, { since: justBefore(earliest), signal });
  }

  const [totals, events] = [new UsageTotals(), new ActivityMeter()];
  await read(USAGE_LOG, usageLine, totals);
  await read(EVENT_LOG, eventLine, events);
  const from = days ? earliest : Math.min(totals.firstDay, events.firstDay, today);
  return {
    days,
    from: dayName(from),
    to: dayName(today),
    ...totals.sums(days ? from : Math.min(from, today - MIN_TIMELINE_DAYS + 1), today),
    activity: events.activity(),
    skipped_lines: skipped,
  };
}
