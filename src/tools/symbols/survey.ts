import { languageOf } from "../../code/language.ts";
import { parserFor } from "../../code/parser.ts";
import { sleep } from "../../util/time.ts";
import { isMachineMade } from "../files/machine_made.ts";
import type { Holder, ProjectFiles } from "../files/project_files.ts";
import { FAMILIES, type Family } from "./families.ts";
import { type Reading, readOccurrences } from "./occurrences.ts";

export interface TextFile {
  /** As the model writes it. */
  path: string;
  real: string;
  text: string;
}

export interface SourceFile extends TextFile, Reading {
  family: Family;
}

const FILES_BETWEEN_PAUSES = 10;

export function familyOf(path: string, text?: string): Family | undefined {
  const language = isMachineMade(path) ? undefined : languageOf(path, text);
  return language && FAMILIES[language];
}

/** Undefined for a file that is not source code, or takes too long to parse. */
export async function parseFile(file: TextFile, name: string): Promise<SourceFile | undefined> {
  const family = familyOf(file.path, file.text);
  const parser = family && await parserFor(file.path, file.text);
  const reading = parser && readOccurrences(parser, family, file.text, name);
  return reading && family && { ...file, family, ...reading };
}

/** `unread` are the source files that are too large or too slow to parse. */
export async function parseHolders(
  files: ProjectFiles,
  holders: readonly Holder[],
  name: string,
  signal: AbortSignal,
): Promise<{ sources: SourceFile[]; unread: Holder[] }> {
  const sources: SourceFile[] = [];
  const unread: Holder[] = [];
  for (const [index, holder] of holders.entries()) {
    const { path, real } = holder;
    const text = files.text(path);
    const source = text === undefined ? undefined : await parseFile({ path, real, text }, name);
    if (source) sources.push(source);
    else if (familyOf(path, text)) unread.push(holder);
    if ((index + 1) % FILES_BETWEEN_PAUSES === 0) await sleep(0, signal);
  }
  return { sources, unread };
}
