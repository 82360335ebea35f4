import type { Billing } from "../protocol/limit.ts";
import { isLoopback, serverRoot } from "./address.ts";
import { connect, identify } from "./connect.ts";
import type { Connection } from "./connection.ts";
import { listModels } from "./ollama/catalog.ts";
import type { Offering, Provider, ProviderParts } from "./provider.ts";
import type { Source } from "./source.ts";

/** Ollama, or any OpenAI-compatible server. Where `billing` is not given, another machine's API is taken to charge. */
export function serverProvider(source: Source, { store, env, warn }: ProviderParts, billing?: Billing): Provider {
  const isHere = isLoopback(source.endpoint.url);
  const billingOf = (isOllama: boolean, cloud: boolean): Billing =>
    cloud ? "paid" : billing ?? (isHere ? "local" : isOllama ? "free" : "paid");
  return {
    server: source.endpoint.name,
    lack: () => Promise.resolve(undefined),
    async offerings(signal): Promise<Offering[]> {
      const server = await identify(source, signal);
      return server.wire === "openai"
        ? server.served.map(({ id }) => ({ name: id, billing: billingOf(false, false) }))
        : server.installed.map(({ name, bytes, cloud }) => ({ name, bytes, cloud, billing: billingOf(true, cloud) }));
    },
    async loaded(signal): Promise<string[] | undefined> {
      const root = source.endpoint.at(serverRoot(source.endpoint.url));
      return (await listModels(root, "ps", signal))?.map(({ name }) => name);
    },
    async connect(wish, signal): Promise<Connection> {
      const connection = await connect(source, wish, { windows: store.windows, env, warn, signal });
      return { ...connection, billing: connection.cloud ? "paid" : billing ?? connection.billing };
    },
    hasLifted: (_, signal) => identify(source, signal).then(() => true, () => false),
  };
}
