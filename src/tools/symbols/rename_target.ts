import { isImported, type Usage } from "./references.ts";
import { type CodeSymbol, type DeclarationSite, describeNamesakes, fits, type Query, symbolsMeant } from "./symbol.ts";

/** The symbol that a rename is about. A string says why there is none. */
export function chooseTarget({ symbols, sources }: Usage, query: Query, path: string | undefined): CodeSymbol | string {
  const { name, qualifiers } = query;
  const meant = symbolsMeant(symbols, query, path);
  const isDefined = meant.some(({ level, sites }) =>
    level === "top" || level === "member" || sites.some(({ file }) => file.path === path)
  );
  const users = sources.filter((file) =>
    !isImported(file, name) &&
    file.occurrences.some(({ role, boundAt, declares }) => role === "name" && boundAt === undefined && !declares)
  );
  if (users.length && !isDefined && !qualifiers.length) {
    const home = users.find((file) => file.path === path);
    const [family, ...others] = new Set((home ? [home] : users).map((file) => file.family));
    if (family && !others.length) return { family, level: "top", sites: [] };
    return `${name} is used in several languages and defined in none. Name the file where it should be renamed.`;
  }
  if (meant.length > 1) return `${name} could be ${describeNamesakes(meant)}. Rename it under one of these full names.`;
  const others = symbolsMeant(symbols, { name, qualifiers: [] });
  const [target] = meant;
  if (target?.level === "member" && target.sites.every(isOverride)) {
    return `${name} implements a method that this project does not declare, so it must keep its name.`;
  }
  if (target && target.level !== "key") return target;
  if (target && others.some(({ level }) => level === "member")) {
    return `${name} may belong to ${describeNamesakes(others)}. Rename it under one of these full names.`;
  }
  if (target) return { ...target, sites: target.sites.filter((site) => fits(site, query)) };
  if (others.length) {
    return `There is no ${[...qualifiers, name].join(".")}. The project has ${describeNamesakes(others)}.`;
  }
  return sources.some(({ occurrences }) => occurrences.length)
    ? `${name} is not defined in this project, so it cannot be renamed here.`
    : `No identifier in the project's code is called ${name}. Check the spelling, or edit the text itself.`;
}

function isOverride({ file, occurrence, declaration: { definition } }: DeclarationSite): boolean {
  const head = definition ? file.text.slice(definition.start, definition.body?.start ?? definition.end) : "";
  return /@Override\b|\boverride\b(?! *[(:=,])/.test(head) ||
    /^impl\b.* for /.test(occurrence.around.at(-1)?.signature ?? "");
}
