import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { tryOrUndefined } from "../util/attempt.ts";
import { usageError } from "../protocol/errors.ts";

/** Parses JSON with comments and trailing commas. A file with nothing in it counts as `{}`. */
export function parseJsonc(text: string, file: string): unknown {
  const errors: ParseError[] = [];
  const parsed = tryOrUndefined(
    (): unknown[] => [parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true })],
  );
  if (!parsed) throw usageError(`${file} is nested too deeply to be read. Correct it there.`);
  const [first] = errors;
  if (!first) return parsed[0] ?? {};
  const line = text.slice(0, first.offset).split("\n").length;
  const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&").toLowerCase();
  throw usageError(`${file}, line ${line}: ${problem}. Correct it there; the file must be JSON, saved as UTF-8.`);
}
