import type { ProjectFiles } from "../files/project_files.ts";
import { wordPattern } from "./identifiers.ts";
import { familyOf, type SourceFile } from "./source_files.ts";

const MAX_SEARCHES = 3;
const MAX_FILES = 500;
const MAX_NAMES = 200;
const KEYWORD = String.raw`\b(?:class|interface|struct|trait) `;
const HEADER = new RegExp(String.raw`^[\t \w]*${KEYWORD}(\w+)([^{;\n]{0,300})`, "gm");

/** Records which types extend or implement which, by their simple names. */
export class ClassHierarchy {
  readonly #bases = new Map<string, Set<string>>();

  constructor(sources: readonly SourceFile[]) {
    for (const { kind, name, signature } of sources.flatMap(({ outline }) => outline.definitions)) {
      if (kind === "class") this.#add(name, signature.replace(new RegExp(wordPattern(name)), "_"));
    }
  }

  /** Also searches for intermediate types, whose files do not contain the member's name. */
  static async around(
    files: ProjectFiles,
    sources: readonly SourceFile[],
    signal: AbortSignal,
  ): Promise<ClassHierarchy> {
    const hierarchy = new ClassHierarchy(sources);
    const owners = sources.flatMap(({ occurrences }) =>
      occurrences.flatMap(({ declares }) => declares?.level === "member" && declares.owner || [])
    );
    const searched = new Set<string>();
    for (let round = 0; round < MAX_SEARCHES; round++) {
      const subtypes = [...hierarchy.#bases.keys()].filter((type) =>
        owners.some((owner) => hierarchy.inherits(type, owner))
      );
      const related = new Set([...owners, ...owners.flatMap((owner) => hierarchy.ancestorsOf(owner)), ...subtypes]);
      const names = [...related.difference(searched)].slice(0, MAX_NAMES);
      if (!names.length) break;
      for (const name of names) searched.add(name);
      await files.containing(
        `${KEYWORD}.{0,300}(?:${names.map(wordPattern).join("|")})`,
        signal,
        MAX_FILES,
        (path, text) => {
          if (!sources.some(({ family }) => family === familyOf(path, text))) return undefined;
          for (const [, name = "", rest = ""] of text.matchAll(HEADER)) hierarchy.#add(name, `_${rest}`);
          return 0;
        },
      );
    }
    return hierarchy;
  }

  /** Returns the nearest ancestor first. */
  ancestorsOf(type: string): string[] {
    const found = new Set(this.#bases.get(type));
    for (const base of found) for (const next of this.#bases.get(base) ?? []) found.add(next);
    return [...found];
  }

  inherits(type: string | undefined, base: string | undefined): boolean {
    return !!type && !!base && this.ancestorsOf(type).includes(base);
  }

  /** `header` is the type's first line, with `_` for its name. Type arguments, values and qualifiers are not bases. */
  #add(type: string, header: string): void {
    const plain = header.replace(
      /(?:#|\/\/|\/\*|\bwhere\b|\bpermits\b|=).*|(?<=\S)<(?:[^<>]|<[^<>]*>)*>|\[[^[\]]*\]|\w+(?:\.|::)/g,
      " ",
    );
    const bases = this.#bases.getOrInsert(type, new Set());
    for (const [name] of plain.matchAll(/\b_*\p{Lu}\w*/gu)) bases.add(name);
  }
}
