import type { Node } from "web-tree-sitter";
import { type Declared, each, fieldText, type ImportReader, named, type Syntax, unquoted } from "./syntax.ts";

const FUNCTIONS = ["arrow_function", "function_expression", "generator_function"];

/** JavaScript, TypeScript and their JSX variants share their node types. */
export const javascript: Syntax = {
  definitions: {
    ...each("function_declaration generator_function_declaration function_signature", named("function")),
    ...each("method_definition method_signature abstract_method_signature", named("function")),
    ...each("class_declaration abstract_class_declaration interface_declaration enum_declaration", named("class")),
    ...each("internal_module module", named("module")),
    ...each("function_expression generator_function arrow_function class", expression),
    ...each("variable_declarator public_field_definition", (node: Node) => binding(node, "name", "value")),
    field_definition: (node) => binding(node, "property", "value"),
    type_alias_declaration: (node) => (
      { kind: "class", name: fieldText(node, "name") ?? "", body: node.childForFieldName("value") }
    ),
    property_signature: (node) => isTypeMember(node) ? named("variable")(node) : undefined,
    pair(node) {
      const declared = binding(node, "key", "value");
      return declared?.kind === "variable" ? undefined : declared;
    },
    assignment_expression: assignment,
    expression_statement: namedBlock,
  },
  imports: { ...each("import_statement export_statement", importStatement), variable_declarator: requireCall },
  wrappers: [
    "export_statement",
    "lexical_declaration",
    "variable_declaration",
    "expression_statement",
    "ambient_declaration",
  ],
  decorators: ["decorator"],
  identifiers: [
    "identifier",
    "property_identifier",
    "private_property_identifier",
    "shorthand_property_identifier",
    "shorthand_property_identifier_pattern",
    "type_identifier",
  ],
};

function binding(node: Node, nameField: string, valueField: string): Declared | undefined {
  const name = node.childForFieldName(nameField);
  const value = node.childForFieldName(valueField);
  if (!name || name.type.endsWith("_pattern") || requiredBy(value)) return undefined;
  return { name: unquoted(name.text), ...valueOf(value) };
}

function valueOf(value: Node | null): Pick<Declared, "kind" | "body"> {
  const kind = value?.type === "class" ? "class" : FUNCTIONS.includes(value?.type ?? "") ? "function" : "variable";
  return { kind, body: kind === "variable" ? value : value?.childForFieldName("body") };
}

/** `Cart.prototype.total = function () {}` is the method `total` of `Cart`. */
function assignment(node: Node): Declared | undefined {
  const target = fieldText(node, "left") ?? "";
  if (node.parent?.type !== "expression_statement" || !/^[\p{L}\p{N}_$#.]+$/u.test(target)) return undefined;
  let value = node.childForFieldName("right");
  while (value?.type === "assignment_expression") value = value.childForFieldName("right");
  const ownName = target === "module.exports" ? fieldText(value, "name") : undefined;
  const path = target.replace(/^(?:module\.exports|exports|this)\./, "").split(".").filter((part) =>
    part !== "prototype"
  );
  return ownName
    ? { name: ownName, ...valueOf(value) }
    : { name: path.at(-1) ?? target, owner: path.slice(0, -1).join("."), ...valueOf(value) };
}

/** A function or class expression is a definition of its own only if no variable or key names it. */
function expression(node: Node): Declared | undefined {
  const holder = node.parent?.type ?? "";
  if (!node.isNamed || /^(?:variable_declarator|assignment_expression|pair)$|field_definition$/.test(holder)) {
    return undefined;
  }
  const name = fieldText(node, "name") ?? (holder === "export_statement" ? "default" : undefined);
  return name ? { name, ...valueOf(node) } : undefined;
}

/** Reads a call such as `it("adds", () => {})` or `app.get("/", handle => {})`. */
function namedBlock(statement: Node): Declared | undefined {
  const call = statement.firstNamedChild;
  if (call?.type !== "call_expression") return undefined;
  const values = call.childForFieldName("arguments");
  const [title, callback] = [values?.firstNamedChild, values?.lastNamedChild];
  if (!title || !/^(?:template_)?string$/.test(title.type) || !FUNCTIONS.includes(callback?.type ?? "")) {
    return undefined;
  }
  const callee = fieldText(call, "function") ?? "";
  if (callee.includes("\n")) return undefined;
  return { kind: "block", name: `${callee}(${unquoted(title.text)})`, body: callback?.childForFieldName("body") };
}

/** Excludes the properties of a parameter's inline type. */
function isTypeMember({ parent }: Node): boolean {
  return parent?.type === "interface_body" || parent?.parent?.type === "type_alias_declaration";
}

function importStatement(node: Node): ReturnType<ImportReader> {
  const source = fieldText(node, "source");
  if (!source) return [];
  const parts = node.descendantsOfType(["import_clause", "namespace_import", "import_specifier", "export_specifier"]);
  const bindings = parts.flatMap((part) => {
    const name = fieldText(part, "name");
    if (name) return { name, local: fieldText(part, "alias") ?? name };
    const local = part.namedChildren.find(({ type }) => type === "identifier")?.text;
    return local ? { name: part.type === "import_clause" ? "default" : "*", local } : [];
  });
  return [{ module: unquoted(source), bindings }];
}

function requireCall(node: Node): ReturnType<ImportReader> {
  const [target, value] = [node.childForFieldName("name"), node.childForFieldName("value")];
  const module = requiredBy(value);
  if (!module || !target) return [];
  if (target.type === "identifier") {
    return [{ module, bindings: [{ name: fieldText(value, "property") ?? "*", local: target.text }] }];
  }
  const bindings = target.namedChildren.map((part) => (
    { name: fieldText(part, "key") ?? part.text, local: fieldText(part, "value") ?? part.text }
  ));
  return [{ module, bindings }];
}

/** Returns the module of `require("a")` or `require("a").b`. */
function requiredBy(value: Node | null): string | undefined {
  const call = value?.type === "member_expression" ? value.childForFieldName("object") : value;
  if (call?.type !== "call_expression" || fieldText(call, "function") !== "require") return undefined;
  const source = call.childForFieldName("arguments")?.firstNamedChild;
  return source?.type === "string" ? unquoted(source.text) : undefined;
}
