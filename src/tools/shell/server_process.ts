import { capture } from "../../platform/capture.ts";
import type { Environment } from "../../platform/environment.ts";
import { join } from "../../platform/paths.ts";
import { makePrivateTemp, removeTemp } from "../../platform/sandbox/folders.ts";
import { quoteWord } from "../../util/text.ts";
import type { Shell } from "./shell.ts";

/** A command that kolk talks to through its standard input and output. */
export interface ServerProcess {
  input: { write(bytes: Uint8Array): Promise<void> };
  output: ReadableStream<Uint8Array>;
  end(): Promise<void>;
}

/** Starts a command line like one of the model's, so inside the sandbox if that is on. */
export async function startServerProcess(
  shell: Shell,
  command: string,
  variables?: Environment,
): Promise<ServerProcess> {
  if (!shell.sandbox.isOn()) return await shell.startPiped(`exec ${command} 2>/dev/null`, variables);
  // A sandboxed command has no input, so it reads from a named pipe. That is in a folder that it cannot change.
  const folder = makePrivateTemp(shell.env, "pipe");
  try {
    const pipe = join(folder, "input");
    await capture("mkfifo", [pipe], { env: shell.env });
    // Opened for reading too, it does not wait for the other end.
    const file = await Deno.open(pipe, { read: true, write: true });
    // The file's own stream would hold small writes back.
    const write = async (bytes: Uint8Array): Promise<void> => {
      for (let written = 0; written < bytes.length;) written += await file.write(bytes.subarray(written));
    };
    const group = await shell.startGroup(`exec ${command} <${quoteWord(pipe)} 2>/dev/null`, variables);
    const end = async (): Promise<void> => {
      await group.end();
      file.close();
      await removeTemp(folder);
    };
    return { input: { write }, output: group.output, end };
  } catch (error) {
    await removeTemp(folder);
    throw error;
  }
}
