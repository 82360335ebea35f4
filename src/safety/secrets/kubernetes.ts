import { SECRET, type Span } from "./masks.ts";
import { isPlaceholder, JUDGED_LENGTH } from "./values.ts";

const DOCUMENT = /[^]+?(?:\n---|$)/g;
const IS_SECRET = /^[+ -]{0,8}kind: Secret\s*$/m;
/** The indented lines below `data:`, also behind the signs of a diff. */
const DATA = /^[+-]?( *)(?:data|stringData):[ \t]*\r?\n((?:[+ -]?\1 +\S.*\r?\n?)+)/dgm;
const ENTRY = /^[+-]? +[\w.-]+: +["']?([^\s"'|>#][^\s"']*)/gm;

/** The values in the manifest of a Kubernetes Secret, which can have any file name, or come from kubectl. */
export function findManifestValues(text: string): Span[] {
  if (!text.includes("kind: Secret")) return [];
  const spans: Span[] = [];
  for (const { 0: document, index: offset } of text.matchAll(DOCUMENT)) {
    if (!IS_SECRET.test(document)) continue;
    for (const { 2: entries = "", indices } of document.matchAll(DATA)) {
      for (const { 0: entry, 1: value = "", index } of entries.matchAll(ENTRY)) {
        if (isPlaceholder(value.slice(0, JUDGED_LENGTH)) || value.startsWith("[")) continue;
        const end = offset + (indices?.[2]?.[0] ?? 0) + index + entry.length;
        spans.push({ start: end - value.length, end, label: SECRET });
      }
    }
  }
  return spans;
}
