import type { Node } from "web-tree-sitter";
import { childOfType, each, memberImport, named, type Syntax } from "./syntax.ts";

export const java: Syntax = {
  definitions: {
    ...each("class_declaration interface_declaration enum_declaration record_declaration", named("class")),
    annotation_type_declaration: named("class"),
    ...each("method_declaration constructor_declaration compact_constructor_declaration", named("function")),
    annotation_type_element_declaration: named("function"),
    enum_constant: named("variable"),
    ...each("field_declaration constant_declaration", (node: Node) => {
      const declarator = node.childForFieldName("declarator");
      const declared = declarator && named("variable")(declarator);
      return declared ? { ...declared, body: declarator.childForFieldName("value") } : undefined;
    }),
  },
  imports: {
    import_declaration(node) {
      const path = childOfType(node, "scoped_identifier", "identifier")?.text ?? "";
      return [memberImport(childOfType(node, "asterisk") ? `${path}.*` : path, ".")];
    },
  },
  wrappers: [],
  decorators: ["annotation", "marker_annotation"],
  identifiers: ["identifier", "type_identifier"],
};
