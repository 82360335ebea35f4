import type { Node, Parser } from "web-tree-sitter";
import type { Outline, Reference } from "./definitions.ts";
import { type LanguageName, languageOf } from "./language.ts";
import { SYNTAXES } from "./languages/mod.ts";
import { outlineOf } from "./outline.ts";

/** Error recovery can take quadratic time on text that is not in the language at all. */
const PARSE_LIMIT_MS = 2000;

/** Parses source text of one language. Methods return undefined or an empty result if parsing times out. */
export class CodeParser {
  constructor(readonly language: LanguageName, private readonly parser: Parser) {}

  /** Calls `use` with the syntax tree. The tree lives in WebAssembly memory, so nodes must not outlive the call. */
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

  /** Returns every identifier in order, including those that name a definition. */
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

/** Returns undefined if kolk has no grammar for the file. tree-sitter is loaded on first use. */
export async function parserFor(path: string, text?: string): Promise<CodeParser | undefined> {
  const language = languageOf(path, text);
  return language && new CodeParser(language, await (await import("./grammars.ts")).treeSitterFor(language));
}
