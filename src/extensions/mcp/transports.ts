import {
  deserializeMessage,
  isJSONRPCRequest,
  type JSONRPCMessage,
  serializeMessage,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import type { PipedGroup } from "../../platform/process_groups.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { drain, LineSplitter } from "../../util/streams.ts";
import { formatSize, oneLine, stripEscapes } from "../../util/text.ts";
import { within } from "../../util/time.ts";

/** The limit for one message, including any other output before it. */
const MAX_BYTES = 32_000_000;
const MAX_STDERR_CHARS = 8000;
/** How long a server gets to exit after stdin closes, and for its last output to arrive. */
const GRACE_MS = 200;

/** Runs a local MCP server in a process group. The SDK's transport would leave orphaned processes behind. */
export class StdioTransport implements Transport {
  onclose?: () => void;
  onmessage?: Transport["onmessage"];
  /** Set if the server ended without being closed by kolk. */
  exitReason: string | undefined;
  /** The SDK recognizes a stdio transport by `stderr` and `pid`. */
  readonly stderr = null;
  #group: Promise<PipedGroup> | undefined;
  #closed: Promise<void> | undefined;
  readonly #lines = new LineSplitter();
  #sinceMessage = 0;
  #stderrTail = "";

  constructor(
    private readonly deps: { spawn(): Promise<PipedGroup>; scrub: Scrub; onNoise(line: string): void },
  ) {}

  get pid(): null {
    return null;
  }

  async start(): Promise<void> {
    const group = await (this.#group ??= this.deps.spawn());
    const drained = Promise.allSettled([
      drain(group.output, (text) => this.#read(text)),
      drain(group.errors, (text) => this.#stderrTail = (this.#stderrTail + text).slice(-MAX_STDERR_CHARS)),
    ]);
    group.exited.then(async (code) => {
      await within(GRACE_MS, drained);
      this.#end(`it exited with code ${code}${this.#errorSummary()}`);
    });
  }

  /** Write errors are ignored, because the server's exit explains more than a broken pipe does. */
  async send(message: JSONRPCMessage): Promise<void> {
    (await this.#group)?.input.write(new TextEncoder().encode(serializeMessage(message))).catch(() => {});
  }

  close(): Promise<void> {
    return this.#closed ??= (async () => {
      const group = await this.#group?.catch(() => undefined);
      this.onclose?.();
      if (!group) return;
      await within(GRACE_MS, group.input.close().catch(() => {}).then(() => group.exited));
      await group.end();
    })();
  }

  #end(why: string): void {
    if (!this.#closed) this.exitReason ??= why;
    void this.close();
  }

  #read(text: string): void {
    if (this.#closed) return;
    this.#sinceMessage += text.length;
    for (const line of this.#lines.add(text)) {
      const message = messageIn(line);
      if (message) {
        this.#sinceMessage = 0;
        this.onmessage?.(message);
      } else if (line.trim()) this.deps.onNoise(line);
    }
    if (this.#sinceMessage > MAX_BYTES) this.#end(`it wrote over ${formatSize(MAX_BYTES)} without ending a message`);
  }

  /** Prefers the line that names the error, because crash output ends with a stack trace. */
  #errorSummary(): string {
    const lines = this.deps.scrub(stripEscapes(this.#stderrTail)).split("\n").filter((line) => line.trim());
    const errorLine = lines.findLast((line) =>
      /^[\w .]{0,40}(?:error|exception)\b.*\w/i.test(line) && !/^\s|complete log/.test(line)
    );
    const detail = oneLine((errorLine ?? lines.slice(-3).join(" ")).replace(/^sh: (?:line )?\d+: exec: /, ""), 300);
    return detail && `: ${detail}`;
  }
}

/** A progress bar or a prompt without a newline may precede the message. */
function messageIn(line: string): JSONRPCMessage | undefined {
  if (!line.includes("jsonrpc")) return undefined;
  return tryOrUndefined(() => deserializeMessage(line.slice(Math.max(0, line.search(/\{\s*"/)))));
}

export const LOST = "the connection was lost";
const INTERNAL_ERROR = -32603;

/** Fails a request as soon as its response stream ends. The SDK's transport would wait for the timeout. */
export class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    // The client ignores this error if the real response has already arrived.
    const fail = (): void =>
      this.onmessage?.({ jsonrpc: "2.0", id: message.id, error: { code: INTERNAL_ERROR, message: LOST } });
    return super.send(message, { ...options, onRequestStreamEnd: options?.onRequestStreamEnd ?? fail });
  }
}

/** Disables connection reuse: Deno resends a request if a reused connection breaks, which would run a call twice. */
export async function fetchOnce(url: string | URL, init?: RequestInit): Promise<Response> {
  const client = Deno.createHttpClient({ poolMaxIdlePerHost: 0 });
  // Closing the client does not interrupt a body that is still streaming.
  return await fetch(url, { ...init, client }).finally(() => client.close());
}
