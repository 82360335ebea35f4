// Finds the receiver in an expression such as `cart.total`, and what one file reveals about its type.
import type { Node } from "web-tree-sitter";
import { ancestors, type Binding, isAt, isField, type ScopeResolver } from "./scopes.ts";

export interface Receiver {
  text: string;
  /** Whether the receiver starts with a local variable rather than an import or a class. */
  isLocal: boolean;
  /** The declared type, or else the value that it was given. */
  type?: string;
  /** The type of the variable at the start of a longer expression. */
  rootType?: string;
}

const SEPARATORS = [".", "?.", "optional_chain", "->", "?->", "::", "&."];
const NAME_WRAPPERS = ["generic_name", "template_method", "template_function", "template_type", "setter"];
const MAX_LENGTH = 200;

export const SELF = /^(?:\$?this|self|Self|cls|static|super|base|parent|super\(.*\))$/;

/** Returns null for a member with nothing before its dot, and undefined for a name that is not a member. */
export function receiverNode(identifier: Node): Node | null | undefined {
  const { parent } = identifier;
  const isWrapped = NAME_WRAPPERS.includes(parent?.type ?? "") ||
    (parent?.type === "variable_name" && isAt(parent, ["scoped_property_access_expression.name"]));
  let separator = (isWrapped ? parent : identifier)?.previousSibling;
  while (separator && /comment$|^type_arguments$/.test(separator.type)) separator = separator.previousSibling;
  if (!separator || !SEPARATORS.includes(separator.type) || identifier.type === "class_name") return undefined;
  // An arrow also stands before a return type, and before the body of a Java lambda.
  if (separator.type === "->" && !/^(?:field_expression|member_\w+)$/.test(separator.parent?.type ?? "")) {
    return undefined;
  }
  let receiver = separator.previousSibling;
  while (receiver?.type.endsWith("comment")) receiver = receiver.previousSibling;
  return receiver;
}

/** Returns what a key belongs to: its literal's type, the value being destructured, or the function being called. */
export function holderOf(key: Node): { node: Node | null; isType: boolean } {
  const literal = ancestors(key).find(({ type }) =>
    /^(?:object|object_pattern|literal_value|struct_(?:expression|pattern)|initializer_expression|jsx_\w+_element)$/
      .test(type)
  );
  const own = literal?.childForFieldName("name") ?? literal?.childForFieldName("type");
  if (own) return { node: own, isType: true };
  const outer = literal?.parent;
  const declared = outer?.type === "return_statement"
    ? ancestors(outer).find((node) => node.childForFieldName("parameters"))?.childForFieldName("return_type")
    : outer?.childForFieldName("type");
  if (declared) return { node: declared, isType: true };
  if (outer?.type === "arguments") return { node: calleeOf(outer), isType: false };
  const isPattern = literal?.type === "object_pattern" && (isField(literal, "name") || isField(literal, "left"));
  const value = outer?.childForFieldName("value") ?? outer?.childForFieldName("right");
  return { node: isPattern ? value ?? null : null, isType: false };
}

export function calleeOf(argument: Node): Node | null {
  const call = [argument, ...ancestors(argument)].find(({ type }) => /^argument(?:s|_list)$/.test(type))?.parent;
  return ["function", "constructor", "type", "name"].values().map((field) => call?.childForFieldName(field))
    .find(Boolean) ?? null;
}

/** `lookUp` returns the identifiers with a given name in the same file, and their scopes. */
export function describeReceiver(
  node: Node,
  lookUp: (name: string) => { identifiers: Node[]; scopes: ScopeResolver },
): Receiver {
  const text = node.text.slice(0, MAX_LENGTH);
  const [, self, name, rest] = /^(\$?this(?:\.|->)|self\.)?\$?([\p{L}_][\p{L}\p{N}_]*)(.*)$/su.exec(text) ?? [];
  if (!name || SELF.test(text)) return { text, isLocal: false };
  const { identifiers, scopes } = lookUp(name);
  const use = identifiers.find(({ startIndex }) => startIndex >= node.startIndex);
  // Every mention of a PHP variable declares it, and only an assignment or a parameter tells its type.
  const binding = use && !self &&
    (scopes.visibleFrom(use, ({ binder }) => !!typeOf(binder)) ?? scopes.visibleFrom(use));
  const isLocal = !!self ||
    (!!binding && !!binding.scope && !/\b(?:require|import)\(/.test(binding.binder.text.slice(0, MAX_LENGTH)));
  const type = binding ? (holdsItself(binding) ? typeOf(binding.binder) : undefined) : fieldType(identifiers, !!self);
  return rest ? { text, isLocal, rootType: type } : { text, isLocal, type };
}

/** A field's type comes from its declaration or first assignment. */
function fieldType(identifiers: readonly Node[], isOfSelf: boolean): string | undefined {
  const fields = isOfSelf ? ["left", "name", "pattern", "property"] : ["left"];
  return identifiers.values().map((one) => receiverNode(one) ? one.parent : one)
    .map((target) =>
      target?.parent && fields.some((field) => isField(target, field)) ? typeOf(target.parent) : undefined
    )
    .find(Boolean);
}

/** A destructured name or a loop variable does not have the type of the whole value. */
function holdsItself({ identifier: { parent }, binder }: Binding): boolean {
  const isAlone = !/pattern/.test(parent?.type ?? "") && (parent?.type !== "expression_list" || !parent.namedChild(1));
  return isAlone && (!/^(?:for|range)/.test(binder.type) || !!binder.childForFieldName("type"));
}

function typeOf(binder: Node): string | undefined {
  const isPhpTarget = binder.type === "variable_name" && (isField(binder, "left") || isField(binder, "name"));
  const holder = isPhpTarget ? binder.parent : binder;
  const type = holder?.childForFieldName("type") ??
    (holder?.type === "variable_declarator" ? holder.parent?.childForFieldName("type") : null);
  const isInferred = !type || /^(?:var|auto)$/.test(type.text);
  const value = holder?.childForFieldName("value") ?? holder?.childForFieldName("right") ??
    (type && holder?.lastNamedChild?.childForFieldName("value") || type && holder?.lastNamedChild);
  return (isInferred ? value : type)?.text.slice(0, MAX_LENGTH);
}
