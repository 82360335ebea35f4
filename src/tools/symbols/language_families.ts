// How each group of languages binds names. Code refers to a name only within its own family.
import type { LanguageName } from "../../code/language.ts";

/** All lists name node types. A place is `parent.field`, or `parent` for any child of it. */
export interface Family {
  name: string;
  /** What shares top-level names without an import. */
  unit: "file" | "folder" | "package" | "project";
  /** A bare name in a class can mean one of its members. */
  hasImplicitSelf?: boolean;
  /** A local is visible in its whole scope, and not only after its declaration. */
  hoists?: boolean;
  functions: string[];
  /** The other nodes that have locals. */
  blocks: string[];
  /** The places that declare a variable. */
  binders: string[];
  /** The places between a binder and its names, as in destructuring. */
  patterns: string[];
  /** The places where a name is never a local. */
  calls?: string[];
  /** The places of a key in a literal or pattern. */
  keys?: string[];
  namedArguments?: string[];
}

const words = (text: string): string[] => text.trim().split(/\s+/);

const javascript: Family = {
  name: "JavaScript",
  unit: "file",
  hoists: true,
  functions: words(`function_declaration generator_function_declaration function_expression generator_function
    arrow_function method_definition function_signature method_signature abstract_method_signature function_type`),
  blocks: words("statement_block for_statement for_in_statement catch_clause switch_body"),
  binders: words(`variable_declarator.name formal_parameters required_parameter.pattern optional_parameter.pattern
    arrow_function.parameter catch_clause.parameter for_in_statement.left function_declaration.name
    generator_function_declaration.name function_expression.name class_declaration.name`),
  patterns: words(`object_pattern array_pattern rest_pattern pair_pattern.value assignment_pattern.left
    object_assignment_pattern.left`),
};

const python: Family = {
  name: "Python",
  unit: "file",
  hoists: true,
  functions: words("function_definition lambda"),
  blocks: words("list_comprehension set_comprehension dictionary_comprehension generator_expression"),
  binders: words(`parameters lambda_parameters default_parameter.name typed_parameter typed_default_parameter.name
    assignment.left augmented_assignment.left for_statement.left for_in_clause.left as_pattern_target
    named_expression.name function_definition.name class_definition.name`),
  patterns: words("pattern_list tuple_pattern list_pattern list_splat_pattern dictionary_splat_pattern"),
  namedArguments: ["keyword_argument.name"],
};

const go: Family = {
  name: "Go",
  unit: "folder",
  functions: words("function_declaration method_declaration func_literal function_type method_elem"),
  blocks: words(`block if_statement for_statement expression_switch_statement type_switch_statement expression_case
    type_case communication_case default_case`),
  binders: words(`parameter_declaration.name variadic_parameter_declaration.name short_var_declaration.left
    range_clause.left var_spec.name const_spec.name type_spec.name type_switch_statement.alias receive_statement.left
    field_declaration.name`),
  patterns: ["expression_list"],
};

const rust: Family = {
  name: "Rust",
  unit: "file",
  functions: words("function_item function_signature_item closure_expression"),
  blocks: words("block for_expression if_expression while_expression match_arm"),
  binders: words(`let_declaration.pattern parameter.pattern closure_parameters for_expression.pattern
    let_condition.pattern match_arm.pattern function_item.name const_item.name`),
  patterns: words(`match_pattern tuple_pattern tuple_struct_pattern ref_pattern mut_pattern reference_pattern
    slice_pattern or_pattern struct_pattern field_pattern captured_pattern`),
  calls: ["macro_invocation.macro"],
  keys: words("field_initializer.field field_pattern.name"),
};

const java: Family = {
  name: "Java",
  unit: "package",
  hasImplicitSelf: true,
  functions: words("method_declaration constructor_declaration lambda_expression"),
  blocks: words("block for_statement enhanced_for_statement catch_clause try_with_resources_statement switch_block"),
  binders: words(`variable_declarator.name formal_parameter.name catch_formal_parameter.name resource.name
    enhanced_for_statement.name lambda_expression.parameters inferred_parameters instanceof_expression.name`),
  patterns: [],
  calls: ["method_invocation.name"],
  namedArguments: ["element_value_pair.key"],
};

const csharp: Family = {
  name: "C#",
  unit: "package",
  hasImplicitSelf: true,
  functions: words("method_declaration constructor_declaration local_function_statement lambda_expression"),
  blocks: words("block for_statement foreach_statement catch_clause using_statement"),
  binders: words(`variable_declarator.name parameter.name foreach_statement.left catch_declaration.name
    declaration_pattern.name declaration_expression.name local_function_statement.name lambda_expression.parameters`),
  patterns: ["tuple_pattern"],
  namedArguments: ["argument.name"],
};

const c: Family = {
  name: "C and C++",
  unit: "project",
  hasImplicitSelf: true,
  functions: words("function_definition lambda_expression preproc_function_def"),
  blocks: words("compound_statement for_statement for_range_loop if_statement while_statement catch_clause"),
  binders: words(`declaration.declarator parameter_declaration.declarator optional_parameter_declaration.declarator
    for_range_loop.declarator field_declaration.declarator preproc_params`),
  patterns: words(`init_declarator.declarator pointer_declarator array_declarator.declarator reference_declarator
    structured_binding_declarator`),
  calls: ["field_initializer"],
};

const ruby: Family = {
  name: "Ruby",
  unit: "project",
  hasImplicitSelf: true,
  functions: words("method singleton_method"),
  blocks: words("block do_block lambda program"),
  binders: words(`method_parameters block_parameters lambda_parameters optional_parameter.name keyword_parameter.name
    splat_parameter hash_splat_parameter block_parameter assignment.left operator_assignment.left for.pattern
    exception_variable`),
  patterns: words("left_assignment_list destructured_parameter"),
  calls: ["call.method"],
};

const php: Family = {
  name: "PHP",
  unit: "package",
  hoists: true,
  functions: words("function_definition method_declaration"),
  blocks: ["program"],
  binders: ["variable_name"],
  patterns: [],
  namedArguments: ["argument.name"],
};

const plain = { functions: [], blocks: [], binders: [], patterns: [] };

export const FAMILIES: Partial<Record<LanguageName, Family>> = {
  c,
  cpp: c,
  csharp,
  css: { ...plain, name: "CSS", unit: "project" },
  go,
  java,
  javascript,
  php,
  python,
  ruby,
  rust,
  shell: { ...plain, name: "shell", unit: "file", functions: ["function_definition"] },
  tsx: javascript,
  typescript: javascript,
};
