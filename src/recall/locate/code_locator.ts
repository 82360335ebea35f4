import { join, relative } from "../../platform/paths.ts";
import { ProjectFiles } from "../../tools/files/project_files.ts";
import type { RecallParts } from "../parts.ts";
import { nearestFirst, Sources } from "../sources.ts";
import { cluesIn } from "./clues.ts";
import { excerptsOf } from "./excerpts.ts";
import { Matcher, Weights } from "./matcher.ts";
import { looksLikeFile, PathFinder } from "./paths.ts";
import { type ParsedFile, rankPlaces } from "./places.ts";
import { ProjectCode } from "./project_code.ts";
import type { Excerpt, Query, Ranking } from "./ranking.ts";
import { scan } from "./scan.ts";
import { select } from "./selection.ts";
import { shortlist } from "./shortlist.ts";
import { standingOf } from "./standing.ts";
import { isStrong } from "./strength.ts";
import { linesOf } from "./units.ts";

export type LocatorParts = Pick<RecallParts, "locator" | "git" | "env" | "scrub">;

/** Finds the code that a request is about. */
export class CodeLocator {
  readonly #projects = new WeakMap<Ranking, ProjectCode>();

  constructor(private readonly parts: LocatorParts) {}

  async rank(query: Query): Promise<Ranking> {
    const { locator, git } = this.parts;
    const { root, cwd, inRepository } = locator.workspace;
    const { signal } = query;
    const sources = new Sources(this.parts);
    const folder = relative(root, cwd);
    const show = (path: string): string => folder ? locator.show(join(root, path)) : path;
    const status = inRepository ? await git.status() : undefined;
    const all = nearestFirst(
      (status ? (await sources.list(signal, status)).ids : await sources.walk(signal)).keys(),
      folder,
    );
    const project = this.#project(signal);
    const clues = cluesIn(query);
    const matcher = new Matcher(clues);
    const order = [...Map.groupBy(all, standingOf)].sort(([a], [b]) => b - a).flatMap(([, paths]) => paths);
    const { files: scanned, spread } = await scan(order, (path) => sources.read(path), clues, matcher, {
      bytes: 16e6,
      until: performance.now() + 3000,
      signal,
    });
    const weights = new Weights(clues, spread);
    const finder = new PathFinder(all, folder);
    const candidates = shortlist({ clues, weights, scanned, indexed: new Map(), finder, recency: new Map(), folder });
    const files: ParsedFile[] = [];
    for (const candidate of candidates.slice(0, 25)) {
      const shown = show(candidate.path);
      const text = sources.read(candidate.path) === undefined ? undefined : project.text(shown);
      if (text !== undefined) {
        files.push({ ...candidate, shown, lines: linesOf(text), outline: await project.outline(shown) });
      }
    }
    const namesNewFile = clues.isBrief && clues.paths.some((path) => looksLikeFile(path) && !finder.files(path).length);
    const ranking = {
      ...select(rankPlaces(files, { clues, matcher, weights }), files, clues, weights, namesNewFile),
      isStrong: isStrong(candidates, (path) => sources.read(path), clues, matcher, weights),
    };
    this.#projects.set(ranking, project);
    return ranking;
  }

  /** What to show of the places that are worth it: the best file first, in at most `budget` bytes as rendered. */
  excerpts(ranking: Ranking, budget: number): Promise<Excerpt[]> {
    const project = this.#projects.get(ranking) ?? this.#project(new AbortController().signal);
    return excerptsOf(project, ranking.places.slice(0, ranking.worthShowing), budget);
  }

  #project(signal: AbortSignal): ProjectCode {
    const { locator, env, scrub } = this.parts;
    return new ProjectCode(new ProjectFiles(locator, env, scrub), signal);
  }
}
