import { messageOf } from "../../protocol/errors.ts";
import { writeAll } from "../files.ts";
import { type HeldProcess, spawnHeld } from "../process_groups.ts";
import { linesOf, type Report, type Request, toLine } from "./launcher_wire.ts";

interface Running {
  held: HeldProcess;
  output: ReadableStreamDefaultReader<Uint8Array>;
}

/** The launcher's side: starts what kolk asks for and reports on it, until kolk hangs up. */
export async function serveRequests(): Promise<void> {
  const running = new Map<number, Running>();
  report({ type: "ready" });
  for await (const line of linesOf(Deno.stdin.readable)) {
    const request: Request = JSON.parse(line);
    const { command } = request;
    if (request.type === "spawn") {
      try {
        const held = spawnHeld(request.argv, request.options);
        const started = { held, output: held.output.getReader() };
        running.set(command, started);
        relay(command, started).finally(() => running.delete(command));
      } catch (error) {
        report({ type: "failed", command, message: messageOf(error) });
      }
    }
    // A process that was killed at its gate is reported as any other exit.
    if (request.type === "release") running.get(command)?.held.release().catch(() => {});
    if (request.type === "discard") running.get(command)?.output.cancel();
  }
}

async function relay(command: number, { held, output }: Running): Promise<void> {
  report({ type: "spawned", command, pid: held.id });
  const exit = held.exited.then((code) => report({ type: "exited", command, code }));
  for (let chunk = await output.read(); !chunk.done; chunk = await output.read()) {
    report({ type: "output", command, base64: chunk.value.toBase64() });
  }
  report({ type: "drained", command });
  await exit;
}

/** It blocks while kolk is behind, and so slows a flood as a pipe would. */
function report(message: Report): void {
  writeAll(Deno.stdout, toLine(message));
}
