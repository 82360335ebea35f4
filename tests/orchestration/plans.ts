import { call, type Reply, say, type Seen, type ServerOptions } from "../support/scripted_model.ts";
import type { Scratch } from "../support/scratch.ts";

type Step = Reply | Response | (() => Reply | Response | Promise<Reply>);

export interface Scripted {
  id: string;
  kind?: string;
  after?: string[];
  steps?: Step[];
}

export const write = (path: string, content: string) => call("write", { path, content });
export const bash = (command: string) => call("bash", { command });
export const textOf = ({ body }: Seen): string => JSON.stringify(body.messages);
export const resultsOf = ({ body }: Seen): string[] =>
  body.messages.filter(({ role }: { role: string }) => role === "tool").map(({ content }: { content: string }) =>
    content
  );

/** The model plans these tasks. Each makes its steps, and then says `result-of-<id>`. */
export function plan(
  s: Scratch,
  tasks: Scripted[],
  { commands, critic = "OK", ...options }: ServerOptions & { commands?: string[]; critic?: string } = {},
) {
  const seen: Record<string, Seen[]> = {};
  const planned = tasks.filter(({ id }) => id !== "repair")
    .map(({ id, kind, after }) => ({ id, kind, after, prompt: `job-${id}` }));
  s.serve(async (request) => {
    const text = textOf(request);
    const id = text.includes("You review a change") ? "critic" : /Your task:\\njob-(\w+)/.exec(text)?.[1] ?? "lead";
    const count = (seen[id] ??= []).push(request);
    if (id === "critic") return say(critic);
    if (id === "lead") return count === 1 ? call("subagent", { tasks: planned, commands }) : say("Synthesis.");
    const step = tasks.find((task) => task.id === id)?.steps?.[count - 1] ?? say(`result-of-${id}`);
    return typeof step === "function" ? await step() : step;
  }, options);
  return {
    seen,
    report: () => resultsOf(seen.lead!.at(-1)!)[0]!,
    results: (id: string) => resultsOf(seen[id]!.at(-1)!),
  };
}
