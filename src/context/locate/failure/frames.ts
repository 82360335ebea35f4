import { basename } from "../../../platform/paths.ts";
import type { ProjectCode } from "../project_code.ts";

/** A line of the project that a run's output points to. */
export interface Frame {
  path: string;
  line: number;
  /** How many frames of the project lie between it and the point of failure. */
  depth: number;
}

const MAX_LINE = 500;
const MAX_FRAMES = 200;

/** `a.js:3`, `"a.py", line 3`, `a.ts(3,1)`, `A.java:[3,1]`, `a.cs:line 3`, `a.sh: line 3` and `a.php on line 3`. */
const LOCATION =
  /(?<![^\s"'`([=,<])([^\s"'`()[\]=,<]+\.[A-Za-z]\w{0,4})(?::\[?|\(|(?:",|:| on) ?line )(\d+)|File "([^"]+)", line (\d+)/g;
const DEPENDENCY = /(?:^|\/)(?:node_modules|(?:site|dist)-packages|python3[\d.]*|pkg\/mod|rustc|\.cargo|gems)\//;
/** Where one failure ends and the next begins. */
const BOUNDARY = /^\s*(?:Traceback \(|_{3,} |(?:FAIL|ERROR|not ok|✖|●|--- FAIL|panic|\d+\)):? |---- |={5,})/;
/** The locations under this heading belong to warnings, not to failures. */
const WARNINGS = /^=+ warnings summary/;

/** The project's lines in tracebacks, assertion messages and compile errors, in the order of the output. */
export async function framesIn(project: ProjectCode, lines: readonly string[]): Promise<Frame[]> {
  const byName = Map.groupBy(await project.paths(), (path) => basename(path));
  const stacks: Omit<Frame, "depth">[][] = [[]];
  let inWarnings = false;
  for (const text of lines) {
    if (BOUNDARY.test(text)) {
      stacks.push([]);
      inWarnings = WARNINGS.test(text);
    }
    if (inWarnings || /\bwarning:|Warning: /.test(text.slice(0, MAX_LINE))) continue;
    for (const match of text.slice(0, MAX_LINE).matchAll(LOCATION)) {
      const written = (match[1] ?? match[3] ?? "").replaceAll("\\", "/").replace(/^(?:\.\.?\/)+/, "");
      if (DEPENDENCY.test(written)) continue;
      const path = closest(written, byName.get(basename(written)) ?? [], lines);
      if (path) stacks.at(-1)?.push({ path, line: Number(match[2] ?? match[4]) });
    }
  }
  return stacks.flatMap((stack) => {
    // Python prints the innermost frame last, and everyone else first.
    const isReversed = stack[0]?.path.endsWith(".py");
    return stack.map((frame, index) => ({ ...frame, depth: isReversed ? stack.length - 1 - index : index }));
  }).slice(0, MAX_FRAMES);
}

/** Go and Java print a file's name alone, and the package elsewhere in the output. */
function closest(written: string, namesakes: readonly string[], lines: readonly string[]): string | undefined {
  const within = namesakes.filter((path) => `/${written}`.endsWith(`/${path}`)).sort((a, b) => b.length - a.length);
  if (within[0] && written.includes("/")) return within[0];
  const longer = namesakes.filter((path) => path.endsWith(`/${written}`));
  if (within.length + longer.length < 2) return within[0] ?? longer[0];
  const packages = lines.filter((line) => /^FAIL\s|^\s+at /.test(line)).join("\n").replaceAll(".", "/");
  return longer.find((path) => packages.includes(`/${path.split("/").at(-2)}`)) ?? within[0] ?? longer[0];
}
