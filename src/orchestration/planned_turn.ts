import { sideRequest } from "../agent/side_request.ts";
import { CallRunner } from "../agent/call_runner.ts";
import { Verifier } from "../agent/check/verifier.ts";
import type { Turn, TurnResult, TurnRunner } from "../agent/turn.ts";
import { askStopHooks, fixRequest, takeSteering } from "../agent/turn_ending.ts";
import { EFFORT_LIMITS } from "../config/effort.ts";
import type { Message } from "../protocol/messages.ts";
import { validate } from "../protocol/validate.ts";
import type { Model } from "../providers/model.ts";
import { readLiteral } from "../tools/calls/literal.ts";
import { clip } from "../tools/output.ts";
import type { OrchestrationParts } from "./parts.ts";
import { faultOf, type PlanLimits } from "./plan.ts";
import { planOf, planSchema } from "./subagent_tool.ts";
import type { Task } from "./task.ts";

const MAX_ATTEMPTS = 3;
const PLAN_BYTES = 6000;
const EARLIER_MESSAGES = 6;
const SUM_UP = "Subagents have worked on a request. From their report, answer the user briefly. " +
  "Say what failed and what is missing.";

function planningOrder(mostTasks: number): string {
  return `Split the request into at most ${mostTasks} tasks for subagents, as few as will do. Answer with JSON only:
{"tasks": [{"id": "a", "kind": "edit", "prompt": "what to do, naming the files", "after": []}]}
kind is edit, test, trivial, or research or review, which only read. after lists the ids that a task needs. \
No two tasks change the same file. If the request is only talk or a simple question, answer {"tasks": []}.`;
}

/** Agent mode for a model that cannot call kolk's tools: it is asked for the plan in words, and kolk makes the call. */
export async function plannedTurn(turn: Turn, runner: TurnRunner, parts: OrchestrationParts): Promise<TurnResult> {
  const { id, history, emit, continued } = turn;
  const storePrompt = (): void => continued ? history.goOn(id) : history.appendPrompt(id, turn.prompt, turn.context);
  const model = await turn.model();
  let tasks = await askForPlan(turn, model, parts).catch((error) => {
    // A turn that a limit pauses goes on from its stored prompt.
    storePrompt();
    throw error;
  });
  if (!tasks.length) return await runner.run({ ...turn, mode: "code" });
  storePrompt();

  const calls = new CallRunner(turn, parts.pipeline);
  const verifier = new Verifier(turn, calls, parts.check);
  const reports: string[] = [];
  for (let wasSentBack = false;;) {
    const call = parts.pipeline.ownCall("subagent", { tasks });
    history.append(id, { role: "assistant", text: "", calls: [call.stored] });
    const { message } = await calls.run(call, model.window);
    history.append(id, message);
    reports.push(message.text);
    turn.signal.throwIfAborted();
    const reason = turn.overBudget();
    if (reason) return { status: "stopped", result: "", reason };

    const complaint = await verifier.complaint();
    let more = [complaint && fixRequest(complaint), (await takeSteering(turn)).text].filter(Boolean).join("\n\n");
    if (!more) {
      const answer = await sumUp(turn, model, reports.join("\n\n"));
      history.append(id, { role: "assistant", text: answer, calls: [], model: model.name });
      emit("message.delta", { text: answer });
      emit("message.completed", { text: answer, calls: 0 });
      const objection = await askStopHooks(turn, { answer, again: wasSentBack, changed: calls.changed });
      if (!objection || objection.isOverruled) return await verifier.conclude(answer);
      wasSentBack = true;
      more = objection.prompt;
    }
    history.appendPrompt(id, more);
    tasks = [asOneTask(turn, more)];
  }
}

/** A model that cannot make a sound plan gets the request as one task. */
async function askForPlan(turn: Turn, model: Model, parts: OrchestrationParts): Promise<Task[]> {
  const limits = { mostTasks: EFFORT_LIMITS[turn.effort].tasks, readOnly: turn.plan };
  const earlier = turn.history.messages.slice(-EARLIER_MESSAGES).map(({ role, text }) => `${role}: ${text}`).join("\n");
  const text = [
    `The project's files:\n${clip((await parts.paths()).join("\n"), model.window / 2)}`,
    earlier && `The conversation so far:\n${clip(earlier, model.window / 2)}`,
    `The request:\n${turn.prompt}`,
  ].filter(Boolean).join("\n\n");
  const messages: Message[] = [{ role: "user", text }];
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const request = { system: planningOrder(limits.mostTasks), tools: [], messages, effort: turn.effort };
    const reply = await sideRequest(turn, model, request, PLAN_BYTES);
    const { tasks, fault } = planIn(reply.text, limits, parts);
    if (!fault) return tasks;
    turn.log("planner_decision", { via: "plan", tasks: tasks.length, accepted: false });
    messages.push({ role: "assistant", text: reply.text || "…", calls: [] }, {
      role: "user",
      text: `${fault} Answer again.`,
    });
  }
  turn.emit("warning", { message: `${model.name} made no sound plan, so the request runs as one task.` });
  return [asOneTask(turn, turn.prompt)];
}

/** The reply is repaired as a `subagent` call would be. An empty plan is sound here: the request needs no tasks. */
function planIn(
  reply: string,
  limits: PlanLimits,
  { pipeline }: OrchestrationParts,
): { tasks: Task[]; fault: string | undefined } {
  const reading = readLiteral(reply, Math.max(0, reply.indexOf("{")));
  const raw = { name: "subagent", args: typeof reading === "string" ? {} : reading.value };
  const [call] = pipeline.repair({ calls: [raw], cutOff: false }, () => false);
  const sent = validate(planSchema(), call?.args);
  if (sent.problem !== undefined) return { tasks: [], fault: `It is not the JSON asked for (${sent.problem}).` };
  const { tasks } = planOf(sent.value);
  return { tasks, fault: tasks.length ? faultOf(tasks, limits) : undefined };
}

function asOneTask({ plan }: Turn, prompt: string): Task {
  return { id: "task", kind: plan ? "research" : "edit", after: [], prompt };
}

/** A guided model would only blur the report. */
async function sumUp(turn: Turn, model: Model, report: string): Promise<string> {
  if (model.guided) return report;
  const messages = [{ role: "user", text: `The request:\n${turn.prompt}\n\nThe report:\n${report}` }] as const;
  const { text } = await sideRequest(turn, model, { system: SUM_UP, tools: [], messages, effort: "low" }, PLAN_BYTES);
  return text.trim() || report;
}
