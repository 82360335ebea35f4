import { oneLine, stripEscapes } from "../../util/text.ts";

export interface Draft {
  title: string;
  body: string;
}

const TITLE_LENGTH = 100;
const INTRODUCES = /^(?:here|sure|certainly|okay)\b.*:$|^(?:commit message|title|subject|body|description):?$/i;
const LABEL = /^(?:commit message|title|subject|body|description): */i;
/** From a fence at the very start to the last one, since the draft may hold code blocks of its own. */
const OUTER_FENCE = /^```\w*\n([^]*?)\n```(?![^]*```)/;

/** The title and body in a model's reply, without the words and marks that it puts around them. */
export function readDraft(reply: string): Draft | undefined {
  const text = stripEscapes(reply).replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, "").trim();
  const plain = (line: string): string => line.replace(/^#+ |\*\*/g, "").trim();
  const withoutIntroduction = text.split("\n").filter((line) => !INTRODUCES.test(plain(line))).join("\n").trim();
  const unfenced = OUTER_FENCE.exec(withoutIntroduction)?.[1] ?? withoutIntroduction;
  const [first = "", ...rest] = unfenced.trim().split("\n");
  const title = oneLine(plain(first).replace(LABEL, "").replace(/^(["'`])(.*)\1$/, "$2"), TITLE_LENGTH);
  const body = rest.join("\n").trim().replace(/^\**(?:body|description):\** */i, "");
  return title ? { title, body } : undefined;
}

/** Always in single quotes, inside which a POSIX shell expands nothing. */
export function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
