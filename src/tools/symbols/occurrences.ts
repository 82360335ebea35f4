// Reads what each identifier of one name does in one file, as plain data.
import type { Node } from "web-tree-sitter";
import { SYNTAXES } from "../../code/languages/mod.ts";
import { ancestorsOf, type Definition, type Import, type Outline, type Range } from "../../code/model.ts";
import { outlineOf } from "../../code/outline.ts";
import type { CodeParser } from "../../code/parser.ts";
import { type Declaration, declarationOf } from "./declarations.ts";
import type { Family } from "./families.ts";
import { embeddedRole, wordPattern } from "./names.ts";
import { calleeOf, describeReceiver, holderOf, type Receiver, receiverNode } from "./receivers.ts";
import { ancestors, type Binding, holds, isAt, isField, ScopeResolver } from "./scopes.ts";

export interface Occurrence {
  start: number;
  line: number;
  /**
   * - `name` stands alone, and `member` after a dot.
   * - `key` is in a literal or a pattern, and `argument` names one in a call.
   * - `import` is a name that an import takes, and `path` any other part of an import.
   */
  role: "name" | "member" | "key" | "argument" | "import" | "path";
  /** As in `{ total }`, which is two occurrences: a key and a name. */
  isShorthand?: boolean;
  /** For the shell, whose variables and functions have names of their own. */
  isVariable?: boolean;
  receiver?: Receiver;
  import?: Import;
  /** The definitions around it, the outermost first. One that it names is not among them. */
  around: Definition[];
  declares?: Declaration;
  /** The start of the local variable or parameter that it means. */
  boundAt?: number;
}

export interface Reading {
  outline: Outline;
  occurrences: Occurrence[];
}

const NAME_FIELDS = ["name", "declarator", "left", "key", "property"];

/** Undefined for a text that takes too long to parse. */
export function readOccurrences(parser: CodeParser, family: Family, text: string, name: string): Reading | undefined {
  return parser.withTree(text, (root) => new Reader(root, text, parser, family).read(name));
}

class Reader {
  readonly #outline: Outline;
  readonly #types: string[];
  readonly #names = new Map<string, { identifiers: Node[]; scopes: ScopeResolver }>();

  constructor(
    private readonly root: Node,
    private readonly text: string,
    parser: CodeParser,
    private readonly family: Family,
  ) {
    const syntax = SYNTAXES[parser.language];
    this.#outline = outlineOf(root, text, syntax);
    this.#types = [...syntax.identifiers, "implicit_parameter"];
  }

  read(name: string): Reading {
    const { scopes } = this.#lookUp(name);
    const unclaimed = new Set(
      this.#outline.definitions.filter((definition) => definition.name.replace(/^#/, "") === name),
    );
    const occurrences = this.#wordsIn(name).flatMap(({ node, start }): Occurrence[] => {
      const isIdentifier = this.#isIdentifier(node, name);
      const named = isIdentifier
        ? [...unclaimed].findLast((one) => isNameOf(one, node, scopes.declaredBy(node)))
        : undefined;
      if (named) unclaimed.delete(named);
      const inner = this.#outline.definitions.findLast((one) => one !== named && covers(one, start));
      const line = node.startPosition.row + this.text.slice(node.startIndex, start).split("\n").length;
      const base = { start, line, around: inner ? [...ancestorsOf(inner), inner] : [] };
      const role = isIdentifier ? undefined : embeddedRole(node, start, name);
      const facets = isIdentifier ? this.#facets(node, name) : role ? [{ role }] : [];
      return facets.map((facet) => {
        const occurrence: Occurrence = { ...base, ...facet };
        if (node.type === "variable_name") occurrence.isVariable = true;
        const binding = facet.role === "name" ? scopes.declaredBy(node) : undefined;
        const isLocal = (one: Binding): boolean => this.#isLocal(one);
        occurrence.declares = declarationOf(
          name,
          occurrence,
          node,
          named,
          binding && { ...binding, isLocal: isLocal(binding) },
        );
        if (facet.role === "name" && (!occurrence.declares || occurrence.declares.level === "local")) {
          const local = binding && isLocal(binding) ? binding : scopes.visibleFrom(node, isLocal);
          occurrence.boundAt = local?.identifier.startIndex;
        }
        return occurrence;
      });
    });
    return { outline: this.#outline, occurrences };
  }

  #facets(node: Node, name: string): Pick<Occurrence, "role" | "receiver" | "import" | "isShorthand">[] {
    const imports = this.#outline.imports.filter((one) => covers(one, node.startIndex));
    if (imports.length) return [importFacet(node, name, imports, this.text)];
    const describe = (receiver: Node | null): Receiver | undefined =>
      receiver ? describeReceiver(receiver, (other) => this.#lookUp(other)) : undefined;
    const receiver = receiverNode(node);
    if (receiver !== undefined) return [{ role: "member", receiver: describe(receiver) }];
    if (/^(?:instance|class)_variable$/.test(node.type)) {
      return [{ role: "member", receiver: { text: "self", isLocal: false } }];
    }
    if (isAt(node, this.family.namedArguments)) return [{ role: "argument", receiver: describe(calleeOf(node)) }];
    const isShorthand = node.type.startsWith("shorthand") || isAt(node, ["shorthand_field_initializer"]);
    if ((!isShorthand && !this.#isKey(node)) || isExported(node)) return isForeignWord(node) ? [] : [{ role: "name" }];
    const holder = holderOf(node);
    const key = {
      role: "key" as const,
      isShorthand,
      receiver: holder.isType ? { text: "", isLocal: false, type: holder.node?.text } : describe(holder.node),
    };
    return isShorthand ? [key, { role: "name", isShorthand }] : [key];
  }

  #isKey(node: Node): boolean {
    const { parent } = node;
    if (node.type.endsWith("property_identifier") || isAt(node, this.family.keys)) return true;
    if (isField(node, "left")) return parent?.parent?.type === "initializer_expression";
    // In Go only the literal's type tells a field from a constant that is the key of a map.
    const isGoKey = parent?.parent?.type === "keyed_element" && !parent.previousSibling;
    return isGoKey && !/^(?:map|slice|array)_type$/.test(parent.parent?.parent?.previousSibling?.type ?? "");
  }

  /** Not a field of a class, nor a name that an import binds. */
  #isLocal({ identifier: { startIndex }, scope }: Binding): boolean {
    if (!scope || this.#outline.imports.some((one) => covers(one, startIndex))) return false;
    return scope.type === "program" && this.family.name === "Ruby" ||
      !this.#outline.definitions.some(({ kind, body }) =>
        kind === "class" && body && covers(body, startIndex) && body.start > scope.startIndex
      );
  }

  #lookUp(name: string): { identifiers: Node[]; scopes: ScopeResolver } {
    return this.#names.getOrInsertComputed(name, () => {
      const identifiers = this.#wordsIn(name).map(({ node }) => node).filter((node) => this.#isIdentifier(node, name));
      return { identifiers, scopes: new ScopeResolver(identifiers, this.family) };
    });
  }

  #wordsIn(name: string): { node: Node; start: number }[] {
    return [...this.text.matchAll(new RegExp(wordPattern(name), "g"))].flatMap(({ index: start }) => {
      let node = this.root.namedDescendantForIndex(start, start + name.length);
      if (node?.parent?.type === "class_name") node = node.parent;
      return node ? { node, start } : [];
    });
  }

  #isIdentifier(node: Node, name: string): boolean {
    return this.#types.includes(node.type) && node.text.replace(/^(?:@@?|#)/, "") === name;
  }
}

function covers({ start, end }: Range, offset: number): boolean {
  return start <= offset && offset < end;
}

function isNameOf(definition: Definition, node: Node, binding: Binding | undefined): boolean {
  const at = node.startIndex;
  const isElsewhere = [definition.body, ...definition.decorators].some((part) => part && covers(part, at));
  if (!covers(definition, at) || isElsewhere || binding?.binder.type.includes("parameter")) return false;
  return NAME_FIELDS.some((field) => isField(node, field)) ||
    isAt(node, ["const_element", "variable_name", "reference_declarator"]);
}

function importFacet(node: Node, name: string, imports: Import[], text: string): Pick<Occurrence, "role" | "import"> {
  const taking = imports.find(({ bindings }) => bindings.some((binding) => binding.name === name));
  const isPath = /^(?:\.|::|\\)/.test(text.slice(node.endIndex, node.endIndex + 2)) ||
    ancestors(node).some((outer) => holds(outer.childForFieldName("module_name"), node));
  return taking && !isPath ? { role: "import", import: taking } : { role: "path", import: imports[0] };
}

/** A key of `module.exports = { … }` is the name of an export. */
function isExported(node: Node): boolean {
  const literal = node.parent?.type === "object" ? node.parent : node.parent?.parent;
  return literal?.type === "object" && literal.parent?.childForFieldName("left")?.text === "module.exports";
}

/** An HTML tag in JSX, a Go package clause, or an argument of a shell command. */
function isForeignWord(node: Node): boolean {
  if (node.type === "word") return !isAt(node, ["command_name", "function_definition.name"]);
  return isAt(node, ["package_clause"]) ||
    (/^jsx_\w+_element$/.test(node.parent?.type ?? "") && /^[a-z]/.test(node.text));
}
