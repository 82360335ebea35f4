import type { Paths } from "../../config/paths.ts";
import { basename, dirname, join } from "../../platform/paths.ts";
import type { Workspace } from "../../platform/workspace.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { PromptLocation } from "./prompt_file.ts";

const MAX_FILES = 1000;
const MAX_DEPTH = 4;
const FOREIGN_FOLDERS = [".claude", ".agents"];

/** Lists the skills, command files and custom subagents in order of precedence. */
export function findPromptFiles(
  { home, kolkHome }: Pick<Paths, "home" | "kolkHome">,
  { root, cwd }: Workspace,
): PromptLocation[] {
  const personal = [kolkHome, ...FOREIGN_FOLDERS.map((name) => join(home, name))];
  const projectIn = (folder: string): string[] =>
    [".kolk", ...FOREIGN_FOLDERS].map((name) => join(folder, name)).filter((one) => !personal.includes(one));
  const placesIn = (
    candidates: string[],
    scope: PromptLocation["scope"],
    folders = candidates.filter(isFolder),
  ): PromptLocation[] =>
    [
      ...folders.flatMap((folder) =>
        skillsIn(join(folder, "skills")).map((skill) => ({
          ...skill,
          isForeign: FOREIGN_FOLDERS.includes(basename(folder)),
        }))
      ),
      ...folders.flatMap((folder) => commandsIn(join(folder, "commands"), [])),
      ...folders.flatMap((folder) => commandsIn(join(folder, "agents"), [])).map((file) => ({
        ...file,
        kind: "agent" as const,
      })),
    ].slice(0, MAX_FILES).map((location) => ({ ...location, scope }));
  return [
    ...foldersUp(cwd, root).flatMap((folder) => placesIn(projectIn(folder), "project")),
    ...placesIn(personal, "personal"),
  ];
}

function foldersUp(folder: string, root: string): string[] {
  return folder.length <= root.length ? [folder] : [folder, ...foldersUp(dirname(folder), root)];
}

function visibleNames(folder: string): string[] {
  const names = tryOrUndefined(() => Deno.readDirSync(folder).take(MAX_FILES).map(({ name }) => name).toArray());
  return names?.filter((name) => !name.startsWith(".") && name !== "node_modules").sort() ?? [];
}

function isFolder(path: string): boolean {
  return tryOrUndefined(() => Deno.statSync(path))?.isDirectory ?? false;
}

/** A skill without a SKILL.md is still listed, so that the missing file can be reported. */
export function skillsIn(folder: string): Omit<PromptLocation, "scope">[] {
  return visibleNames(folder).flatMap((name) => {
    const label = isFolder(join(folder, name)) ? name : /^(?!readme)(.+)\.md$/i.exec(name)?.[1];
    if (!label) return [];
    const file = visibleNames(join(folder, label)).find((name) => name.toLowerCase() === "skill.md") ?? "SKILL.md";
    return [{ kind: "skill", label, path: join(folder, label, file) }];
  });
}

/** `frontend/test.md` is `/frontend:test`. */
function commandsIn(folder: string, above: string[]): Omit<PromptLocation, "scope">[] {
  const found: Omit<PromptLocation, "scope">[] = [];
  for (const name of visibleNames(folder)) {
    const path = join(folder, name);
    if (found.length >= MAX_FILES) break;
    if (/^(?!readme\.md$).+\.md$/i.test(name)) {
      found.push({ kind: "command", label: [...above, name.slice(0, -".md".length)].join(":"), path });
    } else if (
      above.length < MAX_DEPTH &&
      tryOrUndefined(() => (above.length ? Deno.lstatSync : Deno.statSync)(path))?.isDirectory
    ) {
      found.push(...commandsIn(path, [...above, name]));
    }
  }
  return found;
}
