import { viewToText } from "../protocol/view_text.ts";
import { EXIT } from "./exit_codes.ts";
import { type Launch, withHost } from "./launch.ts";

/** `kolk sessions`: a table, a JSON array, or one JSON object a line. */
export async function listSessions(launch: Launch): Promise<number> {
  const { summaries, table } = await withHost(launch, false, (host) => host.sessions());
  const { format } = launch.invocation;
  const records = table.rows.map((row, index) => ({
    ...summaries[index],
    ...Object.fromEntries(table.columns.map((name, column) => [name, row[column]])),
  }));
  const lines = format === "text"
    ? [viewToText(table)]
    : (format === "json" ? [records] : records).map((value) => JSON.stringify(value));
  for (const line of lines) launch.terminal.print(`${line}\n`);
  return EXIT.ok;
}
