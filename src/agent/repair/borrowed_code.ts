// Mutations that add code which the file or the failing test already has. Most small fixes are made of such parts.
import type { Node } from "web-tree-sitter";
import { commentLines } from "../../context/locate/units.ts";
import { termsIn } from "../../context/tokenizer.ts";
import type { Site } from "./sites.ts";
import {
  isCondition,
  isField,
  isValue,
  isVariable,
  LOGICAL,
  logicOf,
  type Mutation,
  operandsOf,
} from "./syntax_nodes.ts";

/** How many parts are tried in one place. */
const MOST = { conditions: 6, calls: 6, members: 4 };
const MAX_CONDITION = 70;
const MEMBER = /(?<=[\w)\]]\.)[A-Za-z_]\w*(?:\(\)|\b(?!\())/g;
/** Wrapping a value in one of these changes its type, which can hide a bug but never fixes one. */
const EXCEPTION = /(?:Error|Exception|Errorf)$/;

/** Collects the parts that one site may borrow. `report` describes the failure, and `related` is other code that it involves. */
export class BorrowedCode {
  readonly #words: ReadonlySet<string>;
  /** Each as it is used, such as `size` or `trim()`. */
  readonly #members: string[];
  readonly #calls: string[];
  readonly #conditions: string[];
  readonly #variables: string[];

  constructor(private readonly site: Site, nodes: readonly Node[], report: string, related: string) {
    const { lines, definition, range: [first, last] } = site;
    const isComment = commentLines(lines);
    const code = lines.map((line, index) => isComment[index] ? "" : line);
    const own = code.slice((definition?.first ?? first) - 1, definition?.last ?? last).join("\n");
    const matches = (text: string, pattern: RegExp): string[] => [...new Set(text.match(pattern))];
    const isUsable = (name: string): boolean => !EXCEPTION.test(name) && name.replace("()", "") !== definition?.name;
    this.#words = new Set(termsIn(report));
    this.#members = matches(`${own}\n${code.join("\n")}\n${related}`, MEMBER).filter(isUsable);
    this.#calls = [...new Set(nodes.flatMap(convertersAt))].filter(isUsable);
    this.#conditions = [...new Set(nodes.filter(isCondition).flatMap(atomsOf))].filter(({ length }) =>
      length <= MAX_CONDITION
    );
    const variables = new Set(nodes.filter(isVariable).map(({ text }) => text));
    this.#variables = matches(own, /(?<![\w.'"])[A-Za-z_]\w*(?:\.\w+)*\b(?![(.])/g)
      .filter((name) => name.includes(".") || variables.has(name));
  }

  mutate(node: Node): Mutation[] {
    const found: Mutation[] = [];
    if (isCondition(node)) found.push({ node, kind: "condition", texts: this.#withMoreConditions(node) });
    if (node.previousSibling?.type === "." && !node.childCount && !isField(node.parent!, "function")) {
      found.push({ node, kind: "member", texts: this.#otherMembers(node.text) });
    }
    if (isValue(node)) found.push({ node, kind: "call", texts: this.#called(node) });
    return found;
  }

  #withMoreConditions({ text }: Node): string[] {
    const { and, or, not } = logicOf(this.site.language);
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

  #otherMembers(name: string): string[] {
    const own = new Set(termsIn(name));
    const likeness = (member: string): number =>
      2 * termsIn(member).filter((term) => own.has(term)).length + this.#relevance(member);
    return this.#members.filter((member) => member !== name && likeness(member) > 0)
      .sort((a, b) => likeness(b) - likeness(a)).slice(0, MOST.members);
  }

  #called({ text, type }: Node): string[] {
    const calls = this.#calls.filter((call) =>
      call.endsWith("()") ? !/ternary|conditional/.test(type) && !text.endsWith(call) : !text.startsWith(`${call}(`)
    );
    return this.#ranked(calls, MOST.calls).map((call) => call.endsWith("()") ? `${text}.${call}` : `${call}(${text})`);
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

function atomsOf(node: Node): string[] {
  const [left, operator, right] = operandsOf(node) ?? [];
  return left && right && LOGICAL.test(operator?.text ?? "") ? [...atomsOf(left), ...atomsOf(right)] : [node.text];
}

/** Returns `f` for `f(x)`, and `m()` for `x.m()`. A call whose result is not used is there for its effect, and is left out. */
function convertersAt(node: Node): string[] {
  if (
    !/^call(?:_expression)?$/.test(node.type) || /^(?:expression|defer|go)_statement$/.test(node.parent?.type ?? "")
  ) return [];
  const callee = node.childForFieldName("function")?.text ?? "";
  const count = node.childForFieldName("arguments")?.namedChildCount;
  const method = /\.(\w+)$/.exec(callee)?.[1];
  return count === 1 && /^[\w.]+$/.test(callee) ? [callee] : count === 0 && method ? [`${method}()`] : [];
}
