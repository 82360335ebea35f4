// Hooks for tests: ways to declare them, and to see what they were given.
import { quoteWord } from "../../src/util/text.ts";
import type { Scratch } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";

type Entry = string | { matcher?: string; [key: string]: unknown };

/** Adds its payload to those that `payloads` gives. One write keeps the lines of several hooks apart. */
export const RECORD = 'cat > "$HOME/in.$$"; cat "$HOME/in.$$" >> "$HOME/payloads"';
export const WRITE = call("write", { path: "a.txt", content: "raw\n" });

export const prints = (answer: unknown) => `printf '%s\\n' ${quoteWord(JSON.stringify(answer))}`;
export const specific = (hookSpecificOutput: object) => prints({ hookSpecificOutput });
export const decides = (permissionDecision: string) =>
  specific({ permissionDecision, permissionDecisionReason: `because ${permissionDecision}` });

/** Settings in which each entry is a group of its own. */
export function withHooks(events: Record<string, Entry | Entry[]>) {
  const group = (entry: Entry) => {
    const { matcher, ...hook } = typeof entry === "string" ? { command: entry, matcher: undefined } : entry;
    return { matcher, hooks: [{ type: "command", ...hook }] };
  };
  return {
    hooks: Object.fromEntries(Object.entries(events).map(([event, entries]) => [event, [entries].flat().map(group)])),
  };
}

export function payloads(s: Scratch) {
  return (s.read("../home/payloads") ?? "").split("\n").slice(0, -1).map((line) => JSON.parse(line));
}

export const allSent = (s: Scratch) => JSON.stringify(s.server.requests.map(({ body }) => body));
