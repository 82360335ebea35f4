import type { Reply } from "../providers/model.ts";
import type { Verifier } from "./check/verifier.ts";
import { REMEDIES, type Stall } from "./stalls.ts";
import type { Turn } from "./turn.ts";
import { appendFollowUp, type FollowUp } from "./turn_ending.ts";

/** A reply whose calls include those that it wrote as text. */
export type ParsedReply = Reply & {
  /** The reply contains a call that may be only an example. */
  unclear: boolean;
  /** Why its code blocks could not be turned into calls. */
  objection?: string;
  /** The code blocks are complete, but the text after them was cut off. */
  unfinished?: boolean;
};

/**
 * How a model expresses its actions. A capable model makes tool calls (`ToolCallActions`). A small one writes code
 * blocks, which kolk turns into calls (`CodeBlockActions`). The loop is the same for both.
 */
export interface ActionFormat {
  readonly verifier: Verifier;
  /** Runs before the turn's first request. */
  begin(): Promise<void>;
  /** Overrides the temperature of the next request, which may be a retry after a stalled reply. */
  temperature(isRetry: boolean): number | undefined;
  /** Fills in the tool calls that the reply stands for. */
  parse(reply: ParsedReply): Promise<ParsedReply>;
  /** Tells the model what to do in place of a reply that stalled. */
  correct(stall: Stall, reply: ParsedReply | undefined): void;
  /** Whether the work is complete once the reply's calls have run, with no further request. */
  isComplete(reply: ParsedReply): boolean;
  /** The answer of a turn that was completed in that way. */
  summary(): string;
  /** Sends the model back to work. */
  followUp(message: FollowUp): Promise<void>;
  /** Why the turn has failed, if the format knows of a reason that no check can show. */
  whyNotDone(answer: string): string | undefined;
}

/** The action format of a model that calls tools, and so decides for itself what to read and when it is done. */
export class ToolCallActions implements ActionFormat {
  constructor(private readonly turn: Turn, readonly verifier: Verifier, private readonly modelName: string) {}

  begin = (): Promise<void> => Promise.resolve();
  temperature = (): undefined => undefined;
  parse = (reply: ParsedReply): Promise<ParsedReply> => Promise.resolve(reply);
  isComplete = (): boolean => false;
  summary = (): string => "";
  followUp = (message: FollowUp): Promise<void> => appendFollowUp(this.turn, message);
  whyNotDone = (): undefined => undefined;

  correct(stall: Stall, reply: ParsedReply | undefined): void {
    const { id, history } = this.turn;
    // The model must see what the correction refers to, but a repetitive reply would only make it repeat more.
    if (reply?.text.trim() && stall !== "repetition") {
      history.append(id, { role: "assistant", text: reply.text, calls: [], model: this.modelName });
    }
    history.appendPrompt(id, REMEDIES[stall].nudge);
  }
}
