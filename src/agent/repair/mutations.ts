// Candidates that need no model.
import type { Node } from "web-tree-sitter";
import type { LanguageName } from "../../code/language.ts";
import { parserFor } from "../../code/parser.ts";
import { BorrowedCode } from "./borrowed_code.ts";
import { applyEdits, type Candidate, type Edit } from "./candidate.ts";
import { fallbacks, MISSING_VALUE, presenceChecks } from "./missing_values.ts";
import { shareOf } from "./mutation_kinds.ts";
import type { Site } from "./sites.ts";
import { slipsAt, variablesAmong } from "./slips.ts";
import { statementMutations } from "./statement_mutations.ts";
import { isCondition, isStatement, logicOf, type Mutation, nodesIn } from "./syntax_nodes.ts";

type SourceFile = Pick<Site, "path" | "language" | "lines">;

/** How many times in a row a near miss is adjusted. */
const MAX_ADJUSTMENTS = 2;

/** `report` describes the failure, and `related` is other code that it involves. */
export async function mutationsOf(site: Site, report: string, related = ""): Promise<Candidate[]> {
  const { path, language, lines, suspects, range: [first, last] } = site;
  const text = lines.join("\n");
  const chances = new Map(suspects.map(({ line, chance }) => [line - 1, chance]));
  const isMissing = MISSING_VALUE.test(report);
  const candidates = (await parserFor(path, text))?.withTree(text, (root) => {
    const nodes = nodesIn(root, first - 1, last - 1);
    const names = variablesAmong(nodes);
    const borrowed = new BorrowedCode(site, nodes, report, related);
    const inLine = candidatesAt(site, nodes, (row) => chances.get(row) ?? 0, (node) => [
      ...slipsAt(node, names),
      ...borrowed.mutate(node),
      ...isMissing ? [...presenceChecks(node, language), ...fallbacks(node, language)] : [],
    ]);
    return [...inLine, ...statementMutations(site, root, nodes, report)];
  }) ?? [];
  return candidates.filter(({ chance }) => chance > 0);
}

/**
 * Code from a model or from another function often has the right idea, but is off by one or overlooks a missing value.
 * Returns the candidate with each such slip undone. `output` is that of the tests that the candidate broke.
 */
export async function adjustmentsOf(miss: Candidate, file: SourceFile, output: string): Promise<Candidate[]> {
  const { edits: [edit, another], origin, kind, adjustments = 0 } = miss;
  if (!edit || another || (origin === "mutation" && kind !== "opening") || adjustments === MAX_ADJUSTMENTS) return [];
  const lines = applyEdits(file.path, file.lines, [edit]);
  const text = lines.join("\n");
  const isMissing = MISSING_VALUE.test(output);
  const changes = (await parserFor(file.path, text))?.withTree(text, (root) => {
    const nodes = nodesIn(root, edit.start, edit.start + edit.lines.length - 1);
    return candidatesAt({ ...file, lines }, nodes, () => 1, (node) => [
      ...slipsAt(node, new Map()).filter(({ kind }) => kind === "boundary"),
      ...isMissing ? presenceChecks(node, file.language) : [],
    ]);
  }) ?? [];
  return changes.map(({ edits: [change], chance }) => ({
    edits: [{ ...edit, lines: edit.lines.with(change!.start - edit.start, change!.lines[0]!) }],
    origin,
    kind,
    chance,
    adjustments: adjustments + 1,
  }));
}

/** Mutates the nodes that lie within one line. */
function candidatesAt(
  file: SourceFile,
  nodes: readonly Node[],
  chanceOf: (row: number) => number,
  mutate: (node: Node) => Mutation[],
): Candidate[] {
  const mutations = nodes.filter(({ startPosition, endPosition }) => startPosition.row === endPosition.row)
    .flatMap(mutate).filter(({ texts }) => texts.length);
  const groups = Map.groupBy(mutations, ({ node, kind }) => `${node.startPosition.row} ${kind}`);
  return [...groups.values()].flatMap((group) =>
    group.flatMap(({ node, texts, kind }) => {
      // Few tests tell a boundary that has moved from one that is gone, and it is nearly always right.
      const controls = kind === "boundary" ? [] : controlsFor(node, file);
      return texts.map((text, rank): Candidate => ({
        edits: [replacing(node, text, file)],
        origin: "mutation",
        chance: chanceOf(node.startPosition.row) * shareOf(kind, group.length, texts.length, rank),
        kind,
        controls,
      }));
    })
  );
}

/** The edits that disable the condition or the statement around a node. */
function controlsFor(node: Node, file: SourceFile): Edit[] {
  if (isCondition(node)) return forced(node.text, file.language).map((text) => replacing(node, text, file));
  if (isStatement(node)) return [replacing(node, file.language === "python" ? "pass" : "", file)];
  return node.parent ? controlsFor(node.parent, file) : [];
}

/** The condition stays, because Go does not compile if a variable is unused. */
function forced(condition: string, language: LanguageName): string[] {
  const { and, or } = logicOf(language);
  const [no, yes] = language === "python" ? ["False", "True"] : ["false", "true"];
  return [`${no} ${and} (${condition})`, `${yes} ${or} (${condition})`];
}

function replacing({ startPosition: from, endPosition: to }: Node, text: string, { path, lines }: SourceFile): Edit {
  const replaced = lines[from.row]!.slice(0, from.column) + text + lines[to.row]!.slice(to.column);
  return { path, start: from.row, end: to.row + 1, lines: replaced.split("\n") };
}
