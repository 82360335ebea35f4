import { breakdown, requestTokens, thresholds } from "../agent/compaction/token_counts.ts";
import { sleep } from "../util/time.ts";
import { describeCompaction } from "../protocol/event_text.ts";
import { KolkError } from "../protocol/errors.ts";
import type { View } from "../protocol/views.ts";
import { type CommandContext, type SlashCommand, text } from "./command.ts";

const compactCommand: SlashCommand = {
  name: "compact",
  usage: "[<focus> | undo]",
  summary: "Replace the older conversation by a summary, or take that back",
  run: (args, context) =>
    context.betweenTurns(async () => args.toLowerCase() === "undo" ? undo(context) : await compactNow(args, context)),
};

const contextCommand: SlashCommand = {
  name: "context",
  summary: "Show how full the model's window is, and with what",
  async run(_, context): Promise<View> {
    const { history, settings, features } = context;
    // The sizes are known without the server; only the window is not.
    const window = await context.model().then((model) => model.window, (error) => {
      if (!(error instanceof KolkError)) throw error;
    });
    const prefix = context.prefix();
    const used = requestTokens(history, prefix);
    const sizes = breakdown(history, prefix);
    sizes.push([history.count ? "in use (measured)" : "in use (estimated)", used]);
    if (window) sizes.push(["free", Math.max(0, window - used)], ["window", window]);
    if (window && features.has("compaction")) {
      const { betweenTurns, inTurn } = thresholds(window, settings.session);
      sizes.push(["compacts before a turn at", betweenTurns], ["compacts within a turn at", inTurn]);
    }
    const share = (tokens: number): string => window ? `${Math.round(tokens / window * 100)}%` : "";
    const rows = sizes.map(([part, tokens]) => [part, String(tokens), share(tokens)]);
    if (!window) rows.push(["window", "unknown", "no model could be reached"]);
    return { kind: "table", columns: ["context", "tokens", "share"], rows };
  },
};

export const contextCommands: readonly SlashCommand[] = [compactCommand, contextCommand];

async function compactNow(focus: string, context: CommandContext): Promise<View> {
  const { history, signal, emit, log, settings } = context;
  const nothing = text("Nothing to compact: the conversation is no longer than a summary of it would be.");
  if (!history.messages.length) return nothing;
  const [{ compact }, model] = await Promise.all([import("../agent/compaction/compact.ts"), context.model()]);
  const prefix = context.prefix();
  const done = await compact(
    { id: "", history, signal, emit, log, overBudget: () => undefined, hooks: await context.extensions.hooks() },
    { model, prefix, settings: settings.session, sleep },
    {
      kind: "manual",
      window: model.window,
      tokens: requestTokens(history, prefix),
      focus,
      onStart: () => context.progress("summarising"),
    },
  );
  if (!done) return nothing;
  return text(`${describeCompaction(done)} /compact undo takes it back.`);
}

function undo({ history, prefix }: CommandContext): View {
  if (!history.undoCompaction()) return text("There is no compaction to undo.");
  return text(
    `The last compaction is undone. The conversation has about ${requestTokens(history, prefix())} tokens.`,
  );
}
