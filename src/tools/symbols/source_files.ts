import { languageOf } from "../../code/language.ts";
import { parserFor } from "../../code/parser.ts";
import { sleep } from "../../util/time.ts";
import { isGeneratedFile } from "../files/file_info.ts";
import type { FileMatch, ProjectFiles } from "../files/project_files.ts";
import { FAMILIES, type Family } from "./language_families.ts";
import { type FileOccurrences, readOccurrences } from "./occurrences.ts";

export interface TextFile {
  /** The path as the model writes it. */
  path: string;
  real: string;
  text: string;
}

export interface SourceFile extends TextFile, FileOccurrences {
  family: Family;
}

const FILES_BETWEEN_PAUSES = 10;

export function familyOf(path: string, text?: string): Family | undefined {
  const language = isGeneratedFile(path) ? undefined : languageOf(path, text);
  return language && FAMILIES[language];
}

/** Returns undefined for a file that is not source code or takes too long to parse. */
export async function parseFile(file: TextFile, name: string): Promise<SourceFile | undefined> {
  const family = familyOf(file.path, file.text);
  const parser = family && await parserFor(file.path, file.text);
  const reading = parser && readOccurrences(parser, family, file.text, name);
  return reading && family && { ...file, family, ...reading };
}

/** `unread` are the source files that are too large or too slow to parse. */
export async function parseMatches(
  files: ProjectFiles,
  matches: readonly FileMatch[],
  name: string,
  signal: AbortSignal,
): Promise<{ sources: SourceFile[]; unread: FileMatch[] }> {
  const sources: SourceFile[] = [];
  const unread: FileMatch[] = [];
  for (const [index, match] of matches.entries()) {
    const { path, real } = match;
    const text = files.text(path);
    const source = text === undefined ? undefined : await parseFile({ path, real, text }, name);
    if (source) sources.push(source);
    else if (familyOf(path, text)) unread.push(match);
    if ((index + 1) % FILES_BETWEEN_PAUSES === 0) await sleep(0, signal);
  }
  return { sources, unread };
}
