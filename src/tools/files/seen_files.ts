import * as z from "zod/mini";
import { basename, join, relative } from "../../platform/paths.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { EventData } from "../../protocol/events.ts";
import { matchesName } from "../../safety/glob.ts";
import type { Access } from "../../safety/policy.ts";
import type { PathResolver, ToolOutput } from "../tool.ts";
import { Fingerprints, MISSING } from "./fingerprints.ts";

const MAX_FILES = 500;
/** Earlier versions count too, since `/undo`, `/retry` and a rollback bring them back. */
const MAX_VERSIONS = 8;
const MAX_WORDS = 50;

const storedForm = z.array(z.tuple([z.string(), z.array(z.string())]));

/** Where the session keeps this for a resume. */
export interface SeenStorage {
  load(): unknown;
  save(value: unknown): void;
}

/** The versions of files that the model knows, so that it does not overwrite what someone else has saved since. */
export class SeenFiles {
  readonly #fingerprints = new Fingerprints();
  /** How far a version has been read, page after page from its first line. */
  readonly #pages = new Map<string, { content: string; next: number }>();
  #loaded: Map<string, string[]> | undefined;

  constructor(private readonly resolver: PathResolver, private readonly storage: SeenStorage) {}

  /** A file that the model has never seen is not stale, and one that is gone has nothing to lose. */
  isStale(path: string): boolean {
    const known = this.#versions.get(this.#key(path));
    const now = known && this.#fingerprints.of(path);
    return Boolean(now && now !== MISSING && !known.includes(now.content));
  }

  refuseStale(path: string): void {
    if (!this.isStale(path)) return;
    throw new KolkError(
      `${this.resolver.show(path)} has changed since you saw it, so nothing was written. ` +
        "Read all of it again and keep those changes, or use edit.",
    );
  }

  /** The model has the lines from `first` up to `next`, or to the end. A part says nothing of changes elsewhere. */
  saw(path: string, first = 1, next = Infinity, content = this.versionOf(path)): void {
    if (content === undefined) return;
    const earlier = this.#pages.get(path);
    const reached = earlier?.content === content ? earlier.next : 1;
    const now = first <= reached ? Math.max(reached, next) : reached;
    this.#pages.set(path, { content, next: now });
    if (now === Infinity || !this.#versions.has(this.#key(path))) this.#keep([[path, content]]);
  }

  versionOf(path: string): string | undefined {
    return this.#fingerprints.of(path)?.content;
  }

  attached({ items }: EventData<"context.attached">): void {
    for (const { kind, source, lines } of items) {
      const path = source && (kind === "file" || kind === "code") &&
        tryOrUndefined(() => this.resolver.resolve(source));
      if (path) this.saw(path, lines?.[0], lines && lines[1] + 1);
    }
  }

  /** Runs a call, and counts what it changes or prints as seen. Of one that `isUnseen`, only formatting counts. */
  async across(access: Access, run: () => Promise<ToolOutput>, isUnseen: boolean): Promise<ToolOutput> {
    if (access.kind === "write") return await this.following((path) => path === access.path, run, [access.path]);
    if (access.kind !== "command") return await run();
    if (isUnseen) return await this.following(() => false, run);
    const words = [...new Set(access.command.split(/[\s"'`;&|<>()=,]+/))].filter(Boolean);
    const isNamed = (path: string): boolean => words.some((word) => matchesName(basename(word), basename(path)));
    const output = await this.following(isNamed, run);
    for (const word of words.slice(0, MAX_WORDS)) {
      tryOrUndefined(() => {
        const path = this.resolver.resolve(word);
        const { isFile, size } = Deno.statSync(path);
        const text = isFile && size <= 3 * output.text.length ? Deno.readTextFileSync(path).trim() : "";
        if (text && output.text.includes(text.replaceAll("\r\n", "\n"))) this.saw(path);
      });
    }
    return output;
  }

  /**
   * Runs work of the model's own. The user may save a file meanwhile, so a change counts as the work's only if the
   * work `isAimedAt` that file, or if it is mere formatting.
   */
  async following<T>(
    isAimedAt: (path: string) => boolean,
    work: () => Promise<T>,
    paths = [...this.#versions.keys()].map((key) => join(this.resolver.workspace.root, key)),
  ): Promise<T> {
    const before = paths.filter((path) => this.#versions.has(this.#key(path)) && !this.isStale(path))
      .map((path) => [path, this.#fingerprints.of(path)] as const);
    try {
      return await work();
    } finally {
      this.#keep(before.flatMap(([path, old]) => {
        const now = this.#fingerprints.of(path);
        const isOwn = now && now.content !== old?.content && (now.unformatted === old?.unformatted || isAimedAt(path));
        return isOwn ? [[path, now.content] as const] : [];
      }));
    }
  }

  #keep(seen: readonly (readonly [path: string, content: string])[]): void {
    const versions = this.#versions;
    const news = seen.filter(([path, content]) => !versions.get(this.#key(path))?.includes(content));
    for (const [path, content] of news) {
      const known = versions.get(this.#key(path)) ?? [];
      versions.delete(this.#key(path));
      versions.set(this.#key(path), [...known, content].slice(-MAX_VERSIONS));
    }
    for (const oldest of [...versions.keys()].slice(0, -MAX_FILES)) versions.delete(oldest);
    if (news.length) this.storage.save([...versions]);
  }

  get #versions(): Map<string, string[]> {
    return this.#loaded ??= new Map(storedForm.safeParse(this.storage.load()).data);
  }

  /** Relative, so that it holds when the project is moved. */
  #key(path: string): string {
    return relative(this.resolver.workspace.root, path);
  }
}
