import type { Import } from "../../code/definitions.ts";
import { dirname } from "../../platform/paths.ts";
import { type ModuleResolver, moduleStem, packageOf } from "./modules.ts";
import type { Occurrence } from "./occurrences.ts";
import { type Receiver, SELF } from "./receivers.ts";
import type { SourceFile } from "./source_files.ts";
import { type CodeSymbol, type DeclarationSite, isStatic, type Site } from "./symbol.ts";

/** `foreign` means a library's symbol, or anything else that is known not to be one of the project's. */
export type Origin = CodeSymbol | "foreign" | undefined;

/** An expression that ends in loading a module, maybe under a condition. */
const LOADED_MODULE = /(?:^|[?&|] )\(?(?:await )?(?:require|import)\(\s*["'`]([^"'`]+)["'`]\s*\)\)?(?: : \w+)?$/;

/** Resolves an occurrence to a top-level symbol, using its file's declarations and imports. */
export class TopLevelResolver {
  readonly #origins = new Map<string, Origin>();

  /** `symbols` are all the top-level ones of this name in one family. */
  constructor(
    private readonly name: string,
    private readonly symbols: readonly CodeSymbol[],
    private readonly sources: readonly SourceFile[],
    private readonly modules: ModuleResolver,
  ) {}

  originOf({ file, occurrence }: Site): Origin {
    const { role, import: statement, receiver } = occurrence;
    // A C++ constructor is written `Gate::Gate`.
    const isConstructor = receiver?.text.split("::").at(-1) === this.name && file.text.endsWith("::", occurrence.start);
    if (role === "name" || (isConstructor && file.family.name !== "Rust")) return this.#ofBareName(file, occurrence);
    if (role === "import" && statement) return this.#ofImport(file, statement);
    // A type can be part of the path, as in `use shapes::Shape::Circle`.
    if (role === "path" && statement && /^(?:Rust|Java|C#)$/.test(file.family.name)) {
      const origin = this.#ofModule(file, statement.module.split(`::${this.name}::`)[0] ?? "");
      return typeof origin === "object" && origin.sites[0]?.declaration.definition?.kind === "class"
        ? origin
        : "foreign";
    }
    if (role === "member" && !receiver && file.family.unit === "project") return "foreign";
    return receiver && (role === "member" || role === "key")
      ? this.#ofQualified(file, occurrence, receiver)
      : "foreign";
  }

  #ofBareName(file: SourceFile, occurrence: Occurrence): Origin {
    const { name } = this;
    const sameKind = this.symbols.filter(({ sites }) => sites[0]?.occurrence.isVariable === occurrence.isVariable);
    const where = (test: (site: DeclarationSite) => boolean): CodeSymbol[] =>
      sameKind.filter(({ sites }) => sites.some(test));
    // The innermost namespace comes first.
    for (const holder of [...occurrence.around.toReversed(), undefined]) {
      const [own] = where((site) =>
        site.file === file && site.occurrence.around.findLast(({ kind }) => kind === "module") === holder
      );
      if (own) return own;
    }
    const { imports } = file.outline;
    // `export { a } from` binds nothing in its own file.
    const binding = imports.find(({ bindings, start }) =>
      bindings.some(({ local }) => local === name) && !file.text.startsWith("export", start)
    );
    if (binding) {
      return binding.bindings.some((one) => one.name === name && one.local === name)
        ? this.#ofImport(file, binding)
        : "foreign";
    }

    const { unit } = file.family;
    const near = where((site) =>
      unit === "folder"
        ? dirname(site.file.real) === dirname(file.real)
        : unit === "package" && packageOf(site.file) === packageOf(file)
    );
    if (near.length) return only(near);
    const opened = imports.filter((one) => opensModule(one, file))
      .map((one) => this.#ofModule(file, one.module.replace(/(?:\.|::)\*$/, ""))).find((one) =>
        typeof one === "object"
      );
    if (opened) return opened;
    if (unit === "folder" || /^(?:Python|Rust)$/.test(file.family.name)) {
      return only(where(({ declaration }) => /^macro_rules/.test(declaration.definition?.signature ?? ""))) ??
        "foreign";
    }
    if (file.family.name !== "JavaScript") return only(where((site) => !isStatic(site)));
    // Scripts share their names. A module's name is not what a script means by `fetch` or `name`.
    return only(where((site) => isScript(site.file) || (isScript(file) && !(name in globalThis)))) ?? "foreign";
  }

  /** Resolves a qualified name such as `tax.rate`, `shapes::area` or `require("./tax").rate`. */
  #ofQualified(file: SourceFile, occurrence: Occurrence, { text, isLocal, type }: Receiver): Origin {
    const required = LOADED_MODULE.exec(type ?? text)?.[1];
    if (required) return this.#ofModule(file, required);
    // Only a plain path can name a module, and in Rust and C++ a dot never follows one.
    const needsColons = /^(?:Rust|C and C\+\+)$/.test(file.family.name) && !file.text.endsWith("::", occurrence.start);
    if (isLocal || needsColons || !/^[\p{L}\p{N}_$.:\\]+$/u.test(text)) return "foreign";
    const imported = importedAs(file, text);
    if (imported !== undefined && !this.modules.isOwn(imported, file, this.sources)) return "foreign";
    const origin = imported === undefined ? undefined : this.#ofNamespace(file, text, imported);

    const last = text.split(/\.|::|\\/).at(-1);
    const isOwnModule = /^(?:module\.)?exports$/.test(text) ||
      (file.family.name === "JavaScript" && SELF.test(text) &&
        occurrence.around[0]?.qualifiedName === "module.exports");
    const named = this.symbols.filter(({ sites }) =>
      sites.some((site) =>
        (isOwnModule && site.file === file) || site.declaration.qualifiedName.split(".").at(-2) === last ||
        (packageOf(site.file) !== "" && packageOf(site.file) === text) ||
        (/^(?:window|globalThis)$/.test(text) && isScript(site.file))
      )
    );
    if (named.length || origin) return only(named) ?? origin;
    return file.family.name === "Rust" ? this.#ofNamespace(file, text, text) : "foreign";
  }

  /** Resolves `expression.name` if the expression is a module, rather than a class or object imported from one. */
  #ofNamespace(file: SourceFile, expression: string, module: string): Origin {
    const { family, outline } = file;
    if (family.unit === "package") return undefined;
    if (/^(?:Python|Rust)$/.test(family.name)) {
      const isModule = this.sources.some((other) => this.modules.reach(module, file, other));
      return isModule ? this.#ofModule(file, module) : "foreign";
    }
    const taken = outline.imports.flatMap(({ bindings }) => bindings).find(({ local }) => local === expression)?.name;
    const origin = this.#ofModule(file, module);
    // The default export of a CommonJS module is all its exports.
    const isCommonJs = typeof origin === "object" && origin.sites.every((site) => !/^export\b/m.test(site.file.text));
    return taken === "*" || (taken === "default" && isCommonJs) ? origin : undefined;
  }

  #ofImport(file: SourceFile, { module }: Import): Origin {
    return this.#ofModule(file, file.family.name === "Rust" ? module.replace(/::[^:]+$/, "") : module);
  }

  #ofModule(from: SourceFile, module: string): Origin {
    const key = `${from.real} ${module}`;
    if (!this.#origins.has(key)) {
      // Imports can form a cycle.
      this.#origins.set(key, undefined);
      this.#origins.set(key, this.#follow(from, module));
    }
    return this.#origins.get(key);
  }

  #follow(from: SourceFile, module: string): Origin {
    const { modules, symbols, name } = this;
    const reaching = (reach: string): CodeSymbol[] =>
      symbols.filter(({ sites }) => sites.some(({ file }) => modules.reach(module, from, file) === reach));
    const declaring = reaching("file");
    if (declaring.length > 1) {
      const beside = declaring.filter(({ sites }) =>
        sites.some(({ file }) => dirname(moduleStem(file.real)) === dirname(from.real))
      );
      return only(beside);
    }
    if (declaring.length) return declaring[0];
    for (const file of from.family.unit === "file" ? this.sources : []) {
      const passedOn = file.outline.imports.find(({ bindings }) => bindings.some(({ local }) => local === name));
      if (!passedOn || file === from || modules.reach(module, from, file) !== "file") continue;
      return passedOn.bindings.some((one) => one.name === name) ? this.#ofImport(file, passedOn) : "foreign";
    }
    // A file that re-exports another with `export *` does not contain the name.
    const within = reaching("package");
    if (within.length) return only(within);
    return from.family.unit === "file" && modules.isOwn(module, from, this.sources) ? only(symbols) : "foreign";
  }
}

/** Returns the module that an expression such as `os.path` refers to, if an import binds its first name. */
export function importedAs(file: SourceFile, expression: string): string | undefined {
  for (const { module, bindings } of file.outline.imports) {
    const binding = bindings.find(({ local }) =>
      expression.startsWith(local) && !/^[\w$]/.test(expression.slice(local.length))
    );
    if (!binding) continue;
    const rest = /^(?:(?:\.|::)\w+)*/.exec(expression.slice(binding.local.length))?.[0] ?? "";
    if (file.family.name === "Rust") return module + rest;
    if (file.family.name !== "Python") return module;
    return (binding.name === "*" ? module : `${module.replace(/(?<!\.)$/, ".")}${binding.name}`) + rest;
  }
  // Java needs no import for a full name.
  return file.family.name === "Java" && /^(?:[a-z]\w*\.){2,}[A-Z][a-z]\w*$/.test(expression) ? expression : undefined;
}

function only(symbols: readonly CodeSymbol[]): CodeSymbol | undefined {
  return symbols.length === 1 ? symbols[0] : undefined;
}

/** Whether an import brings in all the names of its module. */
function opensModule({ module, bindings }: Import, { family }: SourceFile): boolean {
  return module.endsWith("*") || bindings.some(({ local }) => local === ".") ||
    (!bindings.length && /^(?:Python|C#|shell)$/.test(family.name));
}

function isScript({ text, outline }: SourceFile): boolean {
  return !outline.imports.length && !/^export\b|\bexports\b/m.test(text);
}
