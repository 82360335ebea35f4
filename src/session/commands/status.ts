import { requestTokens } from "../../agent/compaction/token_counts.ts";
import { asKolkError } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import type { SlashCommand } from "./command.ts";

type Uses = "history" | "models" | "prompts" | "scrub" | "session" | "state" | "store" | "workspace";

export const statusCommand: SlashCommand<Uses> = {
  name: "status",
  summary: "Show this session's model, settings, context and cost",
  isReplaceable: true,
  async run(_, { signal, services }): Promise<View> {
    const { history, models, prompts, scrub, session, state, store, workspace } = services;
    const { mode, effort, tier, plan, sandbox } = state.settings;
    const problem = await models.model(signal).then(() => "", (error) => scrub(asKolkError(error).message));
    const record = store.sessions.get(state.id);
    const cost = (record?.cost_usd ?? 0) + (session.runningTurn()?.usage.cost_usd ?? 0);
    const used = Math.round(requestTokens(history, prompts.prefix(mode)));
    const rows = [
      ["session", record ? `${record.title} (${record.id})` : "no turns yet"],
      ["directory", workspace.cwd],
      ["model", problem || `${models.current?.reference} (${models.current?.billing})`],
      ["mode", `${mode}${plan ? ", planning" : ""}, ${effort} effort`],
      ["permissions", `${tier}, ${sandbox ? "sandbox" : "no sandbox"}`],
      ...problem ? [] : [["context", `about ${used} of ${models.window} tokens`]],
      ["cost", `$${cost.toFixed(4)} in this session; /stats has all sessions`],
    ];
    return { kind: "table", columns: ["item", "value"], rows };
  },
};
