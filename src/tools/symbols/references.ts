import type { ProjectFiles } from "../files/project_files.ts";
import { ClassHierarchy } from "./hierarchy.ts";
import { MemberResolver, type Verdict } from "./members.ts";
import { ModuleResolver } from "./modules.ts";
import type { SourceFile } from "./survey.ts";
import { type CodeSymbol, type Site, symbolsIn } from "./symbol.ts";
import { TopLevelResolver } from "./top_level.ts";

export interface Judged extends Site {
  verdict: Verdict;
}

/** All that the project shows of one name. */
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
export function judgeOccurrences(files: ProjectFiles, usage: Usage, target: CodeSymbol): Judged[] {
  const { name, symbols, hierarchy } = usage;
  const sources = usage.sources.filter(({ family }) => family === target.family);
  const at = (level: CodeSymbol["level"]): CodeSymbol[] =>
    symbols.filter((one) => one.level === level && one.family === target.family);
  const modules = new ModuleResolver(files);
  const declarations = new Set(target.sites.map(({ occurrence }) => occurrence));
  const topLevel = new TopLevelResolver(name, at("top"), sources, modules);
  const members = new MemberResolver(
    name,
    target,
    at("member").filter((one) => one !== target),
    sources,
    modules,
    hierarchy,
  );

  function verdictOn(site: Site): Verdict {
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
