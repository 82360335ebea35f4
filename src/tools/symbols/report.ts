// Formats the output of the `symbols` tool.
import { ancestorsOf, type Definition } from "../../code/definitions.ts";
import { parserFor } from "../../code/parser.ts";
import { isWithin } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";
import type { ProjectFiles } from "../files/project_files.ts";
import { clipLine, fitLines, LineBudget, NOTE_BYTES, sizeOf } from "../output.ts";
import { ClassHierarchy } from "./hierarchy.ts";
import { findReferences, type Reference, sourcesWith, usageOf } from "./references.ts";
import { familyOf, parseFile, type TextFile } from "./source_files.ts";
import { type DeclarationSite, describeCandidates, fits, matchingSymbols, parseQuery } from "./symbol.ts";

const MAX_PARSED = 200;
const MAX_LINE_LENGTH = 160;
const MAX_SOURCE_LINE = 500;
const MAX_DEFINITIONS = 3;

/** Lists a file's definitions with their lines. If they do not all fit, the deepest are omitted first. */
export async function reportOutline({ path, text }: TextFile, limit: number): Promise<string> {
  const parser = familyOf(path, text) && await parserFor(path, text);
  if (!parser) throw new KolkError(`${path} is not source code in a language that kolk can parse. Use read or grep.`);
  const rows = parser.outline(text).definitions.map((definition) => {
    const depth = ancestorsOf(definition).length;
    return { depth, line: `${"  ".repeat(depth)}${span(definition)} ${heading(definition)}` };
  });
  const upTo = (depth: number): string[] => rows.filter((row) => row.depth <= depth).map(({ line }) => line);
  const lines = [Infinity, 1].map(upTo).find((some) => sizeOf(some.join("\n")) <= limit - NOTE_BYTES) ?? upTo(0);
  const note = lines.length < rows.length ? "\n[Nested definitions are left out. Ask for one by name.]" : "";
  return fitLines(lines, limit, "There are more. Ask for one by name, or use grep.") + note ||
    `${path} has no definitions.`;
}

/** Shows a symbol's source and references. `place` is the folder or file in which to look for its definition. */
export async function reportSymbol(
  files: ProjectFiles,
  written: string,
  place: string | TextFile,
  limit: number,
  signal: AbortSignal,
): Promise<string> {
  const query = parseQuery(written);
  if (!query.name) throw new KolkError("The name is empty. Give one such as total or Cart.total.");
  const { sources, isComplete } = await sourcesWith(files, query, MAX_PARSED, signal);
  // A file that the call names counts even if it is ignored, large or outside the project.
  const isKnown = typeof place === "string" || sources.some(({ real }) => real === place.real);
  const named = isKnown ? undefined : await parseFile(place, query.name);
  if (named) sources.unshift(named);

  const usage = usageOf(query.name, sources, await ClassHierarchy.around(files, sources, signal));
  const { symbols } = usage;
  const isInPlace = ({ file }: DeclarationSite): boolean =>
    isWithin(typeof place === "string" ? place : place.real, file.real);
  const here = matchingSymbols(symbols.filter(({ sites }) => sites.some(isInPlace)), query);
  const meant = here.length ? here : matchingSymbols(symbols, query);
  const partial = isComplete ? "" : "\n[Not every file with this name was parsed; grep finds the rest.]";
  const [target] = meant;
  if (!target) {
    const others = matchingSymbols(symbols, { ...query, qualifiers: [] });
    const advice = others.length ? `It has ${describeCandidates(others)}.` : "Use grep to find the text.";
    return `The project has no definition of ${written}. ${advice}${partial}`;
  }
  if (meant.length > 1) return `${written} could be ${describeCandidates(meant, 20)}. Ask for one of these.${partial}`;

  const rank = (site: DeclarationSite): number =>
    4 * Number(fits(site, query)) + 2 * Number(!!site.declaration.definition?.body) + Number(isInPlace(site));
  const best = Math.max(...target.sites.map(rank));
  const shown = target.sites.filter((site) => rank(site) === best).slice(0, MAX_DEFINITIONS);
  const references = findReferences(files, usage, target)
    .filter(({ verdict, occurrence }) => verdict !== "no" && !shown.some((site) => site.occurrence === occurrence));
  const listing = referenceLines(references);
  // The source may take all the room that the references leave, and at least two thirds.
  const room = limit - Math.min(limit / 3, sizeOf(listing.join("\n")) + NOTE_BYTES);
  const source = shown.map((site) => sourceOf(site, room / shown.length)).join("\n");
  const rest = fitLines(listing, limit - sizeOf(source), "There are more references; grep finds them.");
  return `${source}\n${rest}${partial}`;
}

function sourceOf(
  { file, occurrence, declaration: { definition, qualifiedName } }: DeclarationSite,
  limit: number,
): string {
  const first = definition?.comment?.first ?? definition?.first ?? occurrence.line;
  const last = definition?.last ?? occurrence.line;
  const result = new LineBudget(limit);
  result.add(`${file.path}:${span({ first, last })} ${qualifiedName}`);
  file.text.split("\n").slice(first - 1, last).every((line, index) =>
    result.add(
      `${first + index}\t${clipLine(line, MAX_SOURCE_LINE)}`,
    )
  );
  return result.render(`For the rest, read with offset ${first + result.lines.length - 1}.`);
}

function referenceLines(references: readonly Reference[]): string[] {
  const section = (verdict: Reference["verdict"], title: string): string[] => {
    const lines = references.filter((one) => one.verdict === verdict).map(
      ({ file, occurrence: { line, start, around } }) => {
        const from = Math.max(file.text.lastIndexOf("\n", start) + 1, start - MAX_LINE_LENGTH / 2);
        const [code = ""] = file.text.slice(from, start + MAX_LINE_LENGTH).split("\n");
        const holder = around.at(-1)?.qualifiedName;
        return `${file.path}:${line}${holder ? ` in ${holder}` : ""}: ${oneLine(code, MAX_LINE_LENGTH)}`;
      },
    );
    return lines.length ? [title, ...new Set(lines)] : [];
  };
  const lines = [...section("yes", "References:"), ...section("unsure", "Possible references:")];
  return lines.length ? lines : ["No references."];
}

function heading({ kind, name, signature }: Definition): string {
  return kind === "block"
    ? oneLine(name, MAX_LINE_LENGTH)
    : oneLine(signature.replace(/ # .*/, ""), MAX_LINE_LENGTH).replace(/\s*(?:[=:{;]|=>)$/, "");
}

function span({ first, last }: Pick<Definition, "first" | "last">): string {
  return first === last ? `${first}` : `${first}-${last}`;
}
