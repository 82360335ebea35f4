// The prompts of a search. What they share comes first, so that the server reads it once.
import { ancestorsOf } from "../../code/definitions.ts";
import { commentLines } from "../../context/locate/units.ts";
import type { Completion, CompletionRequest } from "../../providers/completion.ts";
import { indentOf } from "../../tools/edits/splice.ts";
import { fenced } from "../../util/text.ts";
import type { Site } from "./sites.ts";
import { bodyStart } from "./suspect_lines.ts";

/** If the rest of the file is no longer than this, it is shown too. */
const MAX_SURROUNDINGS = 1200;
const MAX_COMMENT_LINES = 16;
/** How many lines before a piece of a long function are shown with it. */
const LEAD_IN = 8;
const HASH_COMMENTS = ["python", "ruby", "shell", "toml", "yaml"];

/** Builds the prompts about one site. `report` describes the failure. */
export class SitePrompts {
  /** The numbers of the lines that are shown before the site's own. */
  readonly #context: number[];

  constructor(private readonly site: Site, readonly report: string) {
    this.#context = contextOf(site);
  }

  /** Leaves the site's code out, because a small model copies what it sees, bug and all. */
  get blind(): string {
    const { site: { path, lines, range: [first, last] }, report } = this;
    const rest = [...lines.slice(0, first - 1), `${indentOf(lines[first - 1]!)}...`, ...lines.slice(last)].join("\n");
    const isWorthShowing = rest.length <= MAX_SURROUNDINGS && /\w/.test(rest);
    const surroundings = isWorthShowing ? `The rest of ${path}:\n${fenced(rest.trim())}\n\n` : "";
    return `${report}\n\n${surroundings}Write ${this.#name} correctly, so that the test passes.`;
  }

  get sighted(): string {
    return `${this.#withCode} The bug is in ${this.#name}. ` +
      "Say in one sentence what it must do differently, then write the corrected code.";
  }

  /** Asks for one line, and returns the start of the reply too. */
  correction(line: number): { prompt: string; above: string } {
    const { lines, language } = this.site;
    return {
      prompt: `${this.#withCode} The bug is in this line:\n${lines[line - 1]!.trim()}\nWrite the corrected line.`,
      above: `Corrected line:\n\`\`\`${language}\n`,
    };
  }

  /** The start of a reply that has written everything before this line. */
  upTo(line: number): string {
    const code = this.#code(line);
    return `\`\`\`${this.site.language}\n${code && `${code}\n`}`;
  }

  /** Asks for the statement at this line without showing it. A `hint` is put above it as a comment. */
  continuation(line: number, hint?: string): { prompt: string; above: string } {
    const mark = HASH_COMMENTS.includes(this.site.language) ? "#" : "//";
    const comment = hint ? `${indentOf(this.site.lines[line - 1]!)}${mark} ${hint}\n` : "";
    return { prompt: this.blind, above: this.upTo(line) + comment };
  }

  get #withCode(): string {
    const { site: { path, range: [, last] }, report } = this;
    return `${report}\n\n${path}\n${fenced(this.#code(last + 1))}\n\nThe test is right.`;
  }

  get #name(): string {
    const { definition, path } = this.site;
    return definition ? `\`${definition.qualifiedName}\`` : `this part of ${path}`;
  }

  #code(end: number): string {
    const { lines, range: [first] } = this.site;
    const shown = withShortComments([...this.#context, ...numbers(first, end - 1)], lines);
    return shown.map((line, index) => {
      const isAfterGap = index > 0 && shown[index - 1] !== line - 1;
      return `${isAfterGap ? `${indentOf(lines[line - 1]!)}...\n` : ""}${lines[line - 1]}`;
    }).join("\n");
  }
}

/** The signatures around a site, the comment above it, and the lines that lead up to a piece. */
function contextOf({ definition, lines, range: [first] }: Site): number[] {
  if (!definition) return [];
  const text = lines.join("\n");
  const signatures = [...ancestorsOf(definition), definition]
    .flatMap((one) => numbers(one.first, Math.min(bodyStart(one, text) - 1, one.first + 3)));
  const comment = definition.comment ? numbers(definition.comment.first, definition.first - 1) : [];
  const leadIn = numbers(Math.max(definition.first, first - LEAD_IN), first - 1);
  return [...new Set([...signatures, ...comment, ...leadIn])].filter((line) => line < first).sort((a, b) => a - b);
}

/** Drops the middle of each long comment or docstring. */
function withShortComments(shown: readonly number[], lines: readonly string[]): number[] {
  const isComment = commentLines(shown.map((line) => lines[line - 1]!));
  let run = 0;
  return shown.filter((_, index) =>
    (run = isComment[index] ? run + 1 : 0) < MAX_COMMENT_LINES || !isComment[index + 1]
  );
}

function numbers(first: number, last: number): number[] {
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, index) => first + index);
}

/**
 * Returns a line's indentation without its last character. Tokenizers join that one to the next word, so a prefill
 * that ended with it would be text that the model has never seen.
 */
export function openIndent(line: string): string {
  return indentOf(line).slice(0, -1);
}

export type Complete = (request: CompletionRequest) => Promise<Completion>;

export const SENTENCE_TOKENS = 60;

/** Has the model finish a sentence, and returns it as a paragraph. Saying what is needed helps it to write the code. */
export async function sentence(
  complete: Complete,
  request: Pick<CompletionRequest, "prompt" | "prefill" | "temperature">,
): Promise<string> {
  const { text } = await complete({
    ...request,
    maxTokens: SENTENCE_TOKENS,
    isEnough: (text) => /\n|\w\.\s/.test(text),
  });
  return `${request.prefill}${/^.*?(?:\w\.(?=\s)|$)/m.exec(text)?.[0] ?? ""}\n\n`;
}
