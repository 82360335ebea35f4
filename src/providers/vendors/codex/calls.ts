import type { VendorCall, VendorResult } from "../vendor.ts";
import type { Item } from "./frames.ts";

export type CallItem = Exclude<Item, { type: "agent_message" | "reasoning" | "error" }>;

const WRAPPED = /^\S*\b(?:ba|z)?sh -l?c (?:'([^']*)'|"([^"\\$`]*)"|([\w./-]+))$/;
const KEPT_FROM_WRITING = /read-only file system|operation not permitted/i;

export function callOf(item: CallItem): VendorCall {
  const { id } = item;
  switch (item.type) {
    case "command_execution": {
      const [, single, double, bare] = WRAPPED.exec(item.command) ?? [];
      return { id, name: "bash", args: { command: single ?? double ?? bare ?? item.command } };
    }
    case "file_change":
      return { id, name: "patch", args: { paths: item.changes.map(({ path }) => path) } };
    case "mcp_tool_call":
      return { id, name: `mcp__${item.server}__${item.tool}`, args: item.arguments };
    case "web_search":
      return { id, name: "web_search", args: { query: item.query } };
    case "todo_list":
      return { id, name: "todo_list", args: {} };
  }
}

/** `wouldAsk` is set where it only reads because it cannot ask. */
export function resultOf(item: CallItem, wouldAsk: boolean): VendorResult {
  const { id } = item;
  switch (item.type) {
    case "command_execution": {
      const { aggregated_output: text, exit_code, status } = item;
      const failed = status !== "completed" || Boolean(exit_code);
      const isUnapproved = status === "declined" || (failed && wouldAsk && KEPT_FROM_WRITING.test(text));
      return {
        id,
        text,
        exitCode: exit_code ?? undefined,
        status: isUnapproved ? "unapproved" : failed ? "failed" : "ok",
      };
    }
    case "file_change": {
      if (item.status !== "completed") {
        return { id, text: "Nothing was changed.", status: wouldAsk ? "unapproved" : "failed" };
      }
      const text = item.changes.map(({ kind, path }) => `${kind} ${path}`).join("\n");
      return { id, text, status: "ok", paths: item.changes.map(({ path }) => path) };
    }
    case "mcp_tool_call": {
      const text = item.error?.message ?? item.result?.content.map((part) => part.text).join("\n") ?? "";
      return { id, text, status: item.status === "completed" ? "ok" : "failed" };
    }
    case "web_search":
      return { id, text: `Searched for: ${item.query}`, status: "ok" };
    case "todo_list": {
      const lines = item.items.map(({ text, completed }) => `[${completed ? "x" : " "}] ${text}`);
      return { id, text: lines.join("\n"), status: "ok" };
    }
  }
}
