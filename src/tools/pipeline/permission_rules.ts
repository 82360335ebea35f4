import type { SettingsEditor } from "../../config/settings_editor.ts";
import type { RuleScope } from "../../protocol/choices.ts";
import { usageError } from "../../protocol/errors.ts";
import { parseRule, type Rule } from "../../safety/rules.ts";
import type { RuleOwners, SavedRules } from "../../store/saved_rules.ts";
import { isRecord } from "../../util/validate.ts";

export interface ListedRule extends Rule {
  /** Where the rule is stored, if kolk can remove it. */
  scope?: RuleScope;
}

const RULES_KEY = ["security", "allowRules"];

/** Holds a session's permission rules in evaluation order, and stores changes to them. */
export class PermissionRules {
  #configured: Rule[];
  #all: ListedRule[] | undefined;

  constructor(
    configured: readonly Rule[],
    private readonly kept: SavedRules,
    private readonly holders: RuleOwners,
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
      const { edit, entries } = await this.#openFile();
      await edit.splice(RULES_KEY, approved ? 0 : entries.length, rule.text).save();
      this.#configured = approved ? [rule, ...this.#configured] : [...this.#configured, rule];
    } else this.kept.add(this.holders, { scope, rule: rule.text, approved: Number(approved) });
    this.reload();
    return rule;
  }

  async remove({ text, scope, source }: ListedRule): Promise<void> {
    if (!scope) {
      const origin = source === "flag"
        ? "--allow. Start kolk without it"
        : "the project's settings file. Remove it there";
      throw usageError(`"${text}" comes from ${origin}.`);
    }
    if (scope === "everywhere") {
      const { edit, entries } = await this.#openFile();
      const textOf = (entry: unknown): string =>
        isRecord(entry) ? `allow ${entry.tool}(${entry.pattern})` : String(entry);
      const indexes = entries.flatMap((entry, index) => parseRule(textOf(entry), "user").text === text ? index : []);
      await indexes.reduceRight((edited, index) => edited.splice(RULES_KEY, index), edit).save();
      this.#configured = this.#configured.filter((rule) => rule.source !== "user" || rule.text !== text);
    } else this.kept.remove(this.holders, scope, text);
    this.reload();
  }

  async #openFile(): Promise<{ edit: SettingsEditor; entries: unknown[] }> {
    const edit = new (await import("../../config/settings_editor.ts")).SettingsEditor(this.settingsFile);
    const entries = edit.get(RULES_KEY);
    return { edit, entries: Array.isArray(entries) ? entries : [] };
  }
}
