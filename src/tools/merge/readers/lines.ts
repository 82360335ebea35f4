import { adopt, type Member, newMember, ParsedSource } from "../members.ts";
import { withComments } from "./nodes.ts";

const LISTS = /(?:\.(?:txt|csv|tsv)|ignore|\.gitattributes|CODEOWNERS)$/i;
const SETTINGS =
  /(?:^|\/)(?:[\w-]*(?:requirements|constraints)[\w/-]*\.(?:txt|in)|\.env\.\w+|\.npmrc)$|\.(?:env|properties)$/i;

/** Whether each line of this file stands by itself. */
export function isLineList(path: string): boolean {
  return (LISTS.test(path) || SETTINGS.test(path)) && !/CMakeLists\.txt$/i.test(path);
}

export function readLines(path: string, text: string): ParsedSource {
  const source = new ParsedSource("lines", text);
  const hasKeys = SETTINGS.test(path);
  const members = [...text.matchAll(/\S(?:.*\\\n)*.*/g)].map(({ 0: line, index }): Member => {
    const span = { start: index, end: index + line.length };
    if (line.startsWith("#")) return newMember(source, "comment", span);
    const name = hasKeys ? /^(?:export )?(\w[\w.-]*)\s*(?:[=<>~![;@]|: |$)/.exec(line)?.[1] : undefined;
    return newMember(source, name ? "entry" : "item", span, { type: "line", name: name ?? "" });
  });
  adopt(source.root, withComments(members, source));
  return source;
}
