import type { Environment } from "../../platform/environment.ts";
import { oneLine } from "../../util/text.ts";
import { syntaxProblem } from "../syntax/mod.ts";
import type { Rewritten } from "./text_file.ts";

/** Tells the model of a syntax error in the file that it has just written, and shows the line. */
export async function reviewSyntax(
  { path, before, after, scrub }: Rewritten,
  context: { env: Environment; signal: AbortSignal },
): Promise<{ text: string; newError?: string } | undefined> {
  const problem = await syntaxProblem(path, after, context);
  if (!problem) return undefined;
  const { line, message } = problem;
  const where = line ? ` at line ${line}` : "";
  // The file may be a template, or in a dialect that the parser does not know.
  if (before && (await syntaxProblem(path, before, context))?.message === message) {
    return { text: `As before, a syntax check finds fault with the file${where}: ${message}` };
  }
  const text = line && scrub(after).split("\n")[line - 1]?.trim();
  const newError = `a syntax error${where}: ${message}`;
  return {
    newError,
    text: `The file now has ${newError}${text ? `\n${line}\t${oneLine(text, 200)}` : ""}\nMend it next.`,
  };
}
