import type { Scrub } from "../../safety/scrubber.ts";
import { imageTypeOf, MAGIC_BYTES, MAX_IMAGE_BYTES } from "../../util/images.ts";
import { formatSize } from "../../util/text.ts";
import type { ToolOutput } from "../tool.ts";
import { tryFile } from "./file_info.ts";
import { type PageRequest, readPage } from "./read_page.ts";
import { MAX_WRITTEN_BYTES } from "./seen_files.ts";

export function isNotebook(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

/** Reads an image, some cells of a notebook, or a page of text. `next` is the line or cell after those. */
export async function readFile(
  path: string,
  page: PageRequest,
  scrub: Scrub,
  signal: AbortSignal,
): Promise<Pick<ToolOutput, "text" | "images"> & { next?: number }> {
  const { shown, size } = page;
  const whole = (): Uint8Array => tryFile(`read ${shown}`, () => Deno.readFileSync(path));
  using file = tryFile(`read ${shown}`, () => Deno.openSync(path));
  const type = size > MAGIC_BYTES ? imageTypeIn(file) : undefined;
  if (type) {
    const text = `${shown} is an image of ${formatSize(size)}`;
    return size > MAX_IMAGE_BYTES
      ? { text: `${text}, and over ${formatSize(MAX_IMAGE_BYTES)} is not shown. Read a smaller copy.` }
      : { text: `${text}.`, images: [{ type, base64: whole().toBase64() }] };
  }
  if (isNotebook(path) && size <= MAX_WRITTEN_BYTES) {
    const { parseNotebook, readCells } = await import("../notebooks/notebook.ts");
    const notebook = parseNotebook(new TextDecoder().decode(whole()));
    if (notebook) return readCells(notebook, page, scrub);
  }
  return await readPage(file, page, scrub, signal);
}

/** Text may start with the same letters as an image, but has no NUL byte. */
function imageTypeIn(file: Deno.FsFile): string | undefined {
  const start = new Uint8Array(64);
  const read = file.readSync(start) ?? 0;
  file.seekSync(0, Deno.SeekMode.Start);
  return start.subarray(0, read).includes(0) || start[0] === 0xff ? imageTypeOf(start) : undefined;
}
