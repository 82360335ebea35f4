// Mutations that add code which the file or the failing test already has. Most small fixes are made of such parts.
import type { Node } from "web-tree-sitter";
import { termsIn } from "../../context/tokenizer.ts";
import type { Site } from "./sites.ts";
import { isField, isVariable, LOGICAL, type Mutation, nodesIn, operandsOf } from "./syntax_nodes.ts";

const WEIGHT = { condition: 0.065, call: 0.042, member: 0.038, fallback: 0.055, presence: 0.2 };
/** How many parts are tried in one place. */
const MOST = { conditions: 6, calls: 6, members: 4, variables: 3 };
const MAX_CONDITION = 70;
const VALUE =
  /^(?:identifier|attribute|call|subscript)$|^(?:member|selector|call|subscript|index|ternary|conditional)_expression$/;
const MISSING_VALUE = /\bundefined\b|\b(?:null|nil)\b|\bNone(?:Type)?\b/;
/** Wrapping a value in one of these changes its type, which can hide a bug but never fixes one. */
const EXCEPTION = /(?:Error|Exception|Errorf)$/;
const KEYWORDS = /^(?:if|elif|for|while|switch|catch|return|func(?:tion)?|def|not|and|or|in|typeof|print|require)$/;

/** Collects the parts that one site may borrow. `report` describes the failure, and `related` is other code that it involves. */
export class BorrowedCode {
  readonly #words: ReadonlySet<string>;
  readonly #isPython: boolean;
  /** Each as it is used, such as `size` or `trim()`. */
  readonly #members: string[];
  readonly #functions: string[];
  readonly #conditions: string[];
  readonly #variables: string[];

  constructor(private readonly site: Site, nodes: readonly Node[], private readonly report: string, related: string) {
    const { lines, definition, range: [first, last], language } = site;
    const own = lines.slice((definition?.first ?? first) - 1, definition?.last ?? last).join("\n");
    const matches = (text: string, pattern: RegExp): string[] => [...new Set(text.match(pattern))];
    this.#words = new Set(termsIn(report));
    this.#isPython = language === "python";
    this.#members = matches(`${own}\n${lines.join("\n")}\n${related}`, /(?<=[\w)\]]\.)[A-Za-z_]\w*(?:\(\)|\b(?!\())/g);
    this.#functions = matches(own, /(?<![\w.])[A-Za-z_][\w.]*(?=\((?:[^(),]|\([^()]*\))+\))/g)
      .filter((name) => !KEYWORDS.test(name) && !EXCEPTION.test(name) && name !== definition?.name);
    this.#conditions = [...new Set(nodes.filter(isCondition).flatMap(atomsOf))].filter(({ length }) =>
      length <= MAX_CONDITION
    );
    this.#variables = matches(own, /(?<![\w.'"])[A-Za-z_]\w*(?:\.\w+)*\b(?![(.])/g);
  }

  mutate(node: Node): Mutation[] {
    const found: Mutation[] = [];
    const add = (weight: number, texts: string[]): void => void (texts.length && found.push({ node, texts, weight }));
    if (isCondition(node)) add(WEIGHT.condition, this.#withMoreConditions(node));
    if (isCondition(node) && MISSING_VALUE.test(this.report)) add(WEIGHT.presence, this.#withPresenceCheck(node));
    if (node.previousSibling?.type === "." && !node.childCount && !isField(node.parent!, "function")) {
      add(WEIGHT.member, this.#otherMembers(node.text));
    }
    if (!isValue(node)) return found;
    add(WEIGHT.call, this.#called(node));
    if (MISSING_VALUE.test(this.report)) add(WEIGHT.fallback, this.#withFallback(node));
    return found;
  }

  #withMoreConditions({ text }: Node): string[] {
    const [and, or, not] = this.#isPython ? ["and", "or", "not "] : ["&&", "||", "!"];
    const owners = text.match(/[A-Za-z_][\w.]*(?=\.\w+)/g) ?? [];
    const flags = [
      ...owners.flatMap((owner) => this.#members.map((member) => `${owner}.${member}`)),
      ...this.#variables,
    ];
    const lastWord = (part: string): string => /\w+\W*$/.exec(part)?.[0] ?? part;
    const mentioned = flags.filter((flag) => this.#relevance(lastWord(flag)) > 0)
      .sort((a, b) => this.#relevance(lastWord(b)) - this.#relevance(lastWord(a)));
    const isNew = (part: string): boolean => !text.includes(part);
    const half = MOST.conditions / 2;
    const parts = [
      ...[...new Set(mentioned)].filter(isNew).slice(0, half),
      ...this.#ranked(this.#conditions.filter(isNew), half),
    ];
    const whole = text.includes(` ${or} `) ? `(${text})` : text;
    return parts.flatMap((part) => [
      `${text} ${or} ${part}`,
      `${whole} ${and} ${part}`,
      `${whole} ${and} ${not}${/\s/.test(part) ? `(${part})` : part}`,
    ]);
  }

  /** The condition holds only if one of its variables has a value, or also if it has none. */
  #withPresenceCheck(node: Node): string[] {
    const { text, startPosition: { row } } = node;
    const { language } = this.site;
    const [has, lacks] = this.#isPython
      ? ["is not None and", "is None or"]
      : language === "go"
      ? ["!= nil &&", "== nil ||"]
      : ["!= null &&", "== null ||"];
    const names = [...new Set(nodesIn(node, row, row).filter(isVariable).map(({ text }) => text))].slice(
      0,
      MOST.variables,
    );
    const whole = / or | \|\| /.test(text) ? `(${text})` : text;
    return names.flatMap((name) => [`${name} ${has} ${whole}`, `${name} ${lacks} ${text}`]);
  }

  #otherMembers(name: string): string[] {
    const own = new Set(termsIn(name));
    const likeness = (member: string): number =>
      2 * termsIn(member).filter((term) => own.has(term)).length + this.#relevance(member);
    return this.#members.filter((member) => member !== name && likeness(member) > 0)
      .sort((a, b) => likeness(b) - likeness(a)).slice(0, MOST.members);
  }

  #called({ text, type }: Node): string[] {
    const methods = /ternary|conditional/.test(type) ? [] : this.#members.filter((member) => member.endsWith("()"));
    const calls = [...this.#functions.filter((name) => !text.startsWith(`${name}(`)), ...methods];
    return this.#ranked(calls, MOST.calls).map((call) => call.endsWith("()") ? `${text}.${call}` : `${call}(${text})`);
  }

  #withFallback(node: Node): string[] {
    const operator = this.#isPython ? "or" : /script$|^tsx$/.test(this.site.language) ? "||" : undefined;
    const empties = this.#isPython ? ['""', "[]", "{}", "0"] : ["''", "[]", "{}", "0"];
    const bracketed = (text: string): string => operandsOf(node.parent!) ? `(${text})` : text;
    return operator ? empties.map((empty) => bracketed(`${node.text} ${operator} ${empty}`)) : [];
  }

  /** Keeps the order, but moves what the failure mentions to the front. */
  #ranked(parts: readonly string[], most: number): string[] {
    return parts.toSorted((a, b) => this.#relevance(b) - this.#relevance(a)).slice(0, most);
  }

  /** The share of a part's words that the failure has too. */
  #relevance(part: string): number {
    const terms = termsIn(part);
    return terms.filter((term) => this.#words.has(term)).length / (terms.length + 0.5);
  }
}

function isCondition(node: Node): boolean {
  const isBracketed = node.parent?.type === "parenthesized_expression" && node.isNamed;
  return isBracketed
    ? isField(node.parent!, "condition")
    : node.type !== "parenthesized_expression" && isField(node, "condition");
}

function atomsOf(node: Node): string[] {
  const [left, operator, right] = operandsOf(node) ?? [];
  return left && right && LOGICAL.test(operator?.text ?? "") ? [...atomsOf(left), ...atomsOf(right)] : [node.text];
}

/** Whether an expression is returned, assigned or compared. */
function isValue(node: Node): boolean {
  if (!VALUE.test(node.type) || (node.type === "identifier" && !isVariable(node))) return false;
  const holder = node.parent?.type === "expression_list" ? node.parent : node;
  const [, operator] = holder.parent && operandsOf(holder.parent) || [];
  return operator ? /^[=!]==?$/.test(operator.text) : holder.parent?.type === "return_statement" ||
    isField(holder, "right", "value") && !/subscript|for/.test(holder.parent?.type ?? "");
}
