import {
  type Activity,
  activityGroups,
  isUnused,
  type Latency,
  type Named,
  parseDays,
  periodName,
  type Tally,
  type UsageReport,
} from "../../protocol/usage_report.ts";
import { usageReport } from "../../store/stats/report.ts";
import { counted, formatCost, formatCount, formatDuration, formatShort } from "../../util/format.ts";
import { oneLine, printable } from "../../util/text.ts";
import { type Answer, type CommandContext, text } from "./command.ts";

const MAX_MODELS = 30;
const MAX_DAYS = 14;
const MAX_TOOLS = 15;
const MAX_COUNTS = 8;
const MAX_NAME_LENGTH = 60;
/** The columns are few and short, so that most rows fit in 80 characters. */
const TALLY_COLUMNS = ["reqs", "in", "out", "spend", "median", "rating"];

export async function runStats(
  args: string,
  { signal, services: { paths, clock } }: CommandContext<"clock" | "paths">,
): Promise<Answer> {
  return text(statsText(await usageReport(paths.logs, { days: parseDays(args), now: clock.now(), signal })));
}

export function statsText(report: UsageReport): string {
  const { models, by_day, activity, skipped_lines } = report;
  const skipped = skipped_lines ? `${counted(skipped_lines, "damaged log line")} skipped.` : "";
  const sections = isUnused(report) ? [nothingYet(report)] : [
    summary(report),
    table(["model", ...TALLY_COLUMNS], models.map(tallyRow), MAX_MODELS),
    table(["day", ...TALLY_COLUMNS], by_day.toReversed().map(tallyRow), MAX_DAYS),
    table(
      ["tool", "calls", "failed", "refused", "median", "p95"],
      activity.tools.map(({ name, calls, failed, refused, latency }) => [
        name,
        formatCount(calls),
        formatCount(failed),
        formatCount(refused),
        ...latencyCells(latency),
      ]),
      MAX_TOOLS,
    ),
    counts(activity),
    activity.from && activity.from > (by_day[0]?.name ?? activity.from)
      ? `Events are counted from ${activity.from}.`
      : "",
  ];
  return [...sections, skipped].filter(Boolean).join("\n\n");
}

function nothingYet(report: UsageReport): string {
  return report.days
    ? `${periodName(report)}: no usage. /stats alone shows all time.`
    : "No usage yet. Each request to a model is counted here, and stays on this machine.";
}

function summary(report: UsageReport): string {
  const { from, to, total: { requests, input_tokens, output_tokens, cost_usd, estimated_usd } } = report;
  return [
    `${periodName(report)} (${from === to ? to : `${from} to ${to}`})`,
    `${formatCost(cost_usd)} spent · ${counted(requests, "request")} · ` +
    `${formatShort(input_tokens)} tokens in, ${formatShort(output_tokens)} out`,
    ...estimated_usd ? [`Subscriptions covered ~${formatCost(estimated_usd)} more, at API prices.`] : [],
  ].join("\n");
}

function tallyRow(tally: Named<Tally & { billing?: string }>): string[] {
  const { name, billing, requests, input_tokens, output_tokens, cost_usd, estimated_usd, latency, rating } = tally;
  return [
    name,
    formatCount(requests),
    formatShort(input_tokens),
    formatShort(output_tokens),
    billing && estimated_usd && !cost_usd ? `~${formatCost(estimated_usd)}` : formatCost(cost_usd),
    latency ? formatDuration(latency.median_ms) : "-",
    rating ? `${rating.mean.toFixed(1)} (${formatShort(rating.count)})` : "-",
  ];
}

function latencyCells(latency: Latency | undefined): string[] {
  return latency ? [latency.median_ms, latency.p95_ms].map(formatDuration) : ["-", "-"];
}

function counts(activity: Activity): string {
  const groups = activityGroups(activity);
  const width = Math.max(0, ...groups.map(({ title }) => title.length));
  return groups.map(({ title, counts, note }) => {
    const shown = counts.slice(0, MAX_COUNTS).map(({ name, count }) => `${clean(name)} ${formatCount(count)}`);
    const more = counts.length > MAX_COUNTS && `${counts.length - MAX_COUNTS} more`;
    return `${title.padEnd(width)}  ${[...shown, more, note].filter(Boolean).join(" · ")}`;
  }).join("\n");
}

/** Names on the left, figures on the right. */
function table(columns: string[], all: string[][], max: number): string {
  if (!all.length) return "";
  const rows = [columns.map((name) => name.toUpperCase()), ...all.slice(0, max).map((row) => row.map(clean))];
  const widths = columns.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const lines = rows.map((row) =>
    row.map((cell, column) => column ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[0] ?? 0)).join("  ")
  );
  return [...lines, ...all.length > max ? [`and ${formatCount(all.length - max)} more`] : []].join("\n");
}

function clean(name: string): string {
  return oneLine(printable(name), MAX_NAME_LENGTH);
}
