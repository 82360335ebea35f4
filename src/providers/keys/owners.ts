import type { Settings } from "../../config/schema.ts";
import { SERVICES } from "../hosted/services.ts";
import { endpointNamed, endpointNames } from "../server_settings.ts";
import { SERVICE_NAMES, type ServiceName } from "../model_reference.ts";

/** What a key can be for: a service, or one of the user's `endpoints`. */
export interface KeyOwner {
  name: string;
  /** In the store. */
  id: string;
  service?: ServiceName;
  variables: readonly string[];
  /** The origin of an endpoint. A service's cannot change. */
  boundTo?: string;
}

export function serviceOwner(service: ServiceName): KeyOwner {
  return { name: service, id: service, service, variables: SERVICES[service].variables };
}

export function endpointId(name: string): string {
  return `endpoint:${name.toLowerCase()}`;
}

export function endpointOwner(name: string, url: URL, variable: string | undefined): KeyOwner {
  return { name, id: endpointId(name), variables: variable ? [variable] : [], boundTo: url.origin };
}

export function ownerNames(settings: Settings): string[] {
  return [...SERVICE_NAMES, ...endpointNames(settings)];
}

/** For one of `holderNames`. It throws for an endpoint whose address is none. */
export function ownerNamed(name: string, settings: Settings): KeyOwner {
  const service = SERVICE_NAMES.find((known) => known === name);
  if (service) return serviceOwner(service);
  const { url, variable } = endpointNamed(name, settings);
  return endpointOwner(name, url, variable);
}
