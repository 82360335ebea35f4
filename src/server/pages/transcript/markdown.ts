import { html } from "hono/html";
import { Marked } from "marked";
import { printable } from "../../../util/text.ts";

/** Past this, some texts take the parser long enough to hold up every session of the server. */
const MAX_CHARS = 20_000;

const markdown = new Marked({
  breaks: true,
  // What a model writes is never markup, and never makes the browser fetch anything.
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

/** Markup that is safe to put in a page. */
export function renderMarkdown(text: string): string {
  const plain = (): string => String(html`<p class="plain">${printable(text)}</p>`);
  try {
    return text.length > MAX_CHARS ? plain() : markdown.parse(printable(text), { async: false });
  } catch {
    // It is nested deeper than the stack.
    return plain();
  }
}
