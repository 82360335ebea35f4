import type { Settings } from "../config/schema.ts";
import type { Environment } from "../platform/environment.ts";
import type { Api } from "../protocol/choices.ts";
import { usageError } from "../protocol/errors.ts";
import type { Billing } from "../protocol/limit.ts";
import { KeyHandle } from "../safety/secrets/key_handle.ts";
import { apiAddress, apiOfRoute, ollamaAddress, serverRoot } from "./address.ts";
import { HttpEndpoint } from "./endpoint.ts";
import { describeKeyFormat, keyFormatOf, maySendTo } from "./keys/formats.ts";
import { BUILT_IN_PROVIDERS, SERVICE_NAMES, type ServiceName } from "./model_reference.ts";

/** The server to use. An `api` server is OpenAI-compatible, but may still turn out to be Ollama. */
export interface ServerSource {
  kind: "ollama" | "api";
  endpoint: HttpEndpoint;
}

const START_OLLAMA = "Start Ollama with 'ollama serve' (get it at https://ollama.com/download), " +
  "or set a server with OLLAMA_HOST or --base-url.";

/** The flag takes precedence, then the environment, then the settings. */
export function chooseSource(flag: string | undefined, env: Environment, settings: Settings): ServerSource {
  const { models } = settings;
  if (flag) return apiSource(flag, "--base-url (a resumed session keeps its own)", env);
  if (providerIn(settings) === "openai") {
    if (!models?.baseUrl) throw usageError('settings.json: models.provider is "openai", so set models.baseUrl too.');
    return apiSource(models.baseUrl, "models.baseUrl in settings.json", env);
  }
  return { kind: "ollama", endpoint: ollamaEndpoint(env, settings) };
}

/** Other local servers are looked for only if the user has set none. */
export function allowsDiscovery(flag: string | undefined, env: Environment, { models }: Settings): boolean {
  return !flag && !env.OLLAMA_HOST && !models?.baseUrl && !models?.provider;
}

/** Returns the user's Ollama server, even if the chat model runs elsewhere. */
export function ollamaEndpoint(env: Environment, settings: Settings): HttpEndpoint {
  const configured = providerIn(settings) === "ollama" ? settings.models?.baseUrl : undefined;
  const url = env.OLLAMA_HOST || !configured
    ? ollamaAddress(env.OLLAMA_HOST)
    : ollamaAddress(configured, "models.baseUrl in settings.json");
  return new HttpEndpoint(serverRoot(url), { remedy: START_OLLAMA });
}

function providerIn({ models }: Settings): "ollama" | "openai" {
  return models?.provider ?? (/\/v1(?:\/responses|\/messages)?\/*$/.test(models?.baseUrl ?? "") ? "openai" : "ollama");
}

/** Never sends a key that belongs to another provider, even to loopback: a local port may be a tunnel. */
function apiSource(address: string, origin: string, env: Environment): ServerSource {
  const value = env.KOLK_API_KEY?.trim() ?? "";
  const format = keyFormatOf(value);
  if (format.kind === "subscription") {
    throw usageError(`KOLK_API_KEY contains ${format.what}, which kolk never uses. Unset it, and see /plogin.`);
  }
  if (value && !/^[!-~]+$/.test(value)) {
    throw usageError("KOLK_API_KEY contains a space or an invalid character. Set it again.");
  }
  const url = apiAddress(address, origin);
  const keyRemedy = maySendTo(value, url)
    ? undefined
    : `KOLK_API_KEY is ${describeKeyFormat(format)}, so it is not sent to other hosts. Set it to this server's key.`;
  const key = value && !keyRemedy ? new KeyHandle("KOLK_API_KEY", value) : undefined;
  const remedy = `Start that server, or fix ${origin}.`;
  return { kind: "api", endpoint: new HttpEndpoint(url, { key, remedy, keyRemedy, api: apiOfRoute(address) }) };
}

export interface NamedEndpoint {
  name: string;
  kind: "ollama" | "api";
  url: URL;
  /** The environment variable that holds the key. */
  variable: string | undefined;
  billing: Billing | undefined;
  api: Api | undefined;
  headers: Record<string, string>;
  /** Where the endpoint is configured, for error messages. */
  origin: string;
}

export function endpointNames({ endpoints = {} }: Settings): string[] {
  return Object.keys(endpoints).filter((name) => !BUILT_IN_PROVIDERS.includes(name.toLowerCase()));
}

/** The hosted services whose names no endpoint has taken. */
export function serviceNames(settings: Settings): ServiceName[] {
  const taken = endpointNames(settings).map((name) => name.toLowerCase());
  return SERVICE_NAMES.filter((name) => !taken.includes(name));
}

export function reservedNameWarnings(settings: Settings): string[] {
  const usable = endpointNames(settings);
  return Object.keys(settings.endpoints ?? {}).filter((name) => !usable.includes(name)).map((name) =>
    `endpoints.${name} in settings.json is ignored, because that name is reserved for a built-in provider. ` +
    `Rename it, for example to my-${name}.`
  );
}

/** Throws if the endpoint's address is invalid. */
export function endpointNamed(name: string, { endpoints }: Settings): NamedEndpoint {
  const given = endpoints?.[name] ?? "";
  const { baseUrl, provider, apiKeyEnv, billing, api = apiOfRoute(baseUrl), headers = {} } = typeof given === "string"
    ? { baseUrl: given }
    : given;
  const origin = `endpoints.${name} in settings.json`;
  const isOllama = provider ? provider === "ollama" : !api && /:11434\/?$/.test(baseUrl);
  const url = isOllama ? serverRoot(ollamaAddress(baseUrl, origin)) : apiAddress(baseUrl, origin);
  return { name, kind: isOllama ? "ollama" : "api", url, variable: apiKeyEnv, billing, api, headers, origin };
}
