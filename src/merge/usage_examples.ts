// Separates the usage examples that a model appends to a block from the code that belongs in the file.
import { describe, isDefinition, type Member, type ParsedSource, removalName, scopeOf, textOf } from "./members.ts";
import type { Pairs } from "./pair_by_name.ts";
import type { MergeQuestions } from "./merge_context.ts";
import { collapseSpace, similarity, tokensIn } from "./similarity.ts";

const ALIKE = 0.6;

/** Removes the trailing members that only call what the block defines, and the imports that only they use. */
export async function withoutExample(
  givens: readonly Member[],
  file: ParsedSource,
  pairs: Pairs,
  questions: MergeQuestions,
): Promise<Member[]> {
  const olds = scopeOf(file.root);
  const isMain = ({ kind, name, members }: Member): boolean =>
    !questions.mentions(name) &&
    (kind === "function" ? /^[Mm]ain$/.test(name) : kind === "class" && members.length === 1 && members.every(isMain));
  const isInFile = (given: Member): boolean =>
    isMain(given) || !pairs.has(given)
      ? olds.some((old) =>
        old.kind === given.kind && (old.name === given.name) && similarity(textOf(old), textOf(given)) >= ALIKE
      )
      : true;
  const isLoose = (given: Member): boolean =>
    (isMain(given) || ["statement", "variable", "comment", "import"].includes(given.kind)) && !isInFile(given);
  const start = givens.findLastIndex((given) => isDefinition(given) && !isLoose(given)) + 1;
  const [work, rest] = [givens.slice(0, start), givens.slice(start)];
  // If the file already has one of the trailing statements, they are part of its script.
  if (!start || rest.some((given) => given.kind === "statement" && !isLoose(given))) return [...givens];
  const isQuoted = work.length > 1 &&
    work.every((given) =>
      !isDefinition(given) || collapseSpace(textOf(given)) === collapseSpace(textOf(pairs.get(given) ?? file.root))
    );
  const names = work.flatMap((given) => [given, ...given.members]).filter(isDefinition).map(({ name }) => name);
  const isCall = (text: string): boolean =>
    names.some((name) =>
      file.format === "shell" || file.format === "ruby"
        ? tokensIn(text).includes(name)
        : [`${name}(`, `${name}.`, `${name}::`].some((use) => text.includes(use))
    );
  if (isQuoted || !rest.some((given) => isLoose(given) && given.kind !== "comment" && isCall(textOf(given)))) {
    return [...givens];
  }

  // Variables alone demonstrate nothing, so they are meant for the file.
  if (!rest.some((given) => given.kind === "statement" || isMain(given))) return [...givens];

  const needed = new Set(work.filter(({ kind }) => kind !== "import").flatMap((given) => tokensIn(textOf(given))));
  const variables = new Set(olds.filter(({ kind }) => kind === "variable").map(({ name }) => name));
  const example = new Set<Member>();
  for (const given of rest.filter(isLoose)) {
    const old = pairs.get(given);
    const isExport = /^(?:export|module\.exports|exports)\b/.test(textOf(given));
    // A statement such as `app.use(logger())` builds on what the file sets up.
    const isWiring = given.kind === "statement" && variables.has(removalName(given).split(".")[0] ?? "");
    const isNamed = given.kind === "variable" && (needed.has(given.name) || questions.mentions(given.name));
    if (isExport || isWiring || isNamed) continue;
    if (!old || !await questions.replaces(describe(old), collapseSpace(textOf(given)))) example.add(given);
  }
  const skipped = [...example].filter(({ kind }) => kind !== "comment").map((given) => textOf(given));
  if (skipped.length) questions.skips(skipped.join("; "));
  const wordsOf = (members: Iterable<Member>): Set<string> =>
    new Set([...members].flatMap((one) => tokensIn(textOf(one))));
  const [shown, used] = [wordsOf(example), wordsOf(givens.filter((one) => !example.has(one) && one.kind !== "import"))];
  const isForExample = ({ imports }: Member): boolean => {
    const locals = imports.flatMap(({ bindings }) => bindings.map(({ local }) => local));
    return locals.length > 0 && locals.every((local) => shown.has(local) && !used.has(local));
  };
  return givens.filter((given) => !example.has(given) && !isForExample(given));
}
