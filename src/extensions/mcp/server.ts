import { KolkError, messageOf } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import { type Scrub, scrubberFor } from "../../safety/scrubber.ts";
import { HeadTailBuffer } from "../../tools/output.ts";
import { MAX_SAVED_BYTES } from "../../tools/saved_output.ts";
import type { RunContext, Tool, ToolOutput } from "../../tools/tool.ts";
import { succeeds } from "../../util/attempt.ts";
import { oneLine } from "../../util/text.ts";
import { abortable, startTimer } from "../../util/time.ts";
import type { ExtensionConfig, ExtensionDeps } from "../services.ts";
import type { McpConnection, ServerTool } from "./connection.ts";
import { promptArguments, type ServerPrompt } from "./resources_and_prompts.ts";
import { type Address, addressOf, checkEntry } from "./server_config.ts";
import { mcpTool, outputOf } from "./tool.ts";
import { exposedNames } from "./tool_names.ts";

/** A first start may have to download the server. */
const START_MS = 60_000;
/** A quicker server is waited for, so that the model never gets an outdated list of its tools. */
const SLOW_MS = 500;

/** Starts, calls and restarts one MCP server. A failure affects only the call that runs into it. */
export class McpServer {
  tools: Tool[] = [];
  state: "not started" | "starting" | "running" | "failed" = "not started";
  problem: string | undefined;
  readonly #closed = new AbortController();
  #connection: Promise<McpConnection> | undefined;
  #listed = new Map<string, ServerTool>();
  #timeoutMs: number | undefined;
  #scrub: Scrub;
  #reportedNoise = false;

  constructor(
    readonly name: string,
    readonly prefix: string,
    readonly entry: unknown,
    readonly origin: Pick<ExtensionConfig, "file" | "scope">,
    private readonly deps: ExtensionDeps,
  ) {
    this.#scrub = deps.scrub;
  }

  /** Starts the server unless it is running. A failure has already been reported when this rejects. */
  start(): Promise<McpConnection> {
    return this.#connection ??= this.#open().catch((error) => {
      this.#fail("did not start", messageOf(error), `Check its entry in ${this.origin.file}.`);
      throw error;
    });
  }

  /** Offers the tools that the server had last time, if it was slow to start then. Returns whether there are any. */
  async recallTools(): Promise<boolean> {
    const known = this.deps.cache.get(await this.#cacheKey())?.value;
    if (Array.isArray(known) && this.state !== "running") this.#offer(known);
    return this.tools.length > 0;
  }

  /** Returns a tool that starts the server when called, for a name that the server may turn out to have. */
  placeholderTool(name: string): Tool {
    return mcpTool(name, {}, (args, context) => this.#call(name, args, context));
  }

  /** Throws if the server's entry is invalid. */
  address(): Address {
    const { places } = this.deps.policy();
    return addressOf(checkEntry(this.entry), { ...places, env: { ...this.deps.env, ...places.env } });
  }

  /** Lists the server's prompts by the names of their slash commands. */
  async prompts(signal: AbortSignal): Promise<Map<string, ServerPrompt>> {
    const prompts = await this.#ask((connection) => connection.prompts(signal));
    const names = exposedNames(this.prefix, prompts.map(({ name }) => name));
    return new Map(prompts.map((prompt, index) => [names[index]!.toLowerCase(), prompt]));
  }

  async promptText(prompt: ServerPrompt, line: string, signal: AbortSignal): Promise<string> {
    const args = promptArguments(prompt, line);
    const { text } = outputOf(await this.#ask((connection) => connection.prompt(prompt.name, args, signal)));
    return this.#scrub(prompt.arguments?.length ? text : `${text}\n\n${line}`.trim());
  }

  /** Ends the connection, so that the next use makes a new one. */
  async disconnect(): Promise<void> {
    const connection = this.#connection;
    [this.#connection, this.state, this.problem] = [undefined, "not started", undefined];
    await connection?.then((open) => open.close(), () => {});
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#connection?.then((connection) => connection.close(), () => {});
  }

  #ask<T>(request: (connection: McpConnection) => Promise<T>): Promise<T> {
    return this.start().then(request).catch((error) => {
      throw new KolkError(`The request to the MCP server ${this.name} failed: ${messageOf(error).replace(/\.$/, "")}.`);
    });
  }

  async #open(): Promise<McpConnection> {
    const { shell, paths, maskKey, log, policy } = this.deps;
    const started = performance.now();
    const late = new AbortController();
    const stopTimer = startTimer(START_MS, () => late.abort());
    const signal = AbortSignal.any([this.#closed.signal, late.signal]);
    let connection: McpConnection | undefined;
    this.state = "starting";
    try {
      const { McpConnection } = await import("./connection.ts");
      const address = this.address();
      this.#timeoutMs = address.timeoutMs;
      const scrub = this.#scrub = scrubberWith(address, this.deps.scrub);
      connection = await McpConnection.open(address, {
        name: this.name,
        root: policy().places.root,
        paths,
        maskKey,
        shell,
        scrub,
        onNoise: (line) => this.#reportNoise(line),
        onToolsChanged: () =>
          void this.#connection?.then((connection) => this.#list(connection, this.#closed.signal)).catch(() => {}),
        onEnd: (why) => this.state === "running" && this.#fail("stopped", why, "The next call will restart it."),
      }, signal);
      await this.#list(connection, signal);
      [this.state, this.problem] = ["running", undefined];
      return connection;
    } catch (error) {
      await connection?.close();
      throw signal.aborted ? new KolkError(`it did not answer within ${START_MS / 1000} s`) : error;
    } finally {
      stopTimer();
      const durationMs = Math.round(performance.now() - started);
      await this.#remember(this.state === "running" && durationMs > SLOW_MS ? [...this.#listed.values()] : []);
      log("mcp_server", { name: this.name, ok: this.state === "running", tools: this.tools.length, durationMs });
    }
  }

  async #list(connection: McpConnection, signal: AbortSignal): Promise<void> {
    this.#offer(await connection.tools(signal));
  }

  async #remember(tools: ServerTool[]): Promise<void> {
    const key = await this.#cacheKey();
    if (!this.#closed.signal.aborted) succeeds(() => this.deps.cache.set(key, tools));
  }

  /** The entry may contain a token, so only its hash is stored. */
  async #cacheKey(): Promise<string> {
    const { project, root } = this.deps.policy().places;
    const identity = new TextEncoder().encode(JSON.stringify([project ?? root, this.entry]));
    return `mcp ${new Uint8Array(await crypto.subtle.digest("SHA-256", identity)).toHex()}`;
  }

  #offer(tools: readonly ServerTool[]): void {
    const names = exposedNames(this.prefix, tools.map(({ name }) => name));
    this.#listed = new Map(tools.map((tool, index) => [names[index] ?? "", tool]));
    this.tools = [...this.#listed].map(([name, tool]) =>
      mcpTool(name, tool, (args, context) => this.#call(name, args, context))
    );
  }

  async #call(name: string, args: Arguments, context: RunContext, isRetry = false): Promise<ToolOutput> {
    const { signal, shellSeconds, progress } = context;
    const { McpConnectionLost } = await import("./connection.ts");
    const starting = this.start();
    let connection: McpConnection | undefined;
    try {
      connection = await abortable(starting, signal);
      const tool = this.#listed.get(name);
      if (!tool) throw new KolkError("it has no such tool; search with use and a query");
      const timeoutMs = this.#timeoutMs ?? shellSeconds * 1000;
      const output = outputOf(await connection.call(tool, args, { signal, timeoutMs, progress }));
      return {
        ...output,
        text: new HeadTailBuffer(MAX_SAVED_BYTES / 3).add(output.text).cleaned(this.#scrub).render(MAX_SAVED_BYTES),
      };
    } catch (error) {
      signal.throwIfAborted();
      if (connection && error instanceof McpConnectionLost && this.#connection === starting) {
        this.#connection = undefined;
        await connection.close();
        // A restarted server rejects the old session before doing anything, so one retry is safe.
        if (error.unsent && !isRetry) return await this.#call(name, args, context, true);
        this.#fail("stopped", error.message, "The next call will restart it.");
      }
      throw new KolkError(`The call to the MCP server ${this.name} failed: ${messageOf(error).replace(/\.$/, "")}.`);
    }
  }

  #fail(what: string, why: string, advice: string): void {
    [this.#connection, this.state, this.problem] = [undefined, "failed", why];
    if (this.#closed.signal.aborted) return;
    this.deps.warn(`The MCP server ${this.name} ${what}: ${why.replace(/\.$/, "")}. ${advice}`);
  }

  #reportNoise(line: string): void {
    if (this.#reportedNoise) return;
    this.#reportedNoise = true;
    const sample = oneLine(this.#scrub(line.slice(0, 4000)), 100);
    this.deps.warn(`The MCP server ${this.name} wrote non-MCP output to stdout, which was ignored: ${sample}`);
  }
}

/** Adds the secrets passed to a server to those that are masked in its output. */
function scrubberWith(address: Address, scrub: Scrub): Scrub {
  const given = address.kind === "stdio" ? address.env : Object.fromEntries(
    Object.entries(address.headers).map(([name, value]) => [
      name.replace(/^authorization$/i, "TOKEN"),
      value.replace(/^(?:bearer|basic|token) /i, ""),
    ]),
  );
  const own = scrubberFor(given);
  return (text) => scrub(own(text));
}
