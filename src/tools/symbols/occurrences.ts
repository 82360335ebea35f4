import type { Node } from "web-tree-sitter";
import { ancestorsOf, type Definition, type Import, type Outline, type Range } from "../../code/definitions.ts";
import { SYNTAXES } from "../../code/languages/mod.ts";
import { outlineOf } from "../../code/outline.ts";
import type { CodeParser } from "../../code/parser.ts";
import { embeddedRole, wordPattern } from "./identifiers.ts";
import type { Family } from "./language_families.ts";
import { calleeOf, describeReceiver, holderOf, type Receiver, receiverNode, SELF } from "./receivers.ts";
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
  /** A shorthand such as `{ total }` is two occurrences: a key and a name. */
  isShorthand?: boolean;
  /** Whether this is a shell variable. Shell variables and functions have separate namespaces. */
  isVariable?: boolean;
  receiver?: Receiver;
  import?: Import;
  /** The enclosing definitions, outermost first, excluding one that the occurrence names. */
  around: Definition[];
  declares?: Declaration;
  /** The start of the local variable or parameter that it means. */
  boundAt?: number;
}

export interface FileOccurrences {
  outline: Outline;
  occurrences: Occurrence[];
}

const NAME_FIELDS = ["name", "declarator", "left", "key", "property"];

/** Returns undefined if the text takes too long to parse. */
export function readOccurrences(
  parser: CodeParser,
  family: Family,
  text: string,
  name: string,
): FileOccurrences | undefined {
  return parser.withTree(text, (root) => new OccurrenceReader(root, text, parser, family).read(name));
}

/** Classifies each occurrence of one name in one parsed file. */
class OccurrenceReader {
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

  read(name: string): FileOccurrences {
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

  /** Class fields and imported names are not locals. */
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

export interface Declaration {
  /** A `key` belongs to an object literal, and defines a name only if nothing else does. */
  level: "top" | "member" | "local" | "key";
  /** The enclosing names and its own, joined by dots. */
  qualifiedName: string;
  /** The class or similar type that it is a member of. */
  owner?: string;
  definition?: Definition;
  isParameter?: boolean;
}

const CONSTRUCTORS = [
  "constructor_declaration",
  "compact_constructor_declaration",
  "function_declarator",
  "qualified_identifier",
];

/** Returns what an occurrence declares, if anything. `named` is the outline definition that it names. */
function declarationOf(
  name: string,
  { role, receiver, around }: Occurrence,
  node: Node,
  named: Definition | undefined,
  binding: (Binding & { isLocal: boolean }) | undefined,
): Declaration | undefined {
  const within = (holder: Definition | undefined, level: Declaration["level"]): Declaration => ({
    level,
    qualifiedName: [holder?.qualifiedName, name].filter(Boolean).join("."),
    owner: level === "member" || level === "key" ? holder?.name : undefined,
    definition: named,
  });
  const inner = around.at(-1);
  const type = around.findLast(({ kind, name }) => kind === "class" && name !== "self");
  const callable = around.findLast(({ kind }) => kind === "function" || kind === "block");

  if (role === "member" && SELF.test(receiver?.text ?? "") && isAssigned(node)) {
    // Where fields must be declared, an assignment is only a use.
    const declaresByAssigning = /^(?:attribute|member_expression|assignment)$/.test(node.parent?.type ?? "");
    return declaresByAssigning ? within(type ?? callable, "member") : undefined;
  }
  if (node.type === "simple_symbol" || isAt(node, ["enum_body", "enum_assignment.name"])) return within(type, "member");
  if (isAt(node, ["export_specifier.alias"])) return within(undefined, "top");
  if (binding && isPropertyParameter(binding.binder)) return within(type, "member");
  if (binding?.isLocal && !(named && binding.binder.type === "function_expression")) {
    return { ...within(callable, "local"), isParameter: binding.binder.type.includes("parameter") };
  }
  // A method of a literal that has a declared type, or is passed on, implements a member that is declared elsewhere.
  const isImplementation = role === "key" && isInLiteral(node) && (receiver || inner?.kind !== "variable");
  if (named && !isImplementation) return fromOutline(named, role, node);
  if (binding) {
    return inner?.kind === "class"
      ? within(inner, "member")
      : within(around.findLast(({ kind }) => kind === "module"), "top");
  }
  return role === "key" && isInLiteral(node) ? within(inner, "key") : undefined;
}

function fromOutline(definition: Definition, role: Occurrence["role"], node: Node): Declaration | undefined {
  const { parent, name } = definition;
  const path = definition.qualifiedName.replace(/^module\.exports\.|#/g, "").split(".").filter((part) =>
    part !== "self"
  );
  const qualifiedName = path.join(".");
  const owner = path.at(-2);
  // A constructor, and a Rust `impl`, only repeat the name of their type.
  if ((owner === name && isAt(node, CONSTRUCTORS)) || definition.signature.match(/^(?:unsafe )?impl\b/)) {
    return undefined;
  }
  const isInNamespace = parent?.kind === "module" && owner === parent.name &&
    !isAt(node, ["method", "singleton_method"]);
  // C's enumerators, and nested types in Ruby, are used without their owner.
  const standsAlone = isInNamespace || isAt(node, ["enumerator"]) || node.type === "constant";
  const isTop = owner ? standsAlone : role !== "key";
  return isTop ? { level: "top", qualifiedName, definition } : { level: "member", qualifiedName, owner, definition };
}

function isInLiteral({ parent }: Node): boolean {
  return parent?.type === "object" || parent?.parent?.type === "object";
}

function isAssigned(node: Node): boolean {
  const target = node.type.endsWith("_variable") ? node : node.parent;
  return !!target && (isField(target, "left") || isAt(target, ["pattern_list"]));
}

/** A parameter that is also a field, as in TypeScript's `constructor(private mail: string)`. */
function isPropertyParameter(binder: Node): boolean {
  return binder.parent?.type === "property_promotion_parameter" ||
    (binder.type.endsWith("_parameter") &&
      binder.children.some(({ type }) => /^(?:accessibility_modifier|readonly)$/.test(type)));
}
