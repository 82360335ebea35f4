import type { Effort, Tier } from "../../protocol/choices.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { Usage } from "../../protocol/events.ts";
import type { Image, ToolCall } from "../../protocol/messages.ts";
import type { VendorName } from "../model_reference.ts";

/** One model behind a program that has a loop and tools of its own. It knows of no session. */
export interface Vendor {
  readonly name: VendorName;
  /** Whether the program puts each call to `Listener.permit` before it runs. */
  readonly asksFirst: boolean;
  /** What the user should hear, once, of how these terms hold there. */
  permissionNotice(options: VendorOptions): string | undefined;
  /** The level to ask for, and what to say where that is less than was wanted. */
  levelFor(effort: Effort, signal: AbortSignal): Promise<{ level: string | undefined; remark?: string }>;
  /** Starts nothing yet. Each channel has a process of its own, which the connection's release ends too. */
  open(): VendorChannel;
}

export interface VendorChannel {
  /** Gives the answer. It throws a `ProviderError` at a limit, and the signal's reason when it is cancelled. */
  exchange(prompt: VendorPrompt, listener: VendorListener, signal: AbortSignal): Promise<string>;
  close(): Promise<void>;
}

export interface VendorOptions {
  cwd: string;
  tier: Tier;
  tools: "all" | "reading" | "none";
  /** For a program that has a switch for it. */
  network: boolean;
  /** The files that a program which cannot ask is to be kept from reading. */
  hidden?: readonly string[];
  level: string | undefined;
  /** The program is to keep no record of it. */
  once?: boolean;
}

/** A conversation as the program keeps it. */
export interface VendorThread {
  id: string;
  /** What the program has counted over all its turns. */
  totals: Usage;
}

export interface VendorPrompt {
  text: string;
  images: readonly Image[];
  options: VendorOptions;
  /** With none, a new one begins. */
  thread: VendorThread | undefined;
}

/** In kolk's own names, where it has such a tool. Nothing in it is scrubbed yet. */
export interface VendorCall extends ToolCall {
  /** It is that of one of the program's own subagents. */
  nested?: boolean;
}

export interface VendorResult {
  id: string;
  text: string;
  /** `unapproved` is for what the program refused since it could not ask. */
  status: "ok" | "failed" | "unapproved";
  exitCode?: number;
  /** The files that it is known to have changed. */
  paths?: string[];
}

export interface VendorListener {
  /** The thread holds the prompt now. Undefined means that it must not be taken up again. */
  thread(thread: VendorThread | undefined): void;
  delta(kind: "text" | "reasoning", text: string): void;
  /** A whole piece of text. The deltas since the last one were its beginning. */
  text(text: string): void;
  call(call: VendorCall): void;
  /** Gives the reason for a refusal. `doubted` is set where the program itself would ask. */
  permit(call: VendorCall, doubted: boolean): Promise<string | undefined>;
  /** Masks the secrets in what a command or a search printed, before the model reads it. */
  mask(output: string): string;
  result(result: VendorResult): void;
  /** Of this exchange alone. */
  usage(usage: Usage): void;
  notice(message: string): void;
}

/** The program no longer has the thread. It has done nothing. */
export class LostThreadError extends KolkError {}

/** What has been added to running totals. Where one has shrunk, the program has begun to count anew. */
export function usageSince(totals: Usage, before: Usage): Usage {
  const added = {
    input_tokens: totals.input_tokens - before.input_tokens,
    output_tokens: totals.output_tokens - before.output_tokens,
    cost_usd: totals.cost_usd - before.cost_usd,
  };
  return Object.values(added).some((amount) => amount < 0) ? totals : added;
}
