import type { Effort, Tier } from "../../protocol/choices.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { Usage } from "../../protocol/events.ts";
import type { Image, ToolCall } from "../../protocol/messages.ts";
import type { VendorName } from "../model_reference.ts";

/** A model behind a vendor CLI, which has its own agent loop and tools. */
export interface Vendor {
  readonly name: VendorName;
  /** Whether the CLI submits each call to `VendorListener.permit` before running it. */
  readonly asksFirst: boolean;
  /** Returns a one-time notice about how the permission tier applies to this CLI. */
  permissionNotice(options: VendorOptions): string | undefined;
  /** Maps an effort to a supported level, with a `remark` if that is lower than requested. */
  levelFor(effort: Effort, signal: AbortSignal): Promise<{ level: string | undefined; remark?: string }>;
  /** Creates a channel, which starts its own process on first use. Releasing the connection closes it. */
  open(): VendorChannel;
}

export interface VendorChannel {
  /** Returns the answer. Throws a `ProviderError` at a limit, or the signal's reason when cancelled. */
  exchange(prompt: VendorPrompt, listener: VendorListener, signal: AbortSignal): Promise<string>;
  close(): Promise<void>;
}

export interface VendorOptions {
  cwd: string;
  tier: Tier;
  tools: "all" | "reading" | "none";
  /** Applies only to a CLI that can turn the network off. */
  network: boolean;
  /** Files to deny to a CLI that cannot ask for approval. */
  hidden?: readonly string[];
  level: string | undefined;
  /** The CLI must not save this conversation. */
  once?: boolean;
}

/** A conversation stored by the CLI. */
export interface VendorThread {
  id: string;
  /** The CLI's cumulative usage for the thread. */
  totals: Usage;
}

export interface VendorPrompt {
  text: string;
  images: readonly Image[];
  options: VendorOptions;
  /** If undefined, a new thread is started. */
  thread: VendorThread | undefined;
}

/** A CLI's tool call, translated to kolk's tool names where possible. It is not scrubbed yet. */
export interface VendorCall extends ToolCall {
  /** The call was made by one of the CLI's own subagents. */
  nested?: boolean;
}

export interface VendorResult {
  id: string;
  text: string;
  /** `unapproved` means that the CLI refused the call because it could not ask. */
  status: "ok" | "failed" | "unapproved";
  exitCode?: number;
  /** The files that the call is known to have changed. */
  paths?: string[];
}

export interface VendorListener {
  /** Reports that the thread now contains the prompt. Undefined means that it must not be resumed. */
  thread(thread: VendorThread | undefined): void;
  delta(kind: "text" | "reasoning", text: string): void;
  /** Reports a complete text block, of which the preceding deltas were the start. */
  text(text: string): void;
  call(call: VendorCall): void;
  /** Returns a reason to deny the call, if any. `doubted` is set if the CLI itself would ask for approval. */
  permit(call: VendorCall, doubted: boolean): Promise<string | undefined>;
  /** Masks secrets in command or search output before the model reads it. */
  mask(output: string): string;
  result(result: VendorResult): void;
  /** Reports the usage of this exchange only. */
  usage(usage: Usage): void;
  notice(message: string): void;
}

/** The CLI no longer has the thread to resume, and has done nothing. */
export class LostThreadError extends KolkError {}

/** Returns the difference between two running totals. If a total shrank, the CLI has restarted its count. */
export function usageSince(totals: Usage, before: Usage): Usage {
  const added = {
    input_tokens: totals.input_tokens - before.input_tokens,
    output_tokens: totals.output_tokens - before.output_tokens,
    cost_usd: totals.cost_usd - before.cost_usd,
  };
  return Object.values(added).some((amount) => amount < 0) ? totals : added;
}
