import { KolkError } from "../../protocol/errors.ts";
import type { UserPrompter } from "../../protocol/user_prompter.ts";
import type { View } from "../../protocol/views.ts";
import { judge } from "../../safety/judge.ts";
import type { Access, Policy, Verdict } from "../../safety/policy.ts";
import { IRREVERSIBLE } from "../../safety/verdicts.ts";
import type { LogFields } from "../../store/turn_log.ts";
import type { PreparedCall } from "../tool.ts";
import type { KeptApprovals } from "./approvals.ts";

export type GateOutcome = LogFields["gate_decision"]["outcome"];

/**
 * A call that was not allowed. The message says why. Instructions that are meant only for the model follow a blank
 * line, and a one-shot run does not print them.
 */
export class CallRefused extends KolkError {
  constructor(readonly outcome: GateOutcome, message: string) {
    super(message);
  }
}

export type HookDecision = Pick<Verdict, "reason"> & { outcome: "allow" | "ask" };

export interface GateParts {
  call: { id: string; name: string; summary: string };
  policy(): Policy;
  approvals: KeptApprovals | undefined;
  user: Pick<UserPrompter, "approve"> | undefined;
  signal: AbortSignal;
  onDecision(outcome: GateOutcome, via: string): void;
}

/** Takes one call past the floor, the rules and the tier, and asks where they say so. */
export class PermissionGate {
  #approvedHost: string | undefined;

  constructor(private readonly parts: GateParts) {}

  /** Throws a `Refusal` unless the access may go ahead. */
  async admit({ access, preview }: Pick<PreparedCall, "access" | "preview">, byHook?: HookDecision): Promise<void> {
    const { call, policy, approvals, user, signal, onDecision } = this.parts;
    const { outcome, rule, reason } = heeding(await judge(call.name, access, policy()), byHook);
    const host = access.kind === "network" ? new URL(access.url).host : undefined;
    if (outcome === "allow") return onDecision("allowed", rule);
    if (outcome === "deny") return this.refuse("blocked", rule, reason);
    if (host && host === this.#approvedHost) return onDecision("approved", rule);
    if (!user) {
      const advice = "Do not try it another way; do what you can without it, and tell the user what is left.";
      return this.refuse(
        "needs_approval",
        rule,
        `It needs approval, and nobody can be asked in this run. ${reason}\n\n${advice}`,
      );
    }
    const view: View = await preview?.() ?? { kind: "text", text: subjectOf(access) ?? call.summary };
    // No rule would spare the user a hook's question, and each loss is a decision of its own.
    const offer = rule === "hook" || rule === IRREVERSIBLE
      ? {}
      : await approvals?.offer(call.name, access, policy()) ?? {};
    const answer = await user.approve(
      { call: call.id, tool: call.name, summary: call.summary, reason, view, ...offer },
      signal,
    );
    if (answer.decision === "deny") {
      const why = answer.reason ? `Their reason: ${answer.reason}` : "Do not try it again; ask what they want instead.";
      return this.refuse("denied", rule, `The user said no. ${why}`);
    }
    await approvals?.take(offer, answer);
    this.#approvedHost = host;
    onDecision("approved", rule);
  }

  refuse(outcome: GateOutcome, via: string, reason: string): never {
    this.parts.onDecision(outcome, via);
    throw new CallRefused(outcome, `Refused. ${reason}`);
  }
}

/** A hook may ask, or spare the asking. It lifts no refusal, and vouches for nothing unreadable or irreversible. */
function heeding(verdict: Verdict, wish: HookDecision | undefined): Verdict {
  const stands = verdict.outcome === "deny" || verdict.rule === "unparsed" || verdict.rule === IRREVERSIBLE;
  return !wish || stands ? verdict : { ...wish, rule: "hook" };
}

/** The command, address or path that an access is about, where it has one. */
export function subjectOf(access: Access): string | undefined {
  switch (access.kind) {
    case "command":
      return access.command;
    case "network":
      return access.url;
    case "read":
    case "write":
      return access.path;
    case "mcp":
    case "none":
      return undefined;
  }
}
