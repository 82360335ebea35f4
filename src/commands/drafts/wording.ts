import { oneLine, stripEscapes } from "../../protocol/text.ts";

export interface Draft {
  title: string;
  body: string;
}

const TITLE_LENGTH = 100;
const INTRODUCES = /^(?:here|sure|certainly|okay)\b.*:$|^(?:commit message|title|subject|body|description):?$/i;
const LABEL = /^(?:commit message|title|subject|body|description): */i;

/** The title and body in a model's reply, without the words and marks that it puts around them. */
export function readDraft(reply: string): Draft | undefined {
  const text = stripEscapes(reply).replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, "").trim();
  const plain = (line: string): string => line.replace(/^#+ |\*\*/g, "").trim();
  const introduced = text.split("\n").filter((line) => !INTRODUCES.test(plain(line))).join("\n").trim();
  const [first = "", ...rest] = (/^```\w*\n([^]*?)\n```(?![^]*```)/.exec(introduced)?.[1] ?? introduced).trim().split(
    "\n",
  );
  const title = oneLine(plain(first).replace(LABEL, "").replace(/^(["'`])(.*)\1$/, "$2"), TITLE_LENGTH);
  const body = rest.join("\n").trim().replace(/^\**(?:body|description):\** */i, "");
  return title ? { title, body } : undefined;
}

/** Always in single quotes, inside which a POSIX shell expands nothing. */
export function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
