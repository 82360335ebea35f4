import type { TurnResult, TurnRunner } from "../agent/turn.ts";
import { orchestrationIn } from "../config/orchestration.ts";
import type { TaskRouter } from "../orchestration/routing/router.ts";
import { subagentTool } from "../orchestration/subagent_tool.ts";
import type { Mode } from "../protocol/choices.ts";
import type { Route } from "../providers/registry.ts";
import type { Policy } from "../safety/policy.ts";
import type { Log } from "../store/turn_log.ts";
import type { Tool } from "../tools/tool.ts";
import type { Delegation, DelegationParts } from "./delegation.ts";

const ONLY_LEADS = "In agent mode you only read. Have a task do this, by calling subagent.";

/** Whether and how a session's turns use subagents. All the rest is loaded only when one does. */
export class Agency {
  /** That of the running turn, which may not be the session's. */
  #mode: Mode | undefined;
  #tool: Tool | undefined;
  #delegation: Delegation | undefined;

  constructor(private readonly parts: DelegationParts) {}

  /** The model's own calls are judged by this. */
  narrow(policy: Policy): Policy {
    return this.#mode === "agent" && !policy.plan ? { ...policy, plan: true, whyReadOnly: ONLY_LEADS } : policy;
  }

  tools(): Tool[] {
    return this.#delegates(this.#mode ?? this.parts.state.settings.mode)
      ? [this.#tool ??= subagentTool(async (...given) => (await this.#loaded()).carryOut(...given))]
      : [];
  }

  /** With `autoOrchestrate`, a complex request in code mode gets a turn in agent mode. */
  async modeFor(typed: string, log: Log): Promise<Mode> {
    const { state: { settings: { mode } }, settings } = this.parts;
    const { autoOrchestrate, enabled = true } = orchestrationIn(settings);
    if (mode !== "code" || !autoOrchestrate || !enabled) return mode;
    const accepted = (await import("../orchestration/complexity.ts")).isComplex(typed);
    log("planner_decision", { via: "auto", accepted });
    return accepted ? "agent" : mode;
  }

  /** Surrounds all the attempts of one turn. */
  async during(mode: Mode, signal: AbortSignal, work: () => Promise<TurnResult>): Promise<TurnResult> {
    this.#mode = mode;
    try {
      return mode === "agent" ? await (await this.#loaded()).leading(signal, work) : await work();
    } finally {
      this.#mode = undefined;
    }
  }

  /** The runner, with subagents at hand where the turn may have them. */
  around(runner: TurnRunner, tries: number | undefined): TurnRunner {
    // A turn in agent mode that needs no plan goes on as one in code mode.
    const inMode = (run: TurnRunner["run"]): TurnRunner => ({
      name: runner.name,
      enforces: runner.enforces,
      run: (turn) => {
        this.#mode = turn.mode;
        return run(turn);
      },
    });
    const inner = inMode((turn) => runner.run(turn));
    return inMode(async (turn) =>
      await (tries || this.#delegates(turn.mode) ? (await this.#loaded()).run(turn, inner, tries) : runner.run(turn))
    );
  }

  async routing(signal: AbortSignal): Promise<{ router: TaskRouter; ceiling: Route }> {
    return await (await this.#loaded()).routing(signal);
  }

  #delegates(mode: Mode): boolean {
    return mode === "agent" || (mode === "code" && orchestrationIn(this.parts.settings).enabled === true);
  }

  async #loaded(): Promise<Delegation> {
    const { Delegation } = await import("./delegation.ts");
    return this.#delegation ??= new Delegation(this.parts);
  }
}
