import { LineScrubber, type Scrub } from "../../safety/scrubber.ts";
import { formatSize, wholeCharacters } from "../../util/text.ts";
import { sleep } from "../../util/time.ts";
import { LineBudget, NOTE_BYTES } from "../output.ts";
import { encodingOf } from "./encodings.ts";
import { binaryKind } from "./file_info.ts";
import { hasOnlyCr } from "./line_endings.ts";

const CHUNK_BYTES = 65_536;
const CHUNKS_BETWEEN_PAUSES = 64;
const MAX_LINE_LENGTH = 2000;
/** Past this size the lines after the page are not counted. */
const COUNTED_BYTES = 8_000_000;

export interface PageRequest {
  shown: string;
  size: number;
  /** The first line, counted from one. */
  offset: number;
  limit: number;
  outputLimit: number;
}

/** Reads one page with line numbers, and returns the `next` line if there is one. Only one chunk is held in memory. */
export async function readPage(
  file: Deno.FsFile,
  request: PageRequest,
  scrub: Scrub,
  signal: AbortSignal,
): Promise<{ text: string; next?: number }> {
  const { shown, size, offset, limit, outputLimit } = request;
  const longest = Math.min(MAX_LINE_LENGTH, Math.floor((outputLimit - NOTE_BYTES) / 2));
  const page = new LineBudget(outputLimit);
  let decoder = new TextDecoder();
  const buffer = new Uint8Array(Math.min(CHUNK_BYTES, size || CHUNK_BYTES));
  let count = 0;
  let more = false;
  const take = (line: string): void => {
    if (++count < offset || more) return;
    const text = line.length > longest
      ? `${wholeCharacters(line.slice(0, longest))} [… line cut; grep or bash shows the rest]`
      : line.replace(/\r$/, "");
    more = page.lines.length >= limit || !page.add(`${count}\t${text}`);
  };
  // Lines are masked before they are cut, and those before the page tell whether it starts inside a private key.
  const stream = new LineScrubber(scrub);
  const takeAll = (lines: string[]): void => {
    const first = Math.max(0, offset - 1 - count);
    const last = more ? first : first + limit - page.lines.length;
    stream.skip(lines.slice(0, first));
    [...lines.slice(0, first), ...stream.take(lines.slice(first, last)), ...lines.slice(last)].forEach(take);
  };

  let partial = "";
  let counted = true;
  let lineBreak: string | RegExp = "\n";
  for (let chunks = 0, read = file.readSync(buffer); read !== null; read = file.readSync(buffer)) {
    const bytes = buffer.subarray(0, read);
    if (chunks === 0) decoder = new TextDecoder(encodingOf(bytes));
    const kind = chunks === 0 && decoder.encoding === "utf-8" ? binaryKind(bytes) : undefined;
    if (kind) return { text: `${shown} is a binary file of ${formatSize(size)} (${kind}), so it is not shown.` };
    const text = decoder.decode(bytes, { stream: true });
    if (chunks === 0 && hasOnlyCr(text)) lineBreak = /\r\n?|\n/;
    const lines = (partial + text).split(lineBreak);
    partial = (lines.pop() ?? "").slice(0, CHUNK_BYTES);
    takeAll(lines);
    counted = !more || size <= COUNTED_BYTES;
    if (!counted) break;
    if (++chunks % CHUNKS_BETWEEN_PAUSES === 0) await sleep(0, signal);
  }
  partial += decoder.decode();
  if (partial) takeAll([partial]);

  if (!page.lines.length) {
    return { text: count ? `${shown} has only ${count} lines. Use a smaller offset.` : `${shown} is empty.` };
  }
  const text = page.lines.join("\n");
  const next = offset + page.lines.length;
  const total = counted ? count : `a file of ${formatSize(size)}`;
  const notes = (more ? `\n[Lines ${offset}-${next - 1} of ${total}. For more, read with offset ${next}.]` : "") +
    (text.includes("\ufffd") ? "\n[\ufffd may stand for bytes that are not UTF-8.]" : "");
  return { text: text + notes, next: more ? next : undefined };
}
