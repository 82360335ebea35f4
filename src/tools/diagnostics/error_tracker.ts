import { Mutex } from "../../util/mutex.ts";
import type { FileChange } from "../tool.ts";
import type { CodeError, LanguageClient } from "./language_client.ts";

export interface NewError extends CodeError {
  path: string;
}

/** Follows a session's edits with one language server, and finds the errors that were not there before them. */
export class ErrorTracker {
  readonly #queue = new Mutex();
  /** The errors that were there before, or that have been reported. */
  readonly #known = new Map<string, CodeError[]>();
  #latest = new Map<string, CodeError[]>();
  #pending = 0;

  constructor(private readonly client: LanguageClient, private readonly ready: Promise<void>) {}

  get isBusy(): boolean {
    return this.#pending > 0;
  }

  /** `others` has the texts of the files that the change may break, and `touched` the files that changed on disk. */
  async check(
    { path, before, after }: FileChange,
    others: ReadonlyMap<string, string>,
    touched: readonly string[],
  ): Promise<void> {
    const { client } = this;
    this.#pending++;
    await this.#queue.run(async () => {
      await this.ready;
      const texts = new Map(before === undefined ? others : [...others, [path, before]]);
      for (const old of this.#known.keys().filter((old) => !texts.has(old)).toArray()) {
        this.#known.delete(old);
        await client.close(old);
      }
      await client.announce(touched);
      const unseen = new Map([...texts].filter(([path, text]) => client.textOf(path) !== text));
      const baseline = unseen.size ? await client.errorsWith(unseen) : undefined;
      for (const path of unseen.keys()) this.#known.set(path, baseline?.get(path) ?? []);
      if (before === undefined) this.#known.set(path, []);
      this.#latest = await client.errorsWith(new Map([[path, after]]));
    }).finally(() => this.#pending--);
  }

  /** Each error is returned once. While a check is running, the latest errors may be out of date, so none is. */
  takeNewErrors(): NewError[] {
    if (this.isBusy) return [];
    const found = [...this.#latest].flatMap(([path, errors]) => {
      const added = addedErrors(this.#known.get(path) ?? [], errors);
      this.#known.set(path, errors);
      return added.map((error) => ({ ...error, path }));
    });
    this.#latest = new Map();
    return found;
  }
}

/** An edit moves lines, so errors are matched by their message. Among equal ones, those that did not move are old. */
export function addedErrors(before: readonly CodeError[], after: readonly CodeError[]): CodeError[] {
  const unmatched = [...before];
  const isMatched = (error: CodeError, sameLine: boolean): boolean => {
    const at = unmatched.findIndex(({ message, line }) =>
      message === error.message && (!sameLine || line === error.line)
    );
    return at >= 0 && unmatched.splice(at, 1).length > 0;
  };
  return after.filter((error) => !isMatched(error, true)).filter((error) => !isMatched(error, false));
}
