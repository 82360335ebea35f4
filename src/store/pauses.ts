import type { Effort } from "../protocol/choices.ts";
import type { Billing, Limit } from "../protocol/limit.ts";
import type { Store } from "./store.ts";

/** A turn that a limit has stopped. Its prompt and its work so far are in the history. */
export interface Pause {
  /** The turn's id in the history and among the checkpoints. */
  turn: string;
  prompt: string;
  shown: string;
  effort: Effort;
  plan: boolean;
  stopped: { reference: string; provider: string; server: string; name: string; billing: Billing; cloud?: boolean };
  limit: Limit;
  /** The models that were recommended, as they were numbered. */
  chain: string[];
  /** How often it has been taken up in vain. */
  misses: number;
}

export interface Resumption {
  pause: Pause;
  /** Not on the session's model, but on the one that the user `picked`, or else on the first equivalent that takes it. */
  elsewhere?: { picked: string | undefined };
}

export type PausedTurn = Pick<Pause, "turn" | "prompt" | "shown" | "effort" | "plan">;

const NAME = "pause";

/** It counts only while its turn is the last, so a new prompt or an undo ends it. */
export function pauseOf(store: Store, session: string): Pause | undefined {
  const pause = store.facts.get(session, NAME) as Pause | undefined;
  return pause && store.checkpoints.active(session)[0]?.turn === pause.turn ? pause : undefined;
}

export function savePause(store: Store, session: string, pause: Pause | undefined): void {
  store.facts.set(session, NAME, pause);
}
