import { usageError } from "../protocol/errors.ts";
import { listed, oneLine } from "../util/text.ts";
import type { View } from "../protocol/views.ts";
import { filesIn, net } from "../store/snapshots/change.ts";
import { type SlashCommand, text } from "./command.ts";
import { needsSession } from "./needs_session.ts";
import { countIn } from "./undo.ts";

export const diffCommand: SlashCommand = {
  name: "diff",
  usage: "[<turns>]",
  summary: "Show what this session, or its last turns, changed",
  async run(args, context): Promise<View> {
    const count = countIn(args.toLowerCase() || "all");
    if (!count) throw usageError(`/diff does not take "${oneLine(args, 40)}". Write it like /diff or /diff 2.`);
    needsSession("diff", context, args);
    const [timeline, { patchOf }] = await Promise.all([context.undoStack(), import("../agent/undo/patch.ts")]);
    const { changes, gaps } = timeline.effects(count);
    const patch = patchOf(changes, timeline.contents, context.scrub);
    const ignored = filesIn(net(changes).filter(({ ignored }) => ignored));
    const notes = [...ignored.length ? [`Also changed, and ignored by git: ${listed(ignored)}.`] : [], ...gaps];
    if (!patch) return text([ignored.length ? "No changes to show." : "No changes.", ...notes].join("\n"));
    if (notes.length) context.emit("warning", { message: notes.join(" ") });
    return { kind: "diff", patch };
  },
};
