import type { CallRunner } from "../call_runner.ts";
import type { Turn } from "../runner.ts";
import type { Checked, CheckSetup, TurnCheck } from "./turn_check.ts";

const SEND_BACKS = 3;

/** Decides when a turn's changes are checked, and how often the model is sent back. */
export class Verifier {
  #check: TurnCheck | undefined;
  #checked: Checked | undefined;
  /** How many calls had run at the last check. */
  #checkedAfter = 0;
  #sentBack = 0;

  constructor(
    protected readonly turn: Turn,
    protected readonly calls: CallRunner,
    private readonly setup: CheckSetup,
  ) {}

  /** Why the turn has failed, if its last check was red. */
  get failure(): string | undefined {
    const { state, command, note } = this.#checked?.receipt ?? {};
    if (state !== "red") return undefined;
    return note
      ? `\`${command}\` is red, but ${note}. Ask kolk to mend the tests, if you want that.`
      : `\`${command}\` is still red. Give the model a hint with 'kolk -r', or use a stronger one.`;
  }

  /** Checks the turn's changes, unless nothing can have changed since the last time. */
  async verify(): Promise<Checked | undefined> {
    const { ran, changed } = this.calls;
    const since = ran.slice(this.#checkedAfter);
    if (!changed.length || !since.some((call) => call.changed.length || call.name === "bash")) return undefined;
    this.#checkedAfter = ran.length;
    return this.#checked = await this.judge(await this.turnCheck());
  }

  /** Checks, and gives the failure that sends the model back to work, a bounded number of times. */
  async complaint(): Promise<string | undefined> {
    const complaint = (await this.verify())?.complaint;
    return complaint && this.#sentBack++ < SEND_BACKS && !this.turn.overBudget() ? complaint : undefined;
  }

  protected judge(check: TurnCheck): Promise<Checked> {
    return check.verify();
  }

  protected async turnCheck(): Promise<TurnCheck> {
    return this.#check ??= new (await import("./turn_check.ts")).TurnCheck(this.turn, this.calls, this.setup);
  }
}
