import type { Settings } from "../../config/schema.ts";
import { SERVICES } from "../hosted/services.ts";
import { endpointNamed, endpointNames } from "../named_endpoints.ts";
import { SERVICE_NAMES, type ServiceName } from "../reference.ts";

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

export function holderNames(settings: Settings): string[] {
  return [...SERVICE_NAMES, ...endpointNames(settings)];
}

/** For one of `holderNames`. It throws for an endpoint whose address is none. */
export function holderNamed(name: string, settings: Settings): Holder {
  const service = SERVICE_NAMES.find((known) => known === name);
  if (service) return serviceHolder(service);
  const { url, variable } = endpointNamed(name, settings);
  return endpointHolder(name, url, variable);
}
