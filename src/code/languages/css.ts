import type { Node } from "web-tree-sitter";
import { childOfType, type DefinitionReader, each, type Syntax, unquoted } from "./syntax.ts";

export const css: Syntax = {
  definitions: {
    ...each("rule_set keyframe_block", upToBlock("rule")),
    ...each("media_statement supports_statement keyframes_statement scope_statement at_rule", upToBlock("module")),
  },
  imports: {
    import_statement(node) {
      const path = node.descendantsOfType(["string_value", "plain_value"])[0]?.text;
      return path ? [{ module: unquoted(path), bindings: [] }] : [];
    },
  },
  wrappers: [],
  decorators: [],
  identifiers: ["class_name", "id_name", "keyframes_name"],
};

/** A rule's name is all the text before its block. */
function upToBlock(kind: "rule" | "module"): DefinitionReader {
  return (node: Node) => {
    const body = childOfType(node, "block", "keyframe_block_list");
    const name = body && node.text.slice(0, body.startIndex - node.startIndex).replace(/\s+/g, " ").trim();
    return name ? { kind, name, body } : undefined;
  };
}
