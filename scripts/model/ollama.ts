import type { Environment } from "../../src/platform/environment.ts";
import type { Context } from "./context.ts";
import { OLLAMA, provide } from "./programs.ts";
import { failureOf } from "./run.ts";
import { freeLoopbackUrl, type Server, startServer } from "./server.ts";

export interface Ollama extends Server {
  /** Runs an `ollama` command against this server. Gives the cause if it fails. */
  failureOf(args: string[]): Promise<string | undefined>;
}

export async function launchOllama(context: Context): Promise<Ollama> {
  const program = await provide(OLLAMA, context);
  const { origin, host } = freeLoopbackUrl();
  const env = privateEnvironment(host, context);
  const server = await startServer(
    { name: "ollama", argv: [program, "serve"], env, origin, healthPath: "/api/version" },
    context,
  );
  return { ...server, failureOf: (args) => failureOf([program, ...args], context.folders.home, env) };
}

function privateEnvironment(host: string, { env, folders }: Context): Environment {
  // Settings meant for the user's own Ollama, such as the web pages that may call it, stay with that one.
  const inherited = Object.entries(env).filter(([name]) => !name.startsWith("OLLAMA_") || name === "OLLAMA_DEBUG");
  return {
    ...Object.fromEntries(inherited),
    HOME: folders.home,
    OLLAMA_HOST: host,
    OLLAMA_MODELS: folders.models,
    OLLAMA_NO_CLOUD: "1",
    // A server that starts would otherwise delete the files of an import that another one is making.
    OLLAMA_NOPRUNE: "1",
  };
}
