import { CallRunner } from "../agent/call_runner.ts";
import { Verifier } from "../agent/check/verifier.ts";
import { ContextAttacher } from "../agent/context_attacher.ts";
import type { AgentServices } from "../agent/services.ts";
import { sideRequest } from "../agent/side_request.ts";
import type { RunTurn, Turn } from "../agent/turn.ts";
import { appendFollowUp, followUpText, TurnEnding } from "../agent/turn_ending.ts";
import type { TurnResult } from "../agent/turn_state.ts";
import { EFFORT_LIMITS } from "../config/effort_limits.ts";
import type { Message } from "../protocol/messages.ts";
import type { Model } from "../providers/model.ts";
import { readLiteral } from "../tools/calls/loose_json.ts";
import { clip } from "../tools/output.ts";
import { validate } from "../util/validate.ts";
import { findPlanError, type PlanLimits } from "./plan.ts";
import { planOf, planSchema } from "./subagent_tool.ts";
import type { Task } from "./task.ts";

const MAX_ATTEMPTS = 3;
const PLAN_BYTES = 6000;
const EARLIER_MESSAGES = 6;
const SUMMARY_PROMPT = "Subagents have worked on a request. From their report, answer the user briefly. " +
  "Say what failed and what is missing.";

function planningPrompt(maxTasks: number): string {
  return `Split the request into at most ${maxTasks} tasks for subagents, as few as will do. Answer with JSON only:
{"tasks": [{"id": "a", "kind": "edit", "prompt": "what to do, naming the files", "after": []}]}
kind is edit, test, trivial, or research or review, which only read. after lists the ids that a task needs. \
No two tasks change the same file. If the request is only talk or a simple question, answer {"tasks": []}.`;
}

/** Runs agent mode for a model that cannot call tools: the model writes the plan as text, and kolk makes the call. */
export async function plannedTurn(turn: Turn, run: RunTurn, services: AgentServices): Promise<TurnResult> {
  const { id, history, emit, continued } = turn;
  const storePrompt = (): void =>
    continued ? history.prepareToContinue(id) : history.appendPrompt(id, turn.prompt, turn.context);
  const model = await turn.model();
  let tasks = await askForPlan(turn, model, services).catch((error) => {
    // A turn paused by a limit resumes from its stored prompt.
    storePrompt();
    throw error;
  });
  if (!tasks.length) return await run({ ...turn, mode: "code" });
  storePrompt();

  const calls = new CallRunner(turn, services.pipeline);
  const verifier = new Verifier(turn, calls, services.check);
  const attacher = new ContextAttacher(turn, services, { model, prefix: { system: "", tools: [] } });
  const ending = new TurnEnding(turn, calls, verifier, attacher, (message) => {
    tasks = [asOneTask(turn, followUpText(message))];
    return appendFollowUp(turn, message);
  });
  const reports: string[] = [];
  const report = async (): Promise<string> => {
    const text = await summarize(turn, model, reports.join("\n\n"));
    history.append(id, { role: "assistant", text, calls: [], model: model.name });
    emit("message.delta", { text });
    emit("message.completed", { text, calls: 0 });
    return text;
  };
  while (true) {
    const call = services.pipeline.internalCall("subagent", { tasks });
    history.append(id, { role: "assistant", text: "", calls: [call.stored] });
    const { message } = await calls.run(call, model.window);
    history.append(id, message);
    reports.push(message.text);
    turn.signal.throwIfAborted();
    const reason = turn.overBudget();
    if (reason) return { status: "stopped", result: "", reason };
    const answer = await ending.tryToEnd(report);
    if (answer !== undefined) return await verifier.conclude(answer);
  }
}

/** Falls back to a single task if the model cannot write a valid plan. */
async function askForPlan(turn: Turn, model: Model, services: AgentServices): Promise<Task[]> {
  const limits = { maxTasks: EFFORT_LIMITS[turn.effort].tasks, readOnly: turn.plan };
  const earlier = turn.history.messages.slice(-EARLIER_MESSAGES).map(({ role, text }) => `${role}: ${text}`).join("\n");
  const text = [
    `The project's files:\n${clip((await (await services.files()).paths(turn.signal)).join("\n"), model.window / 2)}`,
    earlier && `The conversation so far:\n${clip(earlier, model.window / 2)}`,
    `The request:\n${turn.prompt}`,
  ].filter(Boolean).join("\n\n");
  const messages: Message[] = [{ role: "user", text }];
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const request = { system: planningPrompt(limits.maxTasks), tools: [], messages, effort: turn.effort };
    const reply = await sideRequest(turn, model, request, PLAN_BYTES);
    const { tasks, problem } = parsePlan(reply.text, limits, services);
    if (!problem) return tasks;
    turn.log("planner_decision", { via: "plan", tasks: tasks.length, accepted: false });
    messages.push({ role: "assistant", text: reply.text || "…", calls: [] }, {
      role: "user",
      text: `${problem} Answer again.`,
    });
  }
  turn.emit("warning", { message: `${model.name} did not produce a valid plan, so the request runs as one task.` });
  return [asOneTask(turn, turn.prompt)];
}

/** Repairs the reply like a `subagent` call. An empty plan is valid here, and means that no tasks are needed. */
function parsePlan(
  reply: string,
  limits: PlanLimits,
  { pipeline }: AgentServices,
): { tasks: Task[]; problem: string | undefined } {
  const reading = readLiteral(reply, Math.max(0, reply.indexOf("{")));
  const raw = { name: "subagent", args: typeof reading === "string" ? {} : reading.value };
  const [call] = pipeline.repair({ calls: [raw], cutOff: false }, () => false);
  const sent = validate(planSchema(), call?.args);
  if (sent.problem !== undefined) return { tasks: [], problem: `That is not the requested JSON (${sent.problem}).` };
  const { tasks } = planOf(sent.value);
  return { tasks, problem: tasks.length ? findPlanError(tasks, limits) : undefined };
}

function asOneTask({ plan }: Turn, prompt: string): Task {
  return { id: "task", kind: plan ? "research" : "edit", after: [], prompt };
}

/** A guided model's summary would be less clear than the report itself. */
async function summarize(turn: Turn, model: Model, report: string): Promise<string> {
  if (model.guided) return report;
  const messages = [{ role: "user", text: `The request:\n${turn.prompt}\n\nThe report:\n${report}` }] as const;
  const { text } = await sideRequest(
    turn,
    model,
    { system: SUMMARY_PROMPT, tools: [], messages, effort: "low" },
    PLAN_BYTES,
  );
  return text.trim() || report;
}
