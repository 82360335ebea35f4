import { isTestFile } from "../../../code/test_files.ts";
import { join } from "../../../platform/paths.ts";
import trace from "./scripts/trace.cjs" with { type: "text" };
import v8Lines from "./scripts/v8_lines.cjs" with { type: "text" };
import { joinSet, type Plan, type Tracer } from "./tracer.ts";

const MAX_FRAMES = 10;
/** The call that an assertion checks is often a few lines above it. */
const LINES_ABOVE = 6;

export const node: Tracer = {
  recognises: (command, output) =>
    !/\b(?:deno|bun) test\b|\bdeno task\b/.test(command) &&
    /\.[cm]?[jt]sx?:\d+:\d|^ *not ok \d|^ +\d+ failing$/m.test(output),

  setUp: ({ folder, env }) => ({
    files: { "trace.cjs": trace, "v8_lines.cjs": v8Lines },
    variables: { NODE_OPTIONS: joinSet(" ", env.NODE_OPTIONS, "--require", JSON.stringify(join(folder, "trace.cjs"))) },
  }),
};

/** The lines up to each failing assertion. */
export function breakpointsIn(report: string): Plan["breakpoints"] {
  return [...report.matchAll(/(?<![^\s(])([^\s(]+\.[cm]?[jt]sx?):(\d+)/g)]
    .filter(([, path]) => isTestFile(path!)).slice(0, MAX_FRAMES)
    .flatMap(([, path, line]) =>
      Array.from({ length: Math.min(LINES_ABOVE + 1, Number(line)) }, (_, above) => (
        { file: path!.split("/").slice(-2).join("/"), line: Number(line) - above }
      ))
    );
}
