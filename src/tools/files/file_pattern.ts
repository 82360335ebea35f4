export interface FilePattern {
  /** The plain folders in front. They say where to look, and so what must be permitted. */
  base: string;
  pattern: string;
  anyDepth: boolean;
}

export function splitPattern(whole: string): FilePattern {
  const [, base = "", rest = ""] = /^((?:[^*?[{!(/]*\/)*)(.*)$/s.exec(whole) ?? [];
  return { base: base || ".", pattern: rest || "**", anyDepth: !whole.includes("/") };
}
