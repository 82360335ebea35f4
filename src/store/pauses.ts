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
  /** The recommended alternative models, in the order shown to the user. */
  chain: string[];
  /** The number of failed attempts to resume. */
  misses: number;
}

export interface Resumption {
  pause: Pause;
  /** Resume on another model: the one that the user `picked`, or else the first available equivalent. */
  elsewhere?: { picked: string | undefined };
}

export type PausedTurn = Pick<Pause, "turn" | "prompt" | "shown" | "effort" | "plan">;

const NAME = "pause";

/** A pause is valid only while its turn is the latest, so a new prompt or an undo discards it. */
export function pauseOf(store: Store, session: string): Pause | undefined {
  const pause = store.facts.get(session, NAME) as Pause | undefined;
  return pause && store.checkpoints.active(session)[0]?.turn === pause.turn ? pause : undefined;
}

export function savePause(store: Store, session: string, pause: Pause | undefined): void {
  store.facts.set(session, NAME, pause);
}
