// Reads Jupyter notebooks. Cells are numbered from 1.
import * as z from "zod/mini";
import { plural, stripEscapes } from "../../util/text.ts";
import { parseJson } from "../../util/validate.ts";
import { clip, LineBudget, NOTE_BYTES } from "../output.ts";

const lines = z.union([z.string(), z.array(z.string())]);
const outputSchema = z.object({
  text: z.optional(lines),
  data: z.optional(z.record(z.string(), z.unknown())),
  traceback: z.optional(z.array(z.string())),
});
const cellSchema = z.object({
  cell_type: z.string(),
  source: lines,
  outputs: z.catch(z.optional(z.array(outputSchema)), undefined),
});
const notebookSchema = z.object({ cells: z.array(cellSchema), nbformat_minor: z.optional(z.number()) });

export type Notebook = z.infer<typeof notebookSchema>;
type Cell = z.infer<typeof cellSchema>;

const OUTPUT_BYTES = 1500;

/** Returns undefined if the text is not a notebook. */
export function parseNotebook(text: string): Notebook | undefined {
  return notebookSchema.safeParse(parseJson(text)).data;
}

export function sourceOf({ source }: Cell): string {
  return [source].flat().join("");
}

export interface CellPage {
  shown: string;
  /** The first cell. */
  offset: number;
  limit: number;
  outputLimit: number;
}

/** Shows cells with their output, and returns the `next` cell if there is one. Text is masked before it is cut. */
export function readCells(
  { cells }: Notebook,
  { shown, offset, limit, outputLimit }: CellPage,
  scrub: (text: string) => string,
): { text: string; next?: number } {
  const page = new LineBudget(outputLimit);
  cells.slice(offset - 1, offset - 1 + limit).every((cell, index) => {
    const output = scrub(stripEscapes((cell.outputs ?? []).map(describeOutput).join("\n"))).trimEnd();
    const parts = [`[Cell ${offset + index}, ${cell.cell_type}]`, scrub(sourceOf(cell)).trimEnd()];
    if (output) parts.push("[Output]", clip(output, OUTPUT_BYTES));
    return page.add(clip(parts.join("\n"), outputLimit - NOTE_BYTES));
  });
  if (!page.lines.length) return { text: `${shown} has ${plural(cells.length, "cell")}.` };
  const next = offset + page.lines.length;
  const text = page.lines.join("\n");
  if (next > cells.length) return { text };
  return {
    text: `${text}\n[Cells ${offset}-${next - 1} of ${cells.length}. For more, read with offset ${next}.]`,
    next,
  };
}

function describeOutput({ text, data = {}, traceback }: z.infer<typeof outputSchema>): string {
  const written = traceback?.join("\n") ?? [text ?? lines.safeParse(data["text/plain"]).data ?? []].flat().join("");
  const images = Object.keys(data).filter((type) => type.startsWith("image/")).map((type) => `[${type}]`);
  return [written.trimEnd(), ...images].filter(Boolean).join("\n");
}
