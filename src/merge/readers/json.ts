import { type Node, type ParseError, parseTree } from "jsonc-parser";
import { tryOrUndefined } from "../../util/attempt.ts";
import { adopt, type Member, newMember, ParsedSource } from "../members.ts";

/** Matches the comma and the same-line comment after a value. */
const TAIL = /(\s*,)?(?:[ \t]*\/\/.*)?/y;

export function readJson(text: string): ParsedSource | undefined {
  const source = new ParsedSource("json", text);
  const errors: ParseError[] = [];
  const fill = (member: Member, value: Node | undefined): Member => {
    if (value?.type !== "object" && value?.type !== "array") return member;
    member.list = { start: value.offset + 1, end: value.offset + value.length - 1 };
    return adopt(member, value.children?.map(read) ?? []);
  };
  const read = (node: Node): Member => {
    const [key, value] = node.type === "property" ? node.children ?? [] : [undefined, node];
    const span = { start: node.offset, end: node.offset + node.length };
    TAIL.lastIndex = span.end;
    const [tail = "", comma] = TAIL.exec(text) ?? [];
    const commaAt = comma ? span.end + comma.length - 1 : undefined;
    const layout = { needsComma: true, tail: span.end + tail.length, comma: commaAt };
    return fill(newMember(source, key ? "entry" : "item", span, { name: String(key?.value ?? ""), ...layout }), value);
  };
  // The parser recurses, and overflows the stack on absurd nesting.
  const root = tryOrUndefined(() => fill(source.root, parseTree(text, errors, { allowTrailingComma: true })));
  source.errors = errors.length;
  return root && source;
}
