import { MessageTooLargeError, ndJsonStream } from "@agentclientprotocol/sdk";
import { KolkError, usageError } from "../protocol/errors.ts";
import { formatSize } from "../util/text.ts";
import { AcpAgent } from "../server/acp/agent.ts";
import { EXIT } from "./exit_codes.ts";
import type { Launch } from "./open.ts";
import { onEndingSignals } from "./signals.ts";
import { VERSION } from "./version.ts";

/** Speaks the Agent Client Protocol on stdin and stdout, until the editor goes. */
export async function serveEditor({ invocation: { session, trustProject }, env, terminal }: Launch): Promise<number> {
  if (session.resume) throw usageError("With --acp the editor picks the session. Leave out -r and --session.");
  if (Deno.stdin.isTerminal()) {
    terminal.note(
      "kolk now waits for an editor to speak ACP on stdin. Have your editor run this; Ctrl+D leaves.",
      "dim",
    );
  }
  const decoder = new TextDecoder();
  const output = new WritableStream<Uint8Array>({ write: (line) => terminal.answer(decoder.decode(line)) });
  const agent = new AcpAgent({ env, trustProject, version: VERSION, options: session });
  const connection = agent.connect(ndJsonStream(output, Deno.stdin.readable));
  let code: number = EXIT.ok;
  terminal.onAnswerLost = () => connection.close();
  onEndingSignals((exitCode) => {
    code = exitCode;
    connection.close();
  });
  await connection.closed;
  await agent.close();
  terminal.hurry();
  const { reason } = connection.signal;
  if (!(reason instanceof MessageTooLargeError)) return code;
  throw new KolkError(`The editor sent a message of over ${formatSize(reason.maxMessageBytes)}. Attach less.`);
}
