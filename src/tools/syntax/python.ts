import type { Problem, Source } from "./checker.ts";
import { feed } from "./program.ts";

// 0x2000 allows `await` at the top level, as notebooks do.
const COMPILE = `
import sys
try:
    compile(sys.stdin.buffer.read().decode(), "<edit>", "exec", 0x2000, True)
except SyntaxError as error:
    print(sys.version_info[1], error.lineno or 0, ascii(error.msg)[1:-1])
`;

/** Syntax by the minor version that brought it. The project may run on a newer Python than the one found. */
const NEWER_SYNTAX: readonly [number, RegExp][] = [
  [10, /^\s*(match .*:|case |with \()|\bas \w+,?$/],
  [11, /^\s*except ?\*|[[,:] ?\*\w/],
  [12, /^\s*(type \w+ ?[[=]|(async def|def|class) \w+\[)/],
  [13, /^\s*(type|async def|def|class) \w+\[.*=/],
  [14, /\b(t|rt|tr)["']|^\s*except\*? [\w.]+,/i],
  [15, /^\s*lazy (import|from) |[[({]\*.* for /],
];

export async function pythonProblem(source: Source): Promise<Problem | undefined> {
  // Isolated and without `site`: no module of the project's or the user's is imported.
  const output = await feed("python3", ["-I", "-S", "-B", "-W", "ignore", "-c", COMPILE], source);
  const [, minor, line, message] = /^(\d+) (\d+) (.+)/.exec(output?.stdout ?? "") ?? [];
  if (!message) return undefined;
  const code = source.text.split("\n")[Number(line) - 1]?.slice(0, 500) ?? "";
  if (mayBeNewer(Number(minor), code, message)) return undefined;
  return { line: Number(line) || undefined, message: message.replace(/\\(['\\])/g, "$1") };
}

function mayBeNewer(minor: number, code: string, message: string): boolean {
  // Since 3.12 a field of an f-string may hold any quote, a backslash or a line break.
  if (minor < 12 && (message.startsWith("f-string") || hasOpenField(code))) return true;
  return NEWER_SYNTAX.some(([since, sign]) => minor < since && sign.test(code));
}

function hasOpenField(code: string): boolean {
  return /\b(?:f|rf|fr)(["'])(?:(?!\1).)*\{(?:(?!\1)[^}])*(?:\1|$)/i.test(code);
}
