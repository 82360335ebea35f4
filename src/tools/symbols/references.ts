import type { ProjectFiles } from "../files/project_files.ts";
import { ClassHierarchy } from "./hierarchy.ts";
import { wordPattern } from "./identifiers.ts";
import { MemberResolver, type ReferenceVerdict } from "./members.ts";
import { ModuleResolver } from "./modules.ts";
import { familyOf, parseMatches, type SourceFile } from "./source_files.ts";
import { type CodeSymbol, type Query, type Site, symbolsIn } from "./symbol.ts";
import { TopLevelResolver } from "./top_level.ts";

export interface Reference extends Site {
  verdict: ReferenceVerdict;
}

/** Every use of one name in the project. */
export interface Usage {
  name: string;
  sources: SourceFile[];
  symbols: CodeSymbol[];
  hierarchy: ClassHierarchy;
}

export function usageOf(name: string, sources: SourceFile[], hierarchy = new ClassHierarchy(sources)): Usage {
  return { name, sources, symbols: symbolsIn(sources, hierarchy), hierarchy };
}

/** Tells for each occurrence of a name in the target's family whether it means the target. */
export function findReferences(files: ProjectFiles, usage: Usage, target: CodeSymbol): Reference[] {
  const { name, symbols, hierarchy } = usage;
  const sources = usage.sources.filter(({ family }) => family === target.family);
  const at = (level: CodeSymbol["level"]): CodeSymbol[] =>
    symbols.filter((one) => one.level === level && one.family === target.family);
  const modules = new ModuleResolver(files);
  const declarations = new Set(target.sites.map(({ occurrence }) => occurrence));
  const topLevel = new TopLevelResolver(name, at("top"), sources, modules);
  const rivals = at("member").filter((one) => one !== target);
  const members = new MemberResolver(name, target, rivals, sources, modules, hierarchy);

  function verdictOn(site: Site): ReferenceVerdict {
    const { file, occurrence } = site;
    const { declares, boundAt, role } = occurrence;
    if (declarations.has(occurrence)) return "yes";
    if (boundAt !== undefined) {
      return target.sites.some((one) => one.file === file && one.occurrence.start === boundAt) ? "yes" : "no";
    }
    if (declares && declares.level !== "key") return "no";
    if (target.level === "local") return role === "argument" && isArgumentOf(target, site) ? "yes" : "no";
    if (role === "name" && target.level === "top" && isShadowedByMember(site)) return "no";
    if (!target.sites.length) return role === "name" && !isImported(file, name) ? "yes" : "no";
    const origin = topLevel.originOf(site);
    if (target.level === "top") return origin === target ? "yes" : origin ? "no" : "unsure";
    const verdict = members.verdictOn(site);
    return typeof origin === "object" && !(role === "name" && verdict === "yes" && isShadowedByMember(site))
      ? "no"
      : verdict;
  }
  return sources.flatMap((file) =>
    file.occurrences.map((occurrence) => ({ file, occurrence, verdict: verdictOn({ file, occurrence }) }))
  );
}

export function isImported({ outline }: SourceFile, name: string): boolean {
  return outline.imports.some(({ bindings }) => bindings.some(({ local }) => local === name));
}

/** Whether a bare name stands in a class that has a member of that name, in a language where that is what it means. */
function isShadowedByMember({ file, occurrence: { around } }: Site): boolean {
  const path = around.at(-1)?.qualifiedName.split(".") ?? [];
  return !!file.family.hasImplicitSelf &&
    file.occurrences.some(({ declares }) => declares?.level === "member" && path.includes(declares.owner ?? ""));
}

/** Whether a named argument goes to the function that has the target as a parameter. */
function isArgumentOf({ sites }: CodeSymbol, { occurrence }: Site): boolean {
  const callee = /([\w$]+)$/.exec(occurrence.receiver?.text ?? "")?.[1];
  return sites.some(({ declaration: { isParameter, qualifiedName } }) => {
    const [own, owner] = qualifiedName.split(".").slice(0, -1).reverse();
    return isParameter && callee === (/^__(?:init__|construct)$/.test(own ?? "") ? owner : own);
  });
}

/** This many files are ranked for each one that is parsed. */
const RANKED_PER_PARSED = 20;
const KEYWORDS = "def|class|func|fn|function|struct|enum|trait|interface|type|module";

/** Parses at most `limit` files with the name, likely definitions first. This is too partial for a rename. */
export async function sourcesWith(
  files: ProjectFiles,
  { name, qualifiers }: Query,
  limit: number,
  signal: AbortSignal,
): Promise<{ sources: SourceFile[]; isComplete: boolean }> {
  const word = wordPattern(name);
  const afterKeyword = new RegExp(`\\b(?:${KEYWORDS}) (?:\\([^)\\n]*\\) )?${word}`);
  const startsStatement = new RegExp(`^[^\\n=(.]{0,80}${word} ?[(=:<]`, "m");
  const owner = qualifiers.at(-1);
  const rank = (path: string, text: string): number =>
    4 * Number(!!owner && (path.includes(owner) || text.includes(owner))) +
    (afterKeyword.test(text) ? 2 : Number(startsStatement.test(text)));
  const { matches, isComplete } = await files.containing(
    word,
    signal,
    RANKED_PER_PARSED * limit,
    (path, text) => familyOf(path, text) && rank(path, text),
  );
  const chosen = new Set(matches.toSorted((a, b) => b.rank - a.rank).slice(0, limit));
  const { sources, unread } = await parseMatches(files, matches.filter((one) => chosen.has(one)), name, signal);
  return { sources, isComplete: isComplete && matches.length <= limit && !unread.length };
}
