import type { Node } from "web-tree-sitter";
import { childOfType, type Declared, each, fieldText, named, type Syntax } from "./syntax.ts";

export const csharp: Syntax = {
  definitions: {
    namespace_declaration: named("module"),
    ...each("class_declaration struct_declaration interface_declaration enum_declaration", named("class")),
    ...each("record_declaration delegate_declaration", named("class")),
    ...each("method_declaration constructor_declaration local_function_statement", named("function")),
    destructor_declaration: (node) => ({ kind: "function", name: `~${fieldText(node, "name")}` }),
    operator_declaration: (node) => ({ kind: "function", name: `operator ${fieldText(node, "operator")}` }),
    conversion_operator_declaration: (node) => ({ kind: "function", name: `operator ${fieldText(node, "type")}` }),
    ...each("property_declaration event_declaration indexer_declaration", property),
    enum_member_declaration: named("variable"),
    ...each("field_declaration event_field_declaration", (node: Node) => {
      const declarator = childOfType(childOfType(node, "variable_declaration"), "variable_declarator");
      return declarator && named("variable")(declarator);
    }),
  },
  imports: {
    using_directive(node) {
      const local = fieldText(node, "name");
      return [{ module: node.lastNamedChild?.text ?? "", bindings: local ? [{ name: "*", local }] : [] }];
    },
  },
  wrappers: ["global_statement"],
  decorators: ["attribute_list"],
  identifiers: ["identifier"],
};

/** A property's accessors contain statements, so it counts as a function. */
function property(node: Node): Declared {
  const body = node.childForFieldName("accessors") ?? node.childForFieldName("value");
  return { kind: "function", name: fieldText(node, "name") ?? "this[]", body };
}
