// The text that the `symbols` tool gives a model.
import { ancestorsOf, type Definition } from "../../code/model.ts";
import { parserFor } from "../../code/parser.ts";
import { isWithin } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { oneLine, wholeCharacters } from "../../util/text.ts";
import type { ProjectFiles } from "../files/project_files.ts";
import { LineBudget, NOTE_BYTES, sizeOf } from "../output.ts";
import { ClassHierarchy } from "./hierarchy.ts";
import { sourcesWith } from "./look_up.ts";
import { type Judged, judgeOccurrences, usageOf } from "./references.ts";
import { familyOf, parseFile, type TextFile } from "./survey.ts";
import { type DeclarationSite, describeNamesakes, fits, parseQuery, symbolsMeant } from "./symbol.ts";

const MAX_PARSED = 200;
const LONGEST_LINE = 160;
const LONGEST_SOURCE_LINE = 500;
const MAX_DEFINITIONS = 3;

/** A file's definitions with their lines. Where they do not all fit, the deepest are left out first. */
export async function reportOutline({ path, text }: TextFile, limit: number): Promise<string> {
  const parser = familyOf(path, text) && await parserFor(path, text);
  if (!parser) throw new KolkError(`${path} is not source code in a language that kolk can parse. Use read or grep.`);
  const rows = parser.outline(text).definitions.map((definition) => {
    const depth = ancestorsOf(definition).length;
    return { depth, line: `${"  ".repeat(depth)}${span(definition)} ${heading(definition)}` };
  });
  const upTo = (depth: number): string[] => rows.filter((row) => row.depth <= depth).map(({ line }) => line);
  const lines = [Infinity, 1].map(upTo).find((some) => sizeOf(some.join("\n")) <= limit - NOTE_BYTES) ?? upTo(0);
  const result = new LineBudget(limit);
  lines.every((line) => result.add(line));
  const note = lines.length < rows.length ? "\n[Nested definitions are left out. Ask for one by name.]" : "";
  return result.render("There are more. Ask for one by name, or use grep.") + note || `${path} has no definitions.`;
}

/** A symbol's source and its references. `place` is the folder, or the file, where its definition is to be. */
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
  const here = symbolsMeant(symbols.filter(({ sites }) => sites.some(isInPlace)), query);
  const meant = here.length ? here : symbolsMeant(symbols, query);
  const partial = isComplete ? "" : "\n[Not every file with this name was parsed; grep finds the rest.]";
  const [target] = meant;
  if (!target) {
    const others = symbolsMeant(symbols, { ...query, qualifiers: [] });
    const advice = others.length ? `It has ${describeNamesakes(others)}.` : "Use grep to find the text.";
    return `The project has no definition of ${written}. ${advice}${partial}`;
  }
  if (meant.length > 1) return `${written} could be ${describeNamesakes(meant, 20)}. Ask for one of these.${partial}`;

  const rank = (site: DeclarationSite): number =>
    4 * Number(fits(site, query)) + 2 * Number(!!site.declaration.definition?.body) + Number(isInPlace(site));
  const best = Math.max(...target.sites.map(rank));
  const shown = target.sites.filter((site) => rank(site) === best).slice(0, MAX_DEFINITIONS);
  const references = judgeOccurrences(files, usage, target)
    .filter(({ verdict, occurrence }) => verdict !== "no" && !shown.some((site) => site.occurrence === occurrence));
  const listing = referenceLines(references);
  // The source may take all the room that the references leave, and at least two thirds.
  const room = limit - Math.min(limit / 3, sizeOf(listing.join("\n")) + NOTE_BYTES);
  const source = shown.map((site) => sourceOf(site, room / shown.length)).join("\n");
  const rest = new LineBudget(limit - sizeOf(source));
  listing.every((line) => rest.add(line));
  return `${source}\n${rest.render("There are more references; grep finds them.")}${partial}`;
}

function sourceOf(
  { file, occurrence, declaration: { definition, qualifiedName } }: DeclarationSite,
  limit: number,
): string {
  const [first, last] = [
    definition?.comment?.first ?? definition?.first ?? occurrence.line,
    definition?.last ?? occurrence.line,
  ];
  const result = new LineBudget(limit);
  result.add(`${file.path}:${span({ first, last })} ${qualifiedName}`);
  file.text.split("\n").slice(first - 1, last).every((line, index) =>
    result.add(
      `${first + index}\t${
        line.length > LONGEST_SOURCE_LINE ? `${wholeCharacters(line.slice(0, LONGEST_SOURCE_LINE))}…` : line
      }`,
    )
  );
  return result.render(`For the rest, read with offset ${first + result.lines.length - 1}.`);
}

function referenceLines(references: readonly Judged[]): string[] {
  const section = (verdict: Judged["verdict"], title: string): string[] => {
    const lines = references.filter((one) => one.verdict === verdict).map(
      ({ file, occurrence: { line, start, around } }) => {
        const from = Math.max(file.text.lastIndexOf("\n", start) + 1, start - LONGEST_LINE / 2);
        const [code = ""] = file.text.slice(from, start + LONGEST_LINE).split("\n");
        const holder = around.at(-1)?.qualifiedName;
        return `${file.path}:${line}${holder ? ` in ${holder}` : ""}: ${oneLine(code, LONGEST_LINE)}`;
      },
    );
    return lines.length ? [title, ...new Set(lines)] : [];
  };
  const lines = [...section("yes", "References:"), ...section("unsure", "Possible references:")];
  return lines.length ? lines : ["No references."];
}

function heading({ kind, name, signature }: Definition): string {
  return kind === "block"
    ? oneLine(name, LONGEST_LINE)
    : oneLine(signature.replace(/ # .*/, ""), LONGEST_LINE).replace(/\s*(?:[=:{;]|=>)$/, "");
}

function span({ first, last }: Pick<Definition, "first" | "last">): string {
  return first === last ? `${first}` : `${first}-${last}`;
}
