import { usageError } from "../protocol/errors.ts";
import type { Usage } from "../protocol/events.ts";
import { rejectPastedKey } from "../protocol/key_redaction.ts";
import { parseSlash } from "../protocol/slash.ts";
import type { CommandContext, ServiceName } from "./commands/command.ts";
import type { EventLog } from "./event_log.ts";
import type { InteractiveStatus } from "./interactive_status.ts";
import type { SessionServices } from "./services.ts";
import type { TurnManager, TurnRequest } from "./turn_manager.ts";

type UserInput = Pick<TurnRequest, "prompt" | "input" | "enclosed"> & { steers?: boolean };

const OWNER_ONLY = "Only the kolk process that has this session open can do that. " +
  "Run the command there; for 'kolk serve', send it with the server's own token.";

/** Routes the user's input to a slash command, to the running turn, or to a new turn. */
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

  async prompt({ prompt, steers, ...rest }: UserInput, relayed: boolean): Promise<void> {
    const { turns, services: { session: { emit } } } = this;
    rejectPastedKey(prompt, rest.input);
    if (!prompt.trim() && !rest.input?.trim() && !rest.enclosed?.length) {
      throw usageError("The prompt is empty. Describe what you want done.");
    }
    if (parseSlash(prompt) || (parseSlash(prompt, () => true) && await this.#namesFile(prompt))) {
      return await this.command(prompt, relayed, rest);
    }
    if (!steers || !turns.running) return await this.start({ prompt, ...rest });
    if (relayed) emit("notice", { message: `Remote message: ${prompt}` });
    turns.running.steer(this.services.secrets.maskTyped(prompt));
  }

  async command(
    line: string,
    relayed: boolean,
    { id, input, ...retried }:
      & { id?: string }
      & Pick<TurnRequest, "input" | "enclosed" | "plan" | "fallback" | "model"> = {},
  ): Promise<void> {
    const { events, status, services: { session: { emit } } } = this;
    rejectPastedKey(line);
    const abort = new AbortController();
    const done = import("./commands/registry.ts").then(async ({ runSlashCommand }) => {
      const { next, ...data } = await runSlashCommand(line, this.#context(line, relayed, input, abort.signal));
      // The local front end applies only the effects of its own commands.
      if (relayed && data.effect?.kind === "reload") emit("warning", { message: relayedWarning(line), reload: true });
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
    const choice = await this.turns.start(turn);
    if (choice === "go" || choice === "more") await this.command(choice === "go" ? "/plan go" : "/plan on", false);
  }

  async cancel(limit?: string): Promise<void> {
    for (const command of this.#commands.keys()) command.abort();
    await Promise.all([this.turns.cancel(limit), ...this.#commands.values()]);
  }

  #context(
    line: string,
    relayed: boolean,
    input: string | undefined,
    signal: AbortSignal,
  ): CommandContext<ServiceName> {
    const { services, services: { session, state, store, init: { options } } } = this;
    const name = parseSlash(line, () => true)?.name ?? "";
    const refuseIfRelayed = (): void => {
      if (relayed) throw usageError(OWNER_ONLY);
    };
    return {
      services,
      signal,
      input,
      // The local user did not run a relayed command, and its sender cannot answer.
      user: relayed ? undefined : session.user(),
      interactive: options.interactive ?? false,
      servesPages: options.servesPages ?? false,
      emit(type, data): void {
        // Usage is recorded by the running turn, if there is one.
        if (type === "usage.reported" && !session.runningTurn()) store.sessions.addUsage(state.id, data as Usage);
        session.emit(type, data);
      },
      progress: (text) => session.emit("command.progress", { name, text }),
      refuseIfRelayed,
      changeSettings(settings): void {
        if (settings.tier || settings.plan === false) refuseIfRelayed();
        state.choose(settings);
        if (relayed) session.emit("warning", { message: relayedWarning(line) });
      },
      betweenTurns: (work) => this.turns.between(work),
      afterTurn: (change) => this.turns.afterTurn(change),
    };
  }

  /** A line such as `/tmp is full` is a prompt, unless a skill or a command file has that name. */
  async #namesFile(line: string): Promise<boolean> {
    const { extensions } = this.services;
    const [{ isFileCommand }] = await Promise.all([import("./commands/registry.ts"), extensions.refresh()]);
    return parseSlash(line, (name) => isFileCommand(name, extensions.library)) !== undefined;
  }

  /** Resends a retried prompt, which may itself be a skill or a command file. */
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

function relayedWarning(line: string): string {
  return `Remote command: ${line}`;
}
