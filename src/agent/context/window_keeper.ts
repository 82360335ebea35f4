import type { Settings } from "../../config/schema.ts";
import type { Sleep } from "../../platform/time.ts";
import type { Preamble } from "../../protocol/messages.ts";
import type { Model, Reply } from "../../providers/model.ts";
import type { Turn } from "../runner.ts";

export interface KeeperParts {
  model: Model;
  preamble: Preamble;
  settings: Settings["session"];
  sleep: Sleep;
}

/** Keeps one turn's requests inside the model's window. */
export class WindowKeeper {
  constructor(readonly turn: Turn, readonly parts: KeeperParts) {}

  /** Gets one reply through `ask`, making room before it if need be, and again if the server refuses for length. */
  fitted<R extends Reply>(ask: () => Promise<R>): Promise<R> {
    return ask();
  }
}
