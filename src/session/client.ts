import type { SessionCommand } from "../protocol/commands.ts";
import type { EventBody, SessionEvent } from "../protocol/events.ts";

export type Listener = (event: SessionEvent) => void;

/** Why a session is closed in favour of another: a new one, or a stored one. */
export type CloseReason = "clear" | "resume";

export interface CommandHelp {
  name: string;
  usage?: string;
  summary: string;
  /** The job that it belongs to. An alias has none. */
  group?: string;
}

/** What a front end can look up. Nothing here changes the session. */
export interface SessionReader {
  commands(): CommandHelp[];
  /** The conversation so far, including what was compacted, as events. */
  transcript(): EventBody[];
  /** Earlier prompts in this project, the newest first. */
  prompts(): string[];
  /** The project's files, from the working directory. */
  files(): Promise<string[]>;
}

/** The sender of a command, if that is not the user at the front end. */
export interface Sender {
  /** From another process or a paired device, which may not allow more than the session does. */
  relayed?: boolean;
  /** Nobody will answer approvals and questions for it. */
  unattended?: boolean;
}

/** The interface through which a front end uses a session. */
export interface SessionClient {
  readonly id: string;
  /** A listener that subscribes right after opening misses nothing. Returns the function that unsubscribes. */
  subscribe(listener: Listener): () => void;
  /**
   * Resolves after the command's last event. Events report how a turn or slash command went. It rejects only if the
   * command cannot be accepted at all, as when a turn is already running.
   */
  send(command: SessionCommand): Promise<void>;
  reader(): Promise<SessionReader>;
  /** Cancels a running turn, stops every job, and releases the session's lock. */
  close(reason?: CloseReason): Promise<void>;
}
