import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { usageError } from "../protocol/errors.ts";
import { tryOrUndefined } from "../util/attempt.ts";

/** Parses JSON with comments and trailing commas. An empty file counts as `{}`. */
export function parseJsonc(text: string, file: string): unknown {
  const errors: ParseError[] = [];
  const parsed = tryOrUndefined(
    (): unknown[] => [parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true })],
  );
  if (!parsed) throw usageError(`${file} is nested too deeply to parse. Simplify the file.`);
  const [first] = errors;
  if (!first) return parsed[0] ?? {};
  const line = text.slice(0, first.offset).split("\n").length;
  const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&").toLowerCase();
  throw usageError(`${file}, line ${line}: ${problem}. Fix the file; it must be JSON, saved as UTF-8.`);
}
