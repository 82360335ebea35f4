import { dirname } from "../../platform/paths.ts";
import type { ProjectFiles } from "../files/project_files.ts";
import type { ClassHierarchy } from "./hierarchy.ts";
import { wordPattern } from "./identifiers.ts";
import { packageOf } from "./modules.ts";
import type { Occurrence } from "./occurrences.ts";
import { familyOf, parseMatches, type SourceFile } from "./source_files.ts";
import type { CodeSymbol, Site } from "./symbol.ts";

const MAX_RELATED = 500;

/** Finds uses of the new name in the files that change, and in those that share a namespace with the definition. */
export async function usesOf(
  name: string,
  target: CodeSymbol,
  changed: SourceFile[],
  hierarchy: ClassHierarchy,
  files: ProjectFiles,
  signal: AbortSignal,
): Promise<SourceFile[]> {
  const { family, sites } = target;
  const types = sites.flatMap(({ declaration: { owner } }) => owner ? [owner, ...hierarchy.ancestorsOf(owner)] : []);
  const { matches } = await files.containing(wordPattern(name), signal, MAX_RELATED, (path, text, real) => {
    if (familyOf(path, text) !== family || changed.some((file) => file.path === path)) return undefined;
    const isRelated = target.level === "top"
      ? sites.some(({ file }) => sharesUnit(file, { real, text, family }))
      : target.level === "member" && types.some((type) => text.includes(type));
    return isRelated ? 0 : undefined;
  });
  const own = changed.filter(({ text }) => text.includes(name)).map(({ path, real }) => ({ path, real, rank: 0 }));
  return (await parseMatches(files, [...own, ...matches], name, signal)).sources;
}

/** Finds a use of the new name, among those in `taken`, that would make the rename change what some code means. */
export function findCollision(
  target: CodeSymbol,
  renamed: readonly Site[],
  taken: readonly SourceFile[],
  hierarchy: ClassHierarchy,
): Site | undefined {
  const owners = target.sites.flatMap(({ declaration }) => declaration.owner ?? []);
  for (const file of taken.filter(({ family }) => family === target.family)) {
    const bare = renamed.filter((site) => site.file.path === file.path).map(({ occurrence }) => occurrence)
      .filter((one) => (one.role === "name" || (one.role === "import" && !isAliased(one))));
    const occurrence = file.occurrences.find((other) => {
      const { declares, role, boundAt } = other;
      if (other.isVariable !== renamed[0]?.occurrence.isVariable) return false;
      // A local of the new name would capture a renamed use.
      if (declares?.level === "local") return bare.some((one) => shareFunction(other, one, target.level === "local"));
      if (target.level === "member" || target.level === "key") {
        const isSibling = owners.includes(declares?.owner ?? "") &&
          target.sites.some((site) => sharesUnit(site.file, file));
        const isRelated = (owner: string): boolean =>
          hierarchy.inherits(owner, declares?.owner) || hierarchy.inherits(declares?.owner, owner);
        return isSibling || (declares?.level === "member" && owners.some(isRelated));
      }
      const isBare = (role === "name" && boundAt === undefined && declares?.level !== "member") ||
        (role === "import" && !isAliased(other));
      if (target.level === "local") return isBare && bare.some((one) => shareFunction(one, other, false));
      const isBound = role === "path" &&
        other.import?.bindings.some(({ local }) => file.text.startsWith(local, other.start));
      return ((isBare || !!isBound) && bare.length > 0) ||
        (declares?.level === "top" && target.sites.some((site) => sharesUnit(site.file, file)));
    });
    if (occurrence) return { file, occurrence };
  }
  return undefined;
}

/** Whether the two files see each other's top-level names. */
function sharesUnit(a: SourceFile, b: Pick<SourceFile, "real" | "text" | "family">): boolean {
  const { unit } = a.family;
  return a.family === b.family && (a.real === b.real || unit === "project" ||
    (unit === "folder" && dirname(a.real) === dirname(b.real)) ||
    (unit === "package" && packageOf(a) === packageOf(b)));
}

function isAliased({ import: statement }: Occurrence): boolean {
  return statement?.bindings.every(({ name, local }) => name !== local) ?? false;
}

/** Whether `use` is in the function that has `local`, or with `eitherWay` the other way round. */
function shareFunction(local: Occurrence, use: Occurrence, eitherWay: boolean): boolean {
  const callable = local.around.findLast(({ kind }) => kind === "function" || kind === "block") ?? local.around.at(-1);
  const isInside = callable ? callable.start <= use.start && use.start < callable.end : !use.around.length;
  return isInside || (eitherWay && shareFunction(use, local, false));
}
