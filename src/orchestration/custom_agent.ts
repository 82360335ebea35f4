// Applies a custom subagent's definition, such as one in `.claude/agents`, to a task.
import { splitToolList, toolNameOf, translateRule } from "../extensions/claude_rules.ts";
import type { PromptFile } from "../extensions/prompts/prompt_file.ts";
import { KolkError } from "../protocol/errors.ts";
import { CLAUDE_FAMILIES } from "../providers/model_reference.ts";
import type { AccessLimits } from "../safety/policy.ts";
import { listed } from "../util/text.ts";
import type { Task } from "./task.ts";

/** kolk's tools that other agents' lists cannot name, and the tool that each comes with. */
const COMES_WITH: Readonly<Record<string, string>> = { list: "glob", symbols: "grep", job: "bash", notebook: "edit" };
const TOOLS_BY_ACCESS = { command: ["bash"], write: ["write", "edit"], fetch: ["fetch"] };

/** Throws an error for the model if the task names an unknown agent. */
export function withCustomAgent(task: Task, agents: readonly PromptFile[]): Task {
  if (!task.agent) return task;
  const agent = agents.find(({ name }) => name === task.agent?.toLowerCase());
  if (!agent) {
    const known = agents.length ? `Use one of ${listed(agents.map(({ name }) => name), 30)}, or leave` : "Leave";
    throw new KolkError(`The plan was not run. There is no agent ${task.agent}. ${known} it out, and send it again.`);
  }
  const mayUse = toolFilter(agent);
  const onlyReads = !["write", "edit", "bash"].some(mayUse);
  const model = agent.model.toLowerCase() === "inherit" ? "" : agent.model;
  return {
    ...task,
    kind: !onlyReads ? task.kind : mayUse("fetch") || mayUse("web_search") ? "research" : "review",
    model: CLAUDE_FAMILIES.includes(model) ? `*${model}*` : model || task.model,
    custom: { instructions: agent.body, mayUse, limits: limitsOf(agent) },
  };
}

function toolFilter({ tools, disallowedTools }: PromptFile): (tool: string) => boolean {
  const [allowed = [], denied = []] = [tools, disallowedTools].map((list) => splitToolList(list).map(toolNameOf));
  const isIn = (names: string[], tool: string): boolean =>
    names.includes(tool) || names.includes(COMES_WITH[tool] ?? "");
  const allowsAll = !tools || allowed.includes("*");
  return (tool) => tool === "use" || ((allowsAll || isIn(allowed, tool)) && !isIn(denied, tool));
}

/** An entry such as `Bash(git diff:*)` gives the tool for that pattern only, unless the list also has it in full. */
function limitsOf({ tools }: PromptFile): AccessLimits {
  return Object.fromEntries(
    Object.entries(TOOLS_BY_ACCESS).flatMap(([kind, names]) => {
      const entries = splitToolList(tools).filter((entry) => names.includes(toolNameOf(entry)));
      const isLimited = entries.length > 0 && entries.every((entry) => /\((?!\*\))/.test(entry));
      return isLimited ? [[kind, entries.flatMap((entry) => translateRule("allow", entry).rule ?? [])]] : [];
    }),
  );
}
