import type { Node } from "web-tree-sitter";
import { childOfType, each, fieldText, memberImport, named, type Syntax, unquoted } from "./syntax.ts";

export const php: Syntax = {
  definitions: {
    ...each("function_definition method_declaration", named("function")),
    ...each("class_declaration interface_declaration trait_declaration enum_declaration", named("class")),
    namespace_definition: (node) => node.childForFieldName("body") ? named("module")(node) : undefined,
    enum_case: named("variable"),
    ...each("const_declaration property_declaration", (node: Node) => {
      const name = childOfType(node, "const_element", "property_element")?.firstNamedChild?.text;
      return name ? { kind: "variable" as const, name: name.replace(/^\$/, "") } : undefined;
    }),
  },
  imports: {
    namespace_use_declaration(node) {
      const group = childOfType(node, "namespace_name")?.text;
      return node.descendantsOfType("namespace_use_clause").map((clause) => {
        const path = [group, clause.firstNamedChild?.text].filter(Boolean).join("\\");
        return memberImport(path, "\\", fieldText(clause, "alias"));
      });
    },
    ...each("require_expression require_once_expression include_expression include_once_expression", (node: Node) => {
      const path = node.descendantsOfType(["string", "encapsed_string"]).at(-1)?.text;
      return path ? [{ module: unquoted(path).replace(/^\//, "./"), bindings: [] }] : [];
    }),
  },
  wrappers: ["expression_statement"],
  decorators: ["attribute_list"],
  identifiers: ["name"],
};
