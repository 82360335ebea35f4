import type { RuleScope } from "../../protocol/choices.ts";
import type { EventData } from "../../protocol/events.ts";
import type { Decision } from "../../protocol/user_prompter.ts";
import { Draft } from "../composer/draft.ts";
import type { Action } from "../keys.ts";
import type { Input } from "../terminal/input.ts";
import type { Frame } from "../terminal/tty.ts";
import { clipped, span } from "../text/row.ts";
import { wrap } from "../text/wrap.ts";
import { ChoiceDialog, type Option } from "./choice.ts";
import { type Claim, type Dialog, editLine, lineRow } from "./dialog.ts";

export interface ApprovalAnswers {
  decide(decision: Decision): void;
  /** There where approving all edits would have spared this question. */
  allowEdits?(): void;
}

const SCOPES: readonly [RuleScope, string][] = [
  ["session", "For this session"],
  ["project", "For this project"],
  ["everywhere", "Everywhere, in your settings"],
];

/** The diff or the command is in the transcript, just above. A no and a kept rule each take a second step. */
export class ApprovalDialog implements Dialog {
  #step: Dialog;

  constructor(private readonly request: EventData<"permission.requested">, private readonly answers: ApprovalAnswers) {
    this.#step = this.#firstStep();
  }

  claim(input: Input, action: Action | undefined, hasDraft: boolean): Claim {
    return this.#step.claim?.(input, action, hasDraft) ?? "yes";
  }

  take(input: Input, action: Action | undefined): void {
    this.#step.take(input, action);
  }

  frame(width: number, height: number): Frame {
    return this.#step.frame(width, height);
  }

  #firstStep(): Dialog {
    const { request: { reason, rules, preset }, answers: { decide, allowEdits } } = this;
    const options: (Option | undefined | "")[] = [
      { key: "y", label: "Yes, once", pick: () => decide({ decision: "allow" }) },
      { key: "n", label: "No, and say why", pick: () => this.#step = this.#reasonStep() },
      allowEdits && { key: "a", lasts: true, label: "Yes, and all edits in this session", pick: allowEdits },
      rules &&
      {
        key: "k",
        label: "Yes, and keep a rule",
        detail: rules.join(", "),
        pick: () => this.#step = this.#scopeStep(rules),
      },
      preset && {
        key: "r",
        lasts: true,
        label: "Yes, and read-only commands everywhere",
        detail: preset,
        pick: () => decide({ decision: "allow", preset: true }),
      },
    ];
    const title = [span("Allow this? ", { role: "warn", bold: true }), span(reason)];
    return new ChoiceDialog(
      title,
      options.filter((option): option is Option => Boolean(option)),
      () => decide({ decision: "deny" }),
      "Esc says no, and so do words with Enter · Ctrl+C stops the turn",
    );
  }

  #scopeStep(rules: string[]): Dialog {
    return new ChoiceDialog(
      [span("Keep ", { role: "warn", bold: true }), span(rules.join("\n     "), "code")],
      SCOPES.map(([keep, label]) => ({
        key: keep.charAt(0),
        lasts: true,
        label,
        pick: () => this.answers.decide({ decision: "allow", keep }),
      })),
      () => this.#step = this.#firstStep(),
      "Esc goes back · /rules takes a rule away",
    );
  }

  #reasonStep(): Dialog {
    const draft = new Draft();
    return {
      take: (input, action) => {
        if (action === "send") this.answers.decide({ decision: "deny", reason: draft.text.trim() || undefined });
        else if (action === "escape") this.#step = this.#firstStep();
        else editLine(draft, input, action);
      },
      frame(width): Frame {
        const title = wrap([span("What should the model do instead?", { role: "warn", bold: true })], width);
        const { row, x } = lineRow("No: ", draft, width);
        const hint = clipped([span("Enter sends it, also empty · Esc goes back", "dim")], width);
        return { rows: [...title, row, { spans: hint }], cursor: { x, y: title.length } };
      },
    };
  }
}
