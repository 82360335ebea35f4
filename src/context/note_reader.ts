import { absolutePath, dirname, isWithin, join, realPath, relative } from "../platform/paths.ts";
import { KolkError, messageOf } from "../protocol/errors.ts";
import type { Attachment } from "../protocol/messages.ts";
import { mayHoldCredentials } from "../safety/secrets/secret_files.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { oneLine } from "../util/text.ts";
import { mayExist } from "../platform/files.ts";
import { decodeText, readStart, resolveInProject } from "./file_text.ts";
import { claudeFilesIn, matchesGlobs, type NoteFiles, noteFilesIn, readRule } from "./note_files.ts";
import type { ContextDeps } from "./services.ts";

export interface Note {
  attachment: Attachment & { source: string };
  body: string;
  /** It is one of a folder's main files, such as AGENTS.md. */
  isMain?: boolean;
  /** Set if the note applies only to some files. */
  appliesTo?(path: string): boolean;
}

export interface FoundNotes {
  notes: Note[];
  unused: { path: string; reason: string }[];
}

/** The state of reading one folder's files. */
interface Reading {
  isPersonal: boolean;
  /** The real paths that have been read, so that none is included twice. */
  taken: Set<string>;
  imports: number;
}

export const PERSONAL = "personal notes";
/** This is well past the largest budget, so that no secret is split before it is scrubbed. */
const MAX_READ = 200_000;
const MAX_IMPORTS = 20;
/** Code is matched first, so that an `@` in it is ignored. */
const IMPORT = /^```[^]*?^```|`[^`\n]*`|(?<=^|[\s(])@(?=(.))(?:\\ |\S)+/gm;

/** Reads instruction files, with their imports. A file that cannot be read goes to `onProblem`. */
export class NoteReader {
  constructor(
    private readonly deps: Pick<ContextDeps, "resolver" | "paths" | "scrub">,
    private readonly onProblem: (problem: string) => void,
  ) {}

  inFolder(folder: string): FoundNotes {
    return this.#read(noteFilesIn(folder), folder, false);
  }

  personal(): FoundNotes {
    const { paths: { home, notes: own }, resolver, scrub } = this.deps;
    const found = this.#read(claudeFilesIn(join(home, ".claude")), resolver.workspace.root, true);
    const body = mayExist(own) && this.#orEmpty(() => decodeText(readStart(own, own, MAX_READ), own)).trim();
    if (!body) return found;
    const text = `Follow these notes from the user:\n${scrub(body)}`;
    return { ...found, notes: [...found.notes, { body, attachment: { kind: "notes", source: PERSONAL, text } }] };
  }

  #read({ main, more, rules }: NoteFiles, folder: string, isPersonal: boolean): FoundNotes {
    const { resolver, paths: { home }, scrub } = this.deps;
    const reading: Reading = { isPersonal, taken: new Set(), imports: 0 };
    const { notes, unused }: FoundNotes = { notes: [], unused: [] };
    const isGeneral = isWithin(folder, resolver.workspace.cwd);
    const area = isPersonal ? "every project" : isGeneral ? "this project" : `the files in ${resolver.show(folder)}/`;
    const add = (path: string, body: string, scope = area, rest: Partial<Note> = {}): void => {
      const source = isPersonal ? `~/${relative(home, path)}` : resolver.show(path);
      const text = `Follow these notes for ${scope}, from ${source}:\n${scrub(body)}`;
      if (body) notes.push({ attachment: { kind: "notes", source, text }, body, ...rest });
    };
    for (const path of main) {
      const used = notes[0]?.attachment.source;
      if (!used) add(path, this.#withImports(path, reading), area, { isMain: true });
      else if (!reading.taken.has(realPath(path))) unused.push({ path, reason: `${used} is read in its place` });
    }
    for (const path of more) add(path, this.#withImports(path, reading));
    for (const path of rules) {
      const { body, globs, onRequest } = readRule(path, this.#withImports(path, reading));
      if (globs) add(path, body, globs.join(", "), { appliesTo: (file) => matchesGlobs(globs, folder, file) });
      else if (!onRequest) add(path, body);
      else if (onRequest.description) {
        add(path, `Read that file first if this applies: ${oneLine(onRequest.description, 300)}`);
      } else unused.push({ path, reason: "it has no alwaysApply, globs or description; mention it with @" });
    }
    return { notes, unused };
  }

  /** A line that is only `@path` is replaced by that file. One that is named within a line is added at the end. */
  #withImports(path: string, reading: Reading): string {
    const added: string[] = [];
    const text = this.#orEmpty(() => this.#textOf(path, reading)).replace(/^```[^]*?^```|^@(.+)$/gm, (line, name) => {
      const file = name && this.#fileNamed(name.trim(), path);
      return file ? this.#import(file, reading) : line;
    });
    for (const [word, rest] of text.matchAll(IMPORT)) {
      const name = rest && word.slice(1).replaceAll("\\ ", " ").replace(/[.,;:!?)*]+$/, "");
      const file = name && this.#fileNamed(name, path);
      const content = file && this.#import(file, reading);
      if (content) added.push(`The content of ${name}:\n${content}`);
    }
    return [text.trim(), ...added].join("\n\n");
  }

  #import(file: string, reading: Reading): string {
    if (reading.taken.has(realPath(file))) return "";
    if (reading.imports++ < MAX_IMPORTS) return this.#withImports(file, reading);
    this.onProblem(`Notes not loaded: only the first ${MAX_IMPORTS} imports of a folder's notes are read.`);
    return "";
  }

  #fileNamed(name: string, importer: string): string | undefined {
    const path = absolutePath(name, { cwd: dirname(importer), home: this.deps.paths.home });
    return tryOrUndefined(() => Deno.statSync(path))?.isFile ? path : undefined;
  }

  /** A cloned repository's notes must not pull a file from outside it into a prompt. */
  #textOf(path: string, { isPersonal, taken }: Reading): string {
    const { resolver } = this.deps;
    const shown = resolver.show(path);
    const real = isPersonal ? resolver.resolve(path) : resolveInProject(path, shown, resolver);
    if (
      mayHoldCredentials(relative(resolver.workspace.root, real)) || (isPersonal && resolver.hiddenFrom("read")(real))
    ) {
      throw new KolkError(`${shown} contains credentials.`);
    }
    if (taken.has(real)) return "";
    taken.add(real);
    return decodeText(readStart(real, shown, MAX_READ), shown);
  }

  #orEmpty(read: () => string): string {
    try {
      return read();
    } catch (error) {
      this.onProblem(`Notes not loaded: ${messageOf(error)}`);
      return "";
    }
  }
}
