import { mayExist } from "../platform/files.ts";
import { dirname, isWithin, join, relative } from "../platform/paths.ts";
import { KolkError, messageOf } from "../protocol/errors.ts";
import type { Attachment } from "../protocol/messages.ts";
import { mayHoldCredentials } from "../safety/secrets/secret_files.ts";
import { sizeOf } from "../tools/output.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { allocateBudget, budgetFor, truncateToFit } from "./budget.ts";
import type { ContextDeps } from "./services.ts";
import { decodeText, readStart, resolveInProject } from "./file_text.ts";
import type { VisibleContext } from "./visible_context.ts";

/** A folder's notes are the first non-empty file with one of these names, in any letter case. */
const NAMES = ["kolkrabbi.md", "agents.md", "claude.md"];
const PERSONAL = "personal notes";
/** This is well past the largest budget, so that no secret is split before it is scrubbed. */
const MAX_READ = 200_000;
const MAX_IMPORTS = 20;
const CUT = "\n[The rest is left out for lack of room.]";
const WITHDRAWN = "no longer hold. Do not follow them.]";

/** Loads instruction files such as AGENTS.md for each project folder, and the user's personal notes. */
export class ProjectNotes {
  /** Maps each problem to whether it has been reported. */
  readonly #problems = new Map<string, boolean>();
  /** The folders found to have no notes during this prompt. Without this, every tool call would list them again. */
  readonly #withoutNotes = new Set<string>();

  constructor(private readonly deps: Pick<ContextDeps, "resolver" | "paths" | "scrub" | "warn">) {}

  /** Returns the notes from the root down to the working directory, then the personal notes. */
  load(window: number, shown?: VisibleContext): Attachment[] {
    const { root, cwd } = this.deps.resolver.workspace;
    this.#withoutNotes.clear();
    const all = [...foldersDown(root, cwd).flatMap((folder) => this.inFolder(folder) ?? []), ...this.#personal()];
    return this.#fit(all, budgetFor("notes", window), shown);
  }

  /** Returns the notes of the other folders that contain these real paths. */
  forPaths(paths: readonly string[], window: number, shown: () => VisibleContext): Attachment[] {
    const { root, cwd } = this.deps.resolver.workspace;
    const folders = new Set(paths.filter((path) => isWithin(root, path)).flatMap((path) => foldersDown(root, path)));
    const deeper = [...folders].filter((folder) => !isWithin(folder, cwd) && !isDependency(relative(root, folder)));
    const found = deeper.filter((folder) => !this.#withoutNotes.has(folder)).flatMap((folder) => {
      const notes = this.inFolder(folder);
      if (!notes) this.#withoutNotes.add(folder);
      return notes ?? [];
    });
    return found.length ? this.#fit(found, budgetFor("notes", window) / 2, shown()) : [];
  }

  /** Earlier messages cannot be rewritten, so this tells the model which notes have been removed. */
  withdrawals(shown: VisibleContext): Attachment[] {
    const { root, cwd } = this.deps.resolver.workspace;
    return shown.sources("notes").flatMap((source): Attachment[] => {
      const folder = dirname(join(cwd, source));
      const now = source === PERSONAL
        ? this.#personal()[0]
        : isWithin(root, folder)
        ? this.inFolder(folder)
        : undefined;
      if (now?.source === source || isWithdrawal(shown.latest("notes", source))) return [];
      return [{
        kind: "notes",
        source,
        text: `[The notes from ${source === PERSONAL ? "the user" : source} ${WITHDRAWN}`,
      }];
    });
  }

  /** Warns once about each file that was skipped or truncated. */
  reportProblems(): void {
    for (const [problem, told] of this.#problems) {
      if (!told) this.deps.warn(problem);
      this.#problems.set(problem, true);
    }
  }

  /** Returns one folder's notes, without truncating them. */
  inFolder(folder: string): Attachment | undefined {
    const { resolver, scrub } = this.deps;
    const present = tryOrUndefined(() => Deno.readDirSync(folder).map(({ name }) => name).filter(isNotes).toArray()) ??
      [];
    const ranked = NAMES.flatMap((wanted) => present.filter((name) => name.toLowerCase() === wanted).sort());
    for (const name of ranked) {
      const source = resolver.show(join(folder, name));
      const body = this.#withImports(join(folder, name), new Set()).trim();
      const scope = isWithin(folder, resolver.workspace.cwd) ? "this project" : `the files in ${dirname(source)}/`;
      if (body) {
        return { kind: "notes", source, text: `Follow these notes for ${scope}, from ${source}:\n${scrub(body)}` };
      }
    }
    return undefined;
  }

  #personal(): Attachment[] {
    const { paths: { notes }, scrub } = this.deps;
    const body = mayExist(notes) &&
      this.#readOrEmpty(() => decodeText(readStart(notes, notes, MAX_READ), notes)).trim();
    return body ? [{ kind: "notes", source: PERSONAL, text: `Follow these notes from the user:\n${scrub(body)}` }] : [];
  }

  /** Replaces each line that is only `@path` with that file. A file is imported at most once. */
  #withImports(path: string, taken: Set<string>): string {
    const { resolver } = this.deps;
    const shown = resolver.show(path);
    return this.#readOrEmpty(() => {
      const real = resolveInProject(path, shown, resolver);
      if (mayHoldCredentials(relative(resolver.workspace.root, real))) {
        throw new KolkError(`${shown} contains credentials.`);
      }
      if (taken.has(real) || taken.size > MAX_IMPORTS) return "";
      taken.add(real);
      return decodeText(readStart(real, shown, MAX_READ), shown).replace(
        /^```[^]*?^```|^@(.+)$/gm,
        (line, name?: string) => {
          const imported = name && join(dirname(path), name.trim());
          return imported && tryOrUndefined(() => Deno.statSync(imported))?.isFile
            ? this.#withImports(imported, taken)
            : line;
        },
      );
    });
  }

  #readOrEmpty(read: () => string): string {
    try {
      return read();
    } catch (error) {
      this.#addProblem(`Notes not loaded: ${messageOf(error)}`);
      return "";
    }
  }

  /** Truncates notes to the budget, and omits those whose current version the model has seen. */
  #fit(notes: Attachment[], budget: number, shown: VisibleContext | undefined): Attachment[] {
    const shares = allocateBudget(notes.map(({ text }) => sizeOf(text)), budget);
    return notes.flatMap((note, index) => {
      const start = truncateToFit(note.text, shares[index] ?? 0);
      const given = shown?.latest("notes", note.source);
      const isCurrent = given &&
        (given.text.endsWith(CUT) ? note.text.startsWith(given.text.slice(0, -CUT.length)) : note.text === given.text);
      const fitted = isCurrent ? given : { ...note, text: start === note.text ? start : start + CUT };
      if (fitted.text.endsWith(CUT)) {
        const share = Math.floor((fitted.text.length - CUT.length) / note.text.length * 100);
        this.#addProblem(
          `Only the first ${share}% of ${note.source} fits the budget for notes. Shorten it, or put what matters first.`,
        );
      }
      return isCurrent ? [] : fitted;
    });
  }

  #addProblem(problem: string): void {
    if (!this.#problems.has(problem)) this.#problems.set(problem, false);
  }
}

export function isWithdrawal(attachment: Attachment | undefined): boolean {
  return attachment?.kind === "notes" && attachment.text.endsWith(WITHDRAWN);
}

function isNotes(name: string): boolean {
  return NAMES.includes(name.toLowerCase());
}

/** Returns the notes of a dependency are not the user's instructions. */
function isDependency(folder: string): boolean {
  return /(?:^|\/)(?:node_modules|site-packages|vendor|\.git)(?:\/|$)/.test(folder);
}

function foldersDown(root: string, path: string): string[] {
  const names = relative(root, path).split("/").filter(Boolean);
  return [root, ...names.map((_, index) => join(root, ...names.slice(0, index + 1)))];
}
