import type { Node } from "web-tree-sitter";
import { fieldText, named, type Syntax } from "./syntax.ts";

export const python: Syntax = {
  definitions: {
    function_definition: named("function"),
    class_definition: named("class"),
    assignment(node) {
      const left = node.childForFieldName("left");
      return left?.type === "identifier" && node.parent?.type === "expression_statement"
        ? { kind: "variable", name: left.text, body: node.childForFieldName("right") }
        : undefined;
    },
  },
  imports: {
    import_statement: (node) =>
      namesIn(node).map(({ name, local }) => ({ module: name, bindings: [{ name: "*", local }] })),
    import_from_statement: (node) => [{ module: fieldText(node, "module_name") ?? "", bindings: namesIn(node) }],
    future_import_statement: (node) => [{ module: "__future__", bindings: namesIn(node) }],
  },
  wrappers: ["decorated_definition", "expression_statement"],
  decorators: ["decorator"],
  identifiers: ["identifier"],
};

function namesIn(statement: Node): { name: string; local: string }[] {
  return statement.childrenForFieldName("name").map((node) => {
    const name = fieldText(node, "name") ?? node.text;
    return { name, local: fieldText(node, "alias") ?? name };
  });
}
