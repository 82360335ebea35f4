import { mayExist, statIfExists } from "../../platform/files.ts";
import { judge } from "../../safety/judge.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { AgentServices } from "../services.ts";
import type { Turn } from "../turn.ts";
import type { RepairerDeps } from "./services.ts";

/** The project's files as one search first saw them, and whether it may change them. */
export class SourceFiles {
  readonly #lines = new Map<string, readonly string[]>();
  readonly #stamps = new Map<string, string>();
  readonly #obstacles = new Map<string, Promise<string | undefined>>();

  constructor(
    private readonly turn: Turn,
    private readonly services: AgentServices,
    private readonly deps: Pick<RepairerDeps, "calls" | "files">,
  ) {}

  readonly linesOf = (path: string): readonly string[] =>
    this.#lines.getOrInsertComputed(path, () => {
      this.#stamps.set(path, this.#stampOf(path));
      return (this.deps.files.text(path) ?? "").split("\n");
    });

  /** The files that someone has saved since they were read. */
  get saved(): string[] {
    return [...this.#stamps].filter(([path, stamp]) => stamp !== this.#stampOf(path)).map(([path]) => path);
  }

  readonly mayEdit = async (path: string): Promise<boolean> => await this.obstacleTo(path) === undefined;

  /**
   * Says why a file cannot be changed, and what the user can do. Running a candidate is as good as making the edit, so
   * that must be allowed, or a user must be there to ask.
   */
  obstacleTo(path: string): Promise<string | undefined> {
    return this.#obstacles.getOrInsertComputed(path, async () => {
      const { turn: { user }, services: { resolver, policy }, deps: { calls } } = this;
      const real = resolver.resolve(path);
      const { outcome } = await judge("edit", { kind: "write", path: real }, policy());
      if (outcome === "deny") return "edits to it are denied. See /permissions.";
      if (outcome !== "allow" && !user) return "an edit needs approval. Allow edits with -P auto-approve.";
      if (!mayExist(real)) return undefined;
      if (utf8TextOf(real) === undefined) return "it is not UTF-8. Convert it, for example with iconv.";
      this.linesOf(path);
      // This is an ordinary call, so hooks can keep a file from the model.
      const read = await calls.runInternal("read", { path, limit: 1 }, { outputLimit: 1000, emit: () => {} });
      return read.status === "ok" ? undefined : "reading it was refused. See /permissions and your hooks.";
    });
  }

  #stampOf(path: string): string {
    const info = statIfExists(this.services.resolver.resolve(path));
    return `${info?.mtime?.getTime()} ${info?.size}`;
  }
}

/** Returns a file's text with its BOM, or undefined if it is not UTF-8. A missing file is empty. */
export function utf8TextOf(path: string): string | undefined {
  const bytes = tryOrUndefined(() => Deno.readFileSync(path));
  return tryOrUndefined(() => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes));
}
