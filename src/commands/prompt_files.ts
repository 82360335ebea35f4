import type { PromptFile } from "../extensions/prompts/prompt_file.ts";
import { oneLine } from "../util/text.ts";
import type { SlashCommand, TurnCommand } from "./command.ts";

/** The slash command that a skill or a command file is. */
export function commandFor(file: PromptFile, name: string): SlashCommand {
  return {
    name,
    usage: oneLine(file.argumentHint, 40) || undefined,
    summary: oneLine(file.description, 100) + (file.scope === "built-in" ? "" : ` (${file.scope})`),
    run(args, context): Promise<TurnCommand> {
      context.refuseIfRelayed();
      return context.betweenTurns(async () => {
        const { invoke } = await import("./prompt_files/invoke.ts");
        return { ...await invoke(file, args, context), shown: `/${name} ${args}`.trim() };
      });
    },
  };
}
