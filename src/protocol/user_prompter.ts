import type { RuleScope } from "./choices.ts";
import type { EventData } from "./events.ts";

export type PermissionRequest = Omit<EventData<"permission.requested">, "id">;

export interface Decision {
  decision: "allow" | "deny";
  reason?: string;
  /** Keeps the rules that the request showed. */
  keep?: RuleScope;
  /** Takes the preset that the request offered, for every project. */
  preset?: boolean;
}

/** Whoever can answer during a turn. The methods reject with the signal's reason when it aborts. */
export interface UserPrompter {
  approve(request: PermissionRequest, signal: AbortSignal): Promise<Decision>;
  /** Gives null when the question is dismissed. */
  choose(question: string, options: string[], signal: AbortSignal): Promise<string | null>;
  /** The answer is shown and kept nowhere. Null when the question is dismissed. */
  askSecret(question: string, signal: AbortSignal): Promise<string | null>;
}
