import * as z from "zod/mini";
import english from "zod/v4/locales/en.js";

export type Validated<T> = { value: T; problem?: undefined } | { problem: string };

/** Validates outside input. `problem` is one line that names the invalid keys. */
export function validate<T>(schema: z.ZodMiniType<T>, input: unknown): Validated<T> {
  const result = z.safeParse(schema, input, { error: describeIssue, reportInput: true });
  if (result.success) return { value: result.data };
  const problems = result.error.issues.slice(0, 4).map(({ path, message }) =>
    path.length ? `${path.map(String).join(".")}: ${message}` : message
  );
  return { problem: problems.join("; ") };
}

const describeIssue: z.core.$ZodErrorMap = (issue) => {
  if (issue.input === undefined) return "missing";
  const described = english().localeError(issue);
  return (typeof described === "string" ? described : described?.message)?.replace(/^Invalid \w+: /, "");
};

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
