import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { usageError } from "../protocol/errors.ts";

/** Parses JSON with comments and trailing commas. A file with nothing in it counts as `{}`. */
export function parseJsonc(text: string, file: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value ?? {};
  const line = text.slice(0, first.offset).split("\n").length;
  const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&").toLowerCase();
  throw usageError(`${file}, line ${line}: ${problem}. Correct it there; the file must be JSON, saved as UTF-8.`);
}
