import type {
  PlanEntry,
  SessionUpdate,
  ToolCall,
  ToolCallContent,
  ToolCallUpdate,
  ToolKind,
} from "@agentclientprotocol/sdk";
import { parsePatch } from "diff";
import { resolve } from "../../platform/paths.ts";
import { describeTask, describeTaskEnd } from "../../protocol/event_text.ts";
import type { EventBody, EventData } from "../../protocol/events.ts";
import { randomId } from "../../util/ids.ts";
import { fenced } from "../../util/text.ts";
import { isRecord } from "../../util/validate.ts";
import { escaped, markdownOf } from "./markdown.ts";

type Change = Omit<ToolCallUpdate, "toolCallId">;

/** Shows tool calls, subagent tasks and slow slash commands as tool call cards in an editor. */
export class AcpToolCallCards {
  readonly #calls = new Map<string, Call & { output: string }>();
  readonly #open = new Set<string>();
  readonly #tasks = new Map<string, string>();
  #command: string | undefined;
  #isCheck = false;

  constructor(private readonly update: (update: SessionUpdate) => void, private readonly cwd: () => string) {}

  onEvent({ type, data }: EventBody): void {
    switch (type) {
      case "check.started":
        this.#isCheck = true;
        return;
      case "tool.requested": {
        const call = unwrapped(this.#isCheck ? { ...data, summary: data.summary.replace(/^bash/, "check:") } : data);
        this.#isCheck = false;
        this.#calls.set(call.id, { ...call, output: "" });
        return this.open(toToolCall(call, this.cwd()));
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
        return this.#setStatus(this.#tasks.get(data.id), "in_progress", `On ${data.model}`, data.note);
      case "subagent.progress":
        return this.#setStatus(this.#tasks.get(data.id), "in_progress", data.text);
      case "subagent.finished": {
        const status = data.status === "completed" ? "completed" : "failed";
        return this.#setStatus(this.#tasks.get(data.id), status, describeTaskEnd(data), data.note);
      }
      case "command.progress":
        if (!this.#command) {
          this.open({ toolCallId: this.#command = randomId(9), title: `/${data.name}`, kind: "other" });
        }
        return this.#setStatus(this.#command, "in_progress", data.text);
      case "command.finished":
        if (this.#command) this.change(this.#command, { status: data.status === "ok" ? "completed" : "failed" });
        this.#command = undefined;
    }
  }

  /** Returns the card for an approval, with everything that the user should see first. */
  forApproval({ id, call: callId, summary, reason, view }: EventData<"permission.requested">): ToolCallUpdate {
    const call = this.#calls.get(callId);
    const change = call && view.kind === "diff" ? changeOf(call, view.patch, this.cwd()) : {};
    const shown = change.content ?? [view.kind === "text" ? verbatim(view.text) : markdown(markdownOf(view))];
    const card: ToolCall = call ? toToolCall(call, this.cwd()) : { toolCallId: id, title: summary, kind: "other" };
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

  /** Fails the calls that a crash left without a result. */
  endAll(): void {
    for (const id of this.#open) this.change(id, { status: "failed" });
  }

  #finish(end: EventData<"tool.finished">): void {
    const call = this.#calls.get(end.id);
    if (!call) return;
    this.#calls.delete(end.id);
    this.change(end.id, toResultUpdate(call, end, this.cwd()));
    if (call.name === "todo" && end.status === "ok") {
      this.update({ sessionUpdate: "plan", entries: planIn(end.output) });
    }
  }

  #setStatus(card: string | undefined, status: Change["status"], ...sentences: (string | undefined)[]): void {
    if (card) this.change(card, { status, content: [markdown(escaped(sentences.filter(Boolean).join(". ")))] });
  }
}

export type Call = EventData<"tool.requested">;

const KINDS = new Map<string, ToolKind>([
  ["read", "read"],
  ["write", "edit"],
  ["edit", "edit"],
  ["bash", "execute"],
  ["shell", "execute"],
  ["job", "execute"],
  ["list", "search"],
  ["glob", "search"],
  ["grep", "search"],
  ["symbols", "search"],
  ["fetch", "fetch"],
  ["web_search", "fetch"],
  ["todo", "think"],
  ["subagent", "think"],
]);
const STEP_STATES: Record<string, PlanEntry["status"]> = { x: "completed", ">": "in_progress" };

/** The history stores a call to a rarely used tool as the `use` call that wrapped it. */
function unwrapped(call: Call): Call {
  const { name, args } = call.args;
  return call.name === "use" && typeof name === "string" && isRecord(args) ? { ...call, name, args } : call;
}

function toToolCall(call: Call, cwd: string): ToolCall {
  const { id, name, args, summary } = call;
  const line = name === "read" && Number.isSafeInteger(args.offset) ? Math.max(1, Number(args.offset)) : undefined;
  return {
    toolCallId: id,
    title: summary,
    name,
    kind: KINDS.get(name) ?? "other",
    status: "pending",
    locations: pathsOf(call, cwd).map((path) => ({ path, line })),
    rawInput: args,
  };
}

function toResultUpdate(
  call: Call,
  end: EventData<"tool.finished">,
  cwd: string,
): Omit<ToolCallUpdate, "toolCallId"> {
  const { status, output, changed, patch } = end;
  const change = status === "ok" && changed.length ? changeOf(call, patch, cwd) : {};
  return {
    ...change,
    status: status === "ok" ? "completed" : "failed",
    content: [...change.content ?? [], ...output ? [verbatim(output)] : []],
  };
}

/** Returns one diff per hunk. Without a patch, as in the history or from a vendor CLI, it uses the arguments. */
export function changeOf(
  call: Call,
  patch: string | undefined,
  cwd: string,
): { content?: ToolCallContent[]; locations?: ToolCall["locations"] } {
  const [path] = pathsOf(call, cwd);
  if (!path || KINDS.get(call.name) !== "edit") return {};
  if (!patch) {
    const { old, new: newText = call.args.content } = call.args;
    const oldText = typeof old === "string" ? old : null;
    return typeof newText === "string" ? { content: [{ type: "diff", path, oldText, newText }] } : {};
  }
  const [{ hunks = [], oldFileName = "" } = {}] = parsePatch(patch);
  return {
    content: hunks.map(({ lines }) => ({
      type: "diff",
      path,
      oldText: oldFileName === "/dev/null" ? null : sideOf(lines, "-"),
      newText: sideOf(lines, "+"),
    })),
    locations: hunks.slice(0, 1).map(({ newStart, lines }) => (
      { path, line: newStart + lines.findIndex((line) => !line.startsWith(" ")) }
    )),
  };
}

function planIn(output: string): PlanEntry[] {
  return [...output.matchAll(/^\[([ x>])\] (.+)$/gm)].map(([, mark = "", content = ""]) => (
    { content, status: STEP_STATES[mark] ?? "pending", priority: "medium" }
  ));
}

function verbatim(text: string): ToolCallContent {
  return markdown(fenced(text.replace(/\n$/, "")));
}

function markdown(text: string): ToolCallContent {
  return { type: "content", content: { type: "text", text } };
}

function sideOf(lines: readonly string[], sign: "+" | "-"): string {
  return lines.flatMap((line, index) => {
    if (!line.startsWith(" ") && !line.startsWith(sign)) return [];
    return line.slice(1) + (lines[index + 1]?.startsWith("\\") ? "" : "\n");
  }).join("");
}

/** Paths that start with `~` are skipped, because only the session can resolve them. */
function pathsOf({ name, args }: Call, cwd: string): string[] {
  if (!["read", "edit", "search"].includes(KINDS.get(name) ?? "")) return [];
  return [args.path ?? args.paths].flat()
    .filter((path): path is string => typeof path === "string" && !/^(?:~|\$\{?HOME)/.test(path))
    .map((path) => resolve(cwd, path));
}
