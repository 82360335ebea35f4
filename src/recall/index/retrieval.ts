import { join } from "../../platform/paths.ts";
import type { Attachment } from "../../protocol/messages.ts";
import type { CodeTables } from "../../store/code_tables.ts";
import type { QueryVector } from "../embedder.ts";
import { quoted } from "../mentions/attach.ts";
import type { RecallParts } from "../parts.ts";
import { fitSpans, mergeNeighbours, unseenIn } from "./excerpts.ts";
import { type Hit, type Query, search, termsOf } from "./search.ts";
import { Sources } from "./sources.ts";

const TOP = 5;
/** Neighbours count as one, so more chunks than that are looked at. */
const LOOKED_AT = 10;
/** With more uncommitted changes than this, a question does not wait for them all. */
const MOST_REFRESHED = 50;
const MOST_SEARCHES = 3;

export interface Wish {
  question: string;
  vector: QueryVector | undefined;
  budget: number;
  /** For a file as it is now: whether the model has a part of it already. */
  holderOf(source: string, content: string): (text: string) => boolean;
}

/** One look into the index. All that it gives was read from the files just now. */
export class Retrieval {
  readonly #sources: Sources;
  readonly #read = new Map<string, ReturnType<Sources["read"]>>();

  constructor(private readonly parts: RecallParts, private readonly tables: CodeTables) {
    this.#sources = new Sources(parts);
  }

  /** The files being worked on, or just pulled, are the likeliest to be asked about, so their words are kept current. */
  refresh(paths: readonly string[]): void {
    const changed = this.#sources.changedAmong(this.tables, paths.slice(0, 10 * MOST_REFRESHED));
    changed.slice(0, MOST_REFRESHED).forEach((path) => this.#index(path));
  }

  excerpts({ question, vector, budget, holderOf }: Wish): Attachment[] {
    const { locator } = this.parts;
    const linesOf = (path: string): string[] => this.#source(path)?.lines() ?? [];
    const sourceOf = (path: string): string => locator.show(join(locator.workspace.root, path));
    const words = termsOf(this.tables, question);
    const spans = mergeNeighbours(this.top({ words, vector, text: question }, LOOKED_AT), TOP)
      .flatMap((span) =>
        unseenIn(span, linesOf(span.path), holderOf(sourceOf(span.path), linesOf(span.path).join("\n")))
      ).slice(0, TOP);
    return fitSpans(spans, linesOf, words, budget).map(({ path, first, last }) => {
      const source = sourceOf(path);
      const isWhole = first === 1 && last === linesOf(path).length;
      const lines: Attachment["lines"] = isWhole ? undefined : [first, last];
      return {
        kind: "code",
        source,
        lines,
        text: quoted(source, lines, linesOf(path).slice(first - 1, last).join("\n")),
      };
    });
  }

  /** The best chunks. A file among them that has changed is indexed again first. */
  top(query: Query, count = TOP): Hit[] {
    for (let searches = 1;; searches++) {
      const hits = search(this.tables, query).values().filter(({ path }) => !this.#sources.isHidden(path))
        .take(count).toArray();
      const paths = new Set(hits.map(({ path }) => path));
      const stale = [...paths].filter((path) => this.#source(path)?.hash !== this.tables.file(path)?.hash);
      if (!stale.length || searches === MOST_SEARCHES) return hits.filter(({ path }) => !stale.includes(path));
      stale.forEach((path) => this.#index(path));
    }
  }

  #source(path: string): ReturnType<Sources["read"]> {
    if (!this.#read.has(path)) this.#read.set(path, this.#sources.read(path));
    return this.#read.get(path);
  }

  #index(path: string): void {
    this.#read.delete(path);
    this.#sources.index(this.tables, path, this.#sources.stampOf(path), this.tables.file(path));
  }
}
