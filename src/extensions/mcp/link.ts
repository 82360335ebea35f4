import {
  type CallToolResult,
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import * as z from "zod/mini";
import project from "../../../deno.json" with { type: "json" };
import { abortable, within } from "../../platform/time.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import type { Shell } from "../../tools/shell/shell.ts";
import type { Address } from "./declarations.ts";
import { GroupTransport } from "./stdio.ts";

/** The SDK's own would lose a whole list to one tool with an odd schema. */
const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: z.nullish(z.string()) });
const toolSchema = z.object({
  name: z.string().check(z.minLength(1)),
  description: z.nullish(z.string()),
  inputSchema: z.nullish(z.record(z.string(), z.unknown())),
});

export type ServerTool = z.infer<typeof toolSchema>;

export interface LinkParts {
  shell: Shell;
  scrub: Scrub;
  onNoise(line: string): void;
  onToolsChanged(): void;
  /** It has ended by itself. */
  onEnd(why: string): void;
}

export interface CallOptions {
  signal: AbortSignal;
  /** For this long it may say nothing. */
  timeoutMs: number;
  progress(text: string): void;
}

/** The link no longer works. With `unsent`, the server never took the call. */
export class LinkLost extends KolkError {
  constructor(message: string, readonly unsent = false) {
    super(message);
  }
}

const MOST_PAGES = 500;
const LONGEST_CALL_MS = 3_600_000;
const GOODBYE_MS = 500;

/** One connection to one server, and the only file that speaks through the SDK. Its errors fit after a colon. */
export class Link {
  readonly #transport: Transport;
  readonly #client: Client;
  #isOpen = false;

  private constructor(address: Address, private readonly parts: LinkParts, mode: "legacy" | "auto") {
    this.#transport = transportTo(address, parts);
    this.#client = new Client({ name: "kolk", version: project.version }, {
      logger: {},
      versionNegotiation: { mode },
      listChanged: { tools: { autoRefresh: false, onChanged: parts.onToolsChanged } },
    });
    this.#client.onclose = () => this.#isOpen && parts.onEnd(this.#explain(undefined).message);
    this.#client.onerror = ({ message }) => {
      // The SDK would leave a call to wait for its timeout.
      if (this.#isOpen && /reconnect/i.test(message)) this.#checkOnServer();
    };
  }

  /** The older handshake goes first, since some servers exit on anything else, and the newer ones refuse it politely. */
  static async open(address: Address, parts: LinkParts, signal: AbortSignal): Promise<Link> {
    for (let mode: "legacy" | "auto" = "legacy";; mode = "auto") {
      const link: Link = new Link(address, parts, mode);
      try {
        await abortable(link.#client.connect(link.#transport, { signal, timeout: LONGEST_CALL_MS }), signal);
        link.#isOpen = true;
        return link;
      } catch (error) {
        await link.close();
        signal.throwIfAborted();
        const isRefusal = error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);
        if (mode === "auto" || !isRefusal) throw link.#explain(error);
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
        if (tool) found.set(tool.name, tool);
      }
      if (page.nextCursor && cursors.size < MOST_PAGES) cursors.add(page.nextCursor);
    }
    return [...found.values()];
  }

  async call(tool: ServerTool, args: Arguments, { signal, timeoutMs, progress }: CallOptions): Promise<CallToolResult> {
    try {
      return await this.#client.callTool({ name: tool.name, arguments: args }, {
        signal,
        timeout: timeoutMs,
        resetTimeoutOnProgress: true,
        maxTotalTimeout: Math.max(timeoutMs, LONGEST_CALL_MS),
        onprogress: ({ progress: done, total, message }) => progress(`${message ?? `${done} of ${total ?? "?"}`}\n`),
        // With no schema for its output, a result that strays from that still reaches the model.
        toolDefinition: { name: tool.name, inputSchema: { ...tool.inputSchema, type: "object" } },
      });
    } catch (error) {
      signal.throwIfAborted();
      const isLate = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
      throw isLate ? new KolkError(`it timed out after ${timeoutMs / 1000} s`) : this.#explain(error);
    }
  }

  async close(): Promise<void> {
    const wasOpen = this.#isOpen;
    this.#isOpen = false;
    if (wasOpen && this.#transport instanceof StreamableHTTPClientTransport) {
      await within(GOODBYE_MS, this.#transport.terminateSession().catch(() => {}));
    }
    await this.#transport.close().catch(() => {});
  }

  #checkOnServer(): void {
    this.#client.request({ method: "tools/list" }, pageSchema).catch((error) => {
      if (this.#isOpen && this.#explain(error) instanceof LinkLost) void this.#transport.close();
    });
  }

  #explain(error: unknown): KolkError {
    const ending = this.#transport instanceof GroupTransport ? this.#transport.ending : undefined;
    const said = oneLine(this.parts.scrub(messageOf(error instanceof TypeError && error.cause || error)), 400);
    if (ending) return new LinkLost(ending);
    if (!error || (error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed)) {
      return new LinkLost("the connection was lost");
    }
    if (error instanceof SdkHttpError && (error.status === 401 || error.status === 403)) {
      return new LinkLost(
        `it answered ${error.status}, so it needs a valid token in "headers"; kolk has no OAuth sign-in`,
      );
    }
    if (error instanceof SdkHttpError) {
      return new LinkLost(`it answered ${error.status}: ${said}`, error.status === 404 || /session/i.test(said));
    }
    const isAnswer = error instanceof ProtocolError ||
      (error instanceof SdkError && error.code === SdkErrorCode.InvalidResult);
    return isAnswer ? new KolkError(said) : new LinkLost(said);
  }
}

function transportTo(address: Address, { shell, scrub, onNoise }: LinkParts): Transport {
  if (address.kind === "stdio") {
    const { argv, cwd, env } = address;
    const spawn = () => shell.startOwn(argv, { cwd, env: { ...shell.env, PWD: cwd, ...env } });
    return new GroupTransport({ spawn, scrub, onNoise });
  }
  const options = { requestInit: { headers: address.headers } };
  return new (address.kind === "sse" ? SSEClientTransport : StreamableHTTPClientTransport)(address.url, options);
}
