import type { Node } from "web-tree-sitter";
import type { Definition } from "../../code/model.ts";
import type { Occurrence } from "./occurrences.ts";
import { SELF } from "./receivers.ts";
import { type Binding, isAt, isField } from "./scopes.ts";

export interface Declaration {
  /** A `key` is one of an object literal, which defines a name only where nothing else does. */
  level: "top" | "member" | "local" | "key";
  /** With the names around it, joined by dots. */
  qualifiedName: string;
  /** The class, or the like, that it is a member of. */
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

/** What an occurrence declares, if anything. `named` is the definition of the outline whose name it is. */
export function declarationOf(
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
export function isPropertyParameter(binder: Node): boolean {
  return binder.parent?.type === "property_promotion_parameter" ||
    (binder.type.endsWith("_parameter") &&
      binder.children.some(({ type }) => /^(?:accessibility_modifier|readonly)$/.test(type)));
}
