// Mutations of whole statements: deleted, or copied from the start of another function.
import type { Node } from "web-tree-sitter";
import { termsIn } from "../../context/tokenizer.ts";
import { indentOf } from "../../tools/edits/splice.ts";
import type { Candidate, Edit } from "./candidate.ts";
import { type MutationKind, shareOf } from "./mutation_kinds.ts";
import type { Site } from "./sites.ts";
import type { SuspectLine } from "./suspect_lines.ts";
import { LEAVES } from "./statements.ts";
import { isStatement, isVariable, statementsOf } from "./syntax_nodes.ts";

const FUNCTION = /^(?:function|method)_(?:definition|declaration|item|expression)$|^(?:arrow_function|method)$/;
const DECLARATION = /declaration|definition/;
/** How many statements at the start of a function count as its opening, how long one may be, and how many are tried. */
const OPENING = { statements: 2, lines: 4, tried: 4 };

/** `root` is the tree of the site's file, `nodes` are the site's own, and `report` describes the failure. */
export function statementMutations(site: Site, root: Node, nodes: readonly Node[], report: string): Candidate[] {
  const { path, suspects, openings } = site;
  const statements = nodes.filter(isStatement);
  const at = (line: number): Node | undefined => statements.find(({ startPosition }) => startPosition.row === line - 1);
  const deletion = (line: number): Edit => ({ path, start: line - 1, end: line, lines: [] });
  const candidates = (kind: MutationKind, { chance }: SuspectLine, edits: Edit[]): Candidate[] =>
    edits.map((edit, rank) => ({
      edits: [edit],
      origin: "mutation",
      chance: chance * shareOf(kind, 1, edits.length, rank),
      kind,
    }));
  return [
    ...suspects.flatMap((suspect) => candidates("deletion", suspect, [deletion(suspect.line)])),
    ...openings.flatMap((opening) => candidates("opening", opening, openingsFor(at(opening.line), site, root, report))),
  ];
}

/**
 * Functions in one file tend to check and prepare their arguments alike, and one of them may have been left out. Returns
 * the insertions before `first`, the first statement of a function, that use only the function's own arguments.
 */
function openingsFor(first: Node | undefined, { path, lines }: Site, root: Node, report: string): Edit[] {
  const owner = first && functionAround(first);
  if (!first || !owner) return [];
  const { row } = first.startPosition;
  const indent = indentOf(lines[row]!);
  const [own, result] = [parametersOf(owner), resultOf(owner)];
  const usable = root.descendantsOfType(owner.type).flatMap((other) => openingOf(other, own, result))
    .map(({ startPosition: from, endPosition: to }) =>
      lines.slice(from.row, to.row + 1).map((line) => indent + line.slice(from.column)).join("\n")
    ).filter((text) => !owner.text.includes(text.trim()));

  const words = new Set(termsIn(report));
  const score = (text: string, uses: number): number => {
    const terms = termsIn(text);
    return Math.sqrt(uses) * (0.2 + terms.filter((term) => words.has(term)).length / (terms.length + 1));
  };
  // Unless it is a check, a statement that only one function starts with is that function's own work.
  const shared = [...Map.groupBy(usable, (text) => text)].filter(([text, uses]) =>
    uses.length > 1 || /^\s*if\b/.test(text)
  );
  return shared.map(([text, uses]) => ({ text, score: score(text, uses.length) }))
    .sort((a, b) => b.score - a.score).slice(0, OPENING.tried)
    .map(({ text }) => ({ path, start: row, end: row, lines: text.split("\n") }));
}

/** The first statements of `other` that would make sense in a function with the parameters `own` and this result. */
function openingOf(other: Node, own: ReadonlySet<string>, result: string | undefined): Node[] {
  const body = other.childForFieldName("body");
  let theirs = parametersOf(other);
  return (body ? statementsOf(body) : []).slice(0, OPENING.statements).filter((statement) => {
    const { type, text } = statement;
    const variables = variablesIn(statement);
    const used = variables.intersection(theirs);
    theirs = theirs.union(variables);
    if (DECLARATION.test(type) || LEAVES.test(text) || text.split("\n").length > OPENING.lines) return false;
    if (/\breturn\b/.test(text) && resultOf(other) !== result) return false;
    // A new variable that nothing reads has no effect.
    const assigned = /^(\w+)[\w, ]*=/.exec(text)?.[1];
    return used.size > 0 && used.isSubsetOf(own) && (!assigned || own.has(assigned));
  });
}

function functionAround({ parent }: Node): Node | undefined {
  return !parent ? undefined : FUNCTION.test(parent.type) ? parent : functionAround(parent);
}

/** With Go's receiver. */
function parametersOf(definition: Node): Set<string> {
  const lists = ["receiver", "parameters"].flatMap((field) => definition.childForFieldName(field) ?? []);
  return new Set(lists.flatMap((list) => list.descendantsOfType("identifier")).map(({ text }) => text));
}

function resultOf(definition: Node): string | undefined {
  return (definition.childForFieldName("result") ?? definition.childForFieldName("return_type"))?.text;
}

function variablesIn(node: Node): Set<string> {
  return new Set(node.descendantsOfType("identifier").filter(isVariable).map(({ text }) => text));
}
