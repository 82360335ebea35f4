import { usageError } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import { filesIn, net } from "../../store/snapshots/change.ts";
import { listed, oneLine } from "../../util/text.ts";
import { requireSession, type SlashCommand, text } from "./command.ts";
import { parseCount } from "./undo.ts";

export const diffCommand: SlashCommand<"scrub" | "sessionId" | "store" | "undo" | "workspace"> = {
  name: "diff",
  usage: "[<turns>]",
  summary: "Show what this session, or its last turns, changed",
  async run(args, context): Promise<View> {
    const { undo, scrub } = context.services;
    const count = parseCount(args.toLowerCase() || "all");
    if (!count) throw usageError(`Invalid turn count "${oneLine(args, 40)}". Use /diff or /diff 2.`);
    requireSession("diff", context, args);
    const [stack, { patchOf }] = await Promise.all([undo.undoStack(), import("../../agent/undo/patch.ts")]);
    const { changes, gaps } = stack.effects(count);
    const patch = patchOf(changes, stack.contents, scrub);
    const ignored = filesIn(net(changes).filter(({ ignored }) => ignored));
    const notes = [...ignored.length ? [`Also changed, and ignored by git: ${listed(ignored)}.`] : [], ...gaps];
    if (!patch) return text([ignored.length ? "No changes to show." : "No changes.", ...notes].join("\n"));
    if (notes.length) context.emit("warning", { message: notes.join(" ") });
    return { kind: "diff", patch };
  },
};
