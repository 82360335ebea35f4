import { usageError } from "../../protocol/errors.ts";
import type { RuleScope } from "../../protocol/choices.ts";
import { isRecord } from "../../protocol/validate.ts";
import { parseRule, type Rule } from "../../safety/rules.ts";
import type { Holders, KeptRules } from "../../store/kept_rules.ts";

export interface ListedRule extends Rule {
  /** Where it is kept, if kolk can take it away. */
  scope?: RuleScope;
}

/** The rules of one session, in the order in which they are judged. */
export class RuleBook {
  #configured: Rule[];
  #all: ListedRule[] | undefined;

  constructor(
    configured: readonly Rule[],
    private readonly kept: KeptRules,
    private readonly holders: Holders,
    private readonly settingsFile: string,
  ) {
    this.#configured = [...configured];
  }

  /** A rule from an approval comes before all others, so that it never overrides a deny. */
  get all(): readonly ListedRule[] {
    if (this.#all) return this.#all;
    const stored = this.kept.of(this.holders);
    const kept = (approved: boolean, scope: RuleScope): ListedRule[] =>
      stored.filter((row) => Boolean(row.approved) === approved && row.scope === scope)
        .map(({ rule }) => ({ ...parseRule(rule, "kept"), scope }));
    const from = (source: Rule["source"]): Rule[] => this.#configured.filter((rule) => rule.source === source);
    return this.#all = [
      ...kept(true, "project"),
      ...kept(true, "session"),
      ...from("user").map((rule): ListedRule => ({ ...rule, scope: "everywhere" })),
      ...from("project"),
      ...kept(false, "project"),
      ...kept(false, "session"),
      ...from("flag"),
    ];
  }

  /** Another session may have changed the project's rules. */
  reload(): void {
    this.#all = undefined;
  }

  async keep(text: string, scope: RuleScope, approved: boolean): Promise<Rule> {
    const rule = parseRule(text, "user");
    if (scope === "everywhere") {
      await this.remove({ ...rule, scope });
      const { editRules } = await import("../../config/rules_file.ts");
      editRules(this.settingsFile, { put: rule.text, at: approved ? "start" : "end" });
      this.#configured = approved ? [rule, ...this.#configured] : [...this.#configured, rule];
    } else this.kept.add(this.holders, { scope, rule: rule.text, approved: Number(approved) });
    this.reload();
    return rule;
  }

  async remove({ text, scope, source }: ListedRule): Promise<void> {
    if (!scope) {
      const home = source === "flag"
        ? "--allow. Start kolk without it"
        : "the project's settings file. Remove it there";
      throw usageError(`"${text}" comes from ${home}.`);
    }
    if (scope === "everywhere") {
      const { editRules } = await import("../../config/rules_file.ts");
      const spelt = (entry: unknown): string =>
        isRecord(entry) ? `allow ${entry.tool}(${entry.pattern})` : String(entry);
      editRules(this.settingsFile, { remove: (entry) => parseRule(spelt(entry), "user").text === text });
      this.#configured = this.#configured.filter((rule) => rule.source !== "user" || rule.text !== text);
    } else this.kept.remove(this.holders, scope, text);
    this.reload();
  }
}
