import { asksForStatus } from "../orchestration/saga/requests_and_limits.ts";
import { type Answer, type SlashCommand, text, type TurnCommand } from "./command.ts";

/** The word counts anywhere in a request, so this only hands on a request that starts with it. */
export const sagaCommand: SlashCommand = {
  name: "saga",
  usage: "[<goal> | <note> | status]",
  summary: "Advance a long goal by one tested, committed chapter; works anywhere in a request",
  async run(args, context): Promise<Answer | TurnCommand> {
    if (asksForStatus(args)) {
      return text(context.scrub((await import("../orchestration/saga/status.ts")).statusOf(context)));
    }
    context.refuseIfRelayed();
    return await context.betweenTurns((): TurnCommand => ({ kind: "turn", prompt: `/saga ${args}`.trim() }));
  },
};
