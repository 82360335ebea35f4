import type { SessionSettings } from "../commands/command.ts";
import { usageError } from "../protocol/errors.ts";
import { parseSlash } from "../protocol/slash.ts";
import { rejectPastedKey } from "../protocol/key_redaction.ts";
import type { EventLog } from "./event_log.ts";
import type { InteractiveStatus } from "./interactive_status.ts";
import type { SessionServices } from "./services.ts";
import type { TurnManager, TurnRequest } from "./turn_manager.ts";

type Typed = Pick<TurnRequest, "prompt" | "input" | "enclosed"> & { steers?: boolean };

const NOT_FROM_ELSEWHERE = "Only the kolk that has this session open can do that. " +
  "Type it there; if that is 'kolk serve', send it with the server's own token.";

/** Takes what was typed to where it belongs: a slash command, the running turn, or a new one. A command may lead to a turn. */
export class InputDispatcher {
  readonly #commands = new Map<AbortController, Promise<unknown>>();

  constructor(
    private readonly services: SessionServices,
    private readonly turns: TurnManager,
    private readonly events: EventLog,
    private readonly status: InteractiveStatus | undefined,
  ) {}

  get hasCommands(): boolean {
    return this.#commands.size > 0;
  }

  async prompt({ prompt, steers, ...beside }: Typed, relayed: boolean): Promise<void> {
    const { turns, services: { session: { emit } } } = this;
    rejectPastedKey(prompt, beside.input);
    if (!prompt.trim() && !beside.input?.trim() && !beside.enclosed?.length) {
      throw usageError("The prompt is empty. Say what is to be done.");
    }
    if (parseSlash(prompt) || (parseSlash(prompt, () => true) && await this.#namesFile(prompt))) {
      return await this.command(prompt, relayed, beside);
    }
    if (!steers || !turns.running) return await this.start({ prompt, ...beside });
    if (relayed) emit("notice", { message: `Said from elsewhere: ${prompt}` });
    turns.running.steering.push(this.services.secrets.maskTyped(prompt));
  }

  async command(
    line: string,
    relayed: boolean,
    { id, input, ...retried }:
      & { id?: string }
      & Pick<TurnRequest, "input" | "enclosed" | "plan" | "fallback" | "model"> = {},
  ): Promise<void> {
    const { turns, events, status, services: { session: { emit, user } } } = this;
    rejectPastedKey(line);
    const abort = new AbortController();
    const message = `This was run from elsewhere: ${line}`;
    const refuseIfRelayed = (): void => {
      if (relayed) throw usageError(NOT_FROM_ELSEWHERE);
    };
    const setDials = (dials: Partial<SessionSettings>): void => {
      if (dials.tier || dials.plan === false) refuseIfRelayed();
      this.services.state.choose(dials);
      if (relayed) emit("warning", { message });
    };
    const done = import("./slash.ts").then(async ({ runSlashCommand }) => {
      const { next, ...data } = await runSlashCommand(line, this.services, {
        changeSettings: setDials,
        refuseIfRelayed,
        input,
        signal: abort.signal,
        // The user here did not give a relayed command, and its sender cannot answer.
        user: relayed ? undefined : user(),
        emit,
        betweenTurns: (work) => turns.between(work),
      });
      // The front end here heeds only the effects of its own commands.
      if (relayed && data.effect?.kind === "reload") emit("warning", { message, reload: true });
      status?.report();
      events.add({ type: "command.finished", data: { id, ...data } }, null);
      return next;
    }).finally(() => this.#commands.delete(abort));
    this.#commands.set(abort, done);
    const next = await done;
    if (!next || abort.signal.aborted) return await next?.fallback?.settle();
    if (next.notice) emit("notice", { message: next.notice });
    await (next.again ? this.#sendAgain({ ...next, ...next.again }) : this.start({ ...next, ...retried, input }));
  }

  async start(turn: TurnRequest): Promise<void> {
    const wish = await this.turns.start(turn);
    if (wish === "go" || wish === "more") await this.command(wish === "go" ? "/plan go" : "/plan on", false);
  }

  async cancel(limit?: string): Promise<void> {
    for (const command of this.#commands.keys()) command.abort();
    await Promise.all([this.turns.cancel(limit), ...this.#commands.values()]);
  }

  async #namesFile(line: string): Promise<boolean> {
    return await (await import("./slash.ts")).namesFileCommand(line, this.services.extensions);
  }

  /** The prompt may be a command that stands for one. */
  async #sendAgain(
    { prompt, model, input, plan, fallback }: TurnRequest,
  ): Promise<void> {
    try {
      const request = { input, plan, fallback, model };
      const isCommand = parseSlash(prompt, () => true) && await this.#namesFile(prompt);
      await (isCommand ? this.command(prompt, false, request) : this.start({ prompt, ...request }));
    } finally {
      // The command may not have led to a turn.
      await fallback?.settle();
      await this.status?.prepare(false);
    }
  }
}
