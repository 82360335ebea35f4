import { KolkError } from "../protocol/errors.ts";
import type { Billing } from "../protocol/limit.ts";
import { sleep } from "../util/time.ts";
import { isLoopback, serverRoot } from "./address.ts";
import type { Connection } from "./connection.ts";
import type { HttpEndpoint } from "./endpoint.ts";
import { NoModelError, ProviderError } from "./errors.ts";
import type { ModelQuery } from "./model.ts";
import { subscriptionNameHint } from "./model_reference.ts";
import type { ConnectDeps, OllamaServer } from "./ollama/connect.ts";
import { listModels, ollamaVersion } from "./ollama/model_info.ts";
import { assumedBilling, connectOpenAi, listServed, type ServedModel } from "./openai/connect.ts";
import type { AvailableModel, Provider, ProviderDeps } from "./provider.ts";
import { retryNotice, withRetries } from "./retry.ts";
import type { ServerSource } from "./server_settings.ts";

/** The provider for Ollama and OpenAI-compatible servers. Without `billing`, a remote API is assumed to be paid. */
export function serverProvider(source: ServerSource, { store, env, warn }: ProviderDeps, billing?: Billing): Provider {
  const isHere = isLoopback(source.endpoint.url);
  const ollamaBilling = (cloud: boolean): Billing => cloud ? "paid" : billing ?? (isHere ? "local" : "free");
  return {
    server: source.endpoint.name,
    unavailable: () => Promise.resolve(undefined),
    async listModels(signal): Promise<AvailableModel[]> {
      const server = await identifyServer(source, signal);
      return server.wire === "openai"
        ? await Promise.all(
          server.served.map(async ({ id }) => ({
            name: id,
            billing: billing ?? await assumedBilling(server.endpoint, server.served, id),
          })),
        )
        : server.installed.map(({ name, bytes, cloud }) => ({ name, bytes, cloud, billing: ollamaBilling(cloud) }));
    },
    async loaded(signal): Promise<string[] | undefined> {
      const root = source.endpoint.at(serverRoot(source.endpoint.url));
      return (await listModels(root, "ps", signal))?.map(({ name }) => name);
    },
    async connect(query, signal): Promise<Connection> {
      const connection = await connect(source, { ...query, billing }, { windows: store.windows, env, warn, signal });
      return { ...connection, billing: connection.cloud ? "paid" : billing ?? connection.billing };
    },
    hasLifted: (_, signal) => identifyServer(source, signal).then(() => true, () => false),
  };
}

export type Server = ({ wire: "ollama" } & OllamaServer) | {
  wire: "openai";
  endpoint: HttpEndpoint;
  served: ServedModel[];
};

/** Identifies the server and connects to a model, using only metadata requests. */
export function connect(source: ServerSource, query: ModelQuery, deps: ConnectDeps): Promise<Connection> {
  const { signal, warn } = deps;
  const hint = subscriptionNameHint(query.name);
  const attempt = async (): Promise<Connection> => {
    const server = await identifyServer(source, signal);
    if (server.wire === "ollama") return (await import("./ollama/connect.ts")).connectOllama(server, query, deps);
    const { endpoint, served } = server;
    // This is only a warning, because some servers accept names that they do not list.
    if (hint && served.length && !served.some(({ id }) => id === query.name)) {
      warn(`${endpoint.name} does not list ${query.name}. ${hint}`);
    }
    return connectOpenAi(endpoint, served, query, signal);
  };
  return withRetries(attempt, {
    signal,
    sleep,
    onRetry(error, waitMs) {
      // A server that has never responded is not running, so retrying will not help.
      if (error.fault === "unreachable") throw error;
      warn(retryNotice(error, waitMs));
    },
  }).catch((error) => {
    const isNoOllama = source.kind === "ollama" && error instanceof ProviderError && error.fault === "unreachable";
    if (hint && (error instanceof NoModelError || isNoOllama)) error.message += ` ${hint}`;
    throw error;
  });
}

/** Prefers Ollama's native API, because its /v1 API cannot set the window or disable truncation. */
export async function identifyServer({ kind, endpoint }: ServerSource, signal: AbortSignal): Promise<Server> {
  // Ollama has the other two APIs too, and the user has asked for one.
  if (kind === "api" && endpoint.api) return { wire: "openai", endpoint, served: await listServed(endpoint, signal) };
  const root = kind === "ollama" ? endpoint : endpoint.at(serverRoot(endpoint.url));
  const [asked, listed] = await Promise.allSettled([
    ollamaVersion(root, signal),
    kind === "api" ? listServed(endpoint, signal) : [],
  ]);
  signal.throwIfAborted();
  const served = listed.status === "fulfilled" ? listed.value : [];
  // If the version request failed, only a model list from another kind of server rules out Ollama.
  const isOtherServer = served.length > 0 && served.every(({ owned_by }) => owned_by !== "library");
  if (asked.status === "rejected" && !isOtherServer) throw asked.reason;
  if (listed.status === "rejected" && listed.reason instanceof ProviderError && listed.reason.fault === "loading") {
    throw listed.reason;
  }

  // Some other servers have `/api/version` or `/api/tags`, but only Ollama has both.
  const version = asked.status === "fulfilled" ? asked.value : undefined;
  const installed = version === undefined ? undefined : await listModels(root, "tags", signal);
  if (version !== undefined && installed) return { wire: "ollama", endpoint: root, version, installed };
  if (kind === "api") return { wire: "openai", endpoint, served };
  throw new KolkError(
    `The server at ${endpoint.name} is not Ollama. Point OLLAMA_HOST at Ollama, ` +
      "or set an OpenAI-compatible server with --base-url.",
  );
}
