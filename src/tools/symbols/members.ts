import type { ClassHierarchy } from "./hierarchy.ts";
import { isStandardMember, wordPattern } from "./identifiers.ts";
import type { ModuleResolver } from "./modules.ts";
import type { Occurrence } from "./occurrences.ts";
import { type Receiver, SELF } from "./receivers.ts";
import type { SourceFile } from "./source_files.ts";
import type { CodeSymbol, Site } from "./symbol.ts";
import { importedAs } from "./top_level.ts";

export type ReferenceVerdict = "yes" | "no" | "unsure";

const LITERAL = /^(?:[rbfu]?["'`]|[[{\d/])|^:?\s*(?:string|number|str|dict|list|set)\b/;
const TYPE_START =
  /^[\s:&*(?"']*(?:(?:new|mut|const|struct|await|readonly) +|Optional\[|(?:Promise|Partial|Pick|Omit|Required|Readonly|Box|Rc|Arc)<|[&*])*([\w$]+(?:(?:\.|::)\w+)*)(\[\])?/;

/** Decides whether an occurrence refers to a given method or field, from the text alone and with no type checker. */
export class MemberResolver {
  readonly #owners: Set<string>;
  readonly #rivalOwners: Set<string>;
  readonly #isField: boolean;
  readonly #isStandard: boolean;
  /** Something else has a member of this name, so an unknown receiver needs evidence. */
  readonly #isContested: boolean;

  constructor(
    name: string,
    private readonly target: CodeSymbol,
    private readonly rivals: readonly CodeSymbol[],
    private readonly sources: readonly SourceFile[],
    private readonly modules: ModuleResolver,
    private readonly hierarchy: ClassHierarchy,
  ) {
    const ownersOf = (symbols: readonly CodeSymbol[]): Set<string> =>
      new Set(symbols.flatMap(({ sites }) => sites.flatMap(({ declaration }) => declaration.owner ?? [])));
    this.#owners = ownersOf([target]);
    this.#rivalOwners = ownersOf(rivals);
    this.#isField = target.sites.some(({ declaration: { definition } }) =>
      !definition || definition.kind === "variable"
    );
    const isDataKey = ({ declares }: Occurrence): boolean => declares?.level === "key" && !declares.definition;
    const isOtherKey = (one: Occurrence): boolean =>
      one.declares?.level === "key" && !target.sites.some(({ occurrence }) => occurrence === one);
    this.#isStandard = isStandardMember(name, target.family) && !sources.every(({ real }) => /\.[ch]$/.test(real));
    this.#isContested = rivals.length > 0 || this.#isStandard ||
      (target.level === "key"
        ? sources.some(({ occurrences }) => occurrences.some(isOtherKey))
        : !this.#isField && sources.some(({ occurrences }) => occurrences.some(isDataKey)));
  }

  verdictOn(site: Site): ReferenceVerdict {
    const { file, occurrence: { role, receiver, around, declares, import: statement } } = site;
    if (role === "path") return "no";
    if (role === "import") {
      const parts = statement?.module.split(/\.|::/) ?? [];
      return this.#owners.has(parts.at(-2) ?? "") ? "yes" : "no";
    }
    if (role === "argument") {
      // The constructor of a data class takes its fields by name.
      const isDataClass = this.target.sites.some(({ declaration }) => declaration.definition?.kind === "variable") &&
        !this.target.sites.some(({ file }) =>
          file.occurrences.some(({ declares }) =>
            declares?.isParameter && declares.qualifiedName.includes(".__init__.")
          )
        );
      return isDataClass && receiver && this.#byReceiver(site, receiver) === "yes" ? "yes" : "no";
    }
    if (role === "name") {
      const isInClassBody = file.family.name === "Python" &&
        around.findLast(({ kind }) => kind !== "variable")?.kind === "class";
      const isDecorator = file.family.name === "Python" && file.text[site.occurrence.start - 1] === "@";
      const isImported = file.occurrences.some((occurrence) =>
        occurrence.role === "import" && this.verdictOn({ file, occurrence }) === "yes"
      );
      if (isImported) return "yes";
      if (isInClassBody || isDecorator) return this.#byEnclosingType(site) ?? "no";
      return file.family.hasImplicitSelf && !file.real.endsWith(".c")
        ? this.#byEnclosingType(site) ?? this.#guessForBareName(site)
        : "no";
    }
    if (this.target.level === "key" && declares) return "no";
    const known = receiver && this.#byReceiver(site, receiver);
    // A key that holds no function cannot stand for a method.
    const isData = declares?.level === "key" && !declares.definition;
    return known ?? (isData && !this.#isField ? "no" : this.#guess(site));
  }

  #byReceiver(site: Site, { text, isLocal, type, rootType }: Receiver): ReferenceVerdict | undefined {
    if (SELF.test(text)) return this.#byEnclosingType(site);
    const { file } = site;
    const isLibrary = (written: string): boolean => {
      const module = importedAs(file, TYPE_START.exec(written)?.[1] ?? "");
      return module !== undefined && !this.modules.isOwn(module, file, this.sources);
    };
    for (const written of [...type ? [type] : [], ...isLocal || !text ? [] : [text]]) {
      const [, path = "", isArray] = TYPE_START.exec(written) ?? [];
      if (isArray || (LITERAL.test(written) && !path && !written.startsWith("{"))) {
        return site.occurrence.role === "key" ? undefined : "no";
      }
      if (LITERAL.test(written) && !this.#isField) return "no";
      const module = importedAs(file, path);
      if (isLibrary(written)) {
        // What a library's function returns, or is given, may still be the project's object.
        const isItself = written === text
          ? /^[\w$.:]+$/.test(text)
          : /(?:^|\.|::)\p{Lu}\w*$/u.test(path) && !/[<[]/.test(written);
        // An assertion compares the project's objects with literals.
        if (site.occurrence.role === "key" && /^(?:assert|expect)/.test(text)) return undefined;
        if (isItself) return "no";
        if (!this.#mentions(written, this.#owners)) return "unsure";
      }
      // `Cart()`, `shop.Cart` and `Cart::new()` all have the type Cart, but `Cart.items` does not.
      const typeName = path.replace(/(?:\.|::)new$/, "").split(/\.|::/).at(-1)?.replace(/^New(?=\p{Lu})/u, "") ?? "";
      const verdict = this.#byTypeName(file, typeName, module);
      if (verdict) return verdict;
    }
    return rootType && isLibrary(rootType) && !this.#mentions(rootType, this.#owners) ? "unsure" : undefined;
  }

  #byTypeName(file: SourceFile, name: string, module?: string): ReferenceVerdict | undefined {
    const [isOwner, isRival] = [this.#owners.has(name), this.#rivalOwners.has(name)];
    if (isOwner !== isRival) return isOwner ? "yes" : "no";
    if (!isOwner) {
      const base = this.hierarchy.ancestorsOf(name).find((one) => this.#owners.has(one) || this.#rivalOwners.has(one));
      return base ? this.#byTypeName(file, base) : undefined;
    }
    // Two types have this name.
    const isMeant = ({ sites }: CodeSymbol): boolean =>
      sites.some((site) =>
        site.declaration.owner === name &&
        (module === undefined ? site.file === file : this.modules.reach(module, file, site.file))
      );
    return isMeant(this.target) === this.rivals.some(isMeant) ? "unsure" : isMeant(this.target) ? "yes" : "no";
  }

  #byEnclosingType({ file, occurrence }: Site): ReferenceVerdict | undefined {
    const names = occurrence.around.at(-1)?.qualifiedName.split(".").reverse() ?? [];
    return names.values().map((name) => this.#byTypeName(file, name)).find(Boolean);
  }

  /** The name may be inherited, or be a built-in or library function. */
  #guessForBareName({ file, occurrence: { around } }: Site): ReferenceVerdict {
    const isImported = file.occurrences.some(({ role }) => role === "import");
    if (isImported || !around.some(({ kind }) => kind === "class")) return "no";
    return this.#isContested ? "unsure" : "yes";
  }

  #guess({ file, occurrence: { receiver, role } }: Site): ReferenceVerdict {
    if (!this.#isContested) {
      return role !== "key" || this.target.level === "key" || this.#isNear(file) ? "yes" : "unsure";
    }
    const variable = /(\w+)\W*$/.exec(receiver?.text ?? "")?.[1]?.replaceAll("_", "").toLowerCase() ?? "";
    const resembles = (owners: Set<string>): boolean =>
      [...owners].some((owner) => variable.endsWith(owner.toLowerCase()));
    if (resembles(this.#owners) !== resembles(this.#rivalOwners)) return resembles(this.#owners) ? "yes" : "no";
    const isOnlyOwner = this.#mentions(file.text, this.#owners) && !this.#mentions(file.text, this.#rivalOwners);
    return isOnlyOwner && this.rivals.length > 0 && !this.#isStandard ? "yes" : "unsure";
  }

  #mentions(text: string, owners: Set<string>): boolean {
    return [...owners].some((owner) => new RegExp(wordPattern(owner)).test(text));
  }

  /** Whether a file is related to the owner: it names the owner, imports from the project, or reads the member. */
  #isNear(file: SourceFile): boolean {
    return [...this.#owners].some((owner) => file.text.includes(owner)) ||
      file.occurrences.some(({ role }) => role === "member") ||
      file.outline.imports.some(({ module }) => this.modules.isOwn(module, file, this.sources));
  }
}
