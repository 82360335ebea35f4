import type { HereDoc, ParameterExpansionPart, SyntaxNode, Word, WordPart } from "unbash";
import { basename, dirname, join } from "../../platform/paths.ts";
import { escapeGlob, expandBraces, unescapeGlob } from "../glob.ts";
import type { PolicyPaths } from "../policy.ts";
import { isKnown, type Scope, TooComplexError, UNKNOWN } from "./command_line.ts";

export interface WordContext {
  scope: Scope;
  places: PolicyPaths;
  /** Reads the commands inside a node, and returns the text that it is replaced by. */
  substitute(node: SyntaxNode): string;
  /** Counts produced text against the line's budget. */
  spend(characters: number): void;
}

/** The shell sets these itself, so their absence from the environment does not make them empty. */
const SET_BY_SHELL = /^(?:\W|\d+|_|BASH\w*|S?RANDOM|E?UID|PPID|SECONDS|EPOCH\w+|LINENO|HOSTNAME|\w+TYPE|REPLY|OPT\w+)$/;
/** Keeps `""` a word while words are split. */
const EMPTY = "\uFDD3";

// Until a word is finished, a backslash protects each character that braces, tilde, splitting or globs would act on.
const protect = (text: string): string => text.replace(/[\\*?[{},~\s]/g, "\\$&");
const protectKeepingGlobs = (word: string): string =>
  word.replace(/\\.|[{},~\s]/gs, (found) => found.length > 1 ? found : `\\${found}`);
const finish = (raw: string): string => raw.replaceAll(EMPTY, "").replace(/\\(.)/gs, (_, found) => escapeGlob(found));

/** Expands one source word into arguments. */
export function expandWord(word: Word, context: WordContext): string[] {
  const variants = expandBraces(flatten(word, context, false));
  if (!variants) throw new TooComplexError("its braces expand to too many words");
  return variants.flatMap((variant) => {
    context.spend(variant.length);
    return (expandTilde(variant, context).match(/(?:\\.|\S)+/gs) ?? []).map(finish);
  });
}

/** Expands a word without splitting it, as for the value of an assignment. */
export function expandValue(word: Word, context: WordContext): string {
  const raw = word.parts?.map((part) => flattenPart(part, context, true)).join("") ?? word.text;
  return finish(expandTilde(raw.replace(/\\.|[*?[]/gs, (found) => found.length > 1 ? found : `\\${found}`), context));
}

export function expandHereDoc({ body, delimiter }: HereDoc, context: WordContext): string {
  if (delimiter?.quoted) return body.text;
  if (!body.parts) return body.text.replace(/\\\n|\\([\\$`])/g, "$1");
  const texts = body.parts.map((part) => part.type === "Literal" ? part.value : plainPart(part, context));
  return texts.join("");
}

export function valueOf(name: string, { scope, places }: Pick<WordContext, "scope" | "places">): readonly string[] {
  const set = scope.variables.get(name === "*" ? "@" : name);
  if (set) return set;
  if (name === "PWD") return [escapeGlob(scope.cwd)];
  if (Object.hasOwn(places.env, name)) return [escapeGlob(places.env[name] ?? "")];
  if (name === "HOME") return [escapeGlob(places.home)];
  const argument = /^[1-9]\d*$/.test(name) ? scope.variables.get("@") : undefined;
  if (argument) return argument.slice(Number(name) - 1, Number(name));
  return scope.open || SET_BY_SHELL.test(name) ? [UNKNOWN] : [];
}

function plainPart(part: WordPart, context: WordContext): string {
  return unescapeGlob(flattenPart(part, context, true)).replaceAll(EMPTY, "");
}

function flatten(word: Pick<Word, "text" | "parts">, context: WordContext, quoted: boolean): string {
  return word.parts?.map((part) => flattenPart(part, context, quoted)).join("") ?? word.text.replaceAll("\\\n", "");
}

function flattenPart(part: WordPart, context: WordContext, quoted: boolean): string {
  switch (part.type) {
    case "Literal":
      return part.text.replaceAll("\\\n", "");
    case "SingleQuoted":
    case "AnsiCQuoted":
      return protect(part.value) || EMPTY;
    case "DoubleQuoted":
    case "LocaleString":
      return part.parts.map((child) =>
        child.type === "Literal" ? protect(child.value) : flattenPart(child, context, true)
      ).join("") || EMPTY;
    case "Glob":
      return part.kind === "bracket" ? `[${flatten(part, context, quoted)}]` : part.text;
    case "BraceExpansion":
      return part.parts ? `{${flatten(part, context, quoted)}}` : part.text;
    case "ExtendedGlob": {
      const choices = flatten({ text: part.pattern, parts: part.parts }, context, quoted).replaceAll("|", ",");
      return part.operator !== "@" ? "*" : choices.includes(",") ? `{${choices}}` : choices;
    }
    case "SimpleExpansion":
      return insert(valueOf(part.text.slice(1), context), context, quoted);
    case "ParameterExpansion":
      return insert(expandParameter(part, context), context, quoted);
    default:
      return insert([escapeGlob(context.substitute(part))], context, quoted);
  }
}

/** Outside quotes, a value is split at spaces and its wildcards are expanded. */
function insert(values: readonly string[], context: WordContext, quoted: boolean): string {
  const raw = values.map((value) =>
    quoted ? protectKeepingGlobs(value) : unescapeGlob(value).replace(/[\\{},~]/g, "\\$&")
  ).join(" ");
  context.spend(raw.length);
  return raw;
}

function expandParameter(part: ParameterExpansionPart, context: WordContext): readonly string[] {
  const { parameter, prefix, index, operation } = part;
  const values = valueOf(parameter, context);
  if (!prefix && (!index || /^[@*]$/.test(index.text))) {
    if (!operation) return values;
    const value = values.join(" ");
    if (operation.type === "Default") {
      const operand = expandValue(operation.operand, context);
      if (operation.operator.endsWith("+")) return [value && operand];
      if (value !== "") return values;
      // With `?`, an empty value ends the shell instead.
      if (operation.operator.endsWith("?")) return [UNKNOWN];
      if (operation.operator.endsWith("=")) context.substitute(part);
      return [operand];
    }
    if (operation.type === "Remove" && operation.operator === "%" && isKnown(value)) {
      if (operation.operand.text === "/") return [value.replace(/\/$/, "")];
      if (operation.operand.text === "/*") return [value.replace(/\/[^/]*$/, "")];
    }
  }
  return [context.substitute(part)];
}

/** A tilde is also expanded after `name=`, by either the shell or the program. */
function expandTilde(raw: string, context: WordContext): string {
  return raw.replace(/^((?:[\w-]+=)?)~([\w.+-]*)(?=\/|$)/, (_, before: string, user: string) => {
    const variable = user === "" ? "HOME" : user === "+" ? "PWD" : user === "-" ? "OLDPWD" : undefined;
    if (variable) return before + protectKeepingGlobs(valueOf(variable, context)[0] ?? escapeGlob(context.places.home));
    return before + protect(homeOf(user, context.places));
  });
}

function homeOf(user: string, { home, env }: PolicyPaths): string {
  if (user === env.USER || user === basename(home)) return home;
  return user === "root" ? "/root" : join(dirname(home) === "/" ? "/home" : dirname(home), user);
}
