import { listed } from "../../util/text.ts";
import { judge } from "../../safety/judge.ts";
import type { Access } from "../../safety/policy.ts";
import type { BeforeCall, Call, CallHooks } from "../../tools/pipeline/pipeline.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import type { ExtensionParts } from "../parts.ts";
import { gathered, type HookAnswer } from "./answer.ts";
import type { Hook, HookEvent } from "./declarations.ts";
import { namesOf, toolInput, updatedArguments } from "./dialect.ts";
import { matchedName } from "./matcher.ts";
import type { Firing, HookRunner } from "./runner.ts";

/** The hooks before and after a tool call. */
export class ToolHooks implements CallHooks {
  constructor(
    private readonly parts: ExtensionParts,
    private readonly runner: HookRunner,
    private readonly hooksFor: (event: HookEvent) => Hook[],
  ) {}

  async before(call: Call, access: Access, signal: AbortSignal): Promise<BeforeCall> {
    const { policy, halt: stopTurn } = this.parts;
    const answers = await this.runner.run(await this.#firings("PreToolUse", call, access, {}), signal);
    const halt = gathered(answers, "halt");
    if (halt) stopTurn(`A hook stopped the turn: ${halt}`);
    const block = gathered(answers, "block") ?? halt;
    const wishes = answers.flatMap(({ wish }) => wish ?? []);
    const updates = answers.flatMap(({ input }) => input ? [input] : []);
    const given = toolInput(call, policy().places);
    return {
      block: block && `A hook of the user's blocks this call: ${block}`,
      args: updates.length ? updatedArguments(call, given, updates) : undefined,
      decision: wishes.find(({ outcome }) => outcome === "ask") ?? wishes[0],
      context: gathered(answers, "context"),
    };
  }

  async after(call: Call, access: Access, output: ToolOutput, signal: AbortSignal): Promise<Partial<ToolOutput>> {
    const { cover, halt: stopTurn, resolver } = this.parts;
    const { text, failed = false, exitCode, changed: files = [] } = output;
    const filePath = "path" in access ? access.path : undefined;
    const tool_response = { success: !failed, output: text, stdout: text, stderr: "", exit_code: exitCode, filePath };
    const firings = await this.#firings("PostToolUse", call, access, { tool_response });
    if (!firings.length) return {};
    let answers: HookAnswer[] = [];
    const run = async (): Promise<void> => void (answers = await this.runner.run(firings, signal));
    const changed = files.length ? await cover(files, signal, run) : await run().then(() => []);
    const [halt, block] = [gathered(answers, "halt"), gathered(answers, "block")];
    if (halt) stopTurn(`A hook stopped the turn: ${halt}`);
    const said = [
      block && `A hook of the user's objects: ${block}`,
      gathered(answers, "context"),
      changed.length && `[A hook then changed ${listed(changed.map(resolver.show))}. Read before you edit again.]`,
    ];
    return { text: said.filter(Boolean).join("\n"), changed };
  }

  async #firings(event: HookEvent, call: Call, access: Access, more: Firing[1]): Promise<Firing[]> {
    const { places } = this.parts.policy();
    const firings: Firing[] = [];
    for (const hook of this.hooksFor(event)) {
      const { matcher, condition } = hook;
      const tool_name = matchedName(matcher, namesOf(call.name));
      const policy = { tier: "full-auto", rules: condition ? [condition] : [], places } as const;
      if (!tool_name || (condition && (await judge(call.name, access, policy)).outcome !== "deny")) continue;
      firings.push([hook, { tool_name, tool_input: toolInput(call, places), tool_use_id: call.id, ...more }]);
    }
    return firings;
  }
}
