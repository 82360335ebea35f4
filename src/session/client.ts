import type { SessionCommand } from "../protocol/commands.ts";
import type { SessionEvent } from "../protocol/events.ts";

export type Listener = (event: SessionEvent) => void;

/** All that a front end has of a session. */
export interface SessionClient {
  readonly id: string;
  /** Subscribing right after opening misses nothing. Gives the function that unsubscribes. */
  subscribe(listener: Listener): () => void;
  /**
   * Resolves once the command's last event is out. How a turn or slash command went is told by events;
   * it rejects only when the command cannot be taken at all, as when a turn is already running.
   */
  send(command: SessionCommand): Promise<void>;
  /** Cancels a running turn, ends every job, and lets go of the session. */
  close(): Promise<void>;
}
