import { RULE_SCOPES, type RuleScope } from "../../protocol/choices.ts";
import type { EventData } from "../../protocol/events.ts";
import type { Decision } from "../../protocol/user_prompter.ts";
import { Draft } from "../composer/draft.ts";
import type { Action } from "../keybindings.ts";
import type { Input } from "../terminal/input_decoder.ts";
import type { Frame } from "../terminal/tty.ts";
import { clipped, span } from "../text/row.ts";
import { wrap } from "../text/wrap.ts";
import { ChoiceDialog, type Option } from "./choice.ts";
import { type Claim, type Dialog, editLine, lineRow } from "./dialog.ts";

export interface ApprovalAnswers {
  decide(decision: Decision): void;
  /** Set if auto-approving edits would have avoided this question. */
  allowEdits?(): void;
}

const SCOPE_LABELS: Record<RuleScope, string> = {
  session: "For this session",
  project: "For this project",
  everywhere: "Everywhere, in your settings",
};

/** An approval that also covers later calls. */
export interface PersistentApproval {
  key: string;
  label: string;
  detail?: string;
  decision: Decision;
}

/** The approvals that a request offers besides a single yes: save its rules at a scope, or allow read-only commands. */
export function persistentApprovals(
  { rules, preset }: EventData<"permission.requested">,
): Record<"scopes" | "presets", PersistentApproval[]> {
  const label = "Yes, and allow read-only commands everywhere";
  return {
    scopes: (rules ? RULE_SCOPES : []).map((keep) => (
      { key: keep.charAt(0), label: SCOPE_LABELS[keep], decision: { decision: "allow", keep } }
    )),
    presets: preset ? [{ key: "r", label, detail: preset, decision: { decision: "allow", preset: true } }] : [],
  };
}

/** Asks whether to allow a tool call, which the transcript shows. Denying or saving a rule takes a second step. */
export class ApprovalDialog implements Dialog {
  #step: Dialog;

  constructor(private readonly request: EventData<"permission.requested">, private readonly answers: ApprovalAnswers) {
    this.#step = this.#firstStep();
  }

  claim(input: Input, action: Action | undefined, hasDraft: boolean): Claim {
    return this.#step.claim?.(input, action, hasDraft) ?? "yes";
  }

  handle(input: Input, action: Action | undefined): void {
    this.#step.handle(input, action);
  }

  frame(width: number, height: number): Frame {
    return this.#step.frame(width, height);
  }

  #firstStep(): Dialog {
    const { request: { reason, rules }, answers: { decide, allowEdits } } = this;
    const options: (Option | undefined)[] = [
      { key: "y", label: "Yes, once", pick: () => decide({ decision: "allow" }) },
      { key: "n", label: "No, and say why", pick: () => this.#step = this.#reasonStep() },
      allowEdits && { key: "a", isPersistent: true, label: "Yes, and all edits in this session", pick: allowEdits },
      rules &&
      {
        key: "k",
        label: "Yes, and save a rule",
        detail: rules.join(", "),
        pick: () => this.#step = this.#scopeStep(rules),
      },
      ...this.#options("presets"),
    ];
    const title = [span("Allow this? ", { role: "warn", bold: true }), span(reason)];
    return new ChoiceDialog(
      title,
      options.filter((option): option is Option => Boolean(option)),
      () => decide({ decision: "deny" }),
      "Esc denies · Type a reason and Enter to deny · Ctrl+C stops the turn",
    );
  }

  #options(kind: "scopes" | "presets"): Option[] {
    return persistentApprovals(this.request)[kind].map(({ decision, ...option }) => (
      { ...option, isPersistent: true, pick: () => this.answers.decide(decision) }
    ));
  }

  #scopeStep(rules: string[]): Dialog {
    return new ChoiceDialog(
      [span("Save rule: ", { role: "warn", bold: true }), span(rules.join("\n           "), "code")],
      this.#options("scopes"),
      () => this.#step = this.#firstStep(),
      "Esc goes back · /rules removes a rule",
    );
  }

  #reasonStep(): Dialog {
    const draft = new Draft();
    return {
      handle: (input, action) => {
        if (action === "send") this.answers.decide({ decision: "deny", reason: draft.text.trim() || undefined });
        else if (action === "escape") this.#step = this.#firstStep();
        else editLine(draft, input, action);
      },
      frame(width): Frame {
        const title = wrap([span("What should the model do instead?", { role: "warn", bold: true })], width);
        const { row, x } = lineRow("No: ", draft, width);
        const hint = clipped([span("Enter sends (may be empty) · Esc goes back", "dim")], width);
        return { rows: [...title, row, { spans: hint }], cursor: { x, y: title.length } };
      },
    };
  }
}
