import type { Node } from "web-tree-sitter";
import type { Definition, Import } from "../../code/definitions.ts";
import type { LanguageName } from "../../code/language.ts";
import { SYNTAXES } from "../../code/languages/mod.ts";
import { childOfType, type Syntax, unquoted } from "../../code/languages/syntax.ts";
import { outlineOf } from "../../code/outline.ts";
import { adopt, holds, isDefinition, type Member, newMember, type ParsedSource, type Span } from "../members.ts";
import { collapseSpace } from "../similarity.ts";
import { BODIES, COMMA_BODIES, groupOf, importedNames, keyOf, literalIn, PREAMBLES, STRINGS } from "./node_types.ts";
import { childrenOf, indentationErrors, insideOf, membersOf, spanOf, syntaxErrors } from "./nodes.ts";
import { isDocstring, traitsOf } from "./traits.ts";

export function readCode(root: Node, source: ParsedSource, language: LanguageName): void {
  adopt(source.root, new CodeReader(root, source, SYNTAXES[language]).statements(root.children));
  source.errors = syntaxErrors(root) + (language === "python" ? indentationErrors(root, source.text) : 0);
  source.strings = root.descendantsOfType(STRINGS)
    .filter((node) => node.startPosition.row < node.endPosition.row)
    .filter(({ parent }) => language !== "python" || !parent || !isDocstring(parent))
    .map(({ startIndex, endIndex }) => ({ start: startIndex, end: endIndex }));
}

/** Converts the syntax tree of source code into members. */
class CodeReader {
  readonly #definitions: Definition[];
  readonly #imports: Import[];

  constructor(private readonly root: Node, private readonly source: ParsedSource, private readonly syntax: Syntax) {
    ({ definitions: this.#definitions, imports: this.#imports } = outlineOf(root, source.text, syntax));
    const functions = this.#definitions.filter(({ kind }) => kind === "function");
    source.root.imports = this.#imports.filter((one) => !functions.some((other) => holds(other, one)));
  }

  statements(nodes: readonly Node[]): Member[] {
    // Java puts the methods of an enum into a node of their own.
    const flat = nodes.flatMap((node) => node.type === "enum_body_declarations" ? node.namedChildren : node);
    return membersOf(flat, this.source, (node) => this.#statement(node));
  }

  #statement(node: Node): Member | undefined {
    const { source } = this;
    const [span, type] = [spanOf(node, source), node.type];
    const own = this.#definitionAt(span);
    if (own) return this.#definition(own, node);
    if (this.syntax.decorators.includes(type) && node.nextNamedSibling) return undefined;
    const group = groupOf(node, source);
    if (group) {
      const member = newMember(source, "group", span, { type, name: group.name, list: group.list, spacing: 1 });
      return adopt(member, this.statements(group.nodes));
    }
    if (PREAMBLES.includes(type)) {
      return newMember(source, "preamble", span, { type, name: type, spacing: Number(type !== "comment") });
    }
    if (source.format === "python" && isDocstring(node)) {
      return newMember(source, "preamble", span, { type, name: "docstring", spacing: 1 });
    }
    const imports = this.#imports.filter((one) => holds(span, one));
    const isImport = imports.length && (imports[0]?.start === span.start || type === "import_declaration");
    if (isImport) return this.#import(node, imports);
    if (source.format === "css" && type === "declaration") return this.#element(node);
    if (node.parent?.type === "enum_body") return this.#element(node);
    return this.#export(node) ?? this.#withNested(newMember(source, "statement", span, { type }));
  }

  /** Returns the definition that spans this node, as opposed to one nested in it. */
  #definitionAt({ start, end }: Span): Definition | undefined {
    const startsHere = (one: Definition): boolean =>
      one.start === start || (one.decorators.some((mark) => mark.end <= start) && start < (one.body?.start ?? one.end));
    return this.#within(start, start + 1, true).find((one) =>
      startsHere(one) && one.end <= end && /^[;\s]*$/.test(this.source.text.slice(one.end, end))
    );
  }

  /** Returns definitions that start in a span. `andBefore` adds the previous one, which may start at a decorator. */
  #within(start: number, end: number, andBefore = false): Definition[] {
    const firstFrom = (offset: number): number => {
      let [low, high] = [0, this.#definitions.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if ((this.#definitions[middle]?.start ?? 0) < offset) low = middle + 1;
        else high = middle;
      }
      return low;
    };
    return this.#definitions.slice(Math.max(0, firstFrom(start) - Number(andBefore)), firstFrom(end));
  }

  #definition(definition: Definition, node: Node): Member {
    const { source } = this;
    const { kind, name, owner = "", start, body } = definition;
    const end = Math.max(definition.end, spanOf(node, source).end);
    const decorators: Span[] = [];
    let head = start;
    for (const one of definition.decorators) {
      if (one.start > head && !/^(?:#|\/[/*])/.test(source.text.slice(head, head + 2))) break;
      decorators.push(one);
      head = one.end + Math.max(0, source.text.slice(one.end, end).search(/\S/));
    }
    const member = newMember(source, kind, { start, end }, { type: node.type, name, owner, head, decorators, body });
    Object.assign(member, traitsOf(member, node), { isBroken: node.hasError });
    member.needsComma = /^enum(?:erator|_constant|_variant|_member_declaration)$/.test(node.type) ||
      (source.format === "rust" && node.type === "field_declaration");
    if (isDefinition(member) && body) member.spacing = source.format === "python" && !definition.parent ? 2 : 1;
    const value = body && this.#nodeAt(body);
    if (kind === "variable") return this.#withLiteral(member, value);
    const isSuite = kind === "block" && (!definition.children.length || definition.children.some(isBlock));
    if (!value || kind === "function" || (kind === "block" && !isSuite) || !BODIES.includes(value.type)) {
      return this.#withNested(member);
    }
    member.list = insideOf(value, source);
    adopt(member, this.statements(childrenOf(value)));
    if (COMMA_BODIES.includes(value.type) && source.format !== "java") {
      for (const one of member.members) one.needsComma = one.kind === "entry" || one.kind === "variable";
    }
    return member;
  }

  /** A body with one statement has the span of that statement. */
  #nodeAt({ start, end }: Span): Node | undefined {
    let node = this.root.descendantForIndex(start, end) ?? undefined;
    while (node?.parent?.parent && node.parent.startIndex === start && spanOf(node.parent, this.source).end === end) {
      node = node.parent;
    }
    return node;
  }

  #withNested(member: Member): Member {
    const nested: Member[] = [];
    for (const one of this.#within(member.head, member.end)) {
      const isOwn = member.name && one.start <= member.head;
      if (isOwn || one.end > member.end || one.start < (nested.at(-1)?.end ?? 0)) continue;
      const node = this.root.descendantForIndex(Math.max(one.start, (one.body?.start ?? one.end) - 1), one.end);
      let whole = node ?? this.root;
      const head = one.decorators.at(-1)?.end ?? one.start;
      while (whole.parent && whole.startIndex > head && whole.parent.endIndex <= one.end + 1) whole = whole.parent;
      const inner = this.#definition(one, whole);
      const [comment = "", comma] = /^(,)?[ \t]+(?:#|\/\/).*/.exec(this.source.text.slice(one.end, one.end + 300)) ??
        [];
      const layout = { end: one.end, tail: one.end + comment.length, comma: comma ? one.end : undefined };
      nested.push(Object.assign(inner, layout, { lead: one.comment?.start ?? one.start }));
    }
    return adopt(member, nested);
  }

  #withLiteral(member: Member, value: Node | null | undefined): Member {
    const literal = value && literalIn(value);
    if (!literal) return this.#withNested(member);
    member.list = insideOf(literal, this.source);
    const inside = literal.children.filter(({ startIndex }) => startIndex >= (member.list?.start ?? 0));
    const read = (node: Node): Member => Object.assign(this.#element(node), { needsComma: true });
    return adopt(member, membersOf(inside, this.source, read));
  }

  #element(node: Node): Member {
    const span = spanOf(node, this.source);
    const own = this.#definitionAt(span);
    if (own) return this.#definition(own, node);
    const { key, value } = keyOf(node);
    const name = key && unquoted(collapseSpace(key));
    const member = newMember(this.source, name ? "entry" : "item", span, { type: node.type, name: name ?? "" });
    return this.#withLiteral(member, value);
  }

  #import(node: Node, imports: Import[]): Member {
    const { source } = this;
    const names = importedNames(node, source);
    const name = names?.key ?? collapseSpace(node.text).replace(/;$/, "").replaceAll("'", '"');
    const span = spanOf(node, source);
    const member = newMember(source, "import", span, { type: node.type, name, imports, list: names?.list });
    const needsComma = source.format !== "go";
    const read = (part: Node): Member =>
      newMember(source, "entry", spanOf(part, source), { name: collapseSpace(part.text), needsComma });
    return adopt(member, membersOf(names?.nodes ?? [], source, read));
  }

  /** `export { a }` and `export default …` define no name, but a file has one of each. */
  #export(node: Node): Member | undefined {
    if (node.type !== "export_statement" || node.childForFieldName("declaration")) return undefined;
    const clause = childOfType(node, "export_clause");
    const name = clause ? collapseSpace(this.source.text.slice(node.startIndex, clause.startIndex)) : "export default";
    const member = newMember(this.source, "variable", spanOf(node, this.source), { type: node.type, name, spacing: 1 });
    return this.#withLiteral(member, clause ?? node.childForFieldName("value"));
  }
}

function isBlock({ kind }: Definition): boolean {
  return kind === "block";
}
