const DENO_FLAGS = ["-A", "-q", "--no-config", "--no-lock", "--no-npm", "--no-remote", "--no-code-cache"];

/** None of the user's, which may hold keys. With no cache, no code is loaded that a command could have written. */
export const LAUNCHER_ENVIRONMENT = { DENO_DIR: "/dev/null/none", DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1" };

/** The command line of the launcher, in the form that this kolk has: compiled, bundled, or source. */
export function launcherCommand(stage: "confine" | "serve"): [string, ...string[]] {
  const args = ["--sandbox-launcher", stage];
  if (Deno.build.standalone) return [Deno.execPath(), ...args];
  const fromSource = import.meta.url.endsWith(".ts");
  const entry = fromSource ? new URL("launcher_main.ts", import.meta.url).href : Deno.mainModule;
  return [Deno.execPath(), "run", ...DENO_FLAGS, "--unstable-lazy-dynamic-imports", entry, ...args];
}
