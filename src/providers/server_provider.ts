import type { Billing } from "../protocol/limit.ts";
import { isLoopback, serverRoot } from "./address.ts";
import type { Connection } from "./connection.ts";
import { listModels, ollamaVersion } from "./ollama/model_info.ts";
import type { AvailableModel, Provider, ProviderDeps } from "./provider.ts";
import type { ServerSource } from "./server_settings.ts";
import { sleep } from "../util/time.ts";
import { KolkError } from "../protocol/errors.ts";
import type { HttpEndpoint } from "./endpoint.ts";
import { NoModelError, ProviderError } from "./errors.ts";
import type { ModelQuery } from "./model.ts";
import type { ConnectDeps, OllamaServer } from "./ollama/connect.ts";
import { connectOpenAi, listServed, type ServedModel } from "./openai/connect.ts";
import { subscriptionNameHint } from "./model_reference.ts";
import { retryNotice, withRetries } from "./retry.ts";

/** Ollama, or any OpenAI-compatible server. Where `billing` is not given, another machine's API is taken to charge. */
export function serverProvider(source: ServerSource, { store, env, warn }: ProviderDeps, billing?: Billing): Provider {
  const isHere = isLoopback(source.endpoint.url);
  const billingOf = (isOllama: boolean, cloud: boolean): Billing =>
    cloud ? "paid" : billing ?? (isHere ? "local" : isOllama ? "free" : "paid");
  return {
    server: source.endpoint.name,
    unavailable: () => Promise.resolve(undefined),
    async listModels(signal): Promise<AvailableModel[]> {
      const server = await identifyServer(source, signal);
      return server.wire === "openai"
        ? server.served.map(({ id }) => ({ name: id, billing: billingOf(false, false) }))
        : server.installed.map(({ name, bytes, cloud }) => ({ name, bytes, cloud, billing: billingOf(true, cloud) }));
    },
    async loaded(signal): Promise<string[] | undefined> {
      const root = source.endpoint.at(serverRoot(source.endpoint.url));
      return (await listModels(root, "ps", signal))?.map(({ name }) => name);
    },
    async connect(query, signal): Promise<Connection> {
      const connection = await connect(source, query, { windows: store.windows, env, warn, signal });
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

/** Finds the model to talk to. It asks only about the server and its models, and never makes one generate. */
export function connect(source: ServerSource, query: ModelQuery, deps: ConnectDeps): Promise<Connection> {
  const { signal, warn } = deps;
  const hint = subscriptionNameHint(query.name);
  const attempt = async (): Promise<Connection> => {
    const server = await identifyServer(source, signal);
    if (server.wire === "ollama") return (await import("./ollama/connect.ts")).connectOllama(server, query, deps);
    const { endpoint, served } = server;
    // Only a warning, since such a server may answer to names that it does not list.
    if (hint && served.length && !served.some(({ id }) => id === query.name)) {
      warn(`${endpoint.name} does not list ${query.name}. ${hint}`);
    }
    return connectOpenAi(endpoint, served, query, signal);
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
    if (hint && (error instanceof NoModelError || isNoOllama)) error.message += ` ${hint}`;
    throw error;
  });
}

/** Ollama's own API is used wherever it is there, since its /v1 cannot set the window or forbid cutting. */
export async function identifyServer({ kind, endpoint }: ServerSource, signal: AbortSignal): Promise<Server> {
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
