import { type Format, FORMATS } from "./failure_formats.ts";
import { detailOf, fromTapBlock } from "./failure_lines.ts";

export interface Failure {
  /** The same from run to run: it holds no timing and no line number. */
  name: string;
  /** What to show, heading first. */
  lines: string[];
}

interface Section {
  format: Format;
  name: string;
  heading: string;
  body: string[];
  /** What was printed between the last test and this heading. */
  before: string[];
}

const BETWEEN_TESTS = /^ *(ok \d|[✔▶ℹ] |\.\.\.$|=== RUN|--- PASS|✖ failing tests:)/;

/** The failures in a run's output, each once. Empty for a format that is not known. */
export function readFailures(lines: readonly string[]): Failure[] {
  const sections = split(lines);
  const suites = new Set(lines.map((line) => /^ *▶ (.+)/.exec(line)?.[1]));
  const hasPytestDetail = sections.some(({ format }) => format === FORMATS.pytest);
  const failures = sections
    .filter(({ format }) => !(hasPytestDetail && format === FORMATS.pytestSummary))
    .filter(({ body }) => !body.some((line) => line.includes("failureType: 'subtestsFailed'")))
    .filter(({ format, body }) => format.holds?.test(body.join("\n")) ?? true)
    .map(toFailure);
  // Several runners name a failure once as it happens and again with its details.
  const explained = new Set(failures.filter(({ lines }) => lines.length > 1).map(({ name }) => name));
  const useful = failures.filter(({ name, lines }) => lines.length > 1 || !(explained.has(name) || suites.has(name)));
  return [...new Map(useful.map((failure) => [failure.lines.join("\n"), failure])).values()];
}

function split(lines: readonly string[]): Section[] {
  const text = lines.join("\n");
  const formats = Object.values<Format>(FORMATS).filter(({ sign }) => sign?.test(text) ?? true);
  const sections: Section[] = [];
  let open: Section | undefined;
  let before: string[] = [];
  for (const line of lines) {
    const format = formats.find(({ start }) => start.test(line));
    if (format) {
      const name = format.start.exec(line)!.slice(1).filter(Boolean).join(" ");
      sections.push(open = { format, name, heading: line, body: [], before });
      before = [];
    } else if (open && !open.format.end.test(line)) {
      open.body.push(line);
    } else {
      open = undefined;
      if (BETWEEN_TESTS.test(line)) before = [];
      else if (!/^ *(# Subtest|test at )/.test(line)) before.push(line);
    }
  }
  // Mocha numbers a failure in its list of tests too, above the count.
  const counted = lines.findIndex((line) => FORMATS.mocha.sign.test(line));
  const listed = lines.slice(0, Math.max(counted, 0)).filter((line) => FORMATS.mocha.start.test(line)).length;
  const early = new Set(sections.filter(({ format }) => format === FORMATS.mocha).slice(0, listed));
  return sections.filter((section) => !early.has(section));
}

function toFailure({ format, name, heading, body, before }: Section): Failure {
  if (format.isDiagnostic) return { name, lines: [heading, ...detailOf(body, { keepCode: true })] };
  const rest = format.nameRunsOn && !name.endsWith(":") ? body.findIndex((line) => line.endsWith(":")) + 1 : 0;
  const fullName = [name, ...body.slice(0, rest).map((line) => line.trim())].join(" ").replace(/:$/, "");
  const own = detailOf(format === FORMATS.tap ? fromTapBlock(body) : body.slice(rest));
  // A test file that crashes under Node, and any test under `go test -v`, gives its reason above the heading.
  const reasonIsAbove = /^'?test failed'?$/.test(own.join()) || (format === FORMATS.go && own.length === 0);
  const detail = reasonIsAbove ? detailOf(before.map((line) => line.replace(/^#( |$)/, ""))) : own;
  return { name: fullName, lines: [`FAIL ${fullName}`, ...detail] };
}
