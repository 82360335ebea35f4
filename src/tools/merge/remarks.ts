import { isPlaceholder } from "../edits/placeholder.ts";

/** A line such as "rest unchanged", which stands for code that was left out. */
export function isRemark(line: string): boolean {
  const text = line.trim();
  return /^\.\.\.,?$/.test(text) || isPlaceholder(text.replace(/^(?:pass|\.\.\.)\s+(?=#)/, ""));
}

/** Between statements, a remark says what a merge does anyway. */
export function withoutRemarks(code: readonly string[], old: readonly string[]): string[] {
  const depth = code.find((line) => line.trim())?.search(/\S/) ?? 0;
  return code.filter((line) => !isRemark(line) || line.search(/\S/) > depth || old.includes(line));
}
