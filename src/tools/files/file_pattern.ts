import { fromPattern } from "../../platform/paths.ts";

export interface FilePattern {
  /** The literal folders at the start. The search begins there, so that path must be permitted. */
  base: string;
  pattern: string;
  anyDepth: boolean;
}

export function splitPattern(written: string): FilePattern {
  const whole = fromPattern(written);
  const [, base = "", rest = ""] = /^((?:[^*?[{!(/]*\/)*)(.*)$/s.exec(whole) ?? [];
  return { base: base || ".", pattern: rest || "**", anyDepth: !whole.includes("/") };
}

/** Returns the literal suffix of every match, such as `.test.ts` for `*.test.ts`. It may be empty. */
export function endingOf({ pattern }: FilePattern): string {
  return /^!|\|/.test(pattern) ? "" : /(?<![\w.-])[\w.-]*$/.exec(pattern)?.[0] ?? "";
}
