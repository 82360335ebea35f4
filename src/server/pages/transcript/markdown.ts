import { html } from "hono/html";
import { Marked } from "marked";
import { tryOrUndefined } from "../../../util/attempt.ts";
import { printable } from "../../../util/text.ts";

/** Longer texts can keep the parser busy long enough to stall every session on the server. */
const MAX_CHARS = 20_000;

const markdown = new Marked({
  breaks: true,
  // Model output is never treated as HTML, and never makes the browser fetch anything.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    image: ({ raw }) => String(html`${raw}`),
    checkbox: ({ checked }) => checked ? "☑ " : "☐ ",
    link({ href, raw, tokens }): string {
      if (!/^https?:\/\//i.test(href)) return String(html`${raw}`);
      return `<a href="${html`${href}`}" target="_blank" rel="noreferrer">${this.parser.parseInline(tokens)}</a>`;
    },
  },
});

export function renderMarkdown(text: string): string {
  const plain = (): string => String(html`<p class="plain">${printable(text)}</p>`);
  try {
    return text.length > MAX_CHARS ? plain() : markdown.parse(printable(text), { async: false });
  } catch {
    // Deep nesting overflowed the stack.
    return plain();
  }
}

/** Returns the length of the blocks at the start of unfinished Markdown that further text cannot change. */
export function settledLength(text: string): number {
  const blocks = text.length > MAX_CHARS ? [] : tryOrUndefined(() => markdown.lexer(text)) ?? [];
  // The last block may yet turn out to continue the one before it, as a list item or a table's second row does.
  const open = blocks.flatMap(({ type }, index) => type === "space" ? [] : [index]).at(-2) ?? 0;
  const settled = blocks.slice(0, open).map(({ raw }) => raw).join("");
  return text.startsWith(settled) ? settled.length : 0;
}
