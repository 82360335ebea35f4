import { ON_WINDOWS } from "./system.ts";
import { essentialsOf, withUsualNames } from "./windows/programs.ts";

export type Environment = Readonly<Record<string, string>>;

const LOOPBACK = "localhost,127.0.0.0/8,::1";

/** The environment as the user set it. Call it once, before the first `fetch`. */
export function captureEnvironment(): Environment {
  const env = ON_WINDOWS ? withUsualNames(Deno.env.toObject()) : Deno.env.toObject();
  // A proxy set for the internet cannot reach a local model, and must not see its prompts.
  if (Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))) {
    Deno.env.set("NO_PROXY", [env.NO_PROXY ?? env.no_proxy, LOOPBACK].filter(Boolean).join(","));
  }
  return env;
}

export function without(env: Environment, names: readonly string[]): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));
}

/** What a program needs that is to get none of the user's variables. */
export function bareEnvironment(env: Environment): Environment {
  return { PATH: env.PATH ?? "", ...ON_WINDOWS && essentialsOf(env) };
}

export function wantsDebugOutput({ KOLK_DEBUG = "" }: Environment): boolean {
  return !/^(0|false|no|off|)$/i.test(KOLK_DEBUG.trim());
}
