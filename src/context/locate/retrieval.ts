import type { GitStatus } from "../../platform/git.ts";
import type { Attachment } from "../../protocol/messages.ts";
import { sizeOf } from "../../tools/output.ts";
import { quoted } from "../mentions/attach.ts";
import type { CodeLocator } from "./code_locator.ts";
import { excerptsOf } from "./excerpts.ts";
import type { LineRange, Query, Region } from "./types.ts";
import { linesOf } from "./units.ts";

const MAX_REGIONS = 5;
/** The size of an attachment's heading and code fence. */
const ATTACHMENT_OVERHEAD = 60;

export interface RetrievalOptions {
  query: Query;
  status: GitStatus | undefined;
  /** The budget is in the units of `sizeOf`. */
  budget: number;
  /** Given a file's current content, returns a check for whether the model has already seen some text from it. */
  visibilityCheck(source: string, content: string): (text: string) => boolean;
}

/** Returns the code to attach to a prompt for a model that has tools and can read further by itself. */
export async function retrieve(
  locator: CodeLocator,
  { query, status, budget, visibilityCheck }: RetrievalOptions,
): Promise<{ code: Attachment[]; embedded: boolean }> {
  const ranking = await locator.rankQuickly(query, status);
  const project = locator.projectOf(ranking);
  const textOf = (path: string, lines?: LineRange): string =>
    linesOf(project.text(path) ?? "").slice(lines && lines[0] - 1, lines?.[1]).join("\n");
  const isNews = ({ path, lines }: Pick<Region, "path"> & { lines?: LineRange }): boolean =>
    !visibilityCheck(path, textOf(path))(textOf(path, lines));
  const regions = ranking.regions.slice(0, Math.min(ranking.worthShowing, MAX_REGIONS)).filter(isNews);
  const room = budget - regions.length * ATTACHMENT_OVERHEAD;
  const excerpts = await excerptsOf(project, regions, room, { isBare: true, measure: sizeOf });
  const code = excerpts.flatMap(({ path, ranges }) => (ranges ?? [undefined]).map((lines) => ({ path, lines })))
    .filter(isNews)
    .map(({ path, lines }): Attachment => ({
      kind: "code",
      source: path,
      lines,
      text: quoted(path, lines, textOf(path, lines)),
    }));
  return { code, embedded: ranking.byMeaning ?? false };
}
