import { Language, Parser } from "web-tree-sitter";
import runtime from "web-tree-sitter/web-tree-sitter.wasm" with { type: "bytes" };
import type { LanguageName } from "./language.ts";

/** Grammars are imported as bytes, so that the bundler makes each a lazy chunk and every build includes them. */
const GRAMMARS: Record<LanguageName, () => Promise<{ default: Uint8Array }>> = {
  c: () => import("tree-sitter-c/tree-sitter-c.wasm", { with: { type: "bytes" } }),
  cpp: () => import("tree-sitter-cpp/tree-sitter-cpp.wasm", { with: { type: "bytes" } }),
  csharp: () => import("tree-sitter-c-sharp/tree-sitter-c_sharp.wasm", { with: { type: "bytes" } }),
  css: () => import("tree-sitter-css/tree-sitter-css.wasm", { with: { type: "bytes" } }),
  go: () => import("tree-sitter-go/tree-sitter-go.wasm", { with: { type: "bytes" } }),
  java: () => import("tree-sitter-java/tree-sitter-java.wasm", { with: { type: "bytes" } }),
  javascript: () => import("tree-sitter-javascript/tree-sitter-javascript.wasm", { with: { type: "bytes" } }),
  php: () => import("tree-sitter-php/tree-sitter-php.wasm", { with: { type: "bytes" } }),
  python: () => import("tree-sitter-python/tree-sitter-python.wasm", { with: { type: "bytes" } }),
  ruby: () => import("tree-sitter-ruby/tree-sitter-ruby.wasm", { with: { type: "bytes" } }),
  rust: () => import("tree-sitter-rust/tree-sitter-rust.wasm", { with: { type: "bytes" } }),
  shell: () => import("tree-sitter-bash/tree-sitter-bash.wasm", { with: { type: "bytes" } }),
  toml: () => import("@tree-sitter-grammars/tree-sitter-toml/tree-sitter-toml.wasm", { with: { type: "bytes" } }),
  tsx: () => import("tree-sitter-typescript/tree-sitter-tsx.wasm", { with: { type: "bytes" } }),
  typescript: () => import("tree-sitter-typescript/tree-sitter-typescript.wasm", { with: { type: "bytes" } }),
  yaml: () => import("@tree-sitter-grammars/tree-sitter-yaml/tree-sitter-yaml.wasm", { with: { type: "bytes" } }),
};

await Parser.init({ wasmBinary: runtime });

/** A grammar cannot be unloaded, so each is loaded once per process. Parsers keep no state between texts. */
const parsers = new Map<LanguageName, Promise<Parser>>();

export function treeSitterFor(language: LanguageName): Promise<Parser> {
  const parser = parsers.get(language) ?? load(language);
  parsers.set(language, parser);
  return parser;
}

async function load(language: LanguageName): Promise<Parser> {
  const { default: bytes } = await GRAMMARS[language]();
  return new Parser().setLanguage(await Language.load(bytes));
}
