import { dirname, isWithin, join, resolve } from "../../platform/paths.ts";
import type { ProjectFiles } from "../files/project_files.ts";
import type { SourceFile } from "./source_files.ts";

/** An import names the file itself, or a package or folder that holds it. */
export type Reach = "file" | "package" | undefined;

interface Manifest {
  folder: string;
  name: string;
}

const ALIAS = /^(?:[@~]\/|[#$~])/;
const RUST_ROOTS = /^(?:crate|self|super)$/;

/** Returns a file's path in the form that imports use. */
export function moduleStem(path: string): string {
  return path.replace(/(?:\.d)?\.(?:[cm]?[jt]sx?|py[iw]?|go|rs|java|cs|rb|php|c|h|[ch]pp|cc|sh|bash)$/, "")
    .replace(/\/(?:index|__init__)$/, "").replace(path.endsWith(".rs") ? /\/(?:mod|lib|main)$/ : /$/, "");
}

/** The package or namespace that a whole file declares, joined by dots. */
export function packageOf({ text, family }: Pick<SourceFile, "text" | "family">): string {
  if (family.unit !== "package") return "";
  return /^(?:<\?php\s+)?(?:package|namespace) +([\w.\\]+)/m.exec(text)?.[1]?.replaceAll("\\", ".") ?? "";
}

/** Resolves imports to files, using only paths and package manifests. */
export class ModuleResolver {
  readonly #manifests = new Map<string, Manifest | undefined>();

  constructor(private readonly files: ProjectFiles) {}

  reach(module: string, from: SourceFile, to: SourceFile): Reach {
    const stem = moduleStem(to.real);
    const folder = dirname(from.real);
    if (from.family.unit === "package") {
      const name = packageOf(to);
      return name && `${module.replaceAll("\\", ".").replace(/^\./, "")}.`.startsWith(`${name}.`) ? "file" : undefined;
    }
    switch (from.family.name) {
      case "Python": {
        const [, dots = "", rest = ""] = /^(\.*)(.*)$/.exec(module) ?? [];
        const path = rest.replaceAll(".", "/");
        if (dots) return reachOf(join(folder, "../".repeat(dots.length - 1), path, "."), stem);
        // `import json` does not mean the project's `app/json.py`, because `app` is a package.
        return bySuffix(path, stem, (root) => !this.files.exists(`${root}/__init__.py`));
      }
      case "Go": {
        const manifest = this.#goModule(to);
        const isSame = manifest
          ? module === manifest.name + dirname(to.real).slice(manifest.folder.length)
          : module.includes("/") && dirname(to.real).endsWith(module.slice(module.lastIndexOf("/")));
        return isSame ? "file" : undefined;
      }
      case "Rust": {
        const crate = this.#manifest(dirname(to.real), "Cargo.toml", /^name\s*=\s*"(.+)"/m)?.name.replaceAll("-", "_");
        const path = module.split("::").filter((part, index) => !RUST_ROOTS.test(part) && (index || part !== crate));
        return path.length ? bySuffix(path.join("/"), stem) : "package";
      }
      default: {
        if (/^\.\.?(?:\/|$)/.test(module)) return reachOf(moduleStem(resolve(folder, module)), stem);
        if (from.family.name !== "JavaScript") return bySuffix(moduleStem(module.replace(/^.*\//, "")), stem);
        const name = this.#manifest(dirname(to.real), "package.json", /"name"\s*:\s*"(.+?)"/)?.name;
        if (name && isWithin(name, module)) return "package";
        // One bare word, such as `path`, is a library even if the project has a file of that name.
        return ALIAS.test(module) || module.includes("/")
          ? bySuffix(moduleStem(module.replace(ALIAS, "")), stem)
          : undefined;
      }
    }
  }

  /** Whether a module is the project's own, as far as its name and the files that are known tell. */
  isOwn(module: string, from: SourceFile, known: readonly SourceFile[]): boolean {
    if (module.startsWith(".") || ALIAS.test(module) || RUST_ROOTS.test(module.split("::")[0] ?? "")) return true;
    const start = (name: string): string => name.split(/[.\\]/).slice(0, from.family.name === "Java" ? 2 : 1).join();
    if (from.family.unit === "package" && start(module) === start(packageOf(from))) return true;
    const goModule = from.family.name === "Go" ? this.#goModule(from)?.name : undefined;
    if (goModule && isWithin(goModule, module)) return true;
    const top = /^(?:Python|Rust)$/.test(from.family.name) ? module.split(/\.|::/)[0] ?? module : module;
    return known.some((file) => this.reach(top, from, file));
  }

  #goModule({ real }: SourceFile): Manifest | undefined {
    return this.#manifest(dirname(real), "go.mod", /^module\s+"?([^\s"]+)/m);
  }

  /** Returns the name in the nearest manifest at or above a folder. */
  #manifest(folder: string, file: string, pattern: RegExp): Manifest | undefined {
    return this.#manifests.getOrInsertComputed(join(folder, file), (path) => {
      const name = pattern.exec(this.files.text(path) ?? "")?.[1];
      if (name) return { folder, name };
      return folder === dirname(folder) ? undefined : this.#manifest(dirname(folder), file, pattern);
    });
  }
}

function reachOf(wanted: string, stem: string): Reach {
  return wanted === stem ? "file" : isWithin(wanted, stem) ? "package" : undefined;
}

/** Matches a path that is relative to an unknown source root. */
function bySuffix(path: string, stem: string, isRoot: (folder: string) => boolean = () => true): Reach {
  const at = `${stem}/`.lastIndexOf(`/${path}/`);
  const root = [at, `${stem}/`.indexOf(`/${path}/`)].find((at) => at >= 0 && isRoot(stem.slice(0, at)));
  return root === undefined ? undefined : reachOf(`${stem.slice(0, root)}/${path}`, stem);
}
