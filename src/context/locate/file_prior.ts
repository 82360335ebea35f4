import { isTestFile } from "../../code/file_names.ts";
import { languageOf } from "../../code/language.ts";

/** A saga's plan repeats the words of its requests, so it would match every one of them. */
export const SAGA_FILE = /(?:^|\/)saga(?:-\d+)?\.md$/i;

const PROSE = /\.(?:mdx?|rst|txt|adoc|pot?)$|(?:^|\/)(?:LICEN[CS]E|CHANGE(?:S|LOG)|AUTHORS|README|COPYING)[^/]*$/i;
const AUXILIARY =
  /(?:^|\/)(?:examples?|samples?|demos?|docs?|bench(?:marks?)?|fixtures|vendor|_vendor|third_party|dist)\/|\.d\.[cm]?ts$|\.pyi$/i;
const SOURCE_WITHOUT_GRAMMAR = /\.(?:kts?|swift|scala|lua|dart|exs?|erl|hs|ml|clj|zig|pl|r|m|vue|svelte|sql|pyx|ps1)$/i;

export const PRIOR = { source: 1, settings: 0.75, aside: 0.6, prose: 0.5, test: 0.4 };

/** Returns the prior that a request is about this kind of file. Tests and docs rank low, as they echo the code. */
export function priorOf(path: string): number {
  if (isTestFile(path)) return PRIOR.test;
  if (PROSE.test(path)) return PRIOR.prose;
  if (AUXILIARY.test(path)) return PRIOR.aside;
  const language = languageOf(path);
  const isSource = language ? language !== "yaml" && language !== "toml" : SOURCE_WITHOUT_GRAMMAR.test(path);
  return isSource ? PRIOR.source : PRIOR.settings;
}
