import base from "./defaults/base.md" with { type: "text" };
import coder from "./defaults/coder.md" with { type: "text" };
import memory from "./defaults/memory.md" with { type: "text" };
import review from "./defaults/review.md" with { type: "text" };
import subagent from "./defaults/subagent.md" with { type: "text" };
import type { PromptFile } from "./prompt_file.ts";

export const BUILT_IN_SKILLS = Object.entries({ base, coder, memory, subagent })
  .map(([name, text]) => builtIn("skill", name, text));
export const DEFAULT_COMMANDS = [builtIn("command", "review", review)];

/** These are known to be plain, so a run with no files of the user's need not load the reader for those. */
function builtIn(kind: PromptFile["kind"], name: string, text: string): PromptFile {
  const [, matter = "", body = ""] = text.split("---\n");
  const fields = new Map(matter.split("\n").map((line) => [line.split(": ")[0], line.slice(line.indexOf(": ") + 2)]));
  return {
    kind,
    scope: "built-in",
    label: name,
    path: "",
    name,
    description: fields.get("description") ?? "",
    whenToUse: "",
    argumentHint: fields.get("argument-hint") ?? "",
    userInvocable: fields.get("user_invocable") !== "false",
    modelInvocable: kind === "skill",
    expectsTools: fields.get("expects_tools") !== "false",
    allowedTools: "",
    hasHooks: false,
    body: body.trim(),
  };
}
