import type { Outline, Reference } from "../../code/definitions.ts";
import { parserFor } from "../../code/parser.ts";
import type { ProjectFiles } from "../../tools/files/project_files.ts";

/** Caches the project's text and outlines for one lookup, so that each file is read and parsed at most once. */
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

  /** Paths are relative to the working directory. Some may be denied, so never show one whose `text` is undefined. */
  paths(): Promise<string[]> {
    return this.#paths ??= this.list();
  }

  /** Returns undefined for a file that is denied or unreadable. */
  text(path: string): string | undefined {
    return this.#texts.getOrInsertComputed(path, () => this.files.text(path));
  }

  /** Returns undefined for a language without a grammar. */
  outline(path: string): Promise<Outline | undefined> {
    const text = this.text(path) ?? "";
    return this.#outlines.getOrInsertComputed(path, async () => (await parserFor(path, text))?.outline(text));
  }

  references(path: string): Promise<Reference[]> {
    const text = this.text(path) ?? "";
    const parse = async (): Promise<Reference[]> => (await parserFor(path, text))?.references(text) ?? [];
    return this.#references.getOrInsertComputed(path, parse);
  }
}
