import type { ParserOptions, ParserPlugin } from "@babel/parser";
import type { Problem, Source } from "./checker.ts";

/** These rules depend on how a file is loaded, which its text does not reveal. */
const LENIENT: ParserOptions = {
  allowAwaitOutsideFunction: true,
  allowReturnOutsideFunction: true,
  allowNewTargetOutsideFunction: true,
  allowUndeclaredExports: true,
  attachComment: false,
  errorRecovery: true,
};

const PROPOSALS: ParserPlugin[] = ["decoratorAutoAccessors", "deferredImportEvaluation", "sourcePhaseImports"];

/** The compiler may accept what these errors reject: it merges declarations, and has options that Babel cannot see. */
const DOUBTFUL = /^(UnsupportedParameterDecorator|Decorator|ImportAttributesUseAssert|Declare|InitializerNotAllowed)/;

interface BabelError {
  message: string;
  reasonCode: string;
  missingPlugin?: unknown;
  loc: { line: number; index: number };
}

/** A file passes if any dialect that its name allows can parse it. Otherwise the error furthest into it is reported. */
export async function javaScriptProblem({ path, text }: Source): Promise<Problem | undefined> {
  const { parse } = await import("@babel/parser");
  const name = path.toLowerCase();
  const failures: BabelError[] = [];
  for (const options of dialects(name, text)) {
    let errors: readonly unknown[];
    try {
      errors = parse(text, options).errors ?? [];
    } catch (error) {
      if (!isBabelError(error)) return undefined;
      failures.push(error);
      continue;
    }
    const failure = errors.filter(isBabelError).find((error) => isSure(error, name, text));
    if (!failure) return undefined;
    failures.push(failure);
  }
  const furthest = failures.reduce((best, failure) => failure.loc.index > best.loc.index ? failure : best);
  if (isExtendedSyntax(furthest, text)) return undefined;
  const message = furthest.missingPlugin ? "Unexpected token" : furthest.message.replace(/\.? \(\d+:\d+\)$/, "");
  return { line: furthest.loc.line, message };
}

function* dialects(name: string, text: string): Generator<ParserOptions> {
  const decorators: ParserPlugin[] = /^[ \t]*(export )?@/m.test(text)
    ? ["decorators-legacy", "decorators"]
    : ["decorators-legacy"];
  const mayBeScript = !/\.m[jt]s$/.test(name) && !/^(import|export) /m.test(text);
  for (const sourceType of mayBeScript ? ["script", "module"] as const : ["module"] as const) {
    for (const language of languages(name, text)) {
      for (const style of decorators) yield { ...LENIENT, sourceType, plugins: [...language, style, ...PROPOSALS] };
    }
  }
}

function languages(name: string, text: string): ParserPlugin[][] {
  if (name.endsWith(".tsx")) return [["typescript", "jsx"]];
  if (name.endsWith("ts")) return [[["typescript", { dts: isDeclaration(name) }]]];
  // Small models often put type annotations in JavaScript, so they pass only if the file appears to use Flow.
  const mayBeFlow = /@(no)?flow\b|^(import|export) type(of)? |["']react-native["']/m.test(text);
  return mayBeFlow ? [["jsx"], ["jsx", ["flow", { all: true }]]] : [["jsx"]];
}

function isDeclaration(name: string): boolean {
  return /\.d\.(\w+\.)?[cm]?ts$/.test(name);
}

function isBabelError(error: unknown): error is BabelError {
  return error instanceof SyntaxError && "loc" in error && "reasonCode" in error;
}

function isSure({ reasonCode, loc }: BabelError, name: string, text: string): boolean {
  if (DOUBTFUL.test(reasonCode)) return false;
  if (isDeclaration(name)) return reasonCode === "MissingSemicolon";
  if (reasonCode !== "VarRedeclaration" || !/tsx?$/.test(name)) return true;
  // In TypeScript an imported type may share its name with a value, so only two values clash for sure.
  const word = /^\w+/.exec(text.slice(loc.index, loc.index + 200))?.[0];
  return (text.match(new RegExp(`\\b(const|let|class|function) ${word}\\b`, "g"))?.length ?? 0) > 1;
}

/** Syntax that a project's own compiler may know: a proposal, an import assertion, or newer Flow. */
function isExtendedSyntax({ missingPlugin, loc }: BabelError, text: string): boolean {
  if (missingPlugin) return !/flow|typescript|jsx/.test(String(missingPlugin));
  return /^\s*assert\s*\{/.test(text.slice(loc.index, loc.index + 20)) || /@flow\b/.test(text);
}
