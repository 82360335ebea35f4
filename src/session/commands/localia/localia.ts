import { usageError } from "../../../protocol/errors.ts";
import type { View } from "../../../protocol/views.ts";
import { type CommandContext, firstWord, text } from "../command.ts";
import { check, forget } from "./check.ts";
import { overview } from "./overview.ts";
import { plan, pull } from "./pull.ts";

const USAGE = "Usage: /localia [plan <model> | pull <model> [--yes] | check [<model>] | forget [<model>]]";
const YES = ["--yes", "-y"];

export async function runLocalia(
  args: string,
  context: CommandContext<"features" | "models" | "settings" | "shell" | "store">,
): Promise<View> {
  const [action, rest] = firstWord(args);
  const words = rest.split(/\s+/).filter(Boolean);
  const [name, extra] = action === "pull" ? words.filter((word) => !YES.includes(word)) : words;
  if (extra || name?.startsWith("-")) throw usageError(USAGE);
  const agreed = words.some((word) => YES.includes(word));
  if (!action) return text(await overview(context));
  if (action === "plan" && name) return text(await plan(name, context));
  if (["pull", "check", "forget"].includes(action)) context.refuseIfRelayed();
  if (action === "pull" && name) return text(await pull(name, agreed, context));
  if (action === "check") return text(await context.betweenTurns(() => check(name, context)));
  if (action === "forget") return text(await forget(name, context));
  throw usageError(USAGE);
}
