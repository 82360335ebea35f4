// Whether an occurrence means a given method or field. There is no type checker, so it goes by what the text shows.
import type { Modules } from "./modules.ts";
import { wordPattern } from "./names.ts";
import { type Receiver, SELF } from "./receivers.ts";
import type { SourceFile } from "./survey.ts";
import { type CodeSymbol, inheritsFrom, type Site } from "./symbol.ts";
import { importedAs } from "./top_level.ts";

export type Verdict = "yes" | "no" | "unsure";

/** Members of the standard strings, collections and files. With such a name, an unknown receiver is no evidence. */
const STANDARD_MEMBERS = new Set([
  ...[Object, Array, String, Map, Set, Promise, RegExp, Function, Date].flatMap(({ prototype }) =>
    Object.getOwnPropertyNames(prototype)
  ),
  ...`append extend insert remove items update copy count index format strip lower upper encode decode read write close
    open flush put equals stream len iter next clone unwrap collect contains empty begin end first last each select
    message text json Add Remove Count Length Contains ToString String Error Read Write Close Len`.split(/\s+/),
]);
const LITERAL = /^(?:[rbfu]?["'`]|[[{\d/])|^:?\s*(?:string|number|str|dict|list|set)\b/;
const TYPE_START =
  /^[\s:&*(?"']*(?:(?:new|mut|const|struct|await|readonly) +|Optional\[|(?:Promise|Partial|Readonly|Box|Rc|Arc)<|[&*])*([\w$]+(?:(?:\.|::)\w+)*)(\[\])?/;

export class Members {
  readonly #owners: Set<string>;
  readonly #rivalOwners: Set<string>;
  readonly #isField: boolean;
  readonly #isContested: boolean;

  constructor(
    private readonly name: string,
    private readonly target: CodeSymbol,
    private readonly rivals: readonly CodeSymbol[],
    private readonly sources: readonly SourceFile[],
    private readonly modules: Modules,
  ) {
    const ownersOf = (symbols: readonly CodeSymbol[]): Set<string> =>
      new Set(symbols.flatMap(({ sites }) => sites.flatMap(({ declaration }) => declaration.owner ?? [])));
    this.#owners = ownersOf([target]);
    this.#rivalOwners = ownersOf(rivals);
    this.#isField = target.sites.some(({ declaration: { definition } }) =>
      !definition || definition.kind === "variable"
    );
    this.#isContested = rivals.length > 0 || STANDARD_MEMBERS.has(name) ||
      sources.some((file) =>
        file.occurrences.some((one) => one.role === (this.#isField ? "" : "key") && one.declares?.level === "key")
      );
  }

  verdictOn(site: Site): Verdict {
    const { file, occurrence: { role, receiver, around, import: statement } } = site;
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
    const known = receiver && this.#byReceiver(site, receiver);
    return known ?? (role === "key" && !this.#isField ? "no" : this.#guess(site));
  }

  #byReceiver(site: Site, { text, isLocal, type }: Receiver): Verdict | undefined {
    if (SELF.test(text)) return this.#byEnclosingType(site);
    const { file } = site;
    for (const written of [...type ? [type] : [], ...isLocal || !text ? [] : [text]]) {
      const [, path = "", isArray] = TYPE_START.exec(written) ?? [];
      if (isArray || (LITERAL.test(written) && !path && !written.startsWith("{"))) {
        return site.occurrence.role === "key" ? undefined : "no";
      }
      if (LITERAL.test(written) && !this.#isField) return "no";
      const module = importedAs(file, path);
      if (module !== undefined && !this.modules.isOwn(module, file, this.sources)) {
        // What a library's function returns, or is given, may still be the project's object.
        const isItself = written === text
          ? /^[\w$.:]+$/.test(text)
          : /(?:^|\.|::)\p{Lu}\w*$/u.test(path) && !/[<[]/.test(written);
        if (isItself && !(site.occurrence.role === "key" && /^(?:assert|expect)/.test(text))) return "no";
      }
      // `Cart()`, `shop.Cart` and `Cart::new()` all stand for a cart, and `Cart.items` does not.
      const typeName = path.replace(/(?:\.|::)new$/, "").split(/\.|::/).at(-1)?.replace(/^New(?=\p{Lu})/u, "") ?? "";
      const verdict = this.#byTypeName(file, typeName, module);
      if (verdict) return verdict;
    }
    return undefined;
  }

  #byTypeName(file: SourceFile, name: string, module?: string): Verdict | undefined {
    const [isOwner, isRival] = [this.#owners.has(name), this.#rivalOwners.has(name)];
    if (isOwner !== isRival) return isOwner ? "yes" : "no";
    if (!isOwner) return undefined;
    // Two types have this name.
    const isMeant = ({ sites }: CodeSymbol): boolean =>
      sites.some((site) =>
        site.declaration.owner === name &&
        (module === undefined ? site.file === file : this.modules.reach(module, file, site.file))
      );
    return isMeant(this.target) === this.rivals.some(isMeant) ? "unsure" : isMeant(this.target) ? "yes" : "no";
  }

  #byEnclosingType({ file, occurrence }: Site): Verdict | undefined {
    const names = occurrence.around.at(-1)?.qualifiedName.split(".").reverse() ?? [];
    const own = names.values().map((name) => this.#byTypeName(file, name)).find(Boolean);
    if (own) return own;
    const inherits = (owners: Set<string>): boolean => [...owners].some((owner) => inheritsFrom(occurrence, owner));
    return inherits(this.#owners) ? "yes" : inherits(this.#rivalOwners) ? "no" : undefined;
  }

  /** It may be inherited from further up, or be a function of the language or a library. */
  #guessForBareName({ file, occurrence: { around } }: Site): Verdict {
    const isImported = file.occurrences.some(({ role }) => role === "import");
    if (isImported || !around.some(({ kind }) => kind === "class")) return "no";
    return this.#isContested ? "unsure" : "yes";
  }

  #guess({ file, occurrence: { receiver, role } }: Site): Verdict {
    // A literal that is stored under a name of its own, and has no declared type, is other data.
    const mentions = (text: string, owners: Set<string>): boolean =>
      [...owners].some((owner) => new RegExp(wordPattern(owner)).test(text));
    if (!this.#isContested) {
      return role !== "key" || this.target.level === "key" || this.#isNear(file) ? "yes" : "unsure";
    }
    const variable = /(\w+)\W*$/.exec(receiver?.text ?? "")?.[1]?.replaceAll("_", "").toLowerCase() ?? "";
    const resembles = (owners: Set<string>): boolean =>
      [...owners].some((owner) => variable.endsWith(owner.toLowerCase()));
    if (resembles(this.#owners) !== resembles(this.#rivalOwners)) return resembles(this.#owners) ? "yes" : "no";
    const isOnlyOwner = mentions(file.text, this.#owners) && !mentions(file.text, this.#rivalOwners);
    return isOnlyOwner && this.rivals.length > 0 && !STANDARD_MEMBERS.has(this.name) ? "yes" : "unsure";
  }

  /** Whether a file has to do with the owner: it names it, imports from the project, or reads the member. */
  #isNear(file: SourceFile): boolean {
    return [...this.#owners].some((owner) => file.text.includes(owner)) ||
      file.occurrences.some(({ role }) => role === "member") ||
      file.outline.imports.some(({ module }) => this.modules.isOwn(module, file, this.sources));
  }
}
