// A terminal reports a dragged file as a paste of its path.
import { basename, isAbsolute } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { imageTypeOf, MAX_IMAGE_BYTES } from "../../util/images.ts";
import { formatSize } from "../../util/text.ts";
import type { Draft } from "./draft.ts";

const MAX_PASTE_LENGTH = 8000;
/** Terminals quote a path, or escape its spaces. */
const QUOTED_WORD = /(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+/g;

/** Returns the paths in a paste, if it consists only of the absolute paths of files. */
export function droppedFiles(pasted: string): string[] | undefined {
  const text = pasted.trim();
  if (text.length > MAX_PASTE_LENGTH || !/^['"]?(?:\/|file:\/\/|[a-z]:[\\/])/i.test(text)) return undefined;
  const unquoted = (word: string): string =>
    word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, (_, ...parts) => parts.slice(0, 3).join(""));
  const fromUrl = (word: string): string =>
    word.startsWith("file://") && tryOrUndefined(() => decodeURIComponent(new URL(word).pathname)) || word;
  const isFile = (path: string): boolean => isAbsolute(path) && !!tryOrUndefined(() => Deno.statSync(path).isFile);
  return [[text], text.match(QUOTED_WORD)?.map(unquoted) ?? [text]].map((words) => words.map(fromUrl))
    .find((paths) => paths.every(isFile));
}

/** An image is attached, and any other file becomes a mention. */
export function insertFile(draft: Draft, path: string): void {
  const bytes = /\.(?:png|jpe?g|gif|webp)$/i.test(path) ? tryOrUndefined(() => Deno.readFileSync(path)) : undefined;
  if (bytes && imageTypeOf(bytes)) insertImage(draft, basename(path), bytes);
  else draft.insert(/\s/.test(path) ? `@"${path}" ` : `@${path} `);
}

export function insertImage(draft: Draft, name: string, bytes: Uint8Array): void {
  if (bytes.length > MAX_IMAGE_BYTES) {
    throw new KolkError(`The image is over ${formatSize(MAX_IMAGE_BYTES)}. Resize it.`);
  }
  draft.attach(name, bytes.toBase64());
}
