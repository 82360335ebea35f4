import type { Model } from "../providers/model.ts";
import type { CallRunner } from "./call_runner.ts";
import { Verifier } from "./check/verifier.ts";
import type { ParsedReply } from "./parsed_reply.ts";
import type { AgentServices } from "./services.ts";
import { FROM_KOLK, REMEDIES, type Stall } from "./stalls.ts";
import type { Turn } from "./turn.ts";
import { appendFollowUp, type FollowUp } from "./turn_ending.ts";

/**
 * How a model expresses its actions. A capable model makes tool calls (`ToolCallActions`). A small one writes code
 * blocks, which kolk turns into calls (`CodeBlockActions`). The loop is the same for both.
 */
export interface ActionFormat {
  readonly verifier: Verifier;
  /** Runs before the turn's first request. Returns a reply if a repair search has taken the model's place. */
  begin(): Promise<ParsedReply | undefined>;
  /** Runs when the turn would end. Returns a reply if a repair search has taken over a check that is still red. */
  lastResort(): Promise<ParsedReply | undefined>;
  /** Overrides the temperature of the next request, which may be a retry after a stalled reply. */
  temperature(isRetry: boolean): number | undefined;
  /** Fills in the tool calls that the reply stands for. */
  parse(reply: ParsedReply): Promise<ParsedReply>;
  /** Tells the model what to do in place of a reply that stalled. */
  correct(stall: Stall, reply: ParsedReply | undefined): void;
  /** Whether the work is complete once the reply's calls have run, with no further request. */
  isComplete(reply: ParsedReply): boolean;
  /** Sends the model back to work. */
  followUp(message: FollowUp): Promise<void>;
  /** Why the turn has failed, if the format knows of a reason that no check can show. */
  whyNotDone(answer: string): string | undefined;
}

/** The action format of a model that calls tools, and so decides for itself what to read and when it is done. */
export class ToolCallActions implements ActionFormat {
  readonly verifier: Verifier;
  #hasSearched = false;

  constructor(
    private readonly turn: Turn,
    private readonly services: AgentServices,
    private readonly model: Model,
    private readonly calls: CallRunner,
  ) {
    this.verifier = new Verifier(turn, calls, services.check);
  }

  begin = (): Promise<undefined> => Promise.resolve(undefined);
  temperature = (): undefined => undefined;
  parse = (reply: ParsedReply): Promise<ParsedReply> => Promise.resolve(reply);
  isComplete = (): boolean => false;
  followUp = (message: FollowUp): Promise<void> => appendFollowUp(this.turn, message);
  whyNotDone = (): undefined => undefined;

  /** A failure that the turn itself caused is left alone, because the easiest fix is to undo what the user asked for. */
  async lastResort(): Promise<ParsedReply | undefined> {
    const { turn, turn: { prompt: text, signal, emit }, services, model, calls, verifier } = this;
    const red = this.#hasSearched || !services.features.has("search") ? undefined : await verifier.unfixedFailure();
    if (!red || turn.overBudget()) return undefined;
    this.#hasSearched = true;
    const [{ Diagnoser }, { Repairer }] = await Promise.all([
      import("./check/diagnosis.ts"),
      import("./repair/repairer.ts"),
    ]);
    const diagnoser = new Diagnoser(services, { runner: () => verifier.runner(), hints: () => text, signal, emit });
    const files = await services.files();
    return await new Repairer(turn, services, { model, calls, files, verifier, diagnoser }).repair({ red, text });
  }

  correct(stall: Stall, reply: ParsedReply | undefined): void {
    const { id, history } = this.turn;
    // The model must see what the correction refers to, but a repetitive reply would only make it repeat more.
    if (reply?.text.trim() && stall !== "repetition") {
      history.append(id, { role: "assistant", text: reply.text, calls: [], model: this.model.name });
    }
    history.appendPrompt(id, `${FROM_KOLK} ${REMEDIES[stall].nudge}`);
  }
}
