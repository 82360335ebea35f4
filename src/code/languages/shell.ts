import { fieldText, named, type Syntax, unquoted } from "./syntax.ts";

export const shell: Syntax = {
  definitions: {
    function_definition: named("function"),
    // Variables that are set for a single command, or inside a loop or condition, are not definitions.
    variable_assignment(node) {
      const holder = node.parent?.type === "declaration_command" ? node.parent.parent : node.parent;
      return holder?.type === "program" ? named("variable")(node) : undefined;
    },
  },
  imports: {
    command(node) {
      const path = /^(?:source|\.)$/.test(fieldText(node, "name") ?? "") ? fieldText(node, "argument") : undefined;
      return path ? [{ module: unquoted(path), bindings: [] }] : [];
    },
  },
  wrappers: ["declaration_command"],
  decorators: [],
  identifiers: ["variable_name", "word"],
  // Bats turns `@test "adds up" {` into `test_adds_up() {`, and this does the same.
  prepare: (text) =>
    text.replace(
      /^@test (["'])(.*)\1(?= +\{)/gm,
      (header, _, title: string) => `test_${title.replace(/\W/g, "_")}()`.padEnd(header.length),
    ),
};
