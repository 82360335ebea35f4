import { type Environment, wantsDebugOutput } from "../platform/environment.ts";
import { writeAll } from "../platform/files.ts";
import { join } from "../platform/paths.ts";
import type { SessionEvent } from "../protocol/events.ts";
import { type Scrub, scrubStrings } from "../safety/scrubber.ts";
import { JsonlFile } from "../store/jsonl.ts";
import { EVENT_LOG, type Log, turnLog } from "../store/turn_log.ts";
import { startTimer } from "../util/time.ts";

const BATCH_MS = 50;

/** Writes the event log that all sessions share, and the session's own debug log. */
export class SessionLogs {
  readonly #events: JsonlFile;
  readonly #debug: JsonlFile;
  readonly #mirror: boolean;
  readonly #unwritten: string[] = [];
  #cancelTimer: (() => void) | undefined;

  constructor(folder: string, private readonly session: string, env: Environment, private readonly scrub: Scrub) {
    this.#events = new JsonlFile(join(folder, EVENT_LOG));
    this.#debug = new JsonlFile(join(folder, `debug-${session}.jsonl`));
    this.#mirror = wantsDebugOutput(env);
  }

  get debugPath(): string {
    return this.#debug.path;
  }

  /** A turn's lines are written in batches, so that they do not delay the next request. */
  forTurn(turnId: string): Log {
    const log = turnLog((line) => {
      this.#unwritten.push(line);
      if (turnId) this.#cancelTimer ??= startTimer(BATCH_MS, () => this.flush());
      else this.flush();
      this.mirror(line);
    }, { sessionId: this.session, turnId });
    return (type, fields) => log(type, scrubStrings(fields, this.scrub));
  }

  flush(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    if (this.#unwritten.length) this.#events.append(this.#unwritten.splice(0).join("\n"));
  }

  debug(event: SessionEvent): void {
    this.#debug.append(JSON.stringify(scrubStrings(event, this.scrub)));
  }

  /** Shows a line on stderr under KOLK_DEBUG. */
  mirror(line: string): void {
    try {
      if (this.#mirror) writeAll(Deno.stderr, new TextEncoder().encode(`${this.scrub(line)}\n`));
    } catch {
      // A closed stderr must not fail the turn.
    }
  }

  close(): void {
    this.flush();
    this.#events.close();
    this.#debug.close();
  }
}
