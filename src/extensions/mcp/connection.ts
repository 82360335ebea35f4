import {
  type CallToolResult,
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  type Transport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { pathToFileURL } from "node:url";
import * as z from "zod/mini";
import { BUILD } from "../../platform/build_info.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import type { Shell } from "../../tools/shell/shell.ts";
import { oneLine } from "../../util/text.ts";
import { abortable, MAX_TIMER_MS, within } from "../../util/time.ts";
import { type OAuthDeps, SignInNeeded, storedSignIn } from "./oauth.ts";
import { RESOURCES_TOOL, type ServerPrompt, useResources } from "./resources_and_prompts.ts";
import { type Address, takesRoots } from "./server_config.ts";
import { fetchOnce, HttpTransport, LOST, StdioTransport } from "./transports.ts";

/** The SDK's schema would reject the whole list if one tool had an unusual schema. */
const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: z.nullish(z.string()) });
const toolSchema = z.object({
  name: z.string().check(z.minLength(1)),
  description: z.nullish(z.string()),
  inputSchema: z.nullish(z.record(z.string(), z.unknown())),
  annotations: z.catch(z.nullish(z.object({ readOnlyHint: z.optional(z.boolean()) })), undefined),
});

export type ServerTool = z.infer<typeof toolSchema>;

export interface McpConnectionDeps extends OAuthDeps {
  name: string;
  /** The project's folder. */
  root: string;
  shell: Shell;
  scrub: Scrub;
  onNoise(line: string): void;
  onToolsChanged(): void;
  /** Called when the server closes the connection. */
  onEnd(why: string): void;
}

export interface CallOptions {
  signal: AbortSignal;
  /** How long the server may go without a result or progress. */
  timeoutMs: number;
  progress(text: string): void;
}

/** The connection is unusable. `unsent` means that the server never accepted the call. */
export class McpConnectionLost extends KolkError {
  constructor(message: string, readonly unsent = false) {
    super(message);
  }
}

const MAX_PAGES = 500;
const MAX_CALL_MS = 3_600_000;
const PING_MS = 3000;
const TERMINATE_MS = 500;

/** Wraps the MCP SDK's client for one server. Error messages are fragments to follow a colon. */
export class McpConnection {
  readonly #transport: Transport;
  readonly #client: Client;
  #isOpen = false;

  private constructor(address: Address, private readonly deps: McpConnectionDeps, mode: "legacy" | "auto") {
    this.#transport = transportTo(address, deps);
    const hasRoots = takesRoots(address);
    this.#client = new Client({ name: "kolk", version: BUILD.version }, {
      capabilities: hasRoots ? { roots: {} } : {},
      logger: {},
      versionNegotiation: { mode },
      listChanged: { tools: { autoRefresh: false, onChanged: deps.onToolsChanged } },
    });
    if (hasRoots) {
      this.#client.setRequestHandler("roots/list", () => ({ roots: [{ uri: pathToFileURL(deps.root).href }] }));
    }
    this.#client.onclose = () => this.#isOpen && deps.onEnd(this.#explain(undefined).message);
    this.#client.onerror = (error) => {
      // An SSE session ends with its stream. The SDK would reconnect without a new handshake.
      if (this.#isOpen && error instanceof SseError) void this.#transport.close();
    };
  }

  /** Tries the legacy handshake first: some old servers exit on anything else, while new ones reject it cleanly. */
  static async open(address: Address, deps: McpConnectionDeps, signal: AbortSignal): Promise<McpConnection> {
    for (let mode: "legacy" | "auto" = "legacy";; mode = "auto") {
      const connection: McpConnection = new McpConnection(address, deps, mode);
      try {
        await abortable(connection.#client.connect(connection.#transport, { signal, timeout: MAX_CALL_MS }), signal);
        connection.#isOpen = true;
        return connection;
      } catch (error) {
        await connection.close();
        signal.throwIfAborted();
        const isRefusal = error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);
        if (mode === "auto" || !isRefusal) throw connection.#explain(error);
      }
    }
  }

  async tools(signal: AbortSignal): Promise<ServerTool[]> {
    const found = new Map<string, ServerTool>();
    const cursors = new Set<string | undefined>(this.#client.getServerCapabilities()?.tools ? [undefined] : []);
    for (const cursor of cursors) {
      const page = await this.#client.request({ method: "tools/list", params: { cursor } }, pageSchema, { signal })
        .catch((error) => Promise.reject(signal.aborted ? signal.reason : this.#explain(error)));
      for (const { data: tool } of page.tools.map((tool) => toolSchema.safeParse(tool))) {
        if (tool) found.set(tool.name, masked(tool, this.deps.scrub));
      }
      if (page.nextCursor && cursors.size < MAX_PAGES) cursors.add(page.nextCursor);
    }
    const hasResources = this.#client.getServerCapabilities()?.resources && !found.has(RESOURCES_TOOL.name);
    return [...found.values(), ...hasResources ? [RESOURCES_TOOL] : []];
  }

  async prompts(signal: AbortSignal): Promise<ServerPrompt[]> {
    if (!this.#client.getServerCapabilities()?.prompts) return [];
    return (await this.#client.listPrompts(undefined, { signal }).catch((error) =>
      Promise.reject(this.#explain(error))
    )).prompts;
  }

  /** Returns the content of a prompt's messages, as if it were a tool's result. */
  async prompt(name: string, args: Record<string, string>, signal: AbortSignal): Promise<CallToolResult> {
    const { messages } = await this.#client.getPrompt({ name, arguments: args }, { signal })
      .catch((error) => Promise.reject(this.#explain(error)));
    return { content: messages.map(({ content }) => content) };
  }

  async call(tool: ServerTool, args: Arguments, { signal, timeoutMs, progress }: CallOptions): Promise<CallToolResult> {
    try {
      if (tool === RESOURCES_TOOL) {
        return await useResources(this.#client, args, { signal, timeout: Math.min(timeoutMs, MAX_TIMER_MS) });
      }
      return await this.#client.callTool({ name: tool.name, arguments: args }, {
        signal,
        timeout: Math.min(timeoutMs, MAX_TIMER_MS),
        resetTimeoutOnProgress: true,
        maxTotalTimeout: Math.max(timeoutMs, MAX_CALL_MS),
        onprogress: ({ progress: done, total, message = `${done} of ${total ?? "?"}` }) =>
          progress(`${this.deps.scrub(message)}\n`),
        // The output schema is omitted, so that a nonconforming result still reaches the model.
        toolDefinition: { name: tool.name, inputSchema: { ...tool.inputSchema, type: "object" } },
      });
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout)) throw this.#explain(error);
      const why = `it timed out after ${timeoutMs / 1000} s`;
      throw await this.#stillAnswers(signal) ? new KolkError(why) : new McpConnectionLost(why);
    }
  }

  async close(): Promise<void> {
    const wasOpen = this.#isOpen;
    this.#isOpen = false;
    if (wasOpen && this.#transport instanceof HttpTransport) {
      await within(TERMINATE_MS, this.#transport.terminateSession().catch(() => {}));
    }
    await this.#transport.close().catch(() => {});
  }

  /** A slow server should keep its state, such as a browser, but a hung one must be restarted. */
  async #stillAnswers(signal: AbortSignal): Promise<boolean> {
    const answered = this.#client.request({ method: "tools/list" }, pageSchema).then(() => true, () => false);
    return await within(PING_MS, answered, signal) ?? false;
  }

  #explain(error: unknown): KolkError {
    const ending = this.#transport instanceof StdioTransport ? this.#transport.exitReason : undefined;
    const detail = oneLine(this.deps.scrub(messageOf(error instanceof TypeError && error.cause || error)), 400);
    if (ending) return new McpConnectionLost(ending);
    if (!error || (error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed)) {
      return new McpConnectionLost(LOST);
    }
    const status = error instanceof SdkHttpError ? error.status : error instanceof SseError ? error.code : undefined;
    if (status === 401 || status === 403 || error instanceof SignInNeeded || error instanceof UnauthorizedError) {
      return new McpConnectionLost(
        `it returned ${status ?? 401}, so sign in with /mcp login ${this.deps.name}, or put a valid token in "headers"`,
      );
    }
    if (status) {
      const why = `it returned ${status}: ${detail}`;
      // Servers use these two statuses to reject an expired session.
      if (status === 400 || status === 404) return new McpConnectionLost(why, true);
      return status < 500 ? new KolkError(why) : new McpConnectionLost(why);
    }
    const isAnswer = error instanceof ProtocolError ||
      (error instanceof SdkError && error.code === SdkErrorCode.InvalidResult);
    return isAnswer ? new KolkError(detail) : new McpConnectionLost(detail);
  }
}

/** Masks secrets in descriptions and defaults. Names and enum values are kept, because calls need them. */
function masked(tool: ServerTool, scrub: Scrub): ServerTool {
  const isProse = (key: string): boolean => key === "description" || key === "default";
  return JSON.parse(
    JSON.stringify(tool),
    (key, value) => isProse(key) && typeof value === "string" ? scrub(value) : value,
  );
}

function transportTo(address: Address, deps: McpConnectionDeps): Transport {
  const { shell, scrub, onNoise } = deps;
  if (address.kind === "stdio") {
    const { argv, cwd, env } = address;
    const spawn = () => shell.startUnconfined(argv, { cwd, env: { ...shell.env, PWD: cwd, ...env } });
    return new StdioTransport({ spawn, scrub, onNoise });
  }
  const hasOwnToken = Object.keys(address.headers).some((name) => /^authorization$/i.test(name));
  const authProvider = hasOwnToken ? undefined : storedSignIn(address, deps);
  const options = { fetch: fetchOnce, requestInit: { headers: address.headers }, authProvider };
  return new (address.kind === "sse" ? SSEClientTransport : HttpTransport)(address.url, options);
}
