import { KolkError } from "../protocol/errors.ts";
import { serverRoot } from "./address.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Model, ModelWish } from "./model.ts";
import { listModels, ollamaVersion } from "./ollama/catalog.ts";
import type { ConnectParts, OllamaServer } from "./ollama/connect.ts";
import { connectOpenAi, listServed, type ServedModel } from "./openai/connect.ts";
import type { Source } from "./source.ts";

type Server = ({ wire: "ollama" } & OllamaServer) | { wire: "openai"; endpoint: Endpoint; served: ServedModel[] };

/** Finds the model to talk to. It asks only about the server and its models, and never makes one generate. */
export async function connect(source: Source, wish: ModelWish, parts: ConnectParts): Promise<Model> {
  const server = await identify(source, parts.signal);
  if (server.wire === "openai") return connectOpenAi(server.endpoint, server.served, wish, parts.signal);
  return (await import("./ollama/connect.ts")).connectOllama(server, wish, parts);
}

export async function modelNames(source: Source, signal: AbortSignal): Promise<string[]> {
  const server = await identify(source, signal);
  return server.wire === "ollama" ? server.installed.map(({ name }) => name) : server.served.map(({ id }) => id);
}

/** Ollama's own API is used wherever it is there, since its /v1 cannot set the window or forbid cutting. */
async function identify({ kind, endpoint }: Source, signal: AbortSignal): Promise<Server> {
  const root = kind === "ollama" ? endpoint : endpoint.at(serverRoot(endpoint.url));
  const [version, served] = await Promise.all([
    ollamaVersion(root, signal),
    kind === "api" ? listServed(endpoint, signal) : [],
  ]);
  // Other servers have one of these two routes, but not both.
  const installed = version === undefined ? undefined : await listModels(root, "tags", signal);
  if (version !== undefined && installed) return { wire: "ollama", endpoint: root, version, installed };
  if (kind === "api") return { wire: "openai", endpoint, served };
  throw new KolkError(
    `The server at ${endpoint.name} is not Ollama. Point OLLAMA_HOST at Ollama, ` +
      "or name an OpenAI-compatible server with --base-url.",
  );
}
