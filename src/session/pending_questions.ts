import { SessionBusyError } from "../protocol/errors.ts";
import type { Emit, EventData } from "../protocol/events.ts";
import { HIDDEN } from "../protocol/key_redaction.ts";
import type { Decision, PermissionRequest, UserPrompter } from "../protocol/user_prompter.ts";
import { randomId } from "../util/ids.ts";
import { oneLine } from "../util/text.ts";
import { abortable } from "../util/time.ts";

/** Sends a turn's questions to the front ends as events, and waits for the answers. */
export class PendingQuestions implements UserPrompter {
  readonly #approvals = new Map<string, (decision: Decision) => void>();
  readonly #questions = new Map<string, (answer: string | null) => void>();
  #hasGivenUp = false;

  /** `onWaiting` gets what is being asked, and null once it is answered. */
  constructor(private readonly emit: Emit, private readonly onWaiting: (what: string | null) => void) {}

  async approve(request: PermissionRequest, signal: AbortSignal): Promise<Decision> {
    const id = randomId(8);
    let answer: Decision = { decision: "deny" };
    try {
      const announce = (): void => this.emit("permission.requested", { id, ...request });
      return answer = await this.#wait(this.#approvals, id, request.summary, announce, signal);
    } finally {
      this.emit("permission.resolved", { id, decision: answer.decision });
    }
  }

  choose(question: string, options: string[], signal: AbortSignal, takesText = false): Promise<string | null> {
    return this.#ask({ question, options, ...takesText && { free_text: true } }, signal);
  }

  askSecret(question: string, signal: AbortSignal): Promise<string | null> {
    return this.#ask({ question, options: [], secret: true }, signal);
  }

  async #ask(asked: Omit<EventData<"question.asked">, "id">, signal: AbortSignal): Promise<string | null> {
    const id = randomId(8);
    let answer: string | null = null;
    try {
      const announce = (): void => this.emit("question.asked", { id, ...asked });
      return answer = await this.#wait(this.#questions, id, asked.question, announce, signal);
    } finally {
      this.emit("question.answered", { id, answer: asked.secret && answer ? HIDDEN : answer });
    }
  }

  resolve(id: string, decision: Decision): void {
    waiterFor(this.#approvals, id)(decision);
  }

  answer(id: string, answer: string | null): void {
    waiterFor(this.#questions, id)(answer);
  }

  get isWaiting(): boolean {
    return this.#approvals.size + this.#questions.size > 0;
  }

  /** Denies and dismisses, now and from now on. */
  giveUp(): void {
    this.#hasGivenUp = true;
    for (const id of this.#approvals.keys()) {
      this.resolve(id, { decision: "deny", reason: "No user is available to approve this." });
    }
    for (const id of this.#questions.keys()) this.answer(id, null);
  }

  async #wait<T>(
    waiters: Map<string, (value: T) => void>,
    id: string,
    what: string,
    announce: () => void,
    signal: AbortSignal,
  ): Promise<T> {
    const { promise, resolve } = Promise.withResolvers<T>();
    waiters.set(id, resolve);
    try {
      this.onWaiting(what);
      announce();
      if (this.#hasGivenUp) this.giveUp();
      return await abortable(promise, signal);
    } finally {
      waiters.delete(id);
      this.onWaiting(null);
    }
  }
}

function waiterFor<T>(waiters: Map<string, T>, id: string): T {
  const waiter = waiters.get(id);
  if (!waiter) throw nothingWaiting(id);
  waiters.delete(id);
  return waiter;
}

export function nothingWaiting(id: string): SessionBusyError {
  const message = `No pending request has the id ${oneLine(id, 40)}. It may have been answered already.`;
  return new SessionBusyError(message, { kind: "usage" });
}
