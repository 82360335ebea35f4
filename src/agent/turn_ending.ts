import type { Attachment } from "../protocol/messages.ts";
import type { CallRunner } from "./call_runner.ts";
import type { Verifier } from "./check/verifier.ts";
import type { ContextAttacher } from "./context_attacher.ts";
import { FROM_KOLK } from "./stalls.ts";
import type { Turn } from "./turn.ts";

/** Why the model is sent back to work. */
export interface FollowUp {
  /** A failing check, or a syntax error. */
  failure?: string;
  /** The objection of a Stop hook. */
  objection?: string;
  /** What the user typed while the turn ran. */
  steering?: string;
  attached?: Attachment[];
}

/**
 * Decides whether an answer ends its turn, by consulting the check, the user's steering and the Stop hooks. kolk's own
 * loop, vendor CLIs and planned turns all end through it.
 */
export class TurnEnding {
  #hasObeyedHook = false;

  constructor(
    private readonly turn: Turn,
    private readonly calls: CallRunner,
    private readonly verifier: Verifier,
    private readonly attacher: ContextAttacher,
    private readonly send: (message: FollowUp) => Promise<void> = (message) => appendFollowUp(turn, message),
  ) {}

  /** Returns the answer if the turn may end. Otherwise the model has been sent a follow-up, and must continue. */
  async tryToEnd(answerOf: () => string | Promise<string>): Promise<string | undefined> {
    if (await this.steer(await this.verifier.feedback())) return undefined;
    const answer = await answerOf();
    const { hooks, signal, emit, overBudget } = this.turn;
    const objection = await hooks?.stop({ answer, again: this.#hasObeyedHook, changed: this.calls.changed }, signal);
    // The user may have typed something while the hooks ran.
    if (objection === undefined) return await this.steer() ? undefined : answer;
    // A hook can send the model back once per turn, so that it cannot keep a turn going forever.
    if (this.#hasObeyedHook || overBudget() !== undefined) {
      emit("warning", { message: `Ending the turn although a Stop hook objects: ${objection}` });
      return answer;
    }
    this.#hasObeyedHook = true;
    emit("notice", { message: `A Stop hook asked the model to continue: ${objection}` });
    await this.send({ objection });
    return undefined;
  }

  /** Sends the model what the user has typed meanwhile, along with a `failure`. Returns whether there was either. */
  async steer(failure?: string): Promise<boolean> {
    const { hooks, signal, emit, state } = this.turn;
    const typed = state.steering.splice(0).join("\n\n");
    const { block, context = [] } = typed && await hooks?.prompt(typed, signal) || {};
    if (block !== undefined) {
      emit("notice", { message: block });
      emit("warning", { message: `This did not reach the model: ${typed}`, unsent: typed });
    }
    const text = block === undefined ? typed : "";
    if (!failure && !text) return false;
    const { words, attached } = await this.attacher.forSteering(text, text ? context : []);
    await this.send({ failure, steering: text && words, attached });
    return true;
  }
}

export function followUpText({ failure, objection, steering }: FollowUp): string {
  const parts = [
    failure && `${FROM_KOLK}\n${failure}\nFix the cause. Do not weaken the tests.`,
    objection !== undefined && `The user's Stop hook says:\n${objection}`,
    steering && (failure ? `The user says:\n${steering}` : steering),
  ];
  return parts.filter(Boolean).join("\n\n");
}

export function appendFollowUp({ id, history }: Turn, message: FollowUp): Promise<void> {
  return Promise.resolve(history.appendPrompt(id, followUpText(message), message.attached, message.steering));
}
