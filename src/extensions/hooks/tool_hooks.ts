import { judge } from "../../safety/judge.ts";
import type { Access } from "../../safety/policy.ts";
import type { BeforeCall, Call, CallHooks } from "../../tools/pipeline/pipeline.ts";
import type { ToolOutput } from "../../tools/tool.ts";
import { listed } from "../../util/text.ts";
import type { ExtensionDeps } from "../services.ts";
import { namesOf, toolInput, updatedArguments } from "./claude_format.ts";
import { type Hook, type HookEvent, isClaudeFile, matchedName } from "./hook_config.ts";
import { type HookResult, joinResults } from "./output.ts";
import type { HookInvocation, HookRunner } from "./runner.ts";

/** Runs the hooks before and after a tool call. */
export class ToolHooks implements CallHooks {
  constructor(
    private readonly deps: ExtensionDeps,
    private readonly runner: HookRunner,
    private readonly hooksFor: (event: HookEvent) => Hook[],
  ) {}

  async before(call: Call, access: Access, signal: AbortSignal): Promise<BeforeCall> {
    const { policy, halt: stopTurn } = this.deps;
    const results = await this.runner.run(await this.#invocations("PreToolUse", call, access, {}), signal);
    const halt = joinResults(results, "halt");
    if (halt) stopTurn(`A hook stopped the turn: ${halt}`);
    const block = joinResults(results, "block") ?? halt;
    const permissions = results.flatMap(({ permission }) => permission ?? []);
    const updates = results.flatMap(({ input }) => input ? [input] : []);
    const given = toolInput(call, policy().places);
    return {
      block: block && `A user hook blocked this call: ${block}`,
      args: updates.length ? updatedArguments(call, given, updates) : undefined,
      decision: permissions.find(({ outcome }) => outcome === "ask") ?? permissions[0],
      context: joinResults(results, "context"),
    };
  }

  wantsStreams({ name }: Call): boolean {
    return [...this.hooksFor("PostToolUse"), ...this.hooksFor("PostToolUseFailure")]
      .some(({ matcher }) => matchedName(matcher, namesOf(name)));
  }

  async after(call: Call, access: Access, output: ToolOutput, signal: AbortSignal): Promise<Partial<ToolOutput>> {
    const { trackChanges, halt: stopTurn, resolver } = this.deps;
    const { text, failed = false, exitCode, changed: files = [] } = output;
    const filePath = "path" in access ? access.path : undefined;
    const { stdout = text, stderr = "" } = output.streams ?? {};
    const tool_response = { success: !failed, output: text, stdout, stderr, exit_code: exitCode, filePath };
    // In Claude Code, and in a file that has both events, PostToolUse is only for calls that succeed.
    const separates = (file: string): boolean =>
      isClaudeFile(file) || this.hooksFor("PostToolUseFailure").some((hook) => hook.file === file);
    const invocations = [
      ...(await this.#invocations("PostToolUse", call, access, { tool_response }))
        .filter(([{ file }]) => !failed || (!separates(file) && !output.threw)),
      ...failed ? await this.#invocations("PostToolUseFailure", call, access, { tool_response, error: text }) : [],
    ];
    if (!invocations.length) return {};
    let results: HookResult[] = [];
    const run = async (): Promise<void> => void (results = await this.runner.run(invocations, signal));
    const changed = files.length ? await trackChanges(files, signal, run) : await run().then(() => []);
    const [halt, block] = [joinResults(results, "halt"), joinResults(results, "block")];
    if (halt) stopTurn(`A hook stopped the turn: ${halt}`);
    const detail = [
      block && `A user hook reported a problem: ${block}`,
      joinResults(results, "context"),
      changed.length && `[A hook then changed ${listed(changed.map(resolver.show))}. Read before you edit again.]`,
    ];
    return { text: detail.filter(Boolean).join("\n"), changed };
  }

  async #invocations(event: HookEvent, call: Call, access: Access, more: HookInvocation[1]): Promise<HookInvocation[]> {
    const { places } = this.deps.policy();
    const invocations: HookInvocation[] = [];
    for (const hook of this.hooksFor(event)) {
      const { matcher, condition } = hook;
      const tool_name = matchedName(matcher, namesOf(call.name));
      const policy = { tier: "full-auto", rules: condition ? [condition] : [], places } as const;
      if (!tool_name || (condition && (await judge(call.name, access, policy)).outcome !== "deny")) continue;
      invocations.push([hook, { tool_name, tool_input: toolInput(call, places), tool_use_id: call.id, ...more }]);
    }
    return invocations;
  }
}
