/** How one runner or compiler sets a failure apart in its output. */
export interface Format {
  /** The failure's first line. Its groups, joined, are the name. */
  start: RegExp;
  /** The first line that no longer belongs to it. The start of another failure ends it too. */
  end: RegExp;
  /** A sign that the whole output must bear, where `start` alone could be anything. */
  sign?: RegExp;
  /** The first line is itself the message, so it is shown as it is. */
  isDiagnostic?: boolean;
  /** The name goes on over the next lines, up to a colon. */
  nameRunsOn?: boolean;
  /** What its lines must hold, where the runner lists skipped tests in the same form. */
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
