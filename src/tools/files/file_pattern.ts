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
