import type { RuleScope } from "./choices.ts";
import type { EventData } from "./events.ts";

export type PermissionRequest = Omit<EventData<"permission.requested">, "id">;

export interface Decision {
  decision: "allow" | "deny";
  reason?: string;
  /** Saves the rules that the request showed. */
  keep?: RuleScope;
  /** Saves the preset that the request offered, for every project. */
  preset?: boolean;
}

/** Asks the user questions during a turn. The methods reject with the signal's reason when it aborts. */
export interface UserPrompter {
  approve(request: PermissionRequest, signal: AbortSignal): Promise<Decision>;
  /** Returns null if the question is dismissed. With `takesText`, the answer need not be one of the options. */
  choose(question: string, options: string[], signal: AbortSignal, takesText?: boolean): Promise<string | null>;
  /** The answer is never shown or stored. Returns null if the question is dismissed. */
  askSecret(question: string, signal: AbortSignal): Promise<string | null>;
}
