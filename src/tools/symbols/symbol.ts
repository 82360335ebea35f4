// Groups the declarations of a name into symbols, and picks the one that a request means.
import { basename, dirname } from "../../platform/paths.ts";
import { listed } from "../../util/text.ts";
import type { ClassHierarchy } from "./hierarchy.ts";
import type { Family } from "./language_families.ts";
import { moduleStem, packageOf } from "./modules.ts";
import type { Declaration, Occurrence } from "./occurrences.ts";
import type { SourceFile } from "./source_files.ts";

export interface Site {
  file: SourceFile;
  occurrence: Occurrence;
}

export interface DeclarationSite extends Site {
  declaration: Declaration;
}

/** A named entity. Overloads, prototypes and overriding methods are further declarations of the same symbol. */
export interface CodeSymbol {
  family: Family;
  level: Declaration["level"];
  /** This is empty for a name that the project uses but does not define. */
  sites: DeclarationSite[];
}

export interface Query {
  name: string;
  /** The classes, modules or folders written before the name. */
  qualifiers: string[];
}

/** Reads `total`, `Cart.total`, `Cart::total()` or `Cart#total`. */
export function parseQuery(written: string): Query {
  const parts = written.trim().replace(/\(\)$/, "").split(/\.|::|->|\\|(?<=\w)#/).filter((part) =>
    part && part !== "prototype"
  );
  return {
    name: parts.at(-1)?.replace(/^[@#]+/, "") ?? "",
    qualifiers: parts.slice(0, -1).filter((part) => !/^(?:\$?this|self)$/.test(part)),
  };
}

export function symbolsIn(sources: readonly SourceFile[], hierarchy: ClassHierarchy): CodeSymbol[] {
  const sites = sources.flatMap((file) =>
    file.occurrences.flatMap((occurrence) =>
      occurrence.declares ? { file, occurrence, declaration: occurrence.declares } : []
    )
  );
  const groups: DeclarationSite[][] = [];
  for (const group of Map.groupBy(sites, identityOf).values()) {
    const related = groups.filter((other) =>
      other.some((a) => group.some((b) => overrides(a, b, hierarchy) || overrides(b, a, hierarchy)))
    );
    for (const other of related) groups.splice(groups.indexOf(other), 1);
    groups.push([...related.flat(), ...group]);
  }
  return groups.flatMap((sites) => {
    const first = sites.find(({ declaration }) => declaration.level === "top") ?? sites[0];
    return first ? { family: first.file.family, level: first.declaration.level, sites } : [];
  });
}

function identityOf(site: DeclarationSite): string {
  const { file, occurrence, declaration: { level, qualifiedName } } = site;
  const { family, real } = file;
  // Literals with the same key are assumed to have the same type.
  if (level === "key") return family.name;
  if (level === "local") return `${real} local ${qualifiedName}`;
  const units = { file: moduleStem(real), folder: dirname(real), package: packageOf(file), project: "" };
  // A C++ method may be defined under less of its namespace than it was declared in.
  const name = family.unit === "project" ? qualifiedName.split(".").slice(-2).join(".") : qualifiedName;
  return [family.name, isStatic(site) ? real : units[family.unit], name, occurrence.isVariable].join(" ");
}

/** Whether only its own C or C++ file sees it. */
export function isStatic({ file, declaration: { level, definition } }: DeclarationSite): boolean {
  return level === "top" && /^static\b/.test(definition?.signature ?? "") && /\.c(?:c|pp|xx)?$/.test(file.real);
}

/** Whether `a` is in a type that extends or implements that of `b`. Go implements interfaces implicitly. */
function overrides(a: DeclarationSite, b: DeclarationSite, hierarchy: ClassHierarchy): boolean {
  if (a.file.family !== b.file.family || a.declaration.level !== "member" || b.declaration.level !== "member") {
    return false;
  }
  if (a.file.family.name === "Go") {
    return b.declaration.definition?.kind === "function" && a.declaration.definition?.kind === "function" &&
      !!b.declaration.definition.parent;
  }
  return hierarchy.inherits(a.declaration.owner, b.declaration.owner);
}

/** Returns the symbols that a query may mean. Those declared in the file at `path` win, and then non-locals. */
export function matchingSymbols(symbols: readonly CodeSymbol[], query: Query, path?: string): CodeSymbol[] {
  const best = (isHere: (site: DeclarationSite) => boolean): CodeSymbol[] => {
    const fitting = symbols.filter(({ sites }) => sites.some((site) => isHere(site) && fits(site, query)));
    return [["top", "member"], ["local"], ["key"]]
      .map((levels) => fitting.filter(({ level }) => levels.includes(level))).find(({ length }) => length) ?? [];
  };
  const [home, anywhere] = [path ? best(({ file }) => file.path === path) : [], best(() => true)];
  return home.length && home[0]?.level !== "key" ? home : anywhere;
}

export function fits(site: DeclarationSite, { qualifiers }: Query): boolean {
  return !qualifiers.length ||
    [site.declaration.qualifiedName, fullName(site), packagedName(site)].some((name) =>
      `.${name.split(".").slice(0, -1).join(".")}`.endsWith(`.${qualifiers.join(".")}`)
    );
}

function fullName({ file, declaration }: DeclarationSite): string {
  return `${moduleStem(file.real).replaceAll("/", ".")}.${declaration.qualifiedName}`;
}

function packagedName({ file, declaration }: DeclarationSite): string {
  return `${packageOf(file) || basename(dirname(file.real))}.${declaration.qualifiedName}`;
}

/** Lists each symbol by its shortest unambiguous name, with its location. */
export function describeCandidates(symbols: readonly CodeSymbol[], limit = 8): string {
  const names = symbols.slice(0, limit).flatMap((symbol) => {
    const [site] = symbol.sites;
    if (!site) return [];
    const parts = fullName(site).split(".").filter(Boolean);
    const isUnique = (name: string): boolean =>
      symbols.every((other) => other === symbol || !other.sites.some((one) => fits(one, parseQuery(name))));
    const name = parts.map((_, index) => parts.slice(-index - 2).join(".")).find(isUnique);
    return `${name ?? site.declaration.qualifiedName} (${site.file.path}:${site.occurrence.line})`;
  });
  return listed([...names, ...symbols.slice(limit).map(() => "")], limit);
}
