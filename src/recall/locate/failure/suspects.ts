import { ancestorsOf, type Definition, definitionAt } from "../../../code/model.ts";
import type { ProjectCode } from "../project_code.ts";
import type { Lines } from "../ranking.ts";
import { isTestCode } from "./failed_tests.ts";

export type Signal =
  | "frame"
  | "route"
  | "executed"
  | "ochiai"
  | "late"
  | "data"
  | "name"
  | "file"
  | "words"
  | "request"
  | "size";

/** A place that the failure points to, with the evidence against it. */
export interface Suspect {
  path: string;
  lines: Lines;
  definition: Definition | undefined;
  text: string;
  /** Each from 0 to 1. */
  signals: Partial<Record<Signal, number>>;
  /** How suspicious single lines are. */
  focus: Map<number, number>;
  /** The definition through which the test reaches it. */
  via?: string;
}

/** A function up to this long is one place, with the functions nested in it. */
const WHOLE_LINES = 60;
const LOOSE_LINES = 4;

/** Gathers evidence about lines by the places that hold them. */
export class Suspects {
  readonly #byPlace = new Map<string, Suspect>();

  constructor(private readonly project: ProjectCode) {}

  get all(): Suspect[] {
    return [...this.#byPlace.values()];
  }

  /** Undefined for a line of a test, and for one that may not be read. */
  async at(path: string, line: number): Promise<Suspect | undefined> {
    const text = isTestCode(path) ? undefined : this.project.text(path);
    if (!text) return undefined;
    const outline = await this.project.outline(path);
    const inner = outline && definitionAt(outline, line);
    if (isTestCode(path, inner)) return undefined;
    const isWhole = ({ kind, first, last }: Definition): boolean =>
      kind !== "class" && kind !== "module" && last - first < WHOLE_LINES;
    const definition = inner && (ancestorsOf(inner).find(isWhole) ?? inner);
    return this.#byPlace.getOrInsertComputed(`${path}:${definition ? definition.first : `near ${line >> 3}`}`, () => {
      const all = text.split("\n");
      const lines: Lines = definition
        ? [definition.first, definition.last]
        : [Math.max(1, Math.min(all.length, line) - LOOSE_LINES), Math.min(all.length, line + 2 * LOOSE_LINES)];
      return {
        path,
        lines,
        definition,
        text: all.slice(lines[0] - 1, lines[1]).join("\n"),
        signals: {},
        focus: new Map(),
      };
    });
  }
}

/** Keeps the strongest evidence of each kind. */
export function note({ signals }: Suspect, signal: Signal, strength: number): void {
  signals[signal] = Math.max(signals[signal] ?? 0, strength);
}

export function noteLine({ focus }: Suspect, line: number, strength: number): void {
  focus.set(line, (focus.get(line) ?? 0) + strength);
}
