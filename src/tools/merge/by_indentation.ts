import type { Aim } from "./aim.ts";
import { mergeCode } from "./merge_code.ts";
import { mergeJson } from "./merge_json.ts";
import { mergeList, mergeMarkdown, mergeText } from "./merge_prose.ts";

type Merge = (old: string[], lines: string[], aim: Aim) => string[] | undefined;

const MERGES: readonly [RegExp, Merge][] = [
  [/\.(?:md|markdown)$/i, mergeMarkdown],
  [/(?:\.(?:txt|csv|tsv)|ignore|\.gitattributes|CODEOWNERS)$/i, mergeList],
  [/\.(?:rst|html?|xml|svg)$/i, mergeText],
];

/** A file's text, with LF endings, after a block of code is put in. Undefined when the block's place is not plain. */
export function mergeBlock(path: string, text: string, code: string, aim: Aim): string | undefined {
  if (!text.trim()) return `${code}\n`;
  if (/\.jsonc?$/i.test(path)) return mergeJson(text, code, aim);
  const body = text.trimEnd();
  const merge = MERGES.find(([ending]) => ending.test(path))?.[1] ?? mergeCode;
  const merged = merge(body.split("\n"), code.split("\n"), aim);
  return merged && merged.join("\n") + text.slice(body.length);
}
