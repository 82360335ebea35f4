import { parserFor } from "../../code/parser.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { adopt, type Format, type Member, newMember, ParsedSource } from "../members.ts";
import { readCode } from "./code.ts";
import { withComments } from "./nodes.ts";
import { readToml, readYaml } from "./yaml_toml.ts";

export interface Reader {
  format: Format;
  /** Returns undefined for text that takes too long to parse or nests too deeply. */
  read(text: string): ParsedSource | undefined;
}

const LISTS = /(?:\.(?:txt|csv|tsv)|ignore|\.gitattributes|CODEOWNERS)$/i;
const SETTINGS =
  /(?:^|\/)(?:[\w-]*(?:requirements|constraints)[\w/-]*\.(?:txt|in)|\.env\.\w+|\.npmrc)$|\.(?:env|properties)$/i;

/** Returns undefined for an unknown file format. Each parser library is loaded on first use. */
export async function readerFor(path: string, text: string): Promise<Reader | undefined> {
  if (/\.(?:jsonc?|webmanifest)$|(?:^|\/)\.(?:babel|eslint|swc)rc$/i.test(path)) {
    return { format: "json", read: (await import("./json.ts")).readJson };
  }
  if (/\.(?:md|markdown)$/i.test(path)) {
    const { readMarkdown } = await import("./markdown.ts");
    return { format: "markdown", read: (given) => tryOrUndefined(() => readMarkdown(given)) };
  }
  if (isLineList(path)) return { format: "lines", read: (given) => readLines(path, given) };
  const parser = await parserFor(path, text);
  if (!parser) return undefined;
  const format = parser.language === "cpp" && isCHeader(path, text) ? "c" : parser.language;
  const fill = format === "yaml" ? readYaml : format === "toml" ? readToml : readCode;
  // Some grammars need the last line to end.
  const read = (given: string): ParsedSource | undefined =>
    parser.withTree(`${given}\n`, (root) => {
      const source = new ParsedSource(format, given);
      try {
        source.text += "\n";
        fill(root, source, format);
        source.text = given;
        return source;
      } catch (error) {
        if (error instanceof RangeError) return undefined;
        throw error;
      }
    });
  return { format, read };
}

/** Returns the C++ grammar reads every header, but one that is C has no overloads. */
function isCHeader(path: string, text: string): boolean {
  return /\.h$/i.test(path) && /extern "C"|\(void\)|typedef struct/.test(text) &&
    !/^[ \t]*(?:class|namespace|template)\b|\w::\w/m.test(text);
}

export function isCode(format: Format): boolean {
  return !["json", "yaml", "toml", "markdown", "lines"].includes(format);
}

/** Whether the file is a list of independent lines. */
function isLineList(path: string): boolean {
  return (LISTS.test(path) || SETTINGS.test(path)) && !/CMakeLists\.txt$/i.test(path);
}

function readLines(path: string, text: string): ParsedSource {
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
