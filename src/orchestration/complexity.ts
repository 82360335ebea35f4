const MIN_PARTS = 3;
const LIST_ITEM = /^\s*(?:[-*•]|\d+[.)])\s+\S/gm;
const FILE_NAME = /[\w-]{2,}\.[a-z]{1,4}\b/gi;
const ROUTE = /\b(?:GET|POST|PUT|PATCH|DELETE) \/\S*/g;
const PARTS = "class|command|component|endpoint|feature|file|module|package|page|route|screen|script|service";
/** Matches "with 3 endpoints" or "four new pages". */
const COUNTED_PARTS = new RegExp(
  `(?<=^|\\s)(?:[3-9]|[1-9]\\d|three|four|five|six|seven|eight|nine|ten) (?:[a-z]+ )?(?:${PARTS})e?s\\b`,
  "i",
);
const WORK = /\b(?:add|build|convert|create|document|fix|implement|migrate|port|refactor|rename|update|write)\b/i;

/** Guesses whether a request asks for multi-part work. It uses only the wording, so it costs no model request. */
export function isComplex(request: string): boolean {
  // Pasted logs and code name many files without asking for anything.
  const words = request.replace(/```[^]*?(?:```|$)/g, "").replace(/^\s+at .*|^\s*File ".*/gm, "").slice(0, 20_000);
  const counts = [
    words.match(LIST_ITEM)?.length ?? 0,
    ...[FILE_NAME, ROUTE].map((sign) => new Set(words.match(sign)).size),
  ];
  return WORK.test(words) && (Math.max(...counts) >= MIN_PARTS || COUNTED_PARTS.test(words));
}
