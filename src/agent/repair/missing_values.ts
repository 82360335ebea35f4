// Mutations for a failure that mentions a missing value, such as `None` or `undefined`.
import type { Node } from "web-tree-sitter";
import type { LanguageName } from "../../code/language.ts";
import { isCondition, isValue, isVariable, type Mutation, nodesIn, operandsOf } from "./syntax_nodes.ts";

export const MISSING_VALUE = /\bundefined\b|\b(?:null|nil)\b|\bNone(?:Type)?\b/;
const MAX_VARIABLES = 3;
const SCRIPT = /script$|^tsx$/;

/** Checks that a value is there before it is used. */
export function presenceChecks(node: Node, language: LanguageName): Mutation[] {
  // What a call or an index returns is the likeliest to be missing.
  const mayBeMissing = SCRIPT.test(language) && node.type === "." &&
    /^(?:call|subscript)_expression$/.test(node.previousSibling?.type ?? "");
  if (mayBeMissing) return [{ node, texts: ["?."], kind: "presence" }];
  if (!isCondition(node)) return [];
  const { text, startPosition: { row } } = node;
  const [has, lacks] = language === "python"
    ? ["is not None and", "is None or"]
    : language === "go"
    ? ["!= nil &&", "== nil ||"]
    : ["!= null &&", "== null ||"];
  const isChecked = (name: string): boolean =>
    new RegExp(`(?<![\\w.])${RegExp.escape(name)} (?:[=!]==?|is|is not) (?:${MISSING_VALUE.source})`).test(text);
  const names = [...new Set(nodesIn(node, row, row).filter(isVariable).map(({ text }) => text))]
    .filter((name) => !MISSING_VALUE.test(name) && !isChecked(name)).slice(0, MAX_VARIABLES);
  const whole = / or | \|\| /.test(text) ? `(${text})` : text;
  const texts = names.flatMap((name) => [`${name} ${has} ${whole}`, `${name} ${lacks} ${text}`]);
  return [{ node, texts, kind: "presence" }];
}

/** Gives a value an empty default. */
export function fallbacks(node: Node, language: LanguageName): Mutation[] {
  const defaults = language === "python"
    ? ['or ""', "or []", "or {}", "or 0"]
    : SCRIPT.test(language)
    ? ["|| ''", "|| []", "|| {}", "|| 0"]
    : [];
  if (!isValue(node)) return [];
  const bracketed = (text: string): string => operandsOf(node.parent!) ? `(${text})` : text;
  return [{ node, texts: defaults.map((empty) => bracketed(`${node.text} ${empty}`)), kind: "fallback" }];
}
