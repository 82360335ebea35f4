import type { Node } from "web-tree-sitter";
import type { Definition, Import, Outline, Range } from "./definitions.ts";
import type { Declared, Syntax } from "./languages/syntax.ts";

const MAX_SIGNATURE_LENGTH = 300;

export function outlineOf(root: Node, text: string, syntax: Syntax): Outline {
  const definitions: Definition[] = [];
  const imports: Import[] = [];
  const open: Definition[] = [];
  const types = [...new Set([...Object.keys(syntax.definitions), ...Object.keys(syntax.imports)])];
  for (const node of types.length ? root.descendantsOfType(types) : []) {
    if (!node.isNamed) continue;
    while (node.startIndex >= (open.at(-1)?.end ?? Infinity)) open.pop();
    for (const one of syntax.imports[node.type]?.(node) ?? []) {
      imports.push({ ...one, ...rangeOf(withWrappers(node, syntax), text) });
    }
    const declared = syntax.definitions[node.type]?.(node);
    const parent = open.at(-1);
    const isLocal = declared?.kind === "variable" &&
      (parent?.kind === "function" || parent?.kind === "block");
    if (!declared?.name || isLocal) continue;
    const definition = definitionOf(node, declared, parent, text, syntax);
    parent?.children.push(definition);
    definitions.push(definition);
    open.push(definition);
  }
  return { definitions, imports };
}

/** Some grammars include a node's trailing line break, which this leaves out. */
export function rangeOf(node: Node, text: string): Range {
  const start = node.startIndex;
  let [end, last] = [node.endIndex, node.endPosition.row + 1];
  for (; end > start && /\s/.test(text[end - 1] ?? ""); end--) if (text[end - 1] === "\n") last--;
  return { start, end, first: node.startPosition.row + 1, last };
}

function definitionOf(
  node: Node,
  { kind, name, owner, body: ownBody }: Declared,
  parent: Definition | undefined,
  text: string,
  syntax: Syntax,
): Definition {
  const whole = withWrappers(node, syntax);
  const before = decoratorsBefore(whole, syntax);
  const decorators = [...before, ...decoratorsWithin(whole, node, syntax)].map((one) => rangeOf(one, text));
  const own = rangeOf(whole, text);
  const { start, first } = before[0] ? rangeOf(before[0], text) : own;
  const bodyNode = ownBody ?? node.childForFieldName("body");
  const body = bodyNode ? rangeOf(bodyNode, text) : undefined;
  const headStart = decorators.reduce((at, one) => text.slice(at, one.start).trim() ? at : one.end, start);
  const head = text.slice(headStart, Math.min(body?.start ?? own.end, headStart + 2 * MAX_SIGNATURE_LENGTH));
  return {
    kind,
    name,
    ...owner ? { owner } : {},
    qualifiedName: [parent?.qualifiedName, owner, name].filter(Boolean).join("."),
    signature: head.replace(/\s+/g, " ").trim().slice(0, MAX_SIGNATURE_LENGTH),
    ...own,
    start,
    first,
    decorators,
    comment: commentAbove(before[0] ?? whole, text),
    body,
    parent,
    children: [],
  };
}

/** A wrapper that holds several of a kind, as a Go `const` group does, belongs to none of them. */
function withWrappers(node: Node, syntax: Syntax): Node {
  const { parent } = node;
  if (!parent || !syntax.wrappers.includes(parent.type)) return node;
  const isGroup = parent.children.some(({ type, id }) => type === "(" || (type === node.type && id !== node.id));
  return isGroup ? node : withWrappers(parent, syntax);
}

/** In Rust, and in a TypeScript class, decorators are the siblings of what they decorate. */
function decoratorsBefore(node: Node, syntax: Syntax): Node[] {
  const found: Node[] = [];
  if (!syntax.decorators.length) return found;
  for (let other = node.previousNamedSibling; other; other = other.previousNamedSibling) {
    if (syntax.decorators.includes(other.type)) found.unshift(other);
    else if (!isComment(other)) break;
  }
  return found;
}

function decoratorsWithin(whole: Node, node: Node, syntax: Syntax): Node[] {
  if (!syntax.decorators.length) return [];
  return (whole.id === node.id ? [node] : [whole, node])
    .flatMap(({ namedChildren }) => namedChildren)
    .flatMap((child) => child.type === "modifiers" ? child.namedChildren : child)
    .filter(({ type }) => syntax.decorators.includes(type));
}

function commentAbove(node: Node, text: string): Range | undefined {
  let comment: Range | undefined;
  // In Python and Ruby, a comment above the first statement of a body stands outside that body.
  let other = node.previousSibling ?? node.parent?.previousSibling;
  for (; other && isComment(other); other = other.previousSibling) {
    const range = rangeOf(other, text);
    const startsLine = !text.slice(text.lastIndexOf("\n", range.start) + 1, range.start).trim();
    const touches = range.last + 1 === (comment?.first ?? node.startPosition.row + 1);
    if (!startsLine || !touches || text.startsWith("#!", range.start)) break;
    comment = { ...comment ?? range, start: range.start, first: range.first };
  }
  return comment;
}

export function isComment({ type }: Node): boolean {
  return type.endsWith("comment");
}
