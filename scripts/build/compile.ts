import { Failure } from "./failure.ts";
import { V8_FLAGS } from "./launch_settings.ts";
import { attempt } from "./programs.ts";

export interface Packaging {
  /** The Deno executable. */
  deno: string;
  /** A folder with `main.js` and its chunks. */
  bundle: string;
  output: string;
  /** What `deno compile --target` takes. Without it, this machine. */
  triple?: string;
}

/** Enough to download the base runtime. A firewall that drops packets would hold the build for much longer. */
const TIME_LIMIT_MS = 60_000;

/** Runs `deno compile`. A base runtime that cannot be downloaded is an outcome; any other failure is thrown. */
export async function compile(
  { deno, bundle, output, triple }: Packaging,
  signal: AbortSignal = AbortSignal.timeout(TIME_LIMIT_MS),
): Promise<"compiled" | "no base runtime"> {
  const flags = ["-A", "--no-config", "--no-lock", "--no-npm", "--no-check", "--include", ".", "--output", output];
  if (triple) flags.push("--target", triple);
  const { success, stderr } = await attempt(deno, ["compile", ...flags, V8_FLAGS, "main.js"], {
    cwd: bundle,
    signal,
  });
  if (success) return "compiled";

  const triedDownload = /^Download \S*denort/m.test(stderr);
  if (triedDownload && (signal.aborted || stderr.includes("Setting up base binary"))) return "no base runtime";
  throw new Failure(`deno compile ${signal.aborted ? "did not finish in time" : "failed"}:\n${stderr.trim()}`);
}
