import type { SessionCommand } from "../protocol/commands.ts";
import type { EventBody, SessionEvent } from "../protocol/events.ts";

export type Listener = (event: SessionEvent) => void;

/** Why a session is left for another: for a new one, or for a stored one. */
export type CloseReason = "clear" | "resume";

export interface CommandHelp {
  name: string;
  usage?: string;
  summary: string;
}

/** What a front end can look up. Nothing here changes the session. */
export interface SessionReader {
  commands(): CommandHelp[];
  /** The conversation so far, also what was compacted, as the events that would show it. */
  transcript(): EventBody[];
  /** Earlier prompts in this project, the newest first. */
  prompts(): string[];
  /** The project's files, from the working directory. */
  files(): Promise<string[]>;
}

/** Whom a command comes from, where that is not the user at the front end. */
export interface Sender {
  /** From another process or a paired device, which may not allow more than the session does. */
  relayed?: boolean;
  /** Nobody will answer approvals and questions for it. */
  unattended?: boolean;
}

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
  reader(): Promise<SessionReader>;
  /** Cancels a running turn, ends every job, and lets go of the session. */
  close(reason?: CloseReason): Promise<void>;
}
