import { stripEscapes, wholeCharacters } from "../../util/text.ts";

/** Patterns see no more of a line than this, which keeps the work linear in the size of the output. */
const MAX_LINE = 300;
const MAX_FRAMES = 3;

const LIBRARY =
  /node_modules|\bnode:|\bext:|\bjsr:|https?:\/\/|(site|dist)-packages|\/lib\/python[\d.]*\/|<frozen |\/rustc\/|\/src\/(testing|runtime|reflect)\/|\/pkg\/mod\/|\b(java\.base|org\.junit|org\.opentest4j|jdk\.internal)\b/;

const NOISE = new RegExp(
  [
    /^[\s^~|_=⎯-]*$/, // Rules, and marks under a line of code.
    /^(npm (ERR!|error|warn|notice)|> \S+@\S+ |> test$|yarn run v|info Visit| ?ELIFECYCLE|TAP version|Node\.js v\d)/,
    /^\s*([✔✓√] |ok \d+|PASS\b|--- PASS|=== (RUN|CONT|PAUSE|NAME)|Compiling |Finished )|\.\.\. ok( \(\w+\))?$|^ok\s+\S+\s/,
    /^(Traceback \(most recent|make(\[\d+\])?: (Entering|Leaving)|goroutine \d|created by |Require stack:)/,
    /^(node:\S+:\d+$|\s*throw (err|error|new AssertionError\(obj\));$)/,
    /^\s*(generatedMessage|diff): |^\s*code: 'ERR_(ASSERTION|TEST_FAILURE)'|^\s*operator: '/,
    /^[\w./*()]+\((\{?0x.*|\.\.\.|)\)$|^testing\.\S+\(/, // Go names a function above each frame.
  ].map((pattern) => pattern.source).join("|"),
);

/** The output's lines as a terminal would leave them, without colour. */
export function plainLines(output: string): string[] {
  return output.split("\n").map((raw) => {
    const line = raw.trimEnd();
    const text = stripEscapes(line.slice(line.lastIndexOf("\r") + 1).slice(0, MAX_LINE * 8)).trimEnd();
    return text.length > MAX_LINE ? `${wholeCharacters(text.slice(0, MAX_LINE))}…` : text;
  });
}

/** Drops what tells a model nothing about the project: banners, passing tests and the frames of libraries. */
export function withoutNoise(lines: readonly string[]): string[] {
  const kept: string[] = [];
  let frames = 0;
  let inLibrary = false;
  for (const line of lines) {
    // Python prints a frame's code below it.
    if (inLibrary && line.startsWith("    ")) continue;
    inLibrary = /^ {2}File "/.test(line) && LIBRARY.test(line);
    if (inLibrary || NOISE.test(line)) continue;
    if (!isFrame(line)) {
      frames = 0;
      kept.push(line);
    } else if (!LIBRARY.test(line) && /:\d/.test(line) && frames++ < MAX_FRAMES) {
      kept.push(`at ${locationOf(line)}`);
    }
  }
  return kept;
}

function isFrame(line: string): boolean {
  return /^\s+(at .*(:\d+|\)|<anonymous>)( \{)?|❯ .*:\d+:\d+|\S+\.go:\d+( \+0x\w+)?)$/.test(line);
}

function locationOf(frame: string): string {
  const place = /\(([^()]+:\d+)\)/.exec(frame)?.[1] ??
    frame.trim().replace(/^(at (async )?|❯ (\S+ )?)| (\{|\+0x\w+)$/g, "");
  return place.replace(/^file:\/\//, "").replace(/(:\d+):\d+$/, "$1");
}

/** Keeps the message and the stack of a TAP failure's YAML block. */
export function fromTapBlock(lines: readonly string[]): string[] {
  const indent = lines[0]?.indexOf("---") ?? -1;
  if (indent < 0) return [...lines];
  const kept: string[] = [];
  let key = "";
  for (const line of lines.slice(1)) {
    const field = /^(\w+):(?: (.*))?$/.exec(line.slice(indent));
    key = field?.[1] ?? key;
    if (/^(duration_ms|type|location|failureType|exitCode|signal|code|name|operator)$/.test(key)) continue;
    if (key !== "error" && key !== "stack") kept.push(line);
    else if (!field) kept.push(key === "stack" ? `  at ${line.trim()}` : line);
    else if (!/^[|>]-?$/.test(field[2] ?? "|")) kept.push(field[2]!.replace(/^(["'])(.*)\1$/, "$2"));
  }
  return kept;
}

/** Returns the lines of one failure without what repeats its message: the code excerpt and the compared values. */
export function detailOf(lines: readonly string[], { keepCode = false } = {}): string[] {
  if (lines.some((line) => line.startsWith("E  "))) return fromPytest(lines);
  const showsValues = lines.some((line) => /Expected values to be (strictly|loosely)/.test(line));
  const kept: string[] = [];
  let inValues = false;
  for (const line of lines) {
    if (/^\s*(actual|expected):/.test(line)) inValues = showsValues;
    else if (/^\s+at /.test(line)) inValues = false;
    if (inValues || (!keepCode && /^\s+\d+ ?\|/.test(line))) continue;
    kept.push(line);
  }
  return withoutNoise(kept).map((line) => line.trim().replace(/^> {2,}/, "> "));
}

/** Keeps the errors, the locations in the project and the line of code at each. */
function fromPytest(lines: readonly string[]): string[] {
  const isPlace = (line = "") => /^\S+:\d+:/.test(line) && !LIBRARY.test(line);
  const isCode = (above = "") => isPlace(above) && above.includes(": in ");
  return lines
    .filter((line, index) => /^(E |>)/.test(line) || isPlace(line) || isCode(lines[index - 1]))
    .map((line) => line.replace(/^E /, "").trim().replace(/^> {2,}/, "> "))
    .filter(Boolean);
}
