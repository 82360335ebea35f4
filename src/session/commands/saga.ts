import { asksForStatus } from "../../orchestration/saga/requests_and_limits.ts";
import { type Answer, type SlashCommand, text, type TurnCommand } from "./command.ts";

/** `/saga` is recognised anywhere in a prompt, so this command only forwards a prompt that starts with it. */
export const sagaCommand: SlashCommand<"resolver" | "scrub" | "settings" | "store"> = {
  name: "saga",
  usage: "[<goal> | <note> | status]",
  summary: "Advance a long goal by one tested, committed chapter; works anywhere in a request",
  async run(args, context): Promise<Answer | TurnCommand> {
    const { scrub } = context.services;
    if (asksForStatus(args)) {
      return text(scrub((await import("../../orchestration/saga/status.ts")).statusOf(context.services)));
    }
    context.refuseIfRelayed();
    return await context.betweenTurns((): TurnCommand => ({ kind: "turn", prompt: `/saga ${args}`.trim() }));
  },
};
