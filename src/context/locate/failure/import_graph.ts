import { languageOf } from "../../../code/language.ts";
import { basename, dirname, join } from "../../../platform/paths.ts";
import type { ProjectCode } from "../project_code.ts";
import { isTestCode } from "./failed_tests.ts";

/** Every reachable file may be read and parsed, so this limit bounds the time in a large project. */
const MAX_FILES = 160;
const MAX_HOPS = 4;
/** A source file that no import leads to may still be used: through autoloading, a shared package or the linker. */
const UNLINKED = 0.3;
const FAMILIES: Record<string, string> = { typescript: "javascript", tsx: "javascript", cpp: "c" };
const SIDE_FOLDER = /(?:^|\/)(?:examples?|docs?|bench(?:marks?)?|perf|dist|vendor|third_party|testdata|scripts)\//;

/** Resolves imports by matching paths, which is accurate enough in every language and needs no toolchain. */
export class ImportGraph {
  readonly #byName: Map<string, string[]>;
  readonly #byFolder: Map<string, string[]>;

  /** `paths` are the files that an import can name. */
  constructor(private readonly project: ProjectCode, private readonly paths: readonly string[]) {
    this.#byName = Map.groupBy(paths, (path) => basename(moduleOf(path)));
    this.#byFolder = Map.groupBy(paths, (path) => dirname(path));
  }

  /** Builds the graph of the files in the same language as this one. */
  static async around(project: ProjectCode, path: string): Promise<ImportGraph> {
    const family = familyOf(path);
    const paths = (await project.paths()).filter((one) =>
      familyOf(one) === family && !/\.(?:min\.js|d\.ts|pyi)$/.test(one)
    );
    return new ImportGraph(project, paths);
  }

  /** Returns the files that a test file may use, each with how closely it is linked, from 0 to 1. */
  async reach(test: string): Promise<Map<string, number>> {
    const reach = new Map([[test, 1]]);
    const subject = basename(moduleOf(test)).replace(/^tests?[._-]|[._-](?:tests?|spec)$|Tests?$/, "");
    let frontier = [test];
    for (let hop = 0; hop < MAX_HOPS; hop++) {
      const next = hop === 0 ? [...this.#byName.get(subject) ?? [], ...this.#fixturesOf(test)] : [];
      for (const path of frontier) next.push(...await this.linkedTo(path));
      frontier = [...new Set(next)].filter((path) => !reach.has(path)).slice(0, Math.max(0, MAX_FILES - reach.size));
      for (const path of frontier) reach.set(path, 1 - 0.15 * hop);
    }
    const rest = this.paths.filter((path) => !reach.has(path) && !isTestCode(path) && !SIDE_FOLDER.test(path));
    const folders = new Set(dirname(test).split("/"));
    const shared = (path: string): number => dirname(path).split("/").filter((name) => folders.has(name)).length;
    for (const path of rest.sort((a, b) => shared(b) - shared(a))) {
      if (reach.size < MAX_FILES) reach.set(path, UNLINKED);
    }
    return reach;
  }

  /** Returns the files that `module` may refer to when the file `from` imports it. */
  resolve(from: string, module: string): string[] {
    const dots = from.endsWith(".py") ? /^\.*/.exec(module)?.[0].length ?? 0 : 0;
    if (dots) return this.#at(join(dirname(from), "../".repeat(dots - 1), module.slice(dots).replaceAll(".", "/")));
    if (module.startsWith(".")) return this.#at(join(dirname(from), module));
    const isPath = module.includes("/") || familyOf(module) === familyOf(from);
    const parts = (isPath ? module.replace(/\.\w+$/, "").split("/") : module.split(/\.|::|\\/)).filter(Boolean);
    // The last part may be a member of the module, and the first parts may be a crate, a vendor or a host.
    for (const name of [parts, parts.slice(0, -1)]) {
      const found = from.endsWith(".go")
        ? this.#package(name)
        : longestMatches(name, this.#byName.get(name.at(-1) ?? ""));
      if (found.length) return found;
    }
    return this.#manifest(".", "name") === module ? this.#at(".") : [];
  }

  /** Returns the files that this one imports or shares a package with. */
  async linkedTo(path: string): Promise<string[]> {
    const imports = (await this.project.outline(path))?.imports ?? [];
    const modules = imports.flatMap(({ module, bindings }) => [
      module,
      ...path.endsWith(".py") ? bindings.map(({ name }) => `${module.replace(/(?<=\w)$/, ".")}${name}`) : [],
    ]);
    const inExpressions = this.project.text(path)?.match(/(?<=\b(?:require|import)\(["'])\.[^"'\n]*/g) ?? [];
    const siblings = /\.(?:go|java|cs)$/.test(path) ? this.#byFolder.get(dirname(path)) ?? [] : [];
    return [...[...modules, ...inExpressions].flatMap((module) => this.resolve(path, module)), ...siblings];
  }

  #fixturesOf(test: string): string[] {
    return (this.#byName.get("conftest") ?? []).filter((path) => test.startsWith(path.replace(/[^/]+$/, "")));
  }

  #at(target: string): string[] {
    const main = this.#manifest(target, "main");
    const modules = [target, ...main ? [join(target, main)] : [], join(target, "src"), join(target, "lib")];
    for (const module of modules.map((one) => moduleOf(one.replace(/\/$/, "")))) {
      const found = this.#byName.get(basename(module))?.filter((path) => moduleOf(path) === module);
      if (found?.length) return found;
    }
    return [];
  }

  #package(parts: readonly string[]): string[] {
    const name = parts.join("/");
    const own = /^module\s+(\S+)/m.exec(this.project.text("go.mod") ?? "")?.[1];
    const folder = name === own ? "." : [...this.#byFolder.keys()].filter((one) => name.endsWith(`/${one}`))
      .sort((a, b) => b.length - a.length)[0];
    return this.#byFolder.get(folder ?? "")?.filter((path) => !isTestCode(path)) ?? [];
  }

  #manifest(folder: string, field: "name" | "main"): string | undefined {
    const text = this.project.text(join(folder, "package.json")) ?? "";
    return new RegExp(`"${field}"\\s*:\\s*"([^"]+)"`).exec(text)?.[1];
  }
}

function familyOf(path: string): string | undefined {
  const language = languageOf(path);
  return language && (FAMILIES[language] ?? language);
}

/** Returns a path as an import spells it: without the extension, or just the folder for an entry point. */
function moduleOf(path: string): string {
  const bare = languageOf(path) ? path.replace(/\.\w+$/, "") : path;
  return /(?:^|\/)(?:__init__|index|mod)$/.test(bare) ? dirname(bare) : bare;
}

function longestMatches(parts: readonly string[], paths: readonly string[] = []): string[] {
  const groups = Map.groupBy(paths, (path) => {
    const own = moduleOf(path).split("/");
    const differs = parts.findLastIndex((part, index) => own.at(index - parts.length) !== part);
    return parts.length - 1 - differs;
  });
  return groups.get(Math.max(...groups.keys())) ?? [];
}
