// Resolves `@Cart.total`, `@sales_tax` and `@shop/cart.py:Cart.total`. An `@` also starts decorators and user handles.
import type { Definition } from "../../code/definitions.ts";
import { isTestFile } from "../../code/file_names.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { ProjectFiles } from "../../tools/files/project_files.ts";
import { findReferences, sourcesWith, usageOf } from "../../tools/symbols/references.ts";
import { parseFile, type SourceFile, type TextFile } from "../../tools/symbols/source_files.ts";
import { type DeclarationSite, fits, parseQuery, type Query } from "../../tools/symbols/symbol.ts";
import { listed } from "../../util/text.ts";
import type { MentionTarget } from "./attach.ts";

const MAX_PARSED = 40;
const MAX_NAMED = 5;

type Defined = DeclarationSite & { definition: Definition };

/** Finds a definition anywhere in the project. It silently returns nothing if the name may just be prose. */
export async function definitionNamed(
  files: ProjectFiles,
  written: string,
  signal: AbortSignal,
): Promise<MentionTarget[]> {
  const query = parseQuery(written);
  const { sources } = await sourcesWith(files, query, MAX_PARSED, signal);
  const found = definitionsIn(sources, query);
  if (query.qualifiers.length) {
    if (!found.length) await reportMissingMember(files, written, query, signal);
    return targetsOf(written, found);
  }
  const { name } = query;
  const isCode = /._.|\p{Ll}\p{Lu}/u.test(name) || written.endsWith("()");
  // A plain word matches only a top-level function or type, and not a test fixture such as `alice`.
  const plausible = found.filter(({ file, declaration: { level }, definition: { kind } }) =>
    (level === "top" || (isCode && level === "member")) &&
    (kind !== "variable" || /^\p{Lu}[\p{Lu}\d]*_[\p{Lu}\d_]+$/u.test(name)) &&
    (!isTestFile(file.path) || /^test/i.test(name))
  );
  return isOtherDecorator(files, name, plausible, sources) ? [] : targetsOf(written, plausible);
}

/** Finds a definition in one file, and throws if there is none. */
export async function definitionInFile(file: TextFile, written: string): Promise<MentionTarget[]> {
  const query = parseQuery(written);
  const source = await parseFile(file, query.name);
  const found = source ? definitionsIn([source], query) : [];
  const exact = found.filter(({ definition }) =>
    definition.qualifiedName === [...query.qualifiers, query.name].join(".")
  );
  if (found.length) return targetsOf(`${file.path}:${written}`, exact.length ? exact : found);
  const names = new Set(source?.outline.definitions.map(({ qualifiedName }) => qualifiedName));
  const advice = names.size
    ? `It defines ${listed([...names], MAX_NAMED)}.`
    : "Use a line range instead, such as :10-40.";
  throw new KolkError(`@${file.path}:${written} is not attached: that file has no such definition. ${advice}`);
}

function definitionsIn(sources: SourceFile[], query: Query): Defined[] {
  const all = usageOf(query.name, sources).symbols.flatMap(({ sites }) => sites).flatMap((site) => {
    const { definition } = site.declaration;
    return definition && fits(site, query) ? { ...site, definition } : [];
  });
  // A prototype or an overload's signature only repeats what the body's first line says.
  const withBody = all.filter(({ definition }) => definition.body);
  return withBody.length ? withBody : all;
}

/** Overloads in one file are attached together. Any other ambiguity is an error. */
function targetsOf(written: string, found: readonly Defined[]): MentionTarget[] {
  const places = [...new Set(found.map(({ file, definition }) => `@${file.path}:${definition.qualifiedName}`))];
  if (places.length > 1) {
    throw new KolkError(`@${written} is not attached: it could be ${listed(places, MAX_NAMED)}. Mention one of them.`);
  }
  return found.map(({ file, definition: { comment, first, last } }) => (
    { real: file.real, source: file.path, lines: [comment?.first ?? first, last] }
  ));
}

/** Whether the project uses this name as a decorator that is not one of these definitions. */
function isOtherDecorator(files: ProjectFiles, name: string, found: Defined[], sources: SourceFile[]): boolean {
  const decorators = new Set(
    sources.flatMap(({ text, occurrences }) =>
      occurrences.filter(({ start, role }) => role === "name" && text[start - 1] === "@")
    ),
  );
  const usage = usageOf(name, sources);
  return decorators.size > 0 && !usage.symbols
    .filter(({ sites }) => sites.some((site) => found.some(({ occurrence }) => occurrence === site.occurrence)))
    .flatMap((symbol) => findReferences(files, usage, symbol))
    .some(({ occurrence, verdict }) => verdict === "yes" && decorators.has(occurrence));
}

/** `@Cart.totl` is a typo if the project has a `Cart`. */
async function reportMissingMember(
  files: ProjectFiles,
  written: string,
  query: Query,
  signal: AbortSignal,
): Promise<void> {
  const owner = { name: query.qualifiers.at(-1) ?? "", qualifiers: [] };
  if (!/^\p{Lu}/u.test(owner.name)) return;
  const { sources } = await sourcesWith(files, owner, MAX_PARSED, signal);
  const type = definitionsIn(sources, owner).find(({ definition }) => definition.kind === "class");
  if (!type) return;
  throw new KolkError(`@${written} is not attached: ${owner.name} in ${type.file.path} does not define ${query.name}.`);
}
