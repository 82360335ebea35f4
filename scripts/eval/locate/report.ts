import { median } from "../../bench/sampling.ts";
import { markdownTable } from "../report.ts";
import type { Sighting } from "./measure.ts";

const COLUMNS = [
  "language",
  "faulty lines shown",
  "every changed place",
  "right file",
  "source, median bytes",
  "request, median bytes",
  "median s",
  "worst s",
];

export function formatSighting({ task, lines, file, request }: Sighting): string {
  const verdict = lines ? "shown" : file ? "FILE " : "MISS ";
  const detail = request ? `${request.sourceBytes} bytes of source, ${request.seconds.toFixed(1)} s` : "no request";
  return `${verdict}  ${task}  ${detail}`;
}

/** Markdown: a row for each language, and one for all. A run with no request counts as a miss. */
export function formatSightings(sightings: Sighting[]): string {
  const languages = [...Map.groupBy(sightings, ({ language }) => language)].sort(([a], [b]) => a.localeCompare(b));
  const rows = [...languages, ["all", sightings] as const].map(([label, group]) => [label, ...totals(group)]);
  return `\n### What the first request shows\n\n${markdownTable(COLUMNS, rows)}`;
}

function totals(group: Sighting[]): (string | number)[] {
  const shares = (["lines", "everyPlace", "file"] as const).map((key) => {
    const count = group.filter((sighting) => sighting[key]).length;
    return `${count} of ${group.length} (${Math.round(100 * count / group.length)}%)`;
  });
  const requests = group.flatMap(({ request }) => request ?? []);
  if (!requests.length) return [...shares, "-", "-", "-", "-"];
  const sizes = (["sourceBytes", "bytes"] as const).map((key) => Math.round(median(requests.map((one) => one[key]))));
  const times = requests.map(({ seconds }) => seconds);
  return [...shares, ...sizes, median(times).toFixed(1), Math.max(...times).toFixed(1)];
}
