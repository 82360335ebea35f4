import type { Node } from "web-tree-sitter";
import { each, fieldText, named, type Syntax, unquoted } from "./syntax.ts";

export const go: Syntax = {
  definitions: {
    ...each("function_declaration method_elem", named("function")),
    ...each("const_spec var_spec field_declaration", named("variable")),
    ...each("type_spec type_alias", (node: Node) => {
      const type = node.childForFieldName("type");
      const body = type?.type === "struct_type" ? type.firstNamedChild : type;
      return { kind: "class" as const, name: fieldText(node, "name") ?? "", body };
    }),
    method_declaration: (node) => ({
      kind: "function",
      name: fieldText(node, "name") ?? "",
      owner: node.childForFieldName("receiver")?.descendantsOfType("type_identifier")[0]?.text,
    }),
  },
  imports: {
    import_spec(node) {
      const module = unquoted(fieldText(node, "path") ?? "");
      const local = fieldText(node, "name") ?? module.replace(/\/v\d+$/, "").split("/").at(-1) ?? module;
      return [{ module, bindings: [{ name: "*", local }] }];
    },
  },
  wrappers: ["type_declaration", "const_declaration", "var_declaration", "import_declaration"],
  decorators: [],
  identifiers: ["identifier", "field_identifier", "type_identifier", "package_identifier"],
};
