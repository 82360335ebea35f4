import { BUILTIN_COMMANDS, helpView } from "../commands/registry.ts";
import type { View } from "../protocol/views.ts";

/** The slash commands that every session has, for help that must work whatever the state of the settings. */
export function builtinCommandsView(): View {
  return helpView(BUILTIN_COMMANDS);
}

export { pipedKeyWish } from "../commands/key/request.ts";
export { isBuiltinCommand } from "../commands/registry.ts";
