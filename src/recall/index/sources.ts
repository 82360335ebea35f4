import { existingPath, join, relative } from "../../platform/paths.ts";
import { probe } from "../../platform/probe.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { CodeTables, IndexedFile } from "../../store/code_tables.ts";
import { isMachineMade } from "../../tools/files/machine_made.ts";
import { isCredentialName } from "../credential_names.ts";
import { readStart, textOf } from "../file_text.ts";
import type { RecallParts } from "../parts.ts";
import { chunksOf, hashOf } from "./chunks.ts";

const LARGEST_FILE = 1024 * 1024;
/** A file whose lines are this long on average, and that is no one-liner, is a bundle or data. */
const LONGEST_AVERAGE_LINE = 2000;
/** Outside a repository nothing says where the project ends. */
const MOST_WALKED = 100_000;
const GONE = "gone";

/** The project's files as the index sees them. Paths start from the root. */
export class Sources {
  readonly #root: string;
  readonly #hides: (path: string) => boolean;

  constructor(private readonly parts: Pick<RecallParts, "locator" | "git" | "env" | "scrub">) {
    this.#root = parts.locator.workspace.root;
    this.#hides = parts.locator.hiddenFrom("read");
  }

  /** Every file that git lists, with a stamp that changes when it does. git has looked at each, so kolk need not. */
  async list(signal: AbortSignal): Promise<{ head?: string; stamps: Map<string, string> }> {
    const { git, locator, env } = this.parts;
    if (!locator.workspace.inRepository) {
      const { walkFiles } = await import("../../tools/files/walk.ts");
      const stamps = new Map<string, string>();
      for await (const batch of walkFiles(this.#root, { locator, hides: this.#hides, env, signal })) {
        for (const path of batch.map((real) => relative(this.#root, real))) stamps.set(path, this.stampOf(path));
        if (stamps.size > MOST_WALKED) break;
      }
      return { stamps };
    }
    const [stamps, status] = await Promise.all([git.stagedFiles(), git.status()]);
    if (!stamps || !status) {
      throw new KolkError("git cannot list the project's files. See what 'git status' says here.");
    }
    for (const path of status.dirty) stamps.set(path, this.stampOf(path));
    return { head: status.head, stamps };
  }

  changedAmong(tables: CodeTables, paths: readonly string[]): string[] {
    return paths.filter((path) => tables.file(path)?.stamp !== this.stampOf(path));
  }

  stampOf(path: string): string {
    const info = probe(() => Deno.lstatSync(join(this.#root, path)));
    return info ? `${info.size} ${info.mtime?.getTime()} ${info.ctime?.getTime()} ${info.ino}` : GONE;
  }

  /** Whether a rule of this session keeps it from the model. Another session's may differ. */
  isHidden(path: string): boolean {
    return this.#hides(join(this.#root, path));
  }

  /** Its scrubbed lines. Undefined for a file that does not belong in the index. */
  read(path: string): { hash: string; lines(): string[] } | undefined {
    const real = join(this.#root, path);
    if (isMachineMade(path) || isCredentialName(path) || /(?:^|\/)node_modules\//.test(path)) return undefined;
    return probe(() => {
      if (existingPath(real) !== real || Deno.statSync(real).size > LARGEST_FILE) return undefined;
      const start = readStart(real, path, LARGEST_FILE);
      const text = textOf(start, path).replace(/\n$/, "");
      if (text.length > 5 * LONGEST_AVERAGE_LINE && text.length / text.split("\n").length > LONGEST_AVERAGE_LINE) {
        return undefined;
      }
      let lines: string[] | undefined;
      return { hash: hashOf(start.bytes), lines: () => lines ??= this.parts.scrub(text).split("\n") };
    });
  }

  /** Brings one file's chunks up to date. Gives whether it is in the index, and whether its content was news. */
  index(tables: CodeTables, path: string, stamp: string, known?: IndexedFile): { kept: boolean; changed: boolean } {
    if (this.isHidden(path)) {
      tables.removeFile(path);
      return { kept: false, changed: false };
    }
    const source = this.read(path);
    const hash = source?.hash ?? null;
    const changed = hash !== (known?.hash ?? null);
    tables.putFile(path, { stamp, hash }, changed ? chunksOf(path, source?.lines() ?? []) : undefined);
    return { kept: hash !== null, changed };
  }
}

/** Those in the working directory first, then by how far up, and then down, the way to them goes. */
export function nearestFirst(paths: Iterable<string>, from: string): string[] {
  const here = from.split("/").filter(Boolean);
  const distance = (path: string): number => {
    const folders = path.split("/").slice(0, -1);
    const shared = here.findIndex((name, index) => folders[index] !== name);
    const common = shared < 0 ? here.length : shared;
    return (here.length - common) * 1000 + folders.length - common;
  };
  return [...Map.groupBy(paths, distance)].sort(([a], [b]) => a - b).flatMap(([, group]) => group);
}
