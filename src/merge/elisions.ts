// Handles elisions: placeholders such as "... rest unchanged" that stand for code that a block leaves out.
import { isPlaceholder } from "../tools/edits/placeholder.ts";
import { indentAt } from "./indentation.ts";
import { descendantsOf, type Format, holds, type ParsedSource, type Span } from "./members.ts";

const MAX_REMARKS = 200;

/** Finds the elisions that fill a line or a one-line body. */
export function elisionsIn(code: string, text: string, format?: Format): Span[] {
  const own = new Set(text.split("\n").map((line) => line.trim()));
  const elisions: Span[] = [];
  for (const { 0: whole, index } of code.matchAll(/\S.*/g)) {
    const line = whole.trimEnd();
    const isEllipsis = /^(?:\.\.\.|…)[,;]?$/.test(line);
    if (line.length > 300 || (own.has(line) && !isEllipsis)) continue;
    // In Markdown, `#` starts a heading and `[` a link.
    const isProse = format === "markdown" && /^#|^\[.*\]\(/.test(line);
    if (isEllipsis || (!isProse && isElision(line))) {
      elisions.push({ start: index, end: index + line.length });
    } else if (format && format !== "markdown" && format !== "lines") {
      const inline =
        /(?<=[{[]\s*)(?:\.\.\.|\/\*[^*]*\*\/)(?=\s*[}\]][,;)]*$)|(?<=(?:\)|^class \w+|-> .*): +)(?:\.\.\.|pass +#).*$/
          .exec(line);
      const isInline = inline && (/^\.\.\.(?: *#.*)?$/.test(inline[0]) || isElision(inline[0]));
      if (isInline) elisions.push({ start: index + inline.index, end: index + inline.index + inline[0].length });
    }
  }
  return elisions;
}

/** Returns the whole line must be the elision: code with an elision in it is still code. */
function isElision(line: string): boolean {
  const text = line.replace(/^(?:pass|\.\.\.)\s+(?=#)/, "");
  const isCodeLike = /^[([]|^\.\.\.\S/.test(text) && /[=;,{]$|\w[.(]\w|["'`]/.test(text);
  const hasCodeAround = /\/\*/.test(text) && !/^(?:\{?\/\*|\/\/)/.test(text);
  return !isCodeLike && !hasCodeAround && isPlaceholder(text);
}

/** Replaces elisions with spaces, so that offsets are preserved. An otherwise empty Python body becomes `...`. */
export function withoutElisions(code: string, elisions: readonly Span[], format: Format): string {
  let [blanked, copied] = ["", 0];
  for (const { start, end } of elisions) {
    blanked += code.slice(copied, start) + " ".repeat(end - start);
    copied = end;
  }
  blanked += code.slice(copied);
  // The methods of a Java enum have to follow a semicolon, which is left out with the constants.
  if (format === "java") return blanked.replace(/(\benum \w+[^{]{0,200}\{\n) (?=\s*(?:@\w+\s+)*[a-z]\w* )/, "$1;");
  if (format !== "python") return blanked;
  for (const { start, end } of elisions.slice(0, MAX_REMARKS)) {
    const colon = blanked.slice(0, start).trimEnd().length - 1;
    if (blanked[colon] !== ":" || end - start < 3) continue;
    const outer = indentAt(blanked, colon);
    const next = /^([ \t]*)[^\s#]/m.exec(blanked.slice(end).replace(/.*/, ""))?.[1] ?? "";
    const filler = indentAt(code, start).length > outer.length || !code.slice(colon, start).includes("\n");
    if (filler && next.length <= outer.length) blanked = `${blanked.slice(0, start)}...${blanked.slice(start + 3)}`;
  }
  return blanked;
}

/** Python has no closing bracket, so an elision at the end of a body belongs to it by its indentation alone. */
export function includeElidedBodies(source: ParsedSource): void {
  const { text, elisions } = source;
  for (const member of descendantsOf(source.root).filter(({ kind }) => kind === "function" || kind === "class")) {
    member.members = member.members.filter((one) => !elisions.some((elision) => holds(elision, one)));
    for (const elision of elisions) {
      if (elision.end <= member.end || text.slice(member.end, elision.start).trim()) continue;
      const isDeeper = indentAt(text, elision.start).length > indentAt(text, member.start).length;
      if (isDeeper || elision.start < member.end) member.end = member.tail = elision.end;
    }
  }
}

export function hasElision({ elisions }: ParsedSource, start: number, end: number): boolean {
  return elisions.some((elision) => holds({ start, end }, elision));
}
