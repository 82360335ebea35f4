import type { Settings } from "../../config/schema.ts";
import { SERVICES } from "../hosted/known_services.ts";
import type { ServiceName } from "../model_reference.ts";
import { endpointNamed, endpointNames, serviceNames } from "../server_settings.ts";

/** What a key belongs to: a hosted service, or one of the user's `endpoints`. */
export interface KeyOwner {
  name: string;
  id: string;
  service?: ServiceName;
  variables: readonly string[];
  /** The origin that an endpoint's key is tied to. Services have fixed addresses and need none. */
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
  return [...serviceNames(settings), ...endpointNames(settings)];
}

/** `name` must be one of `ownerNames`. Throws if an endpoint's address is invalid. */
export function ownerNamed(name: string, settings: Settings): KeyOwner {
  const service = serviceNames(settings).find((known) => known === name);
  if (service) return serviceOwner(service);
  const { url, variable } = endpointNamed(name, settings);
  return endpointOwner(name, url, variable);
}
