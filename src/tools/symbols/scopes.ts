import type { Node } from "web-tree-sitter";
import type { Family } from "./language_families.ts";

export interface Binding {
  identifier: Node;
  /** The declaration, parameter or loop that binds it. */
  binder: Node;
  /** Undefined at the top of a file. */
  scope: Node | undefined;
}

const NAMESPACES = ["internal_module", "module", "ambient_declaration"];

export function isAt(node: Node, places: readonly string[] = []): boolean {
  const { parent } = node;
  return parent !== null && places.some((place) => {
    const [type, field] = place.split(".");
    return type === parent.type && (!field || isField(node, field));
  });
}

export function isField(node: Node, field: string): boolean {
  return node.parent?.childrenForFieldName(field).some(({ id }) => id === node.id) ?? false;
}

export function* ancestors(node: Node): Generator<Node> {
  for (let { parent } = node; parent; parent = parent.parent) yield parent;
}

export function holds(outer: Node | null | undefined, inner: Node): boolean {
  return !!outer && outer.startIndex <= inner.startIndex && inner.endIndex <= outer.endIndex;
}

/** Finds the variables that the identifiers of one name declare, and resolves the other identifiers to them. */
export class ScopeResolver {
  readonly #bindings: Binding[];
  /** The functions in which Python's `global` or `nonlocal` makes the name one from outside. */
  readonly #opened: Map<number | undefined, string>;

  constructor(identifiers: readonly Node[], private readonly family: Family) {
    const statements = identifiers.filter((node) => isAt(node, ["global_statement", "nonlocal_statement"]));
    this.#opened = new Map(statements.map((node) => [this.#functionAround(node)?.id, node.parent?.type ?? ""]));
    this.#bindings = identifiers.flatMap((node) => this.#declaredBy(node) ?? [])
      .filter(({ scope }) => !scope || !this.#opened.has(scope.id));
  }

  declaredBy(identifier: Node): Binding | undefined {
    return this.#bindings.find((binding) => binding.identifier.id === identifier.id);
  }

  /** Returns the innermost binding that is visible from `use` and passes `among`. */
  visibleFrom(use: Node, among: (binding: Binding) => boolean = () => true): Binding | undefined {
    const { family } = this;
    if (!this.#bindings.length || isAt(use, family.calls) || !this.#isVariable(use)) return undefined;
    const visible = this.#bindings.filter((binding) => among(binding) && this.#isVisible(binding, use));
    for (const node of ancestors(use)) {
      if (this.#opened.get(node.id) === "global_statement") break;
      const own = visible.filter(({ scope }) => scope?.id === node.id);
      if (own.length) return own.findLast(({ identifier }) => identifier.startIndex <= use.startIndex) ?? own[0];
      // A method of these languages does not see the variables around it.
      if (/^(?:Ruby|PHP)$/.test(family.name) && family.functions.includes(node.type)) return undefined;
    }
    return visible.find(({ scope }) => !scope);
  }

  #isVisible({ identifier, binder, scope }: Binding, use: Node): boolean {
    if (use.type === "type_identifier" && identifier.type !== use.type) return false;
    // In `let total = total()` and `def f(total=total)`, the value means the outer one.
    const isInValue = ["value", "right"].some((field) => holds(binder.childForFieldName(field), use));
    if (isInValue && this.family.name !== "JavaScript" && binder.type !== "match_arm") return false;
    return !scope || this.family.hoists || this.family.functions.includes(binder.type) ||
      identifier.startIndex <= use.startIndex;
  }

  /** In PHP and the shell, variables and functions have separate namespaces. */
  #isVariable(node: Node): boolean {
    if (this.family.name === "PHP") return node.parent?.type === "variable_name";
    if (this.family.name === "Ruby") return node.type === "identifier";
    return this.family.name !== "shell" || node.type === "variable_name";
  }

  #declaredBy(identifier: Node): Binding | undefined {
    const { family } = this;
    if (!this.#isVariable(identifier)) return undefined;
    if (family.name === "shell") return this.#shellLocal(identifier);
    let node = identifier;
    while (node.parent && isAt(node, family.patterns)) {
      const isKey = isAt(node, family.keys) && !node.type.startsWith("shorthand");
      if (isKey || isField(node, "type") || isField(node, "condition")) return undefined;
      node = node.parent;
    }
    const binder = node.parent;
    if (!binder || !isAt(node, family.binders)) return undefined;
    // In a Rust pattern, a capital letter starts a constant or a variant.
    if (family.name === "Rust" && !binder.type.endsWith("_item") && /^\p{Lu}/u.test(identifier.text)) return undefined;
    if (binder.type === "for_in_statement" && !binder.childForFieldName("kind")) return undefined;
    return { identifier, binder, scope: this.#scopeOf(node, binder) };
  }

  #scopeOf(name: Node, binder: Node): Node | undefined {
    const { functions, blocks } = this.family;
    if (binder.parent?.type === "variable_declaration" && this.family.hoists) return this.#functionAround(binder);
    // A function's name belongs to the scope around it, and its parameters to the function.
    const isOwnName = functions.includes(binder.type) && isField(name, "name") && binder.type !== "function_expression";
    const scope = ancestors(isOwnName ? binder : name).find(({ type, parent }) =>
      functions.includes(type) || (blocks.includes(type) && !NAMESPACES.includes(parent?.type ?? ""))
    );
    // The parameter of a C prototype is seen nowhere else.
    return scope ?? (binder.type.endsWith("parameter_declaration") ? binder : undefined);
  }

  #shellLocal(identifier: Node): Binding | undefined {
    const assignment = isAt(identifier, ["variable_assignment.name"]) ? identifier.parent : identifier;
    const command = assignment?.parent;
    const isLocal = command?.type === "declaration_command" &&
      /^(?:local|declare|typeset)\b(?! -\w*g)/.test(command.text);
    const scope = isLocal ? this.#functionAround(identifier) : undefined;
    return assignment && scope ? { identifier, binder: assignment, scope } : undefined;
  }

  #functionAround(node: Node): Node | undefined {
    return ancestors(node).find(({ type }) => this.family.functions.includes(type));
  }
}
