import { messageOf } from "../../protocol/errors.ts";
import type { Decision, PermissionRequest } from "../../protocol/user_prompter.ts";
import type { Access, Policy } from "../../safety/policy.ts";
import { READ_ONLY_RULE } from "../../safety/rules.ts";
import type { PermissionRules } from "./permission_rules.ts";

export type Offer = Pick<PermissionRequest, "rules" | "preset">;

/** Lets a yes hold for longer than one call. */
export class KeptApprovals {
  #isFirst = true;

  constructor(private readonly book: PermissionRules, private readonly warn: (message: string) => void) {}

  /** The preset comes with a session's first approval, and with each that it would have spared. */
  async offer(tool: string, access: Access, policy: Policy): Promise<Offer> {
    const { rulesAllowing, wouldAllow } = await import("../../safety/offers.ts");
    const rules = await rulesAllowing(tool, access, policy);
    const isApt = (this.#isFirst && access.kind !== "mcp") || await wouldAllow([READ_ONLY_RULE], tool, access, policy);
    const isNew = !policy.rules.some(({ text }) => text === READ_ONLY_RULE);
    this.#isFirst &&= access.kind === "mcp";
    return { rules: rules.length ? rules : undefined, preset: isApt && isNew ? READ_ONLY_RULE : undefined };
  }

  /** Only what was shown is kept. The call goes ahead even if that fails. */
  async take({ rules = [], preset }: Offer, answer: Decision): Promise<void> {
    try {
      if (answer.keep) { for (const rule of rules) await this.book.keep(rule, answer.keep, true); }
      if (answer.preset && preset) await this.book.keep(preset, "everywhere", true);
    } catch (error) {
      this.warn(`The rule was not kept. ${messageOf(error)}`);
    }
  }
}
