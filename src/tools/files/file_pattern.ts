import { fromPattern } from "../../platform/paths.ts";

export interface FilePattern {
  /** The plain folders in front. They say where to look, and so what must be permitted. */
  base: string;
  pattern: string;
  anyDepth: boolean;
}

export function splitPattern(written: string): FilePattern {
  const whole = fromPattern(written);
  const [, base = "", rest = ""] = /^((?:[^*?[{!(/]*\/)*)(.*)$/s.exec(whole) ?? [];
  return { base: base || ".", pattern: rest || "**", anyDepth: !whole.includes("/") };
}

/** The plain text that every matching path ends in, as `.test.ts` for `*.test.ts`. It may be empty. */
export function endingOf({ pattern }: FilePattern): string {
  return /^!|\|/.test(pattern) ? "" : /(?<![\w.-])[\w.-]*$/.exec(pattern)?.[0] ?? "";
}
