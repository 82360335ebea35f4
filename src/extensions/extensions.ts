import { dirname, realPath } from "../platform/paths.ts";
import type { EventBody } from "../protocol/events.ts";
import { type Attachment, attachmentsOf, type PromptPrefix } from "../protocol/messages.ts";
import { literalPath } from "../safety/glob.ts";
import { parseRule, type Rule } from "../safety/rules.ts";
import type { CallHooks } from "../tools/pipeline/pipeline.ts";
import type { Tool } from "../tools/tool.ts";
import type { ToolSource } from "../tools/toolbox.ts";
import type { ExtensionConfig, ExtensionDeps } from "./services.ts";
import type { Hooks } from "./hooks/hooks.ts";
import type { McpServers } from "./mcp/servers.ts";
import { agentKey, type AvailableExtensions, type ExtensionPrompt, extensionPrompt } from "./prompt_section.ts";
import { PromptLibrary } from "./prompts/library.ts";
import type { PromptFile } from "./prompts/prompt_file.ts";
import { skillTool } from "./prompts/skill_tool.ts";

/** Manages a session's hooks, MCP servers, skills and command files. Hook and MCP code is loaded only if needed. */
export class Extensions implements ToolSource {
  readonly library: PromptLibrary;
  #hooks: Promise<Hooks> | undefined;
  #servers: Promise<McpServers> | undefined;
  readonly #ready: { hooks?: Hooks; servers?: McpServers } = {};
  #skills: { file: PromptFile; tool: Tool }[] = [];
  /** Rules that allow reading the folders of loaded personal skills. */
  readonly #readable = new Map<string, Rule>();

  constructor(
    public declared: readonly ExtensionConfig[],
    private readonly ownTools: readonly string[],
    private readonly deps: ExtensionDeps,
  ) {
    this.library = new PromptLibrary(deps);
  }

  async hooks(): Promise<Hooks | undefined> {
    if (!this.#hooks && !this.#has("hooks")) return undefined;
    return await (this.#hooks ??= import("./hooks/hooks.ts").then(({ Hooks }) => {
      const hooks = this.#ready.hooks = new Hooks(this.deps);
      hooks.declare(this.#trusted);
      return hooks;
    }));
  }

  servers(): Promise<McpServers> {
    return this.#servers ??= import("./mcp/servers.ts").then(async ({ McpServers }) => {
      const servers = this.#ready.servers = new McpServers(this.deps);
      await servers.declare(this.#trusted);
      return servers;
    });
  }

  get hasServers(): boolean {
    return this.#has("mcpServers");
  }

  get hasHooks(): boolean {
    return this.#has("hooks");
  }

  /** Undefined until `hooks()` has resolved, which a turn awaits before its first call. */
  get callHooks(): CallHooks | undefined {
    return this.#ready.hooks?.calls;
  }

  /** These are placed before all other rules, so that they never override a deny. */
  get grants(): Rule[] {
    return [...this.#readable.values()];
  }

  /** Applies settings that changed during the session. */
  async declare(declared: readonly ExtensionConfig[]): Promise<void> {
    this.declared = declared;
    (await this.#hooks)?.declare(this.#trusted);
    await (await this.#servers)?.declare(this.#trusted);
  }

  async refresh(): Promise<void> {
    await this.library.refresh();
    this.#skills = this.library.files.filter(({ modelInvocable }) => modelInvocable)
      .map((file) => ({ file, tool: skillTool(file, this.ownTools, (args) => this.#load(file, args)) }));
  }

  /** Lets the model read a personal skill's supporting files, which are outside the project. */
  open({ kind, scope, path }: PromptFile): void {
    if (kind !== "skill" || scope !== "personal") return;
    const folder = literalPath(realPath(dirname(path)));
    this.#readable.set(folder, parseRule(`allow read(${folder}/**)`, "session"));
  }

  all(): Tool[] {
    return [...this.#skills.map(({ tool }) => tool), ...this.#ready.servers?.all.flatMap(({ tools }) => tools) ?? []];
  }

  placeholderFor(name: string): Tool | undefined {
    return this.#ready.servers?.placeholderTool(name);
  }

  promptSection(window: number): ExtensionPrompt {
    return extensionPrompt(this.#available(new Set()), window);
  }

  /** Announces the servers and skills that appeared after the prompt prefix was frozen. */
  announceNew({ extras = [] }: PromptPrefix, window: number): Attachment[] {
    const announced = this.deps.messages().flatMap(attachmentsOf).filter(({ kind }) => kind === "tools");
    const known = new Set([...extras, ...announced.flatMap(({ source = "" }) => source.split(" "))]);
    const { text, names } = extensionPrompt(this.#available(known), window, true);
    return text ? [{ kind: "tools", source: names.join(" "), text }] : [];
  }

  observe(event: EventBody): void {
    this.#ready.hooks?.observe(event);
  }

  async close(reason?: string): Promise<void> {
    await Promise.all([this.#hooks?.then((hooks) => hooks.close(reason)), this.#servers?.then((all) => all.close())]);
  }

  async #load(file: PromptFile, args: string): Promise<string> {
    const { fill, variablesFor } = await import("./prompts/template.ts");
    const { session: { id }, resolver: { workspace } } = this.deps;
    this.open(file);
    if (!file.expectsTools) this.deps.startDialogue();
    return fill(file, args, variablesFor(file, { id, project: workspace.root }));
  }

  /** Built-in skills are left out, so they cost no tokens until the model searches for them. */
  #available(known: ReadonlySet<string>): AvailableExtensions {
    const { scrub } = this.deps;
    return {
      servers: (this.#ready.servers?.all ?? []).filter(({ prefix, tools }) => tools.length && !known.has(prefix))
        .map(({ prefix, tools }) => ({ prefix, tools: tools.map((tool) => tool.spec()) })),
      skills: this.#skills.filter(({ file, tool }) => file.scope !== "built-in" && !known.has(tool.name))
        .map(({ tool }) => ({ ...tool.spec(), description: scrub(tool.spec().description) })),
      agents: (this.deps.mayDelegate() ? this.library.agents : []).filter((agent) => !known.has(agentKey(agent)))
        .map(({ name, description }) => ({ name, description: scrub(description) })),
    };
  }

  get #trusted(): ExtensionConfig[] {
    return this.declared.filter(({ scope }) => scope !== "untrusted");
  }

  #has(part: "hooks" | "mcpServers"): boolean {
    return this.#trusted.some((declared) => Object.keys(declared[part] ?? {}).length);
  }
}
