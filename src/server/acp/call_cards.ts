import type { SessionUpdate, ToolCall, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { EventBody, EventData } from "../../protocol/events.ts";
import { randomId } from "../../util/ids.ts";
import { describeTask, describeTaskEnd } from "../../protocol/runs.ts";
import { announce, type Call, changeOf, conclude, markdown, planIn, unwrapped, verbatim } from "./calls.ts";
import { escaped, markdownOf } from "./markdown.ts";

type Change = Omit<ToolCallUpdate, "toolCallId">;

/** What an editor shows as tool calls: the calls, the tasks of a run, and a slash command that takes a while. */
export class AcpToolCallCards {
  readonly #calls = new Map<string, Call & { output: string }>();
  /** The cards that have not ended. */
  readonly #open = new Set<string>();
  /** By task, its card in the newest run that has it. */
  readonly #tasks = new Map<string, string>();
  #command: string | undefined;
  #isCheck = false;

  constructor(private readonly update: (update: SessionUpdate) => void, private readonly cwd: () => string) {}

  tell({ type, data }: EventBody): void {
    switch (type) {
      case "check.started":
        this.#isCheck = true;
        return;
      case "tool.requested": {
        const call = unwrapped(this.#isCheck ? { ...data, summary: data.summary.replace(/^bash/, "check:") } : data);
        this.#isCheck = false;
        this.#calls.set(call.id, { ...call, output: "" });
        return this.open(announce(call, this.cwd()));
      }
      case "tool.started":
        return this.change(data.id, { status: "in_progress" });
      case "tool.output": {
        const call = this.#calls.get(data.id);
        return call && this.change(call.id, { content: [verbatim(call.output += data.text)] });
      }
      case "tool.finished":
        return this.#finish(data);
      case "run.planned":
        for (const task of data.tasks) {
          const toolCallId = `${data.id}:${task.id}`;
          this.#tasks.set(task.id, toolCallId);
          const content = [markdown(escaped(describeTask(task)))];
          this.open({ toolCallId, title: `${task.id}: ${task.summary}`, kind: "other", status: "pending", content });
        }
        return;
      case "subagent.started":
        return this.#say(this.#tasks.get(data.id), "in_progress", `On ${data.model}`, data.note);
      case "subagent.progress":
        return this.#say(this.#tasks.get(data.id), "in_progress", data.text);
      case "subagent.finished": {
        const status = data.status === "completed" ? "completed" : "failed";
        return this.#say(this.#tasks.get(data.id), status, describeTaskEnd(data), data.note);
      }
      case "command.progress":
        if (!this.#command) {
          this.open({ toolCallId: this.#command = randomId(9), title: `/${data.name}`, kind: "other" });
        }
        return this.#say(this.#command, "in_progress", data.text);
      case "command.finished":
        if (this.#command) this.change(this.#command, { status: data.status === "ok" ? "completed" : "failed" });
        this.#command = undefined;
    }
  }

  /** The card of a call that needs a yes, with all that the user should see first. */
  forApproval({ id, call: callId, summary, reason, view }: EventData<"permission.requested">): ToolCallUpdate {
    const call = this.#calls.get(callId);
    const change = call && view.kind === "diff" ? changeOf(call, view.patch, this.cwd()) : {};
    const shown = change.content ?? [view.kind === "text" ? verbatim(view.text) : markdown(markdownOf(view))];
    const card: ToolCall = call ? announce(call, this.cwd()) : { toolCallId: id, title: summary, kind: "other" };
    if (!call) this.open(card);
    return { ...card, ...change, content: [...shown, markdown(escaped(reason))] };
  }

  open(card: ToolCall): void {
    this.#open.add(card.toolCallId);
    this.update({ sessionUpdate: "tool_call", ...card });
  }

  change(toolCallId: string, change: Change): void {
    if (!this.#open.has(toolCallId)) return;
    if (change.status === "completed" || change.status === "failed") this.#open.delete(toolCallId);
    this.update({ sessionUpdate: "tool_call_update", toolCallId, ...change });
  }

  /** For the calls that a crash has left without a result. */
  endAll(): void {
    for (const id of this.#open) this.change(id, { status: "failed" });
  }

  #finish(end: EventData<"tool.finished">): void {
    const call = this.#calls.get(end.id);
    if (!call) return;
    this.#calls.delete(end.id);
    this.change(end.id, conclude(call, end, this.cwd()));
    if (call.name === "todo" && end.status === "ok") {
      this.update({ sessionUpdate: "plan", entries: planIn(end.output) });
    }
  }

  #say(card: string | undefined, status: Change["status"], ...sentences: (string | undefined)[]): void {
    if (card) this.change(card, { status, content: [markdown(escaped(sentences.filter(Boolean).join(". ")))] });
  }
}
