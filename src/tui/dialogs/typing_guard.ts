/** Nobody reads a question and answers it within this time. */
const NOTICE_MS = 300;
/** Someone who was typing must have stopped for this long. */
const PAUSE_MS = 1000;

/** Keeps keys that were meant for the composer from answering a question that has just come up. */
export class TypingGuard {
  #typedAt = -Infinity;
  #opensAt = 0;

  /** Notes a key that went to the composer. It keeps a shut gate shut. */
  typed(now: number, isLastOfPrompt: boolean): void {
    this.#typedAt = isLastOfPrompt ? -Infinity : now;
    if (!this.isOpen(now)) this.#opensAt = now + PAUSE_MS;
  }

  shut(now: number): void {
    this.#opensAt = Math.max(now + NOTICE_MS, this.#typedAt + PAUSE_MS);
  }

  isOpen(now: number): boolean {
    return now >= this.#opensAt;
  }
}
