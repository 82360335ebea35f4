import { Lexer, type MarkedToken } from "marked";
import { type Member, newMember, ParsedSource, type Span } from "../members.ts";

/** The lexer can take quadratic time in the length of a paragraph. */
const MAX_PARAGRAPH_LENGTH = 20_000;

/** A section is a module that is named by its heading. Its paragraphs and list items are items. */
export function readMarkdown(text: string): ParsedSource | undefined {
  if (text.split("\n\n").some(({ length }) => length > MAX_PARAGRAPH_LENGTH)) return undefined;
  const source = new ParsedSource("markdown", text);
  const open: { section: Member; depth: number }[] = [];
  let offset = 0;
  const spanOf = (raw: string): Span => {
    const start = Math.max(offset, text.indexOf(raw.trim(), offset));
    offset = start + raw.trim().length;
    return { start, end: offset };
  };
  const add = (member: Member): void => {
    member.parent = open.at(-1)?.section ?? source.root;
    member.parent.members.push(member);
    for (const { section } of open) {
      Object.assign(section, { end: member.end, tail: member.end, list: { ...section.list, end: member.end } });
    }
  };
  // Front matter would be read as a rule and a heading.
  const matter = /^---\n[^]*?\n---$/my.exec(text)?.[0];
  if (matter) add(newMember(source, "item", spanOf(matter), { type: "front matter", spacing: 1 }));
  for (const token of new Lexer().blockTokens(text.slice(offset)) as MarkedToken[]) {
    if (token.type === "heading") {
      while (token.depth <= (open.at(-1)?.depth ?? 0)) open.pop();
      const span = spanOf(token.raw);
      const list = { start: span.end, end: span.end };
      const type = `h${token.depth}`;
      const section = newMember(source, "module", span, { type, name: token.text, list, spacing: 1 });
      add(section);
      open.push({ section, depth: token.depth });
    } else if (token.type === "list") {
      for (const { raw } of token.items) add(newMember(source, "item", spanOf(raw), { type: "list item" }));
    } else if (token.raw.trim()) add(newMember(source, "item", spanOf(token.raw), { type: token.type, spacing: 1 }));
  }
  return source;
}
