import { breakdown, requestTokens, thresholds } from "../../agent/compaction/token_counts.ts";
import { KolkError } from "../../protocol/errors.ts";
import { describeCompaction } from "../../protocol/event_text.ts";
import type { View } from "../../protocol/views.ts";
import { sleep } from "../../util/time.ts";
import { type CommandContext, type SlashCommand, text } from "./command.ts";

type Uses = "extensions" | "history" | "logs" | "models" | "prompts" | "settings" | "state";
type Context = CommandContext<Uses>;

export const compactCommand: SlashCommand<Uses> = {
  name: "compact",
  usage: "[<focus> | undo]",
  summary: "Replace the older conversation with a summary, or undo that",
  run: (args, context) =>
    context.betweenTurns(async () => args.toLowerCase() === "undo" ? undo(context) : await compactNow(args, context)),
};

export const contextCommand: SlashCommand<"features" | "history" | "models" | "prompts" | "settings" | "state"> = {
  name: "context",
  summary: "Show what is using the model's context window",
  async run(_, context): Promise<View> {
    const { history, settings, features, models, prompts, state } = context.services;
    // The sizes are known without the server; only the window is not.
    const window = await models.model(context.signal).then((model) => model.window, (error) => {
      if (!(error instanceof KolkError)) throw error;
    });
    const prefix = prompts.prefix(state.settings.mode);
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

async function compactNow(focus: string, context: Context): Promise<View> {
  const { signal, emit, services: { history, logs, settings, models, prompts, state, extensions } } = context;
  const nothing = text("Nothing to compact: a summary would not be shorter than the conversation.");
  if (!history.messages.length) return nothing;
  const [{ compact }, model] = await Promise.all([import("../../agent/compaction/compact.ts"), models.model(signal)]);
  const prefix = prompts.prefix(state.settings.mode);
  const hooks = await extensions.hooks();
  const done = await compact(
    {
      id: "",
      history,
      signal,
      emit,
      log: logs.forTurn(""),
      overBudget: () => undefined,
      hooks,
    },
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
  return text(`${describeCompaction(done)} /compact undo reverts this.`);
}

function undo({ services: { history, prompts, state } }: Context): View {
  if (!history.undoCompaction()) return text("There is no compaction to undo.");
  const tokens = requestTokens(history, prompts.prefix(state.settings.mode));
  return text(`The last compaction is undone. The conversation has about ${tokens} tokens.`);
}
