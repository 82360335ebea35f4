import { languageOf } from "../../code/language.ts";
import type { Outline } from "../../code/model.ts";
import { isTestFile } from "../../code/test_files.ts";
import { basename, dirname } from "../../platform/paths.ts";
import { isCredentialName } from "../credential_names.ts";
import { moduleOf } from "./paths.ts";
import type { ProjectCode } from "./project_code.ts";
import type { Place } from "./ranking.ts";
import { linesOf } from "./units.ts";
import { namesIn } from "./words.ts";

type Support = Pick<Place, "path" | "lines">;

const MAX_NEIGHBORS = 12;

/** What a place cannot be understood without: the constants that it uses, wherever they are, and its imports. */
export async function supportFor(project: ProjectCode, { path, lines: [first, last] }: Place): Promise<Support[]> {
  const outline = await project.outline(path);
  if (!outline) return [];
  const used = new Set(namesIn(linesOf(project.text(path) ?? "").slice(first - 1, last).join("\n")));
  const imports = outline.imports.filter(({ bindings }) => bindings.some(({ local }) => used.has(local)));
  const bindings = imports.flatMap(({ bindings }) => bindings).filter(({ local }) => used.has(local));
  const foreign = new Set([...used, ...bindings.map(({ name }) => name)])
    .difference(new Set(outline.definitions.map(({ name }) => name)));
  const support = constantsIn(path, outline, used);
  const modules = imports.flatMap((
    { module, bindings },
  ) => [...module.split(/\W+/), ...bindings.map(({ name }) => name)]);
  for (const other of await neighborsOf(project, path, new Set(modules))) {
    // A lower-case name in another file is the same thing only where it is imported, or in Go's one package.
    const wanted = [...foreign].filter((name) =>
      /^[A-Z]/.test(name) || languageOf(path) === "go" || bindings.some((one) => one.name === name)
    );
    const text = project.text(other) ?? "";
    if (!wanted.some((name) => new RegExp(`\\b${RegExp.escape(name)}\\b[^\\n(=]{0,60}=`).test(text))) continue;
    support.push(...constantsIn(other, await project.outline(other), new Set(wanted)));
  }
  return [...support, ...imports.map(({ first, last }): Support => ({ path, lines: [first, last] }))];
}

function constantsIn(path: string, outline: Outline | undefined, names: ReadonlySet<string>): Support[] {
  return (outline?.definitions ?? []).filter(({ kind, name, parent }) =>
    kind === "variable" && !parent && names.has(name)
  )
    .map(({ first, last }) => ({ path, lines: [first, last] }));
}

/** The files that these modules may be, and those in the same folder if they are few. */
async function neighborsOf(project: ProjectCode, path: string, modules: ReadonlySet<string>): Promise<string[]> {
  const ending = path.slice(path.lastIndexOf("."));
  const others = (await project.paths()).filter((other) => other !== path && other.endsWith(ending));
  const folder = dirname(path);
  const siblings = others.filter((other) => dirname(other) === folder);
  const imported = [...siblings, ...others].filter((other) => modules.has(basename(moduleOf(other))));
  return [...new Set([...imported, ...siblings.length > MAX_NEIGHBORS ? [] : siblings])]
    .filter((other) => !isTestFile(other) && !isCredentialName(other)).slice(0, MAX_NEIGHBORS);
}
