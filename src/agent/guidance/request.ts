/** What a prompt asks for, as far as English patterns tell. In another language it is `unclear`. */
export interface Request {
  text: string;
  wants: "answer" | "change" | "unclear";
  /** It says that something is wrong. */
  complains: boolean;
  /** It says that tests or a build fail. */
  citesFailure: boolean;
  /** It asks for nothing but a new name for something in the code. */
  renames: boolean;
  /** It asks for work on the tests themselves. */
  coversTests: boolean;
}

const CHANGES =
  "add|fix|change|rename|write|create|make|implement|update|remove|delete|replace|refactor|move|set|bump|convert|correct|extend|rewrite|export|mend|use|get|handle|put|drop";
const ORDERS = new RegExp(
  `(?:^|[.,;:!?]\\s+|\\n|\\b(?:please|and|then|now|also|you|let's) )(?:${CHANGES})\\b(?! (?:me|sure|sense)\\b)`,
  "i",
);
const QUESTION =
  /^(?:please |can you |could you )?(?:what|which|who|whose|where|when|why|how|is|are|does|do (?:we|i|you)|did|should|explain|describe|show|tell|list|summari[sz]e|review|find|compare|give me|suggest)\b/i;
const FORBIDS = /\b(?:do not|don't|without) (?:chang|edit|touch|modify)\w* (?:any|the files|the code|it\b)/i;
const COMPLAINS = /\b(?:bug|wrong|broken?|fail\w*|crash\w*|should|instead of|incorrect|doesn't work)\b/i;
const FAILURE = /\b(?:fail\w*|broke\w*|red|pass(?:ing)?|green|errors?)\b/i;
const CHECKS = /\b(?:tests?|specs?|build|ci|lint\w*|compil\w+)\b|\b[Tt]est[A-Z_]\w+/i;
const TEST_WORK =
  /\b(?:add|write|create|update|extend|change|adjust|remove|delete|rewrite)\b[^.]{0,40}\b(?:tests?|specs?)\b|\btests? (?:is|are) (?:wrong|outdated)|\brename\b/i;
const SPARES_TESTS = /\b(?:without|not|n't|never) (?:chang|edit|touch|modify)\w* (?:the |any )?tests?\b/i;
const USUAL_ENDING =
  /\.(?:[cm]?[jt]sx?|py|sh|c|h|[ch]pp|cs|go|rs|rb|java|kt|swift|php|lua|html|css|sql|json|ya?ml|toml|ini|xml|csv|md|txt)$/;
const REMOVES = /\b(?:remove|delete|drop|rename|replace|move|inline|extract|merge|rid)\b/i;

export function readRequest(prompt: string): Request {
  const text = prompt.trim().replaceAll("’", "'");
  const opening = text.slice(0, 2000);
  const [first = "", ...rest] = opening.split(/(?<=[.?!])\s+/);
  const asks = QUESTION.test(first);
  const orders = ORDERS.test(asks ? rest.join(" ") : opening) || /\b(?:and|please) fix\b/i.test(first);
  const wants = FORBIDS.test(opening)
    ? "answer"
    : orders
    ? "change"
    : asks || /[?？]$/.test(opening)
    ? "answer"
    : COMPLAINS.test(opening)
    ? "change"
    : "unclear";
  return {
    text,
    wants,
    complains: COMPLAINS.test(opening) || /\bfix\b/i.test(opening),
    citesFailure: FAILURE.test(opening) && CHECKS.test(opening),
    renames: /^(?:please |can you |could you )?rename\b/i.test(opening) &&
      !pathsIn(/\bto (\S+)/.exec(opening)?.[1] ?? "").length,
    coversTests: TEST_WORK.test(opening) && !SPARES_TESTS.test(opening),
  };
}

export function mentions({ text }: Pick<Request, "text">, word: string): boolean {
  return wholeWord(word).test(text);
}

export function wholeWord(word: string, flags = "u"): RegExp {
  return new RegExp(`(?<![\\p{L}\\p{N}_])${RegExp.escape(word)}(?![\\p{L}\\p{N}_])`, flags);
}

export function allowsRemoving(request: Request, name: string): boolean {
  return REMOVES.test(request.text) && mentions(request, name);
}

/** The words of a text that look like the path of a file. */
export function pathsIn(text: string): string[] {
  const words = text.match(/[\p{L}\p{N}_@.~/-]+/gu) ?? [];
  return [...new Set(words.map((word) => word.replace(/\.+$/, "").replace(/^\.\//, "")).filter(looksLikePath))];
}

export function looksLikePath(word: string): boolean {
  return /^[\p{L}\p{N}_@.~/-]*(?:\.[a-z][a-z\d]{0,9}|\b(?:Makefile|Dockerfile|LICENSE|README))$/u.test(word) &&
    !/^(?:e\.g|i\.e)$|^\/\//.test(word);
}

/** Of a path that is not there: `user.name` is spelt like one too, and so is `Node.js`. */
export function looksLikeFile(path: string): boolean {
  return !/^[A-Z]\w*\.js$/.test(path) && (USUAL_ENDING.test(path) || /^[^.]*$|^\.|\//.test(path));
}

export function isTestFile(path: string): boolean {
  return /(?:^|\/)(?:tests?|specs?|__tests__)\/|(?:^|[/._-])(?:tests?|spec)(?:[._-][^/]*)?\.\w+$|Tests?\.\w+$/.test(
    path,
  );
}
