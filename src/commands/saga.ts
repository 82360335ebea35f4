import type { Handover, SlashCommand } from "./command.ts";

/** The word counts anywhere in a request, so this only hands on a request that starts with it. */
export const sagaCommand: SlashCommand = {
  name: "saga",
  usage: "[<goal> | <note>]",
  summary: "Advance a long goal by one tested, committed chapter; works anywhere in a request",
  run(args, context): Promise<Handover> {
    context.refuseIfRelayed();
    return context.betweenTurns((): Handover => ({ kind: "turn", prompt: `/saga ${args}`.trim() }));
  },
};
