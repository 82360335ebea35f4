import { WITHOUT_EXTENSION } from "../../code/file_names.ts";
import { languageOf } from "../../code/language.ts";
import { extname } from "../../platform/paths.ts";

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
