import type { Outline, Reference } from "../../code/definitions.ts";
import { parserFor } from "../../code/parser.ts";
import type { ProjectFiles } from "../../tools/files/project_files.ts";

/** The project's code at one moment, for one look-up. Each file is read and parsed at most once. */
export class ProjectCode {
  #paths: Promise<string[]> | undefined;
  readonly #texts = new Map<string, string | undefined>();
  readonly #outlines = new Map<string, Promise<Outline | undefined>>();
  readonly #references = new Map<string, Promise<Reference[]>>();

  constructor(
    readonly files: ProjectFiles,
    readonly signal: AbortSignal,
    private readonly list = (): Promise<string[]> => files.paths(signal),
  ) {}

  /** From the working directory. Some may be hidden, so show none whose `text` is undefined. */
  paths(): Promise<string[]> {
    return this.#paths ??= this.list();
  }

  /** Undefined for a file that may not or cannot be read. */
  text(path: string): string | undefined {
    return this.#texts.getOrInsertComputed(path, () => this.files.text(path));
  }

  /** Undefined without a grammar. */
  outline(path: string): Promise<Outline | undefined> {
    const text = this.text(path) ?? "";
    return this.#outlines.getOrInsertComputed(path, async () => (await parserFor(path, text))?.outline(text));
  }

  references(path: string): Promise<Reference[]> {
    const text = this.text(path) ?? "";
    return this.#references.getOrInsertComputed(
      path,
      async () => (await parserFor(path, text))?.references(text) ?? [],
    );
  }
}
