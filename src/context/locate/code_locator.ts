import type { GitStatus } from "../../platform/git.ts";
import { join, relative } from "../../platform/paths.ts";
import { mayHoldCredentials } from "../../safety/secrets/secret_files.ts";
import { ProjectFiles } from "../../tools/files/project_files.ts";
import { sleep } from "../../util/time.ts";
import type { ContextDeps } from "../services.ts";
import { nearestFirst, SourceFiles } from "../source_files.ts";
import { cluesIn } from "./clues.ts";
import { type ExcerptOptions, excerptsOf } from "./excerpts.ts";
import { type FileTree, type QueryIndex, searchFiles } from "./file_search.ts";
import { isStrong } from "./match_strength.ts";
import { ProjectCode } from "./project_code.ts";
import { bestFirst, type Candidate, favorRecent, RECENT_COMMITS } from "./rank_files.ts";
import { type ParsedFile, rankRegions } from "./rank_regions.ts";
import { select, withTinyProject } from "./selection.ts";
import type { Excerpt, Query, Ranking } from "./types.ts";
import { linesOf } from "./units.ts";

export interface CodeLocatorDeps extends Pick<ContextDeps, "resolver" | "git" | "env" | "scrub"> {
  queryIndex?: QueryIndex;
  onLocating?: ContextDeps["onLocating"];
}

/** These limit how much one lookup scans and parses. */
const EFFORT = {
  full: { readMs: 3000, readBytes: 16e6, parseMs: 2000, parsedFiles: 25 },
  quick: { readMs: 400, readBytes: 8e6, parseMs: 300, parsedFiles: 12 },
};
/** At least this many files are parsed, however long that takes. */
const MIN_PARSED = 5;
const NOTHING: Ranking = { regions: [], worthShowing: 0, isStrong: false };

/** Finds the code that a request is about. */
export class CodeLocator {
  readonly #projects = new WeakMap<Ranking, ProjectCode>();

  constructor(private readonly deps: CodeLocatorDeps) {}

  async rank(query: Query): Promise<Ranking> {
    return await this.#rank(query, await this.#status(), false);
  }

  /** Ranks with a small time budget, and only if the match is strong. It is for models that can search. */
  rankQuickly(query: Query, status: GitStatus | undefined): Promise<Ranking> {
    return this.#rank(query, status, true);
  }

  /** Returns excerpts of the regions worth showing, best file first, in at most `budget` rendered bytes. */
  excerpts(ranking: Ranking, budget: number, options?: ExcerptOptions): Promise<Excerpt[]> {
    return excerptsOf(this.projectOf(ranking), ranking.regions.slice(0, ranking.worthShowing), budget, options);
  }

  /** Returns the code as it was when it was ranked. */
  projectOf(ranking: Ranking): ProjectCode {
    return this.#projects.getOrInsertComputed(ranking, () => this.#open(new AbortController().signal).project);
  }

  #rank(query: Query, status: GitStatus | undefined, isQuick: boolean): Promise<Ranking> {
    const { onLocating } = this.deps;
    onLocating?.(query.failure ? "tracing the failing test" : "searching the project's code");
    return this.#search(query, status, isQuick).finally(() => onLocating?.(""));
  }

  async #search(query: Query, status: GitStatus | undefined, isQuick: boolean): Promise<Ranking> {
    const { git, queryIndex } = this.deps;
    const { signal } = query;
    const effort = isQuick ? EFFORT.quick : EFFORT.full;
    const { tree, project } = this.#open(signal);
    const clues = cluesIn(query);
    const index = await queryIndex?.(query, clues, status);
    const limits = { bytes: effort.readBytes, ms: effort.readMs, signal };
    const search = await searchFiles(tree, clues, index, limits);
    const strong = isStrong(search, tree.read);
    if (isQuick && !strong) return NOTHING;

    const changes = status ? [status.dirty, ...await git.recentChanges(RECENT_COMMITS) ?? []] : [];
    const files: ParsedFile[] = [];
    const until = performance.now() + effort.parseMs;
    for (const candidate of bestFirst(favorRecent(search.candidates, changes))) {
      if (files.length === effort.parsedFiles || (files.length >= MIN_PARSED && performance.now() > until)) break;
      this.deps.onLocating?.(`looking at ${this.#show(candidate.path)}`);
      const file = await this.#parse(candidate, tree, project);
      if (file) files.push(file);
      await sleep(0, signal);
    }
    const byMeaning = index?.meaning !== undefined;
    const selected = { ...select(rankRegions(files, search), files, search), isStrong: strong, byMeaning };
    const byWords = isQuick ? selected : await withTinyProject(selected, project, search);
    const dirty = status?.dirty.map((path) => this.#show(path));
    const ranking = query.failure
      ? await (await import("./failure/rank_by_failure.ts")).rankByFailure(project, query, byWords, dirty)
      : byWords;
    this.#projects.set(ranking, project);
    return ranking;
  }

  async #parse(candidate: Candidate, tree: FileTree, project: ProjectCode): Promise<ParsedFile | undefined> {
    const shown = this.#show(candidate.path);
    const text = tree.read(candidate.path) === undefined ? undefined : project.text(shown);
    if (text === undefined) return undefined;
    return { ...candidate, shown, size: text.length, lines: linesOf(text), outline: await project.outline(shown) };
  }

  #open(signal: AbortSignal): { tree: FileTree; project: ProjectCode } {
    const { resolver, env, scrub } = this.deps;
    const sources = new SourceFiles(this.deps);
    const folder = relative(resolver.workspace.root, resolver.workspace.cwd);
    let listing: Promise<string[]> | undefined;
    const paths = (): Promise<string[]> => listing ??= sources.paths(signal).then((all) => nearestFirst(all, folder));
    const shownPaths = async (): Promise<string[]> =>
      (await paths()).filter((path) => !mayHoldCredentials(path)).map((path) => this.#show(path));
    const project = new ProjectCode(new ProjectFiles(resolver, env, scrub), signal, shownPaths);
    return { tree: { folder, paths, read: (path) => sources.read(path) }, project };
  }

  #show(path: string): string {
    const { resolver } = this.deps;
    const { root, cwd } = resolver.workspace;
    return root === cwd ? path : resolver.show(join(root, path));
  }

  async #status(): Promise<GitStatus | undefined> {
    return this.deps.resolver.workspace.inRepository ? await this.deps.git.status() : undefined;
  }
}
