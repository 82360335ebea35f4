import type { SlashCommand } from "../commands/command.ts";
import { BUILTIN_COMMANDS } from "../commands/registry.ts";

export type CommandSynopsis = Pick<SlashCommand, "name" | "usage" | "summary">;

/** The slash commands that every session has, for help that must work whatever the state of the settings. */
export const SLASH_COMMANDS: readonly CommandSynopsis[] = BUILTIN_COMMANDS;

export { pipedKeyWish } from "../commands/key/request.ts";
export { isBuiltinCommand } from "../commands/registry.ts";
