import { languageOf } from "../../code/language.ts";
import { extname } from "../../platform/paths.ts";

/** Extensions of text files that kolk has no grammar for. */
const OTHER_EXTENSION =
  /\.(?:jsonc?|md|mdx|rst|txt|csv|tsv|html?|xml|svg|ini|cfg|conf|env|properties|sql|s[ac]ss|less|vue|svelte|kts?|swift|lua|dart|exs?|pl|r|scala|zig|tf|proto|graphql|gradle|cmake|mk|mod|ps1|bat|zsh|tex)$/i;
const WITHOUT_EXTENSION = /^(?:Makefile|Dockerfile|LICENSE|README|CODEOWNERS|Justfile|Procfile|\.[\w.-]+)$/;

/** What models write after a fence, where that is not the file's extension or language. */
const LABELS: Record<string, string> = {
  bash: "shell",
  sh: "shell",
  zsh: "shell",
  console: "shell",
  js: "javascript",
  jsx: "javascript",
  ts: "javascript",
  tsx: "javascript",
  typescript: "javascript",
  c: "cpp",
  cs: "csharp",
  golang: "go",
  python3: "python",
  yml: "yaml",
  jsonc: "json",
  markdown: "md",
  kotlin: "kt",
};
const NO_LANGUAGE = ["", "text", "txt", "plaintext", "plain"];

/** Whether a word is spelled like a file. `user.name` and `@pytest.fixture` have a dot too, and `Node.js` is a name. */
export function isFileName(word: string): boolean {
  if (!/^[\p{L}\p{N}_@.~/()[\]+-]+$/u.test(word) || /^\/\/|^\.+$|^(?:Node|Vue|Next)\.js$/.test(word)) return false;
  const name = word.slice(word.lastIndexOf("/") + 1);
  return languageOf(name) !== undefined || OTHER_EXTENSION.test(name) || WITHOUT_EXTENSION.test(name) ||
    (word.includes("/") && /\.\w+$/.test(name));
}

/** Whether a block with this label after its fence could be a part of this file. */
export function suitsLabel(path: string, label: string): boolean {
  const extension = extname(path).slice(1).toLowerCase();
  if (NO_LANGUAGE.includes(label)) return true;
  if (!extension) return !isShell(label) || !WITHOUT_EXTENSION.test(path.slice(path.lastIndexOf("/") + 1));
  return [extension, languageOf(path) ?? ""].some((own) => familyOf(own) === familyOf(label));
}

export function isShell(label: string): boolean {
  return familyOf(label) === "shell";
}

/** Whether a path is the one that was written, perhaps without its first folders or in another letter case. */
export function isNamed(path: string, written: string): boolean {
  const [own, other] = [`/${path}`.toLowerCase(), `/${written}`.toLowerCase()];
  return own.endsWith(other) || (written.startsWith("/") && other.endsWith(own));
}

function familyOf(label: string): string {
  return Object.hasOwn(LABELS, label) ? LABELS[label] ?? label : label;
}
