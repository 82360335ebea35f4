import { KolkError } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";
import { linesOf } from "./splice.ts";

const CODE =
  "(?:code|file|contents?|class|module|functions?|methods?|implementation|logic|imports|lines|tests|config\\w*|settings|styles|rules|sections?|document|script)";
/** "The rest of the line" and the like describe data, not omitted code. */
const DATA = "(?:arguments|args|string|line|word|input|path)";
const SAME = "(?:unchanged|the same|as before|as is|as it is|as they are|intact|omitted|untouched|goes here|here)";
const ELLIPSIS = /\.\.\.|…/;
const INLINE_COMMENT = /\{\s*(\/\*[^*]*\*\/)\s*\}/;
const IN_OTHER_LANGUAGES =
  /(?:其余|其他|剩余).*(?:不变|省略)|以下省略|残り.*(?:同じ|変更なし)|\b(?:resto?|reste)\b.*\b(?:sin cambios|igual|inalterado|inchangé|unverändert)|остальн.*без изменений/i;
const COMMENT = /^(?:\/\/|#|\/\*|\{\/\*|<!--|<(?=[\w ]+>$)|--|;|%|\(|\[|\.\.\.|…)/;

/** These phrases stand for omitted code on their own. */
const STANDS_FOR_CODE = new RegExp(
  [
    `^(?:keep |leave )?(?:the )?(?:rest|remainder) (?:of (?:the |your |this )?(?:\\w+ ){0,2}(?!${DATA}$)\\w+$|.*${SAME}$)`,
    `^(?:keep |leave |all |the |your )*(?:existing|previous|remaining|other|original|unchanged) (?:\\w+ ){0,2}${CODE}$`,
    `^(?:\\w+ )?(?:rest|existing|previous|remaining|other|original|else|above|below|keep|leave)\\b.* ${SAME}\\b`,
    `^(?:\\w+ ){0,5}(?:unchanged|untouched|omitted|(?:stays?|remains?) (?:the same|as (?:before|is|it is|they are))|same as (?:before|above))(?: \\w+){0,2}$`,
    `\\bfor brevity\\b|^no (?:other |further )?changes?\\b|^(?:\\w+ ){0,3}${CODE} (?:goes )?here$`,
    `^and so (?:on|forth)\\b|^(?:\\w+ ){1,4}(?:is|are) not (?:modified|changed|shown)$|^more ${CODE} (?:below|above|follows?)$`,
  ].join("|"),
);
/** These words stand for omitted code when they come with an ellipsis. */
const HINTS_AT_CODE =
  /\b(?:rest|remainder|remaining|existing|unchanged|omitted|truncated|snip|same|previous|other)\b|^$/;
/** Matches `...` that is neither the body of a Python function nor the end of a YAML document. */
const BARE_ELLIPSIS = /^\s*\.\.\.\s*$|(?<![^\n])\.\.\.\r?\n\s*(?!---)\S/;
/** A docstring that says what its function does, as "Return the list unchanged." */
const DESCRIBES = /^"""(?!(?:keep|leave|rest|all)\b)\w+ (?:the|an?|its?) /i;
/** The whole text only names what should be there. */
const LABEL = /^[<[](?:the |your )?(?:new|updated|modified|full) (?:file )?(?:contents?|code|file)[>\]](?=\s*$)/i;

/** A name after a keyword such as `def`, before the parameters of a body, or before an `=`, near the left margin. */
const DEFINED =
  /^(?: {0,4}|\t)(?:(?:[a-z]+ ){0,3}(?:def|class|function|fn|func(?: \([^()]*\))?|type|struct|enum|interface|module) ([\w$]+)|(?:[\w<>[\]*&:,]+ ){0,5}\*?(?!(?:if|for|while|switch|catch)\b)([\w$]+)(?:\(.*\{$| = ))/;

/** This uses a pattern instead of a grammar, because it runs on any kind of file and must not wait for one to load. */
function definedNames(text: string): Set<string> {
  return new Set(linesOf(text).flatMap((line) => DEFINED.exec(line.slice(0, 300))?.slice(1).find(Boolean) ?? []));
}

/** Refuses new text in which a remark such as "rest unchanged" would take the place of real lines. */
export function refusePlaceholder(old: string, replacement: string): void {
  const had = new Set(linesOf(old).map((line) => line.trim()));
  const has = new Set(linesOf(replacement).map((line) => line.trim()));
  const added = [...has].filter((line) => !had.has(line));
  const placeholder = added.find((line) => isPlaceholder(asComment(line))) ??
    added.find((line) => line === "..." && BARE_ELLIPSIS.test(replacement)) ?? LABEL.exec(replacement)?.[0];
  const lost = [...had].filter((line) => line && !has.has(line)).length;
  if (placeholder === undefined) return;
  // A rewrite that keeps every definition, and brings as many real lines as it drops, has left nothing out.
  const isRewrite = lost <= added.filter((line) => line && line !== placeholder && !isPlaceholder(line)).length;
  if (isRewrite && definedNames(old).isSubsetOf(definedNames(replacement))) return;
  const quoted = oneLine(placeholder, 60);
  throw new KolkError(
    `Nothing changed: "${quoted}" would replace real lines, because text is written exactly as sent. ` +
      "Use edit on only the lines that change, or send every line.",
  );
}

/** A remark may also follow `pass`, or be a docstring or a bare sentence. */
function asComment(line: string): string {
  if (DESCRIBES.test(line) && !ELLIPSIS.test(line)) return line;
  return line.replace(/^(?:pass|\.\.\.)\s+(?=#)|^"""(?=.*"""$)|^(?=(?:the )?rest of the (?:file|code)\b)/i, "# ");
}

export function isPlaceholder(whole: string): boolean {
  const line = INLINE_COMMENT.exec(whole)?.[1] ?? whole;
  // A bare `...` is code in Python, and ends a document in YAML.
  if (line.length > 120 || !COMMENT.test(line) || line === "...") return false;
  if (IN_OTHER_LANGUAGES.test(line)) return true;
  const words = line.toLowerCase().match(/[a-z]+/g)?.join(" ") ?? "";
  const spreadsValue = /^[([]?\.\.\.\w+[\])};,]*$/.test(line) && !/^\.\.\.(unchanged|omitted)/i.test(line);
  return !spreadsValue && (STANDS_FOR_CODE.test(words) || (ELLIPSIS.test(line) && HINTS_AT_CODE.test(words)));
}
