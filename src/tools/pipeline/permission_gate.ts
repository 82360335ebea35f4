import { KolkError, messageOf } from "../../protocol/errors.ts";
import type { Decision, PermissionRequest, UserPrompter } from "../../protocol/user_prompter.ts";
import type { View } from "../../protocol/views.ts";
import { judge } from "../../safety/judge.ts";
import type { Access, Policy, Verdict } from "../../safety/policy.ts";
import { READ_ONLY_RULE } from "../../safety/rules.ts";
import { IRREVERSIBLE } from "../../safety/verdicts.ts";
import type { LogFields } from "../../store/turn_log.ts";
import type { PreparedCall } from "../tool.ts";
import type { PermissionRules } from "./permission_rules.ts";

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

export interface GateDeps {
  call: { id: string; name: string; summary: string };
  policy(): Policy;
  approvals: KeptApprovals | undefined;
  user: Pick<UserPrompter, "approve"> | undefined;
  signal: AbortSignal;
  onDecision(outcome: GateOutcome, via: string): void;
}

/** Checks one call against the floor, the rules and the tier, and asks the user if they require it. */
export class PermissionGate {
  #approvedHost: string | undefined;

  constructor(private readonly deps: GateDeps) {}

  /** Throws `CallRefused` unless the access is allowed. */
  async admit({ access, preview }: Pick<PreparedCall, "access" | "preview">, byHook?: HookDecision): Promise<void> {
    const { call, policy, approvals, user, signal, onDecision } = this.deps;
    const { outcome, rule, reason } = withHookDecision(await judge(call.name, access, policy()), byHook);
    const host = access.kind === "network" ? new URL(access.url).host : undefined;
    if (outcome === "allow") return onDecision("allowed", rule);
    if (outcome === "deny") return this.refuse("blocked", rule, reason);
    if (host && host === this.#approvedHost) return onDecision("approved", rule);
    if (!user) {
      const advice = "Do not try it another way; do what you can without it, and tell the user what is left.";
      return this.refuse(
        "needs_approval",
        rule,
        `The call needs approval, but this run is non-interactive. ${reason}\n\n${advice}`,
      );
    }
    const view: View = await preview?.() ?? { kind: "text", text: subjectOf(access) ?? call.summary };
    // No rule can skip a hook's question, and each irreversible action needs its own approval.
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
    await approvals?.save(offer, answer);
    this.#approvedHost = host;
    onDecision("approved", rule);
  }

  refuse(outcome: GateOutcome, via: string, reason: string): never {
    this.deps.onDecision(outcome, via);
    throw new CallRefused(outcome, `Refused. ${reason}`);
  }
}

/** A hook may add or skip a question, but cannot override a denial or allow an unparsed or irreversible command. */
function withHookDecision(verdict: Verdict, decision: HookDecision | undefined): Verdict {
  const stands = verdict.outcome === "deny" || verdict.rule === "unparsed" || verdict.rule === IRREVERSIBLE;
  return !decision || stands ? verdict : { ...decision, rule: "hook" };
}

/** Returns the command, URL or path of an access, if it has one. */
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

type RuleOffer = Pick<PermissionRequest, "rules" | "preset">;

/** Offers rules at an approval prompt, and saves those that the user accepts. */
export class KeptApprovals {
  #isFirst = true;

  constructor(private readonly rules: PermissionRules, private readonly warn: (message: string) => void) {}

  /** The preset is offered at a session's first approval, and at each one that it would have avoided. */
  async offer(tool: string, access: Access, policy: Policy): Promise<RuleOffer> {
    const { suggestRules, wouldAllow } = await import("../../safety/rule_suggestions.ts");
    const rules = await suggestRules(tool, access, policy);
    const isRelevant = (this.#isFirst && access.kind !== "mcp") ||
      await wouldAllow([READ_ONLY_RULE], tool, access, policy);
    const isNew = !policy.rules.some(({ text }) => text === READ_ONLY_RULE);
    this.#isFirst &&= access.kind === "mcp";
    return { rules: rules.length ? rules : undefined, preset: isRelevant && isNew ? READ_ONLY_RULE : undefined };
  }

  /** Only the rules that were shown are saved. The call proceeds even if saving fails. */
  async save({ rules = [], preset }: RuleOffer, answer: Decision): Promise<void> {
    try {
      if (answer.keep) { for (const rule of rules) await this.rules.keep(rule, answer.keep, true); }
      if (answer.preset && preset) await this.rules.keep(preset, "everywhere", true);
    } catch (error) {
      this.warn(`Could not save the rule. ${messageOf(error)}`);
    }
  }
}
