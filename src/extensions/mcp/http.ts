import { isJSONRPCRequest, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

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
