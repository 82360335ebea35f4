import { MessageTooLargeError, ndJsonStream } from "@agentclientprotocol/sdk";
import { BUILD } from "../platform/build_info.ts";
import { KolkError, usageError } from "../protocol/errors.ts";
import { AcpAgent } from "../server/acp/agent.ts";
import { formatSize } from "../util/text.ts";
import { EXIT, onEndingSignals } from "./exit_codes.ts";
import type { Launch } from "./launch.ts";

/** Serves the Agent Client Protocol on stdin and stdout until the editor disconnects. */
export async function serveEditor({ invocation: { session, trustProject }, env, terminal }: Launch): Promise<number> {
  if (session.resume) throw usageError("With --acp the editor picks the session. Remove -r and --session.");
  if (Deno.stdin.isTerminal()) {
    terminal.note(
      "Waiting for ACP messages on stdin. Configure your editor to run this command; Ctrl+D exits.",
      "dim",
    );
  }
  const decoder = new TextDecoder();
  const output = new WritableStream<Uint8Array>({ write: (line) => terminal.print(decoder.decode(line)) });
  const agent = new AcpAgent({ env, trustProject, version: BUILD.version, options: session });
  const connection = agent.connect(ndJsonStream(output, Deno.stdin.readable));
  let code: number = EXIT.ok;
  terminal.onStdoutError = () => connection.close();
  onEndingSignals((exitCode) => {
    code = exitCode;
    connection.close();
  });
  await connection.closed;
  await agent.close();
  terminal.limitFlushWait();
  const { reason } = connection.signal;
  if (!(reason instanceof MessageTooLargeError)) return code;
  throw new KolkError(
    `The editor sent a message larger than ${formatSize(reason.maxMessageBytes)}. Attach fewer or smaller files.`,
  );
}
