/** Runs tasks one at a time, in order of arrival. */
export class Mutex {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#last.then(work);
    this.#last = done.catch(() => {});
    return done;
  }

  /** Settles when all tasks queued so far have finished. */
  async drained(): Promise<void> {
    await this.#last;
  }
}
