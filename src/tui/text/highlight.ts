import type { createLowlight } from "lowlight";
import { type Role, type Span, span } from "./row.ts";

type Engine = ReturnType<typeof createLowlight>;
type Node = ReturnType<Engine["highlight"]>["children"][number];

const ROLES: readonly [RegExp, Role][] = [
  [/comment|quote|meta/, "dim"],
  [/keyword|selector-tag|tag|section/, "keyword"],
  [/string|regexp/, "string"],
  [/addition/, "good"],
  [/deletion/, "bad"],
  [/number|literal|symbol/, "number"],
  [/title|built_in|type|attr|name/, "name"],
];
/** Longer code would hold up a frame. */
const MAX_CHARACTERS = 20_000;

const GUESS = { among: ["javascript", "python", "go", "rust", "json"], characters: 400, relevance: 2 };

/** Highlights code. Grammars load on first use, and `onReady` is called when the code can be redrawn. */
export class Highlighter {
  #engine: Engine | undefined;
  #loading: Promise<void> | undefined;

  constructor(private readonly onReady: () => void) {}

  spans(code: string, language: string): Span[] {
    this.#loading ??= this.#load();
    const engine = code.length <= MAX_CHARACTERS ? this.#engine : undefined;
    const tree = language
      ? engine?.registered(language) && engine.highlight(language, code)
      : engine && guessed(engine, code);
    return tree ? tree.children.flatMap((node) => spansOf(node)) : [span(code)];
  }

  async #load(): Promise<void> {
    const { common, createLowlight } = await import("lowlight");
    this.#engine = createLowlight(common);
    this.onReady();
  }
}

/** Small models seldom name the language. */
function guessed(engine: Engine, code: string): ReturnType<Engine["highlight"]> | undefined {
  const sample = code.slice(0, GUESS.characters);
  const { language, relevance = 0 } = engine.highlightAuto(sample, { subset: GUESS.among }).data ?? {};
  return language && relevance >= GUESS.relevance ? engine.highlight(language, code) : undefined;
}

function spansOf(node: Node, inherited?: Role): Span[] {
  if (node.type === "text") return [span(node.value, { role: inherited })];
  if (node.type !== "element") return [];
  const kind = String(node.properties.className);
  const role = /subst/.test(kind) ? undefined : ROLES.find(([pattern]) => pattern.test(kind))?.[1] ?? inherited;
  return node.children.flatMap((child) => spansOf(child, role));
}
