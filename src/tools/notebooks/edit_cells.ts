// Changes a notebook's cells in place, so that the rest of its JSON keeps its bytes.
import { applyEdits, type JSONPath, modify } from "jsonc-parser";
import { KolkError } from "../../protocol/errors.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { randomId } from "../../util/ids.ts";
import { plural } from "../../util/text.ts";
import { type Edit, editMaskedText } from "../edits/edit_text.ts";
import { findSplices } from "../edits/match.ts";
import { refusePlaceholder } from "../edits/placeholder.ts";
import { usualEnding } from "../files/line_endings.ts";
import { type Notebook, parseNotebook, sourceOf } from "./notebook.ts";

export interface CellChange {
  action: "replace" | "insert" | "delete";
  cell: number;
  source?: string;
  type?: "code" | "markdown";
}

interface Changed {
  text: string;
  report: string;
}

/** Cells have ids from this version of the format on. */
const MINOR_WITH_IDS = 5;

/** Applies an edit to the cell that has its old text. Text that is in no cell, such as metadata, is edited as JSON. */
export function editNotebook(text: string, edit: Edit, shown: string, tolerant: boolean, scrub: Scrub): Changed {
  const notebook = parseNotebook(text);
  const sources = notebook?.cells.map(sourceOf) ?? [];
  const cellsWhere = (has: (source: string) => boolean): number[] =>
    sources.flatMap((source, index) => has(source) || has(scrub(source)) ? index : []);
  const exact = cellsWhere((source) => source.includes(edit.old));
  const found = exact.length || !tolerant
    ? exact
    : cellsWhere((source) => findSplices(source, edit.old, edit.new).length > 0);
  const numbers = found.map((index) => index + 1).join(", ");
  if (found.length > 1 && !edit.replace_all) {
    throw new KolkError(
      `old is in cells ${numbers} of ${shown}, so nothing changed. Add the lines around it to make it unique, or set replace_all.`,
    );
  }
  if (found.length) {
    const edited = found.reduce((json, index) => {
      const source = editMaskedText(sources[index]!, edit, `cell ${index + 1} of ${shown}`, tolerant, scrub).text;
      return set(json, ["cells", index, "source"], linesOf(source));
    }, text);
    return { text: edited, report: `Edited ${found.length > 1 ? "cells" : "cell"} ${numbers} of ${shown}.` };
  }
  if (notebook && !text.includes(edit.old)) {
    throw new KolkError(`old is in no cell of ${shown}, so nothing changed. Read it, and copy the text from one cell.`);
  }
  const edited = editMaskedText(text, edit, shown, tolerant, scrub);
  if (!notebook || parseNotebook(edited.text)) return edited;
  throw new KolkError(
    `${shown} would no longer be a valid notebook, so nothing changed. Edit the text of a cell instead.`,
  );
}

export function changeCell(text: string, change: CellChange, shown: string, tolerant: boolean): Changed {
  const { action, cell, source, type } = change;
  const notebook = parseNotebook(text);
  if (!notebook) throw new KolkError(`${shown} is not a valid notebook, so nothing changed. Use edit or write.`);
  const { length } = notebook.cells;
  if (cell > length + Number(action === "insert")) {
    throw new KolkError(`${shown} has ${plural(length, "cell")}, so nothing changed. They are numbered from 1.`);
  }
  const path = ["cells", cell - 1];
  if (action === "delete") return { text: set(text, path, undefined), report: `Deleted cell ${cell} of ${shown}.` };
  if (source === undefined) throw new KolkError("This action needs source. Call it again with source.");
  if (action === "insert") {
    const inserted = set(text, path, newCell(notebook, type ?? "code", source), true);
    return { text: inserted, report: `Inserted cell ${cell} into ${shown}.` };
  }
  if (tolerant) refusePlaceholder(sourceOf(notebook.cells[cell - 1]!), source);
  const replaced = type && type !== notebook.cells[cell - 1]?.cell_type
    ? set(text, path, newCell(notebook, type, source))
    : set(text, [...path, "source"], linesOf(source));
  return { text: replaced, report: `Replaced cell ${cell} of ${shown}.` };
}

/** The keys are sorted, as Jupyter saves them. */
function newCell({ nbformat_minor = 0 }: Notebook, type: string, source: string): object {
  return {
    cell_type: type,
    ...type === "code" && { execution_count: null },
    ...nbformat_minor >= MINOR_WITH_IDS && { id: randomId(8) },
    metadata: {},
    ...type === "code" && { outputs: [] },
    source: linesOf(source),
  };
}

function linesOf(source: string): string[] {
  return source.split(/(?<=\n)/).filter(Boolean);
}

function set(json: string, path: JSONPath, value: unknown, isArrayInsertion = false): string {
  const indent = /^\{\r?\n([ \t]+)/.exec(json)?.[1];
  const formattingOptions = indent
    ? { tabSize: indent.length, insertSpaces: indent[0] === " ", eol: usualEnding(json) }
    : undefined;
  return applyEdits(json, modify(json, path, value, { formattingOptions, isArrayInsertion }));
}
