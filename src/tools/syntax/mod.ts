import type { Environment } from "../../platform/environment.ts";
import { basename, extname } from "../../platform/paths.ts";
import type { Checker, Problem } from "./checker.ts";
import { goProblem } from "./go.ts";
import { javaScriptProblem } from "./javascript.ts";
import { jsonProblem } from "./json.ts";
import { pythonProblem } from "./python.ts";
import { shellProblem } from "./shell.ts";

const MAX_CHARACTERS = 500_000;
const MAX_MESSAGE = 200;
const LIMIT_MS = 3_000;

const LANGUAGES: readonly { extension: RegExp; interpreter?: RegExp; check: Checker }[] = [
  { extension: /^\.([cm]?[jt]s|[jt]sx)$/, interpreter: /^node(js)?$/, check: javaScriptProblem },
  { extension: /^\.py[iw]?$/, interpreter: /^python(3[.\d]*)?$/, check: pythonProblem },
  { extension: /^\.jsonc?$/, check: jsonProblem },
  { extension: /^\.(ba)?sh$/, interpreter: /^(ba|da|a)?sh$/, check: shellProblem },
  { extension: /^\.go$/, check: goProblem },
];

/** The file's language is not what its name suggests, or is a dialect that no checker here knows. */
const OTHER_DIALECT = /^([zkc]sh|mksh|tcsh|fish|bats|python2[.\d]*)$/;

/** Jinja and its kin: the file is code only after it has been filled in. */
const TEMPLATE = /\{%[-+]? ?(if|for|set|raw|block|include|extends)\b|\{\{[- ]*(cookiecutter)?\.[A-Za-z]|<%[=-]/;

/**
 * The first syntax error in a file's text. Undefined if there is none, or if there is no sure way to tell:
 * a false alarm sends a model off to mend good code. Nothing of the project is run, and nothing is written.
 */
export async function syntaxProblem(
  path: string,
  text: string,
  context: { env: Environment; signal: AbortSignal },
): Promise<{ line: number | undefined; message: string } | undefined> {
  if (text.length > MAX_CHARACTERS || text.includes("\0") || context.signal.aborted) return undefined;
  const plain = text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  const check = checkerFor(path, plain);
  if (!check) return undefined;
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(LIMIT_MS)]);
  // A parser that cannot be loaded, or that overflows its stack, knows nothing about the file.
  const problem = await check({ path, text: plain, env: context.env, signal }).catch(() => undefined);
  return problem && !TEMPLATE.test(plain) ? fitted(problem, plain) : undefined;
}

/** A file without an extension may name its language in a shebang. */
export function mayHaveChecker(path: string): boolean {
  const ending = extname(path).toLowerCase();
  return ending === "" || LANGUAGES.some(({ extension }) => extension.test(ending));
}

function checkerFor(path: string, text: string): Checker | undefined {
  const interpreter = interpreterOf(text);
  if (OTHER_DIALECT.test(interpreter)) return undefined;
  const extension = extname(path).toLowerCase();
  const byName = LANGUAGES.find((language) => language.extension.test(extension));
  const byShebang = LANGUAGES.find((language) => language.interpreter?.test(interpreter));
  if (byName?.check === shellProblem && interpreter) return byShebang?.check;
  return (byName ?? (extension === "" ? byShebang : undefined))?.check;
}

function interpreterOf(text: string): string {
  const words = /^#!(.{0,200})/.exec(text)?.[1]?.trim().split(/\s+/) ?? [];
  return words.filter((word) => !/^-|=/.test(word)).map((word) => basename(word)).find((name) => name !== "env") ?? "";
}

/** Parsers put an early end of the file on a line after the last one. */
function fitted({ line, message }: Problem, text: string): Problem {
  return { line: line && Math.min(line, text.trimEnd().split("\n").length), message: message.slice(0, MAX_MESSAGE) };
}
