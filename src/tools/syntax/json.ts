import type { ParseError } from "jsonc-parser";
import { parseJson } from "../../util/validate.ts";
import type { Problem, Source } from "./checker.ts";

/** Files whose readers take comments and trailing commas. */
const WITH_COMMENTS = [
  /\.jsonc$/,
  /(^|\/)\.(vscode|devcontainer|kolk|claude|zed|cursor|gemini|config)\//,
  /(^|\/)(\.[^/]*|[^/]*([jt]sconfig|settings)[^/]*|[^/]*(rc|[.-]config))\.json$/,
  /(^|\/)(deno|devcontainer|biome|turbo|nx|project|rush|angular|tslint|typedoc|tsdoc|api-extractor|cspell)\.json$/,
  /(^|\/)(wrangler|renovate|dprint|opencode|pyrightconfig|language-configuration|launch|tasks|keybindings)\.json$/,
  /(^|\/)(tsconfigs?|typescript-config|snippets)\/|-theme\.json$/,
];

export async function jsonProblem({ path, text }: Source): Promise<Problem | undefined> {
  if (isJson(text) || isJsonLines(text)) return undefined;
  const { parse, printParseErrorCode } = await import("jsonc-parser");
  const loose = WITH_COMMENTS.some((pattern) => pattern.test(path.toLowerCase()));
  const errors: ParseError[] = [];
  parse(text, errors, { disallowComments: !loose, allowTrailingComma: loose, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return undefined;
  const before = text.slice(0, first.offset).trimEnd();
  if (before.endsWith(",") && /[}\]]/.test(text.charAt(first.offset))) {
    return { line: before.split("\n").length, message: "JSON does not allow a trailing comma" };
  }
  const code = printParseErrorCode(first.error);
  return {
    line: text.slice(0, first.offset).split("\n").length,
    message: code === "InvalidCommentToken"
      ? "JSON does not allow comments"
      : code.replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`),
  };
}

function isJson(text: string): boolean {
  return parseJson(text) !== undefined;
}

/** Logs and data sets with one value a line are often named `.json`. */
function isJsonLines(text: string): boolean {
  return text.split("\n").every((line) => line.trim() === "" || isJson(line));
}
