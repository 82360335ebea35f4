import { Failure } from "../build/failure.ts";
import { attempt } from "../build/programs.ts";

/** The words to put before a command so that it reaches nothing but its own loopback. */
export async function loopbackOnly(): Promise<[string, ...string[]]> {
  const flags = Deno.uid() === 0 ? ["-n"] : ["-r", "-n"];
  // `ip` is often off an ordinary user's PATH.
  const args = [...flags, "sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];
  const { success, stderr } = await attempt("unshare", [...args, "true"]);
  if (success) return ["unshare", ...args];
  throw new Failure(
    `The other agents are only run without a network, and that cannot be arranged here: ${stderr.trim()}\n` +
      "Use Linux with unshare and ip, as root or with user namespaces allowed, or pass --alone.",
  );
}
