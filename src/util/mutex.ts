/** Lets one piece of work in at a time, in the order of arrival. */
export class Mutex {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#last.then(work);
    this.#last = done.catch(() => {});
    return done;
  }

  /** Settles when all that has arrived so far is through. */
  async drained(): Promise<void> {
    await this.#last;
  }
}
