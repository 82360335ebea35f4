import type { CheckSetup } from "../agent/check/check_runner.ts";
import { checkHere, commandLine } from "../agent/check/project_check.ts";
import type { Turn } from "../agent/turn.ts";
import { orchestrationSettings } from "../config/orchestration.ts";
import type { Tier } from "../protocol/choices.ts";
import { KolkError } from "../protocol/errors.ts";
import { parseReference } from "../providers/model_reference.ts";
import { judge } from "../safety/judge.ts";
import type { Access } from "../safety/policy.ts";
import { suggestRules } from "../safety/rule_suggestions.ts";
import { parseRule } from "../safety/rules.ts";
import type { OrchestrationServices } from "./services.ts";
import type { TaskKind } from "./task.ts";

export interface PermissionNeeds {
  edits: "in worktrees" | "in your working tree" | undefined;
  commands: readonly string[];
  urls?: readonly string[];
}

export async function checkCommand({ configured, workspace, memory }: CheckSetup): Promise<string | undefined> {
  const { root, cwd } = workspace;
  const check = await checkHere(configured, workspace);
  if (!check || (check.detected && memory.kept(root, commandLine(check, root, root)) === false)) return undefined;
  return commandLine(check, root, cwd);
}

/** Decides what a turn's tasks may do: whatever the session allows, plus what the user grants before a run. */
export class TaskPermissions {
  #mayEdit = false;

  constructor(
    private readonly turn: Pick<Turn, "user" | "signal" | "state">,
    private readonly services: Pick<OrchestrationServices, "policy" | "check" | "settings">,
  ) {}

  get tier(): Tier {
    const { tier } = this.services.policy();
    return tier === "ask" && this.#mayEdit ? "auto-approve" : tier;
  }

  async allows(command: string): Promise<boolean> {
    if (await this.#isKeptCheck(command)) return true;
    return (await judge("bash", { kind: "command", command }, this.services.policy())).outcome === "allow";
  }

  /** Asks once for all missing permissions, and throws if the user declines. */
  async request({ edits, commands, urls = [] }: PermissionNeeds): Promise<void> {
    const { user, signal } = this.turn;
    if (!user) return;
    const asksEdits = edits !== undefined && this.tier === "ask";
    const found = await Promise.all([
      ...commands.map(async (command) =>
        await this.#isKeptCheck(command) ? [] : this.#rulesFor("bash", { kind: "command", command })
      ),
      ...urls.filter((url) => URL.canParse(url)).map((url) => this.#rulesFor("fetch", { kind: "network", url })),
    ]);
    const rules = [...new Set(found.flat())];
    if (!asksEdits && !rules.length) return;
    const lines = [...asksEdits ? [`change files ${edits}; one /undo reverts everything`] : [], ...rules];
    const answer = await user.approve({
      call: "",
      tool: "subagent",
      summary: "permissions for this run",
      reason: orchestrationSettings(this.services.settings).approvals === "ask"
        ? "The run gets these permissions. Its tasks will ask for anything else."
        : "The run gets these permissions and will not ask again. Anything else that needs approval is refused.",
      view: { kind: "text", text: lines.join("\n") },
    }, signal);
    if (answer.decision === "deny") {
      throw new KolkError(
        `The user declined the run, so nothing was done.${answer.reason ? ` Their reason: ${answer.reason}` : ""}`,
      );
    }
    this.#mayEdit ||= asksEdits;
    // The grants last for the rest of the turn, so that the turn's own check does not prompt again.
    this.turn.state.grants.push(...rules.map((rule) => parseRule(rule, "kept")));
    this.turn.state.wantsCheck = true;
  }

  /** A check that the user approved permanently is also allowed in tasks. */
  async #isKeptCheck(command: string): Promise<boolean> {
    const { configured, memory, workspace, workspace: { root, cwd } } = this.services.check;
    const check = await checkHere(configured, workspace);
    if (!check?.detected || commandLine(check, root, cwd) !== command) return false;
    return memory.kept(root, commandLine(check, root, root)) ?? false;
  }

  async #rulesFor(tool: string, access: Access): Promise<string[]> {
    const { outcome } = await judge(tool, access, this.services.policy());
    return outcome === "ask" ? await suggestRules(tool, access, this.services.policy()) : [];
  }
}

/** This is decided once per task, so that its prompt, its label and its sandbox agree. */
export interface NetworkAccess {
  allowed: boolean;
  label: string;
  instruction: string;
}

export function networkAccessFor(
  kind: TaskKind,
  model: string,
  { settings: { subagent_network: setting = "auto" }, isSandboxed }: Pick<
    OrchestrationServices,
    "settings" | "isSandboxed"
  >,
): NetworkAccess {
  if (setting === "on" || (setting === "auto" && kind === "research")) {
    return { allowed: true, label: "network", instruction: "You may use the network." };
  }
  const sentence = "Do not use the network.";
  if (parseReference(model).provider === "claude") {
    return { allowed: false, label: "no network, declared only", instruction: sentence };
  }
  return { allowed: false, label: isSandboxed() ? "no network" : "no network, not confined", instruction: sentence };
}
