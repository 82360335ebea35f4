import type { Node } from "web-tree-sitter";
import { each, fieldText, named, type Syntax, unquoted } from "./syntax.ts";

export const ruby: Syntax = {
  definitions: {
    ...each("method singleton_method", named("function")),
    ...each("class module", (node: Node) => {
      const path = fieldText(node, "name")?.split("::");
      const kind = node.type === "class" ? "class" as const : "module" as const;
      return path && { kind, name: path.at(-1) ?? "", owner: path.slice(0, -1).join(".") };
    }),
    singleton_class: (node) => ({ kind: "class", name: fieldText(node, "value") ?? "self" }),
    assignment(node) {
      const left = node.childForFieldName("left");
      return left?.type === "constant"
        ? { kind: "variable", name: left.text, body: node.childForFieldName("right") }
        : undefined;
    },
    // This reads blocks such as `it "adds" do` or `task :build do`.
    call(node) {
      const block = node.childForFieldName("block");
      const title = block?.type === "do_block" ? node.childForFieldName("arguments")?.firstNamedChild : undefined;
      if (!title || !/^(?:string|simple_symbol|constant|scope_resolution)$/.test(title.type)) return undefined;
      const name = `${fieldText(node, "method")}(${unquoted(title.text)})`;
      return { kind: "block", name, body: block?.childForFieldName("body") };
    },
  },
  imports: {
    call(node) {
      const method = fieldText(node, "method");
      if (method !== "require" && method !== "require_relative") return [];
      const path = unquoted(node.childForFieldName("arguments")?.firstNamedChild?.text ?? "");
      return [{ module: method === "require" || path.startsWith(".") ? path : `./${path}`, bindings: [] }];
    },
  },
  wrappers: [],
  decorators: [],
  identifiers: ["identifier", "constant", "instance_variable", "class_variable", "global_variable"],
};
