// Weighs the lines of one place by how likely each is to need the fix.
import { ancestorsOf, type Definition, definitionAt, type Outline } from "../../code/definitions.ts";
import type { LineSuspicion } from "../../context/locate/failure/coverage_spectrum.ts";
import { termsIn } from "../../context/tokenizer.ts";
import { RAISES } from "./statements.ts";

export interface SuspectLine {
  line: number;
  chance: number;
}

export interface Evidence {
  executed: Map<number, LineSuspicion>;
  /** By line, how far it is from the point of failure. */
  frames: Map<number, number>;
  /** The lines that the user points to. */
  named: readonly number[];
  /** The terms of the failing tests. */
  words: ReadonlySet<string>;
}

const CONDITION = /^[\s}]*(?:if|elif|else if|unless)\b/;
const WEIGHT = { notExecuted: 0.03, signature: 0.15, inTraceback: 4, named: 50, sharedWord: 0.6, declaration: 0.3 };

/** `code` has the numbers of the lines of code, which belong to `definition`. Their chances add up to 1. */
export function weighLines(
  code: readonly number[],
  { text, lines, outline, definition }: {
    text: string;
    lines: readonly string[];
    outline: Outline;
    definition: Definition | undefined;
  },
  evidence: Evidence,
): SuspectLine[] {
  const isTraced = code.some((line) => evidence.executed.has(line));
  const weights = code.map((line) => {
    const inner = definitionAt(outline, line);
    const isSignature = inner?.kind !== "variable" && inner?.body && line < bodyStart(inner, text) &&
      inner.first < inner.last;
    const isInFunction = inner && [...ancestorsOf(inner), inner].some(({ kind }) => kind === "function");
    const place = isSignature ? WEIGHT.signature : isInFunction || definition ? 1 : WEIGHT.declaration;
    return place * weightOf(line, lines[line - 1]!, evidence, isTraced && !isSignature);
  });
  // When an error is raised wrongly, the condition before it is at least as likely to be at fault.
  code.forEach((line, index) => {
    if (index && RAISES.test(lines[line - 1]!) && CONDITION.test(lines[code[index - 1]! - 1]!)) {
      weights[index - 1] = Math.max(weights[index - 1]!, weights[index]!);
    }
  });
  const highest = Math.max(...weights);
  for (const named of evidence.named) {
    // It may be a blank line or a closing brace, where something is missing.
    const index = code.findIndex((line) => line >= named);
    if (index >= 0) weights[index] = WEIGHT.named * highest;
  }
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return code.map((line, index) => ({ line, chance: weights[index]! / total }));
}

function weightOf(line: number, text: string, { executed, frames, words }: Evidence, isTraced: boolean): number {
  const suspicion = executed.get(line);
  const byCoverage = !isTraced
    ? 1
    : suspicion
    ? (0.3 + suspicion.ochiai) ** 2 * (1 + suspicion.differs)
    : WEIGHT.notExecuted;
  const depth = frames.get(line);
  const terms = new Set(termsIn(text));
  const shared = Math.min(3, terms.intersection(words).size);
  // A longer line has more that can be wrong.
  return byCoverage * (depth === undefined ? 1 : 1 + WEIGHT.inTraceback / (1 + depth)) *
    (1 + WEIGHT.sharedWord * shared) * Math.sqrt(Math.min(12, terms.size + 1));
}

/** The first line after a definition's signature. A body in braces starts on the line of its opening brace. */
export function bodyStart({ body, first }: Definition, text: string): number {
  if (!body) return first + 1;
  return text[body.start] === "{" || body.first === first ? body.first + 1 : body.first;
}
