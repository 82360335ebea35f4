import { dirname, isWithin, join, relative } from "../platform/paths.ts";
import type { Attachment } from "../protocol/messages.ts";
import { sizeOf } from "../tools/output.ts";
import { allocateBudget, budgetFor, truncateToFit } from "./budget.ts";
import { type FoundNotes, type Note, NoteReader, PERSONAL } from "./note_reader.ts";
import type { ContextDeps } from "./services.ts";
import type { VisibleContext } from "./visible_context.ts";

const CUT = "\n[The rest is left out for lack of room.]";
const WITHDRAWN = "no longer hold. Do not follow them.]";

/** Decides which instruction files, such as AGENTS.md, the model gets, and when. */
export class ProjectNotes {
  readonly #reader: NoteReader;
  /** Maps each problem to whether it has been reported. */
  readonly #problems = new Map<string, boolean>();
  /** The folders found to have no notes during this prompt. Without this, every tool call would list them again. */
  readonly #withoutNotes = new Set<string>();
  /** The general notes that wait for a matching file. */
  #conditional: Note[] = [];

  constructor(private readonly deps: Pick<ContextDeps, "resolver" | "paths" | "scrub" | "warn">) {
    this.#reader = new NoteReader(deps, (problem) => this.#addProblem(problem));
  }

  /** Returns the notes from the root down to the working directory, then the personal notes. */
  load(window: number, shown?: VisibleContext): Attachment[] {
    this.#withoutNotes.clear();
    const all = this.#general().flatMap(({ notes }) => notes);
    this.#conditional = all.filter(({ appliesTo }) => appliesTo);
    return this.#fit(all.filter(({ appliesTo }) => !appliesTo), budgetFor("notes", window), shown);
  }

  /** Returns the rules for these real paths, and the notes of the other folders that contain them. */
  forPaths(paths: readonly string[], window: number, shown: () => VisibleContext): Attachment[] {
    const { root, cwd } = this.deps.resolver.workspace;
    const folders = new Set(paths.filter((path) => isWithin(root, path)).flatMap((path) => foldersDown(root, path)));
    const deeper = [...folders].filter((folder) => !isWithin(folder, cwd) && !isDependency(relative(root, folder)));
    const own = deeper.filter((folder) => !this.#withoutNotes.has(folder)).flatMap((folder) => {
      const { notes } = this.#reader.inFolder(folder);
      if (!notes.length) this.#withoutNotes.add(folder);
      return notes;
    });
    const found = [...this.#conditional, ...own].filter(({ appliesTo }) => !appliesTo || paths.some(appliesTo));
    return found.length ? this.#fit(found, budgetFor("notes", window) / 2, shown()) : [];
  }

  /** Earlier messages cannot be rewritten, so this tells the model which notes have been removed. */
  withdrawals(shown: VisibleContext): Attachment[] {
    const { root, cwd } = this.deps.resolver.workspace;
    const read = new Map<string | undefined, Note[]>();
    return shown.sources("notes").flatMap((source): Attachment[] => {
      const isPersonal = source === PERSONAL || source.startsWith("~/");
      const path = join(cwd, source);
      const folder = /^(.*)\/\.(?:claude|cursor)\/(?:rules\/|claude\.md$)/i.exec(path)?.[1] ?? dirname(path);
      const now = read.getOrInsertComputed(isPersonal ? undefined : folder, () => {
        if (isPersonal) return this.#reader.personal().notes;
        return isWithin(root, folder) ? this.#reader.inFolder(folder).notes : [];
      });
      if (now.some(({ attachment }) => attachment.source === source) || isWithdrawal(shown.latest("notes", source))) {
        return [];
      }
      return [{
        kind: "notes",
        source,
        text: `[The notes from ${source === PERSONAL ? "the user" : source} ${WITHDRAWN}`,
      }];
    });
  }

  /** Says which general files are used, which are not, and what could not be read. */
  survey(): { used: string[]; unused: FoundNotes["unused"]; problems: string[] } {
    const found = this.#general();
    return {
      used: found.flatMap(({ notes }) => notes.map(({ attachment }) => attachment.source)),
      unused: found.flatMap(({ unused }) => unused),
      problems: [...this.#problems.keys()],
    };
  }

  /** Warns once about each file that was skipped or truncated. */
  reportProblems(): void {
    for (const [problem, told] of this.#problems) {
      if (!told) this.deps.warn(problem);
      this.#problems.set(problem, true);
    }
  }

  /** Returns the path of a folder's main file, such as AGENTS.md. */
  mainFileIn(folder: string): string | undefined {
    return this.#reader.inFolder(folder).notes.find(({ isMain }) => isMain)?.attachment.source;
  }

  #general(): FoundNotes[] {
    const { root, cwd } = this.deps.resolver.workspace;
    return [...foldersDown(root, cwd).map((folder) => this.#reader.inFolder(folder)), this.#reader.personal()];
  }

  /** Truncates notes to the budget. Omits copies, and those whose current version the model has seen. */
  #fit(found: Note[], budget: number, shown: VisibleContext | undefined): Attachment[] {
    const notes = found.filter(({ body }, index) => found.findIndex((other) => other.body === body) === index)
      .map(({ attachment }) => attachment);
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

/** The notes of a dependency are not the user's instructions. */
function isDependency(folder: string): boolean {
  return /(?:^|\/)(?:node_modules|site-packages|vendor|\.git)(?:\/|$)/.test(folder);
}

function foldersDown(root: string, path: string): string[] {
  const names = relative(root, path).split("/").filter(Boolean);
  return [root, ...names.map((_, index) => join(root, ...names.slice(0, index + 1)))];
}
