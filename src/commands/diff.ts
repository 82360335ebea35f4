import { usageError } from "../protocol/errors.ts";
import { oneLine } from "../protocol/text.ts";
import type { View } from "../protocol/views.ts";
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
    const [timeline, { patchOf }] = await Promise.all([context.timeline(), import("../agent/undo/patch.ts")]);
    const { changes, gaps } = timeline.effects(count);
    const patch = patchOf(changes, (id) => timeline.content(id), context.scrub);
    if (!patch) return text(["No changes.", ...gaps].join("\n"));
    if (gaps.length) context.emit("warning", { message: gaps.join(" ") });
    return { kind: "diff", patch };
  },
};
