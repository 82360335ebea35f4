import type { Settings } from "../config/schema.ts";
import type { Billing } from "../protocol/limit.ts";
import { apiAddress, ollamaAddress, serverRoot } from "./address.ts";
import { BUILT_IN_PROVIDERS } from "./reference.ts";

/** One of the user's `endpoints`. */
export interface NamedEndpoint {
  name: string;
  kind: "ollama" | "api";
  url: URL;
  /** Where its key is. */
  variable: string | undefined;
  billing: Billing | undefined;
  /** For a message. */
  origin: string;
}

export function endpointNames({ endpoints = {} }: Settings): string[] {
  return Object.keys(endpoints).filter((name) => !BUILT_IN_PROVIDERS.includes(name.toLowerCase()));
}

/** A warning for each endpoint that is left out for its name. */
export function reservedNameWarnings(settings: Settings): string[] {
  const usable = endpointNames(settings);
  return Object.keys(settings.endpoints ?? {}).filter((name) => !usable.includes(name)).map((name) =>
    `endpoints.${name} in settings.json is ignored, since that name is reserved for a provider of kolk's. ` +
    `Give it another, such as my-${name}.`
  );
}

/** It throws for an address that is none. */
export function endpointNamed(name: string, { endpoints }: Settings): NamedEndpoint {
  const given = endpoints?.[name] ?? "";
  const { baseUrl, provider, apiKeyEnv, billing } = typeof given === "string" ? { baseUrl: given } : given;
  const origin = `endpoints.${name} in settings.json`;
  const isOllama = provider ? provider === "ollama" : /:11434\/?$/.test(baseUrl);
  const url = isOllama ? serverRoot(ollamaAddress(baseUrl, origin)) : apiAddress(baseUrl, origin);
  return { name, kind: isOllama ? "ollama" : "api", url, variable: apiKeyEnv, billing, origin };
}
