import type { Node, Parser } from "web-tree-sitter";
import { type LanguageName, languageOf } from "./language.ts";
import { SYNTAXES } from "./languages/mod.ts";
import type { Outline, Reference } from "./definitions.ts";
import { outlineOf } from "./outline.ts";

/** Error recovery can take time that grows with the square of a text that is not in the language at all. */
const PARSE_LIMIT_MS = 2000;

/** Reads source text of one language. Each method gives undefined, or nothing, for a text that takes too long. */
export class CodeParser {
  constructor(readonly language: LanguageName, private readonly parser: Parser) {}

  /** Lends out the syntax tree. It lives in WebAssembly memory, so no node may be kept after `use` returns. */
  withTree<T>(text: string, use: (root: Node) => T): T | undefined {
    const deadline = performance.now() + PARSE_LIMIT_MS;
    const tree = this.parser.parse(SYNTAXES[this.language].prepare?.(text) ?? text, null, {
      progressCallback: () => performance.now() > deadline,
    });
    if (!tree) return void this.parser.reset();
    try {
      return use(tree.rootNode);
    } finally {
      tree.delete();
    }
  }

  outline(text: string): Outline {
    return this.withTree(text, (root) => outlineOf(root, text, SYNTAXES[this.language])) ??
      { definitions: [], imports: [] };
  }

  /** Every identifier in the code, in order, those that name a definition included. */
  references(text: string): Reference[] {
    const types = [...SYNTAXES[this.language].identifiers];
    return this.withTree(
      text,
      (root) =>
        (types.length ? root.descendantsOfType(types) : []).map(({ startIndex, endIndex, startPosition }) => (
          { name: text.slice(startIndex, endIndex), start: startIndex, line: startPosition.row + 1 }
        )),
    ) ?? [];
  }
}

/** Undefined for a file in a language that kolk has no grammar for. Only now is tree-sitter loaded. */
export async function parserFor(path: string, text?: string): Promise<CodeParser | undefined> {
  const language = languageOf(path, text);
  return language && new CodeParser(language, await (await import("./grammars.ts")).treeSitterFor(language));
}
