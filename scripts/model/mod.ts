/** A private Ollama with a small real model. Whatever fails here throws a `KolkError`: one line, with the remedy. */
import { fileError } from "../../src/platform/files.ts";
import type { Size } from "./catalog.ts";
import { type Context, contextOf, type Options } from "./context.ts";
import { ensureEmbedder } from "./embedder.ts";
import { sizeInLibrary } from "./library.ts";
import { launchLlamaServer } from "./llama_server.ts";
import { launchOllama } from "./ollama.ts";
import { type Plan, plan } from "./plan.ts";
import type { Server } from "./server.ts";
import { ensureModel } from "./setup.ts";
import { installedCandidates } from "./store.ts";

export type { Options, Plan, Server, Size };

/** What `setUp` would download. It changes nothing. */
export function planSetup({ size = "best", ...options }: Options & { size?: Size } = {}): Promise<Plan> {
  return explained(options, (context) => plan(size, sizeInLibrary, context));
}

/** Sets up Ollama and a model unless they are there, and gives the model's name. It leaves no server running. */
export function setUp({ size = "best", ...options }: Options & { size?: Size } = {}): Promise<string> {
  return explained(options, async (context) => (await ensureModel(size, context)).name);
}

/** Sets up Ollama and an embedding model unless they are there, and gives its name. It leaves no server running. */
export function setUpEmbedder(options: Options = {}): Promise<string> {
  return explained(options, ensureEmbedder);
}

/** The names of the chat models that are set up, best first. It starts no server. */
export function installedModels(options: Options = {}): string[] {
  return installedCandidates(contextOf(options)).map(({ name }) => name);
}

/** Starts the private Ollama on a free loopback port. It ends on `stop` or with this process. */
export function startOllama(options: Options = {}): Promise<Server> {
  return explained(options, launchOllama);
}

/** Serves a model that is set up through llama.cpp's OpenAI-compatible API, which is at `baseUrl`. */
export function startLlamaServer(
  { model, contextSize, ...options }: Options & { model: string; contextSize: number },
): Promise<Server & { baseUrl: string }> {
  return explained(options, async (context) => {
    const server = await launchLlamaServer(model, contextSize, context);
    return { ...server, baseUrl: `${server.origin}/v1` };
  });
}

async function explained<T>(options: Options, work: (context: Context) => Promise<T>): Promise<T> {
  const context = contextOf(options);
  try {
    return await work(context);
  } catch (error) {
    throw fileError(`use ${context.folders.root}`, error);
  }
}
