import type { Environment } from "../../platform/environment.ts";
import { basename, extname } from "../../platform/paths.ts";
import { oneLine } from "../../util/text.ts";
import type { WrittenFile } from "../files/rewrite_file.ts";
import type { Checker, Problem } from "./checker.ts";
import { goProblem, pythonProblem, shellProblem } from "./external_checkers.ts";
import { javaScriptProblem } from "./javascript.ts";
import { jsonProblem } from "./json.ts";

const MAX_CHARACTERS = 500_000;
const MAX_MESSAGE = 200;
const LIMIT_MS = 3_000;

const LANGUAGES: readonly { extension: RegExp; interpreter?: RegExp; check: Checker }[] = [
  { extension: /^\.([cm]?[jt]s|[jt]sx)$/, interpreter: /^node(js)?$/, check: javaScriptProblem },
  { extension: /^\.py[iw]?$/, interpreter: /^python(3[.\d]*)?$/, check: pythonProblem },
  { extension: /^\.(jsonc?|ipynb)$/, check: jsonProblem },
  { extension: /^\.(ba)?sh$/, interpreter: /^(ba|da|a)?sh$/, check: shellProblem },
  { extension: /^\.go$/, check: goProblem },
];

/** These interpreters use a dialect that no checker supports, whatever the file's extension. */
const OTHER_DIALECT = /^([zkc]sh|mksh|tcsh|fish|bats|python2[.\d]*)$/;

/** A Jinja or similar template is valid code only after it is rendered. */
const TEMPLATE = /\{%[-+]? ?(if|for|set|raw|block|include|extends)\b|\{\{[- ]*(cookiecutter)?\.[A-Za-z]|<%[=-]/;

/**
 * Returns the first syntax error in a file's text. Returns undefined when in doubt, because a false alarm makes a model
 * "fix" correct code. No project code is run, and nothing is written.
 */
export async function syntaxProblem(
  path: string,
  text: string,
  context: { env: Environment; signal: AbortSignal },
): Promise<Problem | undefined> {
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

/** Parsers report an unexpected end of file on the line after the last one. */
function fitted({ line, message }: Problem, text: string): Problem {
  return { line: line && Math.min(line, text.trimEnd().split("\n").length), message: message.slice(0, MAX_MESSAGE) };
}

/** Tells the model of a syntax error in the file that it has just written, and shows the line. */
export async function reviewSyntax(
  { path, before, after, scrub }: WrittenFile,
  context: { env: Environment; signal: AbortSignal },
): Promise<{ text: string; newError?: string } | undefined> {
  const problem = await syntaxProblem(path, after, context);
  if (!problem) return undefined;
  const { line, message } = problem;
  const where = line ? ` at line ${line}` : "";
  // The file may be a template, or in a dialect that the parser does not know.
  if (before && (await syntaxProblem(path, before, context))?.message === message) {
    return { text: `As before, the file fails a syntax check${where}: ${message}` };
  }
  const text = line && scrub(after).split("\n")[line - 1]?.trim();
  const newError = `a syntax error${where}: ${message}`;
  return {
    newError,
    text: `The file now has ${newError}${text ? `\n${line}\t${oneLine(text, 200)}` : ""}\nFix it next.`,
  };
}
