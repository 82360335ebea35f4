// kolk's tool calls in an editor's terms.
import type { PlanEntry, ToolCall, ToolCallContent, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import { parsePatch } from "diff";
import { resolve } from "../../platform/paths.ts";
import type { EventData } from "../../protocol/events.ts";
import { fenced } from "../../util/text.ts";
import { isRecord } from "../../protocol/validate.ts";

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

/** The history keeps a call of a rare tool as the `use` that reached it. */
export function unwrapped(call: Call): Call {
  const { name, args } = call.args;
  return call.name === "use" && typeof name === "string" && isRecord(args) ? { ...call, name, args } : call;
}

export function announce(call: Call, cwd: string): ToolCall {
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

/** How a call came out. */
export function conclude(call: Call, end: EventData<"tool.finished">, cwd: string): Omit<ToolCallUpdate, "toolCallId"> {
  const { status, output, changed, patch } = end;
  const change = status === "ok" && changed.length ? changeOf(call, patch, cwd) : {};
  return {
    ...change,
    status: status === "ok" ? "completed" : "failed",
    content: [...change.content ?? [], ...output ? [verbatim(output)] : []],
  };
}

/** One diff a hunk. Without a patch, as in the history or from a vendor's program, the arguments have to tell. */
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

/** The steps in what the todo tool answers. */
export function planIn(output: string): PlanEntry[] {
  return [...output.matchAll(/^\[([ x>])\] (.+)$/gm)].map(([, mark = "", content = ""]) => (
    { content, status: STEP_STATES[mark] ?? "pending", priority: "medium" }
  ));
}

export function verbatim(text: string): ToolCallContent {
  return markdown(fenced(text.replace(/\n$/, "")));
}

export function markdown(text: string): ToolCallContent {
  return { type: "content", content: { type: "text", text } };
}

function sideOf(lines: readonly string[], sign: "+" | "-"): string {
  return lines.flatMap((line, index) => {
    if (!line.startsWith(" ") && !line.startsWith(sign)) return [];
    return line.slice(1) + (lines[index + 1]?.startsWith("\\") ? "" : "\n");
  }).join("");
}

/** Where `~` leads is for the session to know. */
function pathsOf({ name, args }: Call, cwd: string): string[] {
  if (!["read", "edit", "search"].includes(KINDS.get(name) ?? "")) return [];
  return [args.path ?? args.paths].flat()
    .filter((path): path is string => typeof path === "string" && !/^(?:~|\$\{?HOME)/.test(path))
    .map((path) => resolve(cwd, path));
}
