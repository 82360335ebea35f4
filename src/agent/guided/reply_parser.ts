import { isFileName } from "../../code/file_names.ts";
import { pathsIn } from "../../context/locate/path_finder.ts";

/** A code block, with what the surrounding text says about its file. */
export interface Block {
  kind: "block";
  code: string;
  language: string;
  /** The path that is given as its title. */
  title?: string;
  /** The paths in the words before it, the nearest first. */
  mentioned: string[];
}

const VERBS = ["read", "search", "rename", "delete", "run"] as const;

export type Step = Block | { kind: typeof VERBS[number]; rest: string };

const FENCE = /^(\s*)(`{3,}|~{3,}(?!~))\s*(?!\s)([^`]*)$/;
const VERB = /^(?:[-*]|\d+\.)?\s*[`*]*(READ|SEARCH|RENAME|DELETE(?! FROM\b| \/)|RUN)\b[`*:]*\s+(.+)$/;
const COMMENT_MARKS = /^(?:\/\/|#|--|\/\*|<!--)\s*|(?<!\s)\s*(?:\*\/|-->)$/g;

/** Parses a reply in the format that a guided model is asked for. A block that was cut off is left out. */
export function readSteps(text: string, cutOff: boolean): Step[] {
  const steps: Step[] = [];
  const lines = text.replaceAll("\r\n", "\n").split("\n");
  let prose: string[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const [, indent = "", fence, info = ""] = FENCE.exec(line) ?? [];
    if (!fence) {
      const step = cutOff && at === lines.length - 1 ? undefined : verbIn(line);
      if (step) steps.push(step);
      else if (line.trim()) prose.push(line);
      continue;
    }
    const isMarkdown = /^(?:md|markdown)\b|\.md\b/i.test(info) || /\.md$/i.test(titleIn(prose.at(-1)) ?? "");
    const end = (isMarkdown ? endOfMarkdown : closingLine)(lines, at, fence);
    if (end === lines.length && cutOff) break;
    const body = lines.slice(at + 1, end).map((inner) => inner.startsWith(indent) ? inner.slice(indent.length) : inner);
    const filled = body.filter((inner) => inner.trim());
    at = end;
    const isFileText = titleIn(prose.at(-1)) || /docker/i.test(info + prose.at(-1));
    if (!filled.length) continue;
    if (!isFileText && filled.every(verbIn)) steps.push(...filled.flatMap((inner) => verbIn(inner) ?? []));
    else if (!isFileText && filled.length === 1 && titleIn(filled[0]) && lines.slice(end + 1).some(isFence)) {
      prose.push(...filled);
      // The fence after the path may be the one that opens the code.
      if (
        lines[end + 1]?.trim() && !FENCE.test(lines[end + 1] ?? "") && closingLine(lines, end, fence) < lines.length
      ) at--;
    } else {
      steps.push(blockOf(body, info, prose));
      prose = [];
    }
  }
  return steps;
}

function isFence(line: string): boolean {
  return FENCE.test(line);
}

function verbIn(line: string): Step | undefined {
  const [, verb, rest = ""] = VERB.exec(line.trim()) ?? [];
  const kind = VERBS.find((known) => known === verb?.toLowerCase());
  // These are the forms in its own instructions, which a small model recites.
  if (/^`?(?:path|text|command|old_name new_name)`?$/.test(rest)) return undefined;
  const wrapped = /^`[^`]+`$/.test(rest) || (line.trim().startsWith("`") && rest.endsWith("`"));
  return kind && { kind, rest: wrapped ? rest.replace(/^`|`$/g, "") : rest };
}

/** A fence that names a language opens a block inside this one, as in a Markdown file. */
function closingLine(lines: string[], start: number, fence: string): number {
  let depth = 1;
  for (let at = start + 1; at < lines.length; at++) {
    const [, , marks = "", info] = FENCE.exec(lines[at] ?? "") ?? [];
    if (marks.startsWith(fence) && (depth += info?.trim() ? 1 : -1) === 0) return at;
  }
  return lines.length;
}

/** Markdown may hold bare fences of its own, in pairs. So it ends at the last one before another file's title. */
function endOfMarkdown(lines: string[], start: number, fence: string): number {
  let [end, count] = [lines.length, 0];
  for (let at = start + 1; at < lines.length; at++) {
    const [, , marks = "", info] = FENCE.exec(lines[at] ?? "") ?? [];
    if (!marks.startsWith(fence)) continue;
    if (end < at && count % 2 && lines.slice(end + 1, at).some(titleIn)) break;
    if (++count % 2 && !info?.trim()) end = at;
  }
  return end;
}

function blockOf(body: string[], info: string, prose: string[]): Block {
  const [first = "", ...rest] = body;
  const inFirstLine = first.startsWith("#!") ? undefined : titleIn(first.trim().replace(COMMENT_MARKS, ""));
  const isCode = first.trim() === inFirstLine && (prose.some(titleIn) || !rest.join("").trim());
  return {
    kind: "block",
    code: (inFirstLine && !isCode ? rest : body).join("\n").replace(/^\s*\n/, "").trimEnd(),
    language: /^\w*(?![\w./])/.exec(info)?.[0].toLowerCase() ?? "",
    title: pathsIn(info)[0] ?? (isCode ? undefined : inFirstLine) ?? titleIn(prose.at(-1)),
    mentioned: prose.toReversed().flatMap(pathsIn),
  };
}

/** The path on a line that holds little else. */
function titleIn(line = ""): string | undefined {
  const bare = line.replace(/[`*"']|^\s*(?:#+|\d+\.|-)\s/g, "").replace(
    /^\s*(?:file(?:name)?|path|in|updated?|new file|create|contents? of):? /i,
    "",
  );
  const path = bare.trim().replace(/:$/, "").replace(/^(?:\.\/|path\/to\/)/, "");
  return isFileName(path) ? path : undefined;
}
