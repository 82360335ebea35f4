import { WINDOWS_PATHS } from "./windows/paths.ts";

export type Environment = Readonly<Record<string, string>>;

export const ON_WINDOWS: boolean = Deno.build.os === "windows";

/** Few programs start on Windows without these variables. */
const WINDOWS_ESSENTIALS = ["SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP"];
const LOOPBACK = "localhost,127.0.0.0/8,::1";

/** Returns the user's original environment. Call it once, before the first `fetch`. */
export function captureEnvironment(): Environment {
  const env = ON_WINDOWS ? withPosixNames(Deno.env.toObject()) : Deno.env.toObject();
  // A proxy set for the internet cannot reach a local model, and must not see its prompts.
  if (Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))) {
    Deno.env.set("NO_PROXY", [env.NO_PROXY ?? env.no_proxy, LOOPBACK].filter(Boolean).join(","));
  }
  // Deno reads these two only as part of the system's store, which is slow to load and therefore off by default.
  if ((env.SSL_CERT_FILE || env.SSL_CERT_DIR) && !env.DENO_TLS_CA_STORE) {
    Deno.env.set("DENO_TLS_CA_STORE", "mozilla,system");
  }
  return env;
}

export function without(env: Environment, names: readonly string[]): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));
}

/** Returns the few variables that a program needs when it must not get the user's. */
export function minimalEnvironment(env: Environment): Environment {
  return { PATH: env.PATH ?? "", ...ON_WINDOWS && windowsEssentials(env) };
}

export function wantsDebugOutput({ KOLK_DEBUG = "" }: Environment): boolean {
  return !/^(0|false|no|off|)$/i.test(KOLK_DEBUG.trim());
}

/** Windows names are case-insensitive, and it has `Path` and `USERPROFILE` where kolk reads `PATH` and `HOME`. */
export function withPosixNames(env: Environment): Environment {
  const named = Object.fromEntries(Object.entries(env).map(([name, value]) => [name.toUpperCase(), value]));
  const home = [named.HOME, named.USERPROFILE].find((folder) => folder && /^(?:[a-z]:|[\\/]{2})/i.test(folder));
  return home ? { ...named, HOME: WINDOWS_PATHS.fromSystem(home) } : named;
}

export function windowsEssentials(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => WINDOWS_ESSENTIALS.includes(name)));
}
