import type { Settings } from "../../config/schema.ts";
import { apiAddress, ollamaAddress } from "../address.ts";
import { SERVICES } from "../hosted/services.ts";
import { BUILT_IN_PROVIDERS, SERVICE_NAMES, type ServiceName } from "../reference.ts";

/** What a key can be for: a service, or one of the user's `endpoints`. */
export interface Holder {
  name: string;
  /** In the store. */
  id: string;
  service?: ServiceName;
  variables: readonly string[];
  /** The origin of an endpoint. A service's cannot change. */
  boundTo?: string;
}

export function serviceHolder(service: ServiceName): Holder {
  return { name: service, id: service, service, variables: SERVICES[service].variables };
}

export function endpointId(name: string): string {
  return `endpoint:${name.toLowerCase()}`;
}

export function endpointHolder(name: string, url: URL, variable: string | undefined): Holder {
  return { name, id: endpointId(name), variables: variable ? [variable] : [], boundTo: url.origin };
}

export function holderNames({ endpoints = {} }: Settings): string[] {
  const own = Object.keys(endpoints).filter((name) => !BUILT_IN_PROVIDERS.includes(name.toLowerCase()));
  return [...SERVICE_NAMES, ...own];
}

/** For one of `holderNames`. It throws for an endpoint whose address is none. */
export function holderNamed(name: string, settings: Settings): Holder {
  const service = SERVICE_NAMES.find((known) => known === name);
  if (service) return serviceHolder(service);
  const given = settings.endpoints?.[name] ?? "";
  const { baseUrl, provider, apiKeyEnv } = typeof given === "string" ? { baseUrl: given } : given;
  const isOllama = provider ? provider === "ollama" : /:11434\/?$/.test(baseUrl);
  const url = (isOllama ? ollamaAddress : apiAddress)(baseUrl, `endpoints.${name} in settings.json`);
  return endpointHolder(name, url, apiKeyEnv);
}
