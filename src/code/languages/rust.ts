import type { Node } from "web-tree-sitter";
import { each, fieldText, type ImportReader, memberImport, named, type Syntax } from "./syntax.ts";

export const rust: Syntax = {
  definitions: {
    ...each("function_item function_signature_item macro_definition", named("function")),
    ...each("struct_item enum_item union_item trait_item type_item associated_type", named("class")),
    ...each("const_item static_item field_declaration enum_variant", named("variable")),
    mod_item: (node) => node.childForFieldName("body") ? named("module")(node) : undefined,
    // An impl is named after its type, so that its functions are found as that type's methods.
    impl_item: (node) => ({ kind: "class", name: typeName(fieldText(node, "type") ?? "") }),
  },
  imports: {
    use_declaration: (node) => usedBy(node.childForFieldName("argument"), ""),
    extern_crate_declaration: (node) => [memberImport(fieldText(node, "name") ?? "", "::", fieldText(node, "alias"))],
    mod_item: (node) => node.childForFieldName("body") ? [] : [memberImport(`self::${fieldText(node, "name")}`, "::")],
  },
  wrappers: [],
  decorators: ["attribute_item"],
  identifiers: ["identifier", "field_identifier", "type_identifier", "shorthand_field_identifier"],
};

function typeName(type: string): string {
  return /(\w+)\W*$/.exec(type.replace(/<.*/s, ""))?.[1] ?? type;
}

function usedBy(node: Node | null, prefix: string): ReturnType<ImportReader> {
  if (!node || node.type.endsWith("comment")) return [];
  if (node.type === "use_list") return node.namedChildren.flatMap((child) => usedBy(child, prefix));
  if (node.type === "scoped_use_list") {
    return usedBy(node.childForFieldName("list"), `${prefix}${fieldText(node, "path") ?? ""}::`);
  }
  const path = node.type === "use_as_clause" ? fieldText(node, "path") : node.text;
  return [memberImport(`${prefix}${path}`.replace(/::self$/, ""), "::", fieldText(node, "alias"))];
}
