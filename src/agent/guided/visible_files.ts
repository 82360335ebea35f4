import { diffArrays } from "diff";
import { definitionAt } from "../../code/definitions.ts";
import { parserFor } from "../../code/parser.ts";
import type { LineRange } from "../../context/locate/types.ts";
import { codeIn } from "../../context/visible_context.ts";
import { type Attachment, attachmentsOf, type Message } from "../../protocol/messages.ts";
import { withoutLineNumbers } from "../../providers/text_only_model.ts";
import type { ProjectFiles } from "../../tools/files/project_files.ts";

interface Part {
  path: string;
  first: number;
  text: string;
}

/** Tracks which parts of the project's files a guided model can see, because they were mentioned, read or written. */
export class VisibleFiles {
  readonly #parts: Map<string, Part[]>;

  constructor(messages: readonly Message[], private readonly files: ProjectFiles) {
    this.#parts = Map.groupBy(partsIn(messages), ({ path }) => files.normalize(path));
  }

  /** The latest first. */
  get paths(): string[] {
    return [...this.#parts.keys()].reverse();
  }

  has(path: string): boolean {
    return this.#parts.has(path);
  }

  /** Returns the current line ranges of the visible parts of a file. With `intact`, only unchanged parts count. */
  ranges(path: string, intact = false): LineRange[] {
    const text = this.files.text(path) ?? "";
    return (this.#parts.get(path) ?? []).filter((part) => !intact || text.includes(part.text)).map(
      (part): LineRange => {
        const at = text.indexOf(part.text);
        const isMoved = at >= 0 && at === text.lastIndexOf(part.text);
        const first = isMoved ? text.slice(0, at).split("\n").length : part.first;
        return [first, first + part.text.trimEnd().split("\n").length - 1];
      },
    );
  }

  /** Whether the model has this text of a file just as it is now. */
  holds(path: string, text: string): boolean {
    return this.#parts.get(path)?.some((part) => part.text.includes(text.trimEnd())) ?? false;
  }
}

function partsIn(messages: readonly Message[]): Part[] {
  const calls = new Map(
    messages.flatMap((message) => message.role === "assistant" ? message.calls : []).map((call) => [call.id, call]),
  );
  return messages.flatMap((message) => {
    if (message.role === "user") return attachmentsOf(message).flatMap(mentionedFile);
    const call = message.role === "tool" && message.ok ? calls.get(message.callId) : undefined;
    const { path, offset, content } = call?.args ?? {};
    if (typeof path !== "string" || (call?.name !== "read" && call?.name !== "write")) return [];
    const text = typeof content === "string" ? content : withoutLineNumbers(message.text).code;
    return [{ path, first: Number(offset) || 1, text }];
  });
}

function mentionedFile(attachment: Attachment): Part[] {
  const { kind, source, lines } = attachment;
  const code = codeIn(attachment);
  return kind === "file" && source && code !== undefined ? [{ path: source, first: lines?.[0] ?? 1, text: code }] : [];
}

const MAX_PARTS = 3;

/**
 * Returns the ranges in which a change replaces lines that the model was not shown, each widened to its definition. A
 * model that rewrites a function without seeing it is guessing. Imports are merged, so they do not count.
 */
export async function unseenChanges(
  path: string,
  before: string | undefined,
  after: string,
  shown: readonly LineRange[],
): Promise<LineRange[]> {
  const lines = before?.split("\n") ?? [];
  const replaced: number[] = [];
  let next = 1;
  for (const { added, removed, value } of diffArrays(lines, after.split("\n"))) {
    if (removed) value.forEach((text, index) => /[\p{L}\p{N}]/u.test(text) && replaced.push(next + index));
    if (!added) next += value.length;
  }
  const unseen = replaced.filter((line) => !shown.some(([first, last]) => first <= line && line <= last));
  const outline = unseen.length ? (await parserFor(path, before))?.outline(before ?? "") : undefined;
  const parts: LineRange[] = [];
  for (const line of unseen) {
    if (line <= (parts.at(-1)?.[1] ?? 0)) continue;
    if (outline?.imports.some(({ first, last }) => first <= line && line <= last)) continue;
    const definition = outline && definitionAt(outline, line);
    const isSmall = definition && definition.kind !== "class" && definition.kind !== "module";
    parts.push(isSmall ? [definition.first, definition.last] : [Math.max(1, line - 5), line + 20]);
  }
  return parts.slice(0, MAX_PARTS);
}
