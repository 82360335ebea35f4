import { detailOf, fromTapBlock } from "./failure_lines.ts";
/** How one test runner or compiler formats a failure. */
export interface Format {
  /** The failure's first line. Its groups, joined, are the name. */
  start: RegExp;
  /** The first line that no longer belongs to it. The start of another failure ends it too. */
  end: RegExp;
  /** A pattern that the whole output must match, for a `start` that is ambiguous by itself. */
  sign?: RegExp;
  /** The first line is itself the message, so it is shown as it is. */
  isDiagnostic?: boolean;
  /** The name goes on over the next lines, up to a colon. */
  nameRunsOn?: boolean;
  /** A pattern that the failure must contain, for a runner that lists skipped tests in the same form. */
  holds?: RegExp;
}

const UNINDENTED = /^\S/;

export const FORMATS = {
  tap: { start: /^ *not ok \d+ (?:- )?(?!.*# (?:TODO|SKIP))(.+)/, end: /^ *(# Subtest|ok \d|1\.\.\d)|^ +\.\.\.$|^# / },
  nodeSpec: { start: /^ *✖ (?!.*# TODO)(.+) \([\d.]+m?s\)$/, end: /^ *[✔▶ℹ﹣✖⚠] |^test at / },
  jest: { start: /^ {2}● (?!Console$)(.+)/, end: /^(PASS|FAIL|Test Suites:|Summary of all|-{5,}\|)|^ {2}● / },
  vitest: { start: /^ FAIL {2}(.+?)(?: \[ .* \])?$/, end: /^⎯|^ Test Files / },
  mocha: { start: /^ {2}\d+\) (.+)/, end: /^npm (ERR|error)/, sign: /^ {2}\d+ failing$/m, nameRunsOn: true },
  rspec: {
    start: /^ {2}\d+\) (.+)/,
    end: UNINDENTED,
    sign: /^\d+ examples?, \d+ failures?/m,
    holds: /Failure\/Error|Got \d+ failures|Expected pending/,
  },
  exUnit: { start: /^ +\d+\) ((?:doc)?test .+ \([\w.]+\))$/, end: UNINDENTED },
  phpUnit: {
    start: /^\d+\) ([\w\\]+::.+)/,
    end: /^(FAILURES!|ERRORS!|--$|There w(as|ere) \d)/,
    sign: /^(FAILURES|ERRORS)!$/m,
  },
  deno: {
    start: /^(.+?)(?: => (\S+?):\d+:\d+| \(uncaught error\))$/,
    end: /^ FAILURES$|^FAILED \|/,
    sign: /^ ERRORS$/m,
  },
  pytest: { start: /^_+ (?!_ )(.+?) _+$/, end: /^={3,} |^-+ Captured |^\d+ (failed|error)/, sign: /^E {2,}/m },
  pytestSummary: { start: /^(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?: - .*)?$/, end: /^/, isDiagnostic: true },
  unittest: { start: /^(?:FAIL|ERROR): (\S+ \([\w.]+\).*)/, end: /^={20,}$|^Ran \d+ test/ },
  go: { start: /^ *--- FAIL: (\S+)/, end: /^(FAIL|PASS|ok|exit status|===)(\s|$)|^ *--- (PASS|SKIP)/ },
  cargo: { start: /^---- (.+) stdout ----$/, end: /^(failures:|stack backtrace:|note: run with)/ },
  maven: { start: /^\[ERROR\] (\S+) +(?:-- )?Time elapsed.*<<< /, end: /^\[(INFO|ERROR)\]/ },
  gradle: { start: /^(\S+ > .+) FAILED$/, end: UNINDENTED },
  rustc: {
    start: /^(error(?:\[E\d+\])?: (?!could not compile|aborting|test failed).+)/,
    end: /^(help|note|warning|error|For more|Some errors)/,
    sign: /^ *--> \S+\.rs:\d/m,
    isDiagnostic: true,
  },
  tsc: { start: /^(\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) error (TS\d+: .+)/, end: UNINDENTED, isDiagnostic: true },
  denoCheck: { start: /^(?:error: )?(TS\d+) \[ERROR\]: (.+)/, end: /^(Found \d|error: )/, isDiagnostic: true },
  compiler: { start: /^(\S+?):\d+(?::\d+)?: (?:fatal )?error: (.+)/, end: UNINDENTED, isDiagnostic: true },
  linker: { start: /^.*: (undefined reference to .+)/, end: /^/, isDiagnostic: true },
  javac: { start: /^\[ERROR\] (\S+\.java):\[\d+,\d+\] (.+)/, end: UNINDENTED, isDiagnostic: true },
  goBuildOrLint: { start: /^(?:vet: )?(\S+\.(?:go|py)):\d+:\d+: (.+)/, end: UNINDENTED, isDiagnostic: true },
} satisfies Record<string, Format>;

export interface Failure {
  /** The name is stable across runs, because it contains no timing or line number. */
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
