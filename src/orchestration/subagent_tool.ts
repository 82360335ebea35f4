import * as z from "zod/mini";
import { defineTool, nonEmpty, type Tool, type ToolOutput } from "../tools/tool.ts";
import { type Task, TASK_KINDS } from "./task.ts";

/** A user would not read a longer list before approving it. */
const MAX_COMMANDS = 10;

export interface Plan {
  tasks: Task[];
  commands: string[];
}

interface RawPlan {
  tasks: (Pick<Task, "id" | "prompt"> & Partial<Task>)[];
  commands?: string[];
}

/** The schema is built on demand, because most runs never need it. */
export function planSchema(): z.ZodMiniType<RawPlan> {
  const id = nonEmpty.check(z.refine((id) => /^\P{C}{1,60}$/u.test(id), "must be a short name"));
  const task = z.object({
    id,
    prompt: nonEmpty,
    kind: z.optional(z.enum(TASK_KINDS)),
    after: z.optional(z.array(id)),
    model: z.optional(z.string()),
    agent: z.optional(z.string()),
  });
  return z.object({
    tasks: z.array(task),
    commands: z.optional(z.array(z.string()).check(z.maxLength(MAX_COMMANDS, `has over ${MAX_COMMANDS}`))),
  });
}

export function planOf({ tasks, commands = [] }: RawPlan): Plan {
  return {
    tasks: tasks.map(({ kind = "edit", after = [], model, ...task }) => (
      { ...task, kind, after: [...new Set(after)], model: model?.trim() || undefined }
    )),
    commands,
  };
}

export function subagentTool(run: (plan: Plan, outputLimit: number) => Promise<ToolOutput>): Tool {
  return defineTool({
    name: "subagent",
    description:
      "Have subagents do tasks side by side. Each sees only its prompt and the results of the ids in after. " +
      "research and review only read. commands are the shell commands that they will need, apart from the tests.",
    details:
      "A research task keeps a wide search out of your own context. Do small or closely linked work yourself, if you can change files.",
    parameters: planSchema(),
    prepare: (args) => ({ access: { kind: "none" }, run: ({ outputLimit }) => run(planOf(args), outputLimit) }),
  });
}
