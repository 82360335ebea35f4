import * as z from "zod/mini";
import { changeStamp } from "../../platform/files.ts";
import { basename, join, relative } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { EventData } from "../../protocol/events.ts";
import { matchesName } from "../../safety/glob.ts";
import type { Access } from "../../safety/policy.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { PathResolver, ToolOutput } from "../tool.ts";

const MAX_FILES = 500;
/** Earlier versions count too, because `/undo`, `/retry` and a rollback bring them back. */
const MAX_VERSIONS = 8;
const MAX_WORDS = 50;

const storedForm = z.array(z.tuple([z.string(), z.array(z.string())]));

/** Persists the seen versions across a resume. */
export interface SeenStorage {
  load(): unknown;
  save(value: unknown): void;
}

/** Tracks the file versions that the model has seen, so that it does not overwrite someone else's later changes. */
export class SeenFiles {
  readonly #fingerprints = new FileFingerprints();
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

  /** Records that the model saw the lines from `first` up to `next`. Only a full read refreshes a stale file. */
  markSeen(path: string, first = 1, next = Infinity, content = this.versionOf(path)): void {
    if (content === undefined) return;
    const earlier = this.#pages.get(path);
    const reached = earlier?.content === content ? earlier.next : 1;
    const now = first <= reached ? Math.max(reached, next) : reached;
    this.#pages.set(path, { content, next: now });
    if (now === Infinity || !this.#versions.has(this.#key(path))) this.#keep([[path, content]]);
  }

  /** The files that have been seen, in the order of their latest versions. */
  get paths(): string[] {
    return [...this.#versions.keys()].map((key) => join(this.resolver.workspace.root, key));
  }

  versionOf(path: string): string | undefined {
    return this.#fingerprints.of(path)?.content;
  }

  markAttached({ items }: EventData<"context.attached">): void {
    for (const { kind, source, lines } of items) {
      const path = source && (kind === "file" || kind === "code") &&
        tryOrUndefined(() => this.resolver.resolve(source));
      if (path) this.markSeen(path, lines?.[0], lines && lines[1] + 1);
    }
  }

  /** Runs a call, and marks what it changes or prints as seen. With `isUnseen`, only formatting changes count. */
  async trackCall(access: Access, run: () => Promise<ToolOutput>, isUnseen: boolean): Promise<ToolOutput> {
    if (access.kind === "write") return await this.trackChanges((path) => path === access.path, run, [access.path]);
    if (access.kind !== "command") return await run();
    if (isUnseen) return await this.trackChanges(() => false, run);
    const words = [...new Set(access.command.split(/[\s"'`;&|<>()=,]+/))].filter(Boolean);
    const isNamed = (path: string): boolean => words.some((word) => matchesName(basename(word), basename(path)));
    const output = await this.trackChanges(isNamed, run);
    for (const word of words.slice(0, MAX_WORDS)) {
      tryOrUndefined(() => {
        const path = this.resolver.resolve(word);
        const { isFile, size } = Deno.statSync(path);
        const text = isFile && size <= 3 * output.text.length ? Deno.readTextFileSync(path).trim() : "";
        if (text && output.text.includes(text.replaceAll("\r\n", "\n"))) this.markSeen(path);
      });
    }
    return output;
  }

  /**
   * Runs the model's own work. The user may save a file meanwhile, so a change is attributed to the work only if the
   * work `isAimedAt` that file or only formatting changed.
   */
  async trackChanges<T>(
    isAimedAt: (path: string) => boolean,
    work: () => Promise<T>,
    paths = this.paths,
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
    const added = seen.filter(([path, content]) => !versions.get(this.#key(path))?.includes(content));
    for (const [path, content] of added) {
      const known = versions.get(this.#key(path)) ?? [];
      versions.delete(this.#key(path));
      versions.set(this.#key(path), [...known, content].slice(-MAX_VERSIONS));
    }
    for (const oldest of [...versions.keys()].slice(0, -MAX_FILES)) versions.delete(oldest);
    if (added.length) this.storage.save([...versions]);
  }

  get #versions(): Map<string, string[]> {
    return this.#loaded ??= new Map(storedForm.safeParse(this.storage.load()).data);
  }

  /** Keys are relative, so that they survive moving the project. */
  #key(path: string): string {
    return relative(this.resolver.workspace.root, path);
  }
}

export const MAX_WRITTEN_BYTES = 20_000_000;
/** A file can change twice within one tick of its timestamp, so a young timestamp proves nothing. */
const SETTLED_MS = 2000;
/** What a formatter adds and removes. */
const LAYOUT = new Set(new TextEncoder().encode(" \t\r\n\"',;()"));

interface Fingerprint {
  content: string;
  /** A hash that is equal for versions that differ only in formatting. */
  unformatted: string;
}

const MISSING: Fingerprint = { content: "missing", unformatted: "missing" };

/** Hashes file contents, and reads a file again only when its metadata has changed. */
class FileFingerprints {
  readonly #cache = new Map<string, { stamp: string; fingerprint: Fingerprint }>();

  /** Returns undefined for anything that `write` would not replace. */
  of(path: string): Fingerprint | undefined {
    const info = tryOrUndefined(() => Deno.statSync(path));
    if (!info) return MISSING;
    if (!info.isFile || info.size > MAX_WRITTEN_BYTES) return undefined;
    const changedAt = (info.ctime ?? info.mtime)?.getTime() ?? Infinity;
    const stamp = changeStamp(info);
    const cached = this.#cache.get(path);
    if (cached?.stamp === stamp) return cached.fingerprint;
    const isSettled = Date.now() - changedAt > SETTLED_MS;
    const fingerprint = tryOrUndefined(() => fingerprintOf(Deno.readFileSync(path)));
    if (fingerprint && isSettled) this.#cache.set(path, { stamp, fingerprint });
    return fingerprint;
  }
}

/** FNV-1a. It has to catch accidents only, and `node:crypto` would slow the launch. */
function fingerprintOf(bytes: Uint8Array): Fingerprint {
  let [all, rest] = [0x811c9dc5, 0x811c9dc5];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    all = Math.imul(all ^ byte, 0x01000193);
    if (byte > 0x3b || !LAYOUT.has(byte)) rest = Math.imul(rest ^ byte, 0x01000193);
  }
  return { content: [bytes.length, all, rest].join(), unformatted: String(rest) };
}
