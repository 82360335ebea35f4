import type { Definition } from "../../../code/definitions.ts";
import type { ProjectCode } from "../project_code.ts";
import type { LineRange } from "../types.ts";
import { commentLines, linesOf, piecesOf } from "../units.ts";
import { isTestCode } from "./failed_tests.ts";

export type Signal =
  // These come from coverage: how many lines ran, the `LineSuspicion` scores, and whether those lines use the region.
  | "executed"
  | "ochiai"
  | "differs"
  | "late"
  | "data"
  // These come from the test output and the call graph.
  | "frame"
  | "message"
  | "route"
  // These measure the words that the region's text, name and file share with the test and its title.
  | "words"
  | "name"
  | "file"
  | "title"
  // These are its rank by the request's words, and whether the request names it.
  | "request"
  | "named"
  | "changed"
  | "size";

/** A region that may contain the bug, with the evidence against it. */
export interface Suspect {
  path: string;
  /** A whole definition, a piece of a long one, or some lines between definitions. */
  lines: LineRange;
  definition: Definition | undefined;
  text: string;
  /** The text without comments. */
  code: string;
  /** Each signal ranges from 0 to about 1. */
  signals: Partial<Record<Signal, number>>;
  /** The suspicion of individual lines, by line number. */
  focus: Map<number, number>;
  /** The definition through which the test reaches it. */
  via?: string;
}

/** A function of up to this many characters is one region, with the functions nested in it. */
const WHOLE_LENGTH = 2000;
const PIECE_LINES = 24;

/** Divides source files into suspects on demand, and keeps them for scoring. */
export class SuspectList {
  readonly #byFile = new Map<string, Suspect[]>();

  constructor(private readonly project: ProjectCode) {}

  get all(): Suspect[] {
    return [...this.#byFile.values()].flat();
  }

  /** Returns the suspects that overlap these lines. Tests and unreadable files have none. */
  async within(path: string, first = 1, last = Infinity): Promise<Suspect[]> {
    if (!this.#byFile.has(path)) this.#byFile.set(path, await this.#divide(path));
    return this.#byFile.get(path)?.filter(({ lines }) => lines[0] <= last && first <= lines[1]) ?? [];
  }

  async #divide(path: string): Promise<Suspect[]> {
    const text = isTestCode(path) ? undefined : this.project.text(path);
    if (!text) return [];
    const all = linesOf(text);
    const definitions = (await this.project.outline(path))?.definitions ?? [];
    // Detection restarts at each definition, so stray quotes cannot turn the rest of the file into a docstring.
    const starts = [...new Set([1, ...definitions.map(({ first }) => first)])];
    const isComment = starts.flatMap((first, index) =>
      commentLines(all.slice(first - 1, (starts[index + 1] ?? Infinity) - 1))
    );
    const suspects: Suspect[] = [];
    const add = (lines: LineRange, definition: Definition | undefined): void => {
      const own = all.slice(lines[0] - 1, lines[1]);
      const code = own.filter((_, index) => !isComment[lines[0] - 1 + index]).join("\n");
      if (!/\w/.test(code) || isTestCode(path, definition)) return;
      suspects.push({ path, lines, definition, text: own.join("\n"), code, signals: {}, focus: new Map() });
    };
    const divide = ([from, to]: LineRange, members: readonly Definition[], owner?: Definition): void => {
      for (const member of members) {
        if (member.first < from) continue;
        for (const piece of piecesOf(all, [from, member.first - 1], PIECE_LINES)) add(piece, owner);
        const hasMethods = member.kind !== "function" && member.children.some(({ kind }) => kind !== "variable");
        if (hasMethods || member.end - member.start > WHOLE_LENGTH) {
          divide([member.first, member.last], member.children.filter(standsAlone), member);
        } else add([member.first, member.last], member);
        from = member.last + 1;
      }
      for (const piece of piecesOf(all, [from, to], PIECE_LINES)) add(piece, owner);
    };
    divide([1, all.length], definitions.filter(({ parent }) => !parent));
    return suspects;
  }
}

/** A one-line field is grouped with its neighbors. */
function standsAlone({ kind, first, last }: Definition): boolean {
  return kind !== "variable" || last > first;
}

/** Keeps the strongest evidence of each kind. */
export function note({ signals }: Suspect, signal: Signal, strength: number): void {
  signals[signal] = Math.max(signals[signal] ?? 0, strength);
}

export function noteLine({ focus }: Suspect, line: number, strength: number): void {
  focus.set(line, (focus.get(line) ?? 0) + strength);
}
