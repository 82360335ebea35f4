import {
  deserializeMessage,
  isJSONRPCRequest,
  type JSONRPCMessage,
  serializeMessage,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { PipedGroup } from "../../platform/process_groups.ts";
import { within } from "../../util/time.ts";
import { drain, LineSplitter } from "../../util/streams.ts";
import { formatSize, oneLine, stripEscapes } from "../../util/text.ts";
import type { Scrub } from "../../safety/scrubber.ts";

/** Of one message, and of all that is no message between two. */
const MAX_BYTES = 32_000_000;
const MAX_STDERR_CHARS = 8000;
/** What a server gets to leave by itself once its input has ended, and its last words to arrive. */
const GRACE_MS = 200;

/** In place of the SDK's own, whose child would outlive a kolk that is killed, and whose grandchildren always do. */
export class StdioTransport implements Transport {
  onclose?: () => void;
  onmessage?: Transport["onmessage"];
  /** Why it has ended, if it has, and not by kolk's wish. */
  exitReason: string | undefined;
  /** The SDK knows a local server by this and `pid`. */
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

  /** A server that no longer reads is reported by its exit, which says more than a broken pipe. */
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

  /** The line that names the error, since a crash ends on its stack. */
  #errorSummary(): string {
    const lines = this.deps.scrub(stripEscapes(this.#stderrTail)).split("\n").filter((line) => line.trim());
    const telling = lines.findLast((line) =>
      /^[\w .]{0,40}(?:error|exception)\b.*\w/i.test(line) && !/^\s|complete log/.test(line)
    );
    const said = oneLine((telling ?? lines.slice(-3).join(" ")).replace(/^sh: (?:line )?\d+: exec: /, ""), 300);
    return said && `: ${said}`;
  }
}

/** A progress bar or a prompt without a newline may stand before it. */
function messageIn(line: string): JSONRPCMessage | undefined {
  if (!line.includes("jsonrpc")) return undefined;
  return tryOrUndefined(() => deserializeMessage(line.slice(Math.max(0, line.search(/\{\s*"/)))));
}

export const LOST = "the connection was lost";
const INTERNAL_ERROR = -32603;

/** The SDK's own leaves a request to wait for its timeout when the stream for the answer ends without one. */
export class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    // The client drops this where the real answer has come.
    const fail = (): void =>
      this.onmessage?.({ jsonrpc: "2.0", id: message.id, error: { code: INTERNAL_ERROR, message: LOST } });
    return super.send(message, { ...options, onRequestStreamEnd: options?.onRequestStreamEnd ?? fail });
  }
}

/** Where a connection that it has used before breaks, Deno sends the request again, and a call would run twice. */
export async function fetchOnce(url: string | URL, init?: RequestInit): Promise<Response> {
  const client = Deno.createHttpClient({ poolMaxIdlePerHost: 0 });
  // A body that is under way outlasts its client.
  return await fetch(url, { ...init, client }).finally(() => client.close());
}
