import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { Highlighter } from "./highlight.ts";
import { BLANK, prefixed, type Row, row, type Span, span, type Style } from "./row.ts";
import { tableRows } from "./table.ts";
import { wrap } from "./wrap.ts";

export interface MarkdownOptions {
  width: number;
  highlighter: Pick<Highlighter, "spans">;
}

/** Deeper quotes and lists are shown as they were written. */
const MIN_WIDTH = 12;
const DEEP_QUOTE = /^(?: *>){100}/m;

export function lex(text: string): MarkedToken[] {
  // The lexer recurses. Absurd nesting overflows its stack, and in quotes takes seconds first.
  const tokens = DEEP_QUOTE.test(text)
    ? undefined
    : tryOrUndefined(() => Lexer.lex(text, { gfm: true }) as MarkedToken[]);
  return tokens ?? [{ type: "text", raw: text, text }];
}

/** Code has no frame, so that it can be copied as it is. */
export function blockRows(tokens: readonly Token[], options: MarkdownOptions, spaced = true): Row[] {
  return tokens.map((token) => rowsOf(token as MarkedToken, options)).filter(({ length }) => length)
    .flatMap((rows, index) => index && spaced ? [BLANK, ...rows] : rows);
}

function rowsOf(token: MarkedToken, options: MarkdownOptions): Row[] {
  const { width, highlighter } = options;
  if (width < MIN_WIDTH) return wrap([span(token.raw.trimEnd())], width);
  switch (token.type) {
    case "space":
    case "checkbox":
      return [];
    case "heading":
      return wrap(inline(token.tokens, { bold: true, role: token.depth < 3 ? "accent" : undefined }), width);
    case "code":
      return prefixed(
        wrap(highlighter.spans(token.text, /^[\w+#-]*/.exec(token.lang ?? "")?.[0].toLowerCase() ?? ""), width - 2),
        span("  "),
      );
    case "blockquote":
      return prefixed(blockRows(token.tokens, { ...options, width: width - 2 }), span("│ ", "dim"), span("│ ", "dim"));
    case "list":
      return listRows(token, options);
    case "table": {
      const cells = (all: Tokens.TableCell[]): Span[][] => all.map(({ tokens }) => inline(tokens, {}));
      return tableRows(cells(token.header), token.rows.map(cells), width, token.align.map((side) => side === "right"));
    }
    case "hr":
      return [row(span("─".repeat(Math.min(width, 40)), "dim"))];
    case "paragraph":
    case "text":
      return wrap(token.tokens ? inline(token.tokens, {}) : [span(token.text)], width);
    default:
      return wrap([span(token.raw.trimEnd())], width);
  }
}

function listRows({ items, ordered, start, loose }: Tokens.List, options: MarkdownOptions): Row[] {
  return items.flatMap(({ tokens, task, checked }, index) => {
    const mark = `${ordered ? `${Number(start) + index}.` : "-"} ${task ? checked ? "[x] " : "[ ] " : ""}`;
    const rows = blockRows(tokens, { ...options, width: options.width - mark.length }, loose);
    return [
      ...index && loose ? [BLANK] : [],
      ...prefixed(rows.length ? rows : [BLANK], span(mark, "dim"), undefined, false),
    ];
  });
}

function inline(tokens: readonly Token[], style: Style): Span[] {
  return (tokens as MarkedToken[]).flatMap((token): Span[] => {
    switch (token.type) {
      case "strong":
        // Outside code, `__init__` is still a name.
        return /^__\w+__$/.test(token.raw) ? [span(token.raw, style)] : inline(token.tokens, { ...style, bold: true });
      case "em":
        return inline(token.tokens, { ...style, underline: true });
      case "del":
        return [span(token.raw, { ...style, role: "dim" })];
      case "codespan":
        return [span(token.text, { ...style, role: "code" })];
      case "link": {
        const showsTarget = token.href.replace(/^mailto:|^https?:\/\/(?=www)/, "") === token.text ||
          token.href === token.text;
        return [
          ...inline(token.tokens, { ...style, underline: true }),
          ...showsTarget ? [] : [span(` (${token.href})`, "dim")],
        ];
      }
      case "br":
        return [span("\n")];
      case "checkbox":
        return [];
      case "escape":
        return [span(token.text, style)];
      default:
        return [span(token.raw, style)];
    }
  });
}
