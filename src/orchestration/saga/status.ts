import type { Settings } from "../../config/schema.ts";
import type { Store } from "../../store/store.ts";
import type { PathResolver } from "../../tools/tool.ts";
import { oneLine } from "../../util/text.ts";
import { openChapters } from "./progress.ts";
import { chaptersOf, costOf, isFinished, limitsIn, NO_SAGA, whyStopped } from "./requests_and_limits.ts";
import { SagaReader } from "./saga_file.ts";

const MAX_ENTRIES = 15;

export function statusOf(
  { resolver, settings, store }: { resolver: PathResolver; settings: Settings; store: Store },
): string {
  const file = new SagaReader(resolver);
  const saga = file.read();
  if (!saga) return NO_SAGA;
  const limits = limitsIn(settings);
  const open = openChapters(store, resolver.workspace.root);
  const outlook = isFinished(saga)
    ? "The saga is finished. Send /saga with a new goal to start another."
    : whyStopped(saga, limits, file.name) ?? (open.length ? "" : "Send /saga for the next chapter.");
  return [
    `Goal: ${oneLine(saga.goal, 300)}`,
    `Chapters: ${chaptersOf(saga).length} of at most ${limits.maxChapters}. ` +
    `Cost: $${costOf(saga).toFixed(4)} of $${limits.maxCost}.`,
    ...saga.log.slice(-MAX_ENTRIES).map(({ outcome, title }) => `  ${outcome}: ${oneLine(title, 200)}`),
    ...open.map(({ session, chapter }) => `  open in session ${session}: ${oneLine(chapter.title, 200)}`),
    ...saga.queued.map((title) => `  queued: ${oneLine(title, 200)}`),
    outlook,
  ].filter(Boolean).join("\n");
}
