// kolk and its launcher exchange one JSON value per line. The first line sent to the launcher holds the restrictions.
import { LineSplitter } from "../../util/streams.ts";
import type { StartOptions } from "../process_groups.ts";

export type Request =
  | { type: "spawn"; command: number; argv: string[]; options: StartOptions }
  | { type: "release" | "discard"; command: number };

export type Report =
  | { type: "ready" }
  | { type: "spawned"; command: number; pid: number }
  | { type: "failed"; command: number; message: string }
  | { type: "output"; command: number; base64: string }
  | { type: "drained"; command: number }
  | { type: "exited"; command: number; code: number };

export function toLine(message: unknown): Uint8Array {
  return new TextEncoder().encode(`${JSON.stringify(message)}\n`);
}

export async function* linesOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  const lines = new LineSplitter();
  for await (const chunk of stream) yield* lines.add(decoder.decode(chunk, { stream: true }));
}

const DENO_FLAGS = ["-A", "-q", "--no-config", "--no-lock", "--no-npm", "--no-remote", "--no-code-cache"];

/** The user's variables may hold keys. The cache is disabled so that no code written by a command is loaded. */
export const LAUNCHER_ENVIRONMENT = { DENO_DIR: "/dev/null/none", DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1" };

export function launcherCommand(stage: "confine" | "serve"): [string, ...string[]] {
  const args = ["--sandbox-launcher", stage];
  if (Deno.build.standalone) return [Deno.execPath(), ...args];
  const fromSource = import.meta.url.endsWith(".ts");
  const entry = fromSource ? new URL("launcher_main.ts", import.meta.url).href : Deno.mainModule;
  return [Deno.execPath(), "run", ...DENO_FLAGS, "--unstable-lazy-dynamic-imports", entry, ...args];
}
