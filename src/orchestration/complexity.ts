const MIN_PARTS = 3;
const LIST_ITEM = /^\s*(?:[-*•]|\d+[.)])\s+\S/gm;
const FILE_NAME = /[\w-]{2,}\.[a-z]{1,4}\b/gi;
const ROUTE = /\b(?:GET|POST|PUT|PATCH|DELETE) \/\S*/g;
const PARTS = "class|command|component|endpoint|feature|file|module|package|page|route|screen|script|service";
/** As in "with 3 endpoints", or "four new pages". */
const COUNTED_PARTS = new RegExp(
  `(?<=^|\\s)(?:[3-9]|[1-9]\\d|three|four|five|six|seven|eight|nine|ten) (?:[a-z]+ )?(?:${PARTS})e?s\\b`,
  "i",
);
const WORK = /\b(?:add|build|convert|create|document|fix|implement|migrate|port|refactor|rename|update|write)\b/i;

/** Whether a request orders work in several parts. It goes by the words alone, so that it costs no request. */
export function isComplex(request: string): boolean {
  // A pasted log or piece of code names many files, and orders nothing.
  const words = request.replace(/```[^]*?(?:```|$)/g, "").replace(/^\s+at .*|^\s*File ".*/gm, "").slice(0, 20_000);
  const counts = [
    words.match(LIST_ITEM)?.length ?? 0,
    ...[FILE_NAME, ROUTE].map((sign) => new Set(words.match(sign)).size),
  ];
  return WORK.test(words) && (Math.max(...counts) >= MIN_PARTS || COUNTED_PARTS.test(words));
}
