import { byteLength, oneLine } from "../../util/text.ts";
import { withoutTimings } from "../loop_guard.ts";
import { type Failure, readFailures } from "./failure_formats.ts";
import { plainLines, withoutNoise } from "./failure_lines.ts";

/** A model fixes a few failures at a time, and the next run shows the rest. */
const MAX_SHOWN = 5;
const MIN_SHARE = 400;
const MAX_NAME = 400;
const GAP = "…";
/** Every token of feedback costs a local model time. */
export const FEEDBACK_BYTES = 2400;

const MISSING_RUNNER = new RegExp(
  [
    /^(\S*\/)?(ba|da|z)?sh: (line )?(\d+: )?(\S+: (command )?not found|command not found: \S+)$/,
    /^(\S*\/)?(ba|da|z)?sh: (line )?(\d+: )?\S*(gradlew|mvnw|bin\/python3?): (No such file|Permission denied)/,
    /^(\S*env|make(\[\d+\])?): [^\s*]+: (No such file or directory|[Cc]ommand not found)$|^pyenv: .*(not found|not installed)/,
    /^\S+: No module named '?pytest'?$|^error: Failed to spawn: `|^Command not found: /,
    /^(=+ )?no tests ran\b|^Ran 0 tests\b|^NO TESTS RAN|^No tests found\b|^(Error: )?No test files found/,
    /^error: No test modules found|^npm (ERR!|error) Missing script|^Error: no test specified|^no packages to test/,
    /^make: \*\*\* No rule to make target [`'](test|check)'\./,
  ].map((pattern) => pattern.source).join("|"),
);

/** The part of a red run that a model needs, in at most `limit` bytes. For an unknown format, its head and tail. */
export function failingPart(output: string, limit: number): string {
  const lines = plainLines(output);
  const failures = readFailures(lines);
  if (failures.length > 0) return cut(report(failures, limit), limit);
  const telling = withoutNoise(lines);
  return cut(headAndTail(telling.length > 0 ? telling : lines.filter(Boolean), limit), limit);
}

/** Names of the failing tests and compile errors that stay the same between runs. Empty for an unknown format. */
export function failureNames(output: string): string[] {
  const lines = plainLines(output);
  const failures = readFailures(lines);
  if (failures.length === 0) return crashNames(lines);
  // Failures with the same name are numbered, so that one more of them counts as new.
  const seen = new Map<string, number>();
  return failures.map(({ name }) => {
    const count = (seen.get(name) ?? 0) + 1;
    seen.set(name, count);
    return count === 1 ? name : `${name} (${count})`;
  });
}

/** Output of an unknown form counts as one failure, which is the same only if all of it is. */
export function failuresIn(output: string): string[] {
  const names = failureNames(output);
  return names.length ? names : [withoutTimings(failingPart(output, FEEDBACK_BYTES))];
}

/** Whether a known runner or compiler reports failures in this output. */
export function namesFailures(output: string): boolean {
  return readFailures(plainLines(output)).length > 0;
}

export function describeFailure(
  { command, output }: { command: string; output: string },
  bytes = FEEDBACK_BYTES,
): string {
  return `\`${command}\` fails:\n${failingPart(output, bytes)}`;
}

/** Whether the runner is not installed or found no tests, which says nothing about the project's code. */
export function isMissingRunner(output: string): boolean {
  const lines = plainLines(output);
  return lines.some((line) => MISSING_RUNNER.test(line)) && readFailures(lines).length === 0;
}

/** A script that dies of an exception has no test to name, so the exception and its surroundings stand in. */
function crashNames(lines: readonly string[]): string[] {
  const hasStack = lines.some((line) => /^(Traceback \(most recent|\s+at .*:\d+:\d+)/.test(line));
  const telling = hasStack ? withoutNoise(lines) : [];
  const index = telling.findLastIndex((line) => /^[\w.]*(Error|Exception)\b/.test(line));
  if (index < 0) return [];
  const isPython = telling[index - 2]?.startsWith('  File "');
  const around = isPython ? telling.slice(index - 2, index + 1) : telling.slice(index, index + 4);
  return [oneLine(around.join(" ").replace(/, line \d+|(?<=\.\w{1,4}):\d+/g, ""), MAX_NAME)];
}

function report(failures: readonly Failure[], limit: number): string {
  const parts: string[] = [];
  const more = (count: number) => `${GAP} and ${count} more`;
  const wanted = Math.min(failures.length, MAX_SHOWN);
  let room = limit - (wanted > 1 ? byteLength(more(failures.length)) + 1 : 0);
  for (const { lines } of failures.slice(0, wanted)) {
    const share = Math.min(room, Math.max(MIN_SHARE, room / (wanted - parts.length)));
    const part = headAndTail(lines, Math.floor(share));
    if (parts.length > 0 && share < MIN_SHARE && part !== lines.join("\n")) break;
    parts.push(part);
    room -= byteLength(part) + 1;
  }
  if (parts.length < failures.length) parts.push(more(failures.length - parts.length));
  return parts.join("\n");
}

/** Takes whole lines from both ends in turn, because a message may come first (Node) or last (Python). */
function headAndTail(lines: readonly string[], limit: number): string {
  const whole = lines.join("\n");
  if (byteLength(whole) <= limit) return whole;
  const head: string[] = [];
  const tail: string[] = [];
  let room = limit - byteLength(GAP);
  const take = (line: string | undefined, side: string[]) => {
    if (line === undefined || byteLength(line) >= room) return false;
    room -= byteLength(line) + 1;
    side.push(line);
    return true;
  };
  for (let grew = true; grew;) {
    const tookHead = take(lines[head.length], head);
    grew = take(lines.at(-1 - tail.length), tail) || tookHead;
  }
  return head.length + tail.length === 0 ? cut(whole, limit) : [...head, GAP, ...tail.reverse()].join("\n");
}

function cut(text: string, limit: number): string {
  if (byteLength(text) <= limit) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, limit))).read);
}
