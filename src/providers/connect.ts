import { sleep } from "../util/time.ts";
import { KolkError } from "../protocol/errors.ts";
import { serverRoot } from "./address.ts";
import type { Connection } from "./connection.ts";
import type { HttpEndpoint } from "./endpoint.ts";
import { NoModel, ProviderError } from "./errors.ts";
import type { ModelQuery } from "./model.ts";
import { listModels, ollamaVersion } from "./ollama/catalog.ts";
import type { ConnectParts, OllamaServer } from "./ollama/connect.ts";
import { connectOpenAi, listServed, type ServedModel } from "./openai/connect.ts";
import { planSpellingHint } from "./reference.ts";
import { retryNotice, withRetries } from "./retry.ts";
import type { Source } from "./source.ts";

export type Server = ({ wire: "ollama" } & OllamaServer) | {
  wire: "openai";
  endpoint: HttpEndpoint;
  served: ServedModel[];
};

/** Finds the model to talk to. It asks only about the server and its models, and never makes one generate. */
export function connect(source: Source, wish: ModelQuery, parts: ConnectParts): Promise<Connection> {
  const { signal, warn } = parts;
  const hint = planSpellingHint(wish.name);
  const attempt = async (): Promise<Connection> => {
    const server = await identify(source, signal);
    if (server.wire === "ollama") return (await import("./ollama/connect.ts")).connectOllama(server, wish, parts);
    const { endpoint, served } = server;
    // Only a warning, since such a server may answer to names that it does not list.
    if (hint && served.length && !served.some(({ id }) => id === wish.name)) {
      warn(`${endpoint.name} does not list ${wish.name}. ${hint}`);
    }
    return connectOpenAi(endpoint, served, wish, signal);
  };
  return withRetries(attempt, {
    signal,
    sleep,
    onRetry(error, waitMs) {
      // A server that has never answered is not there, and waiting will not bring it.
      if (error.fault === "unreachable") throw error;
      warn(retryNotice(error, waitMs));
    },
  }).catch((error) => {
    const isNoOllama = source.kind === "ollama" && error instanceof ProviderError && error.fault === "unreachable";
    if (hint && (error instanceof NoModel || isNoOllama)) error.message += ` ${hint}`;
    throw error;
  });
}

/** Ollama's own API is used wherever it is there, since its /v1 cannot set the window or forbid cutting. */
export async function identify({ kind, endpoint }: Source, signal: AbortSignal): Promise<Server> {
  const root = kind === "ollama" ? endpoint : endpoint.at(serverRoot(endpoint.url));
  const [asked, listed] = await Promise.allSettled([
    ollamaVersion(root, signal),
    kind === "api" ? listServed(endpoint, signal) : [],
  ]);
  signal.throwIfAborted();
  const served = listed.status === "fulfilled" ? listed.value : [];
  // A failed question settles nothing, unless the list of models shows a server of another make.
  const otherMake = served.length > 0 && served.every(({ owned_by }) => owned_by !== "library");
  if (asked.status === "rejected" && !otherMake) throw asked.reason;
  if (listed.status === "rejected" && listed.reason instanceof ProviderError && listed.reason.fault === "loading") {
    throw listed.reason;
  }

  // Other servers have one of these two routes, but not both.
  const version = asked.status === "fulfilled" ? asked.value : undefined;
  const installed = version === undefined ? undefined : await listModels(root, "tags", signal);
  if (version !== undefined && installed) return { wire: "ollama", endpoint: root, version, installed };
  if (kind === "api") return { wire: "openai", endpoint, served };
  throw new KolkError(
    `The server at ${endpoint.name} is not Ollama. Point OLLAMA_HOST at Ollama, ` +
      "or name an OpenAI-compatible server with --base-url.",
  );
}
