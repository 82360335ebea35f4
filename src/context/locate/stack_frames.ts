/** A source location in a stack trace, a compiler message or a link. */
export interface StackFrame {
  /** The path as printed, with forward slashes. */
  path: string;
  line: number;
  /** The function's name, if the frame includes it. */
  name?: string;
}

const PATH_CHARACTER = String.raw`[\w@.~/\\+%$\u00c0-\u1fff\u2c00-\u2fff\u3040-\ud7ff-]`;
const FRAME = new RegExp(
  // Python quotes the path, so it may contain spaces or have no extension.
  String.raw`((?<=File ")[^"\n]{1,300}(?=", line )|(?<!${PATH_CHARACTER})${PATH_CHARACTER}{1,300}\.[A-Za-z]\w{0,5})` +
    // These match `a.js:3`, `A.java:[3,1]`, `a.ts(3,1)`, `a.js#L3`, `a.cs:line 3` and `a.php on line 3`.
    String.raw`(?::\[?|\(|#L|(?:",|:| on) ?line )(\d{1,7})` +
    // Python and Ruby print the function after the location.
    String.raw`(?:(?:, |: ?)in [\x60']?(?:[\w:]+[#.])?(\w+))?`,
  "g",
);
/** JavaScript and Java print the function before the location. */
const CALLER = /\bat (?:async |new )?(?:[\w$<>/]+\.)*([\w$]+) ?\((?:file:)?$/;

/** Returns the frames in the order in which they are printed. */
export function parseStackFrames(text: string): StackFrame[] {
  return [...text.matchAll(FRAME)].map(({ 1: path = "", 2: line, 3: name, index }) => ({
    path: path.replaceAll("\\", "/"),
    line: Number(line),
    name: name ?? CALLER.exec(text.slice(Math.max(0, index - 200), index))?.[1],
  }));
}
