// Metadata requests to hosted services.
import * as z from "zod/mini";
import type { KeyHandle } from "../../safety/secrets/key_handle.ts";
import { type EndpointOptions, HttpEndpoint } from "../endpoint.ts";
import { ProviderError } from "../errors.ts";
import type { ServiceName } from "../model_reference.ts";
import type { ProviderDeps } from "../provider.ts";
import { cataloguedModels, type HostedModel, listSchema, readList } from "./model_list.ts";
import { addressOf, SERVICES } from "./known_services.ts";

const figure = z.catch(z.nullish(z.number()), undefined);
const accountSchema = z.object({
  data: z.object({
    /** This is what remains of the key's spending cap, not the account's balance. */
    limit_remaining: figure,
    free_model_daily_requests: z.catch(z.nullish(z.object({ remaining: figure })), undefined),
  }),
});
export type Account = z.infer<typeof accountSchema>["data"];

export function serviceEndpoint(
  service: ServiceName,
  deps: ProviderDeps,
  options: Partial<EndpointOptions>,
): HttpEndpoint {
  return new HttpEndpoint(addressOf(service, deps), {
    api: SERVICES[service].api,
    remedy: "Check your network and proxy settings.",
    keyRemedy: `/key --why shows which key was sent, and /key ${service} replaces it.`,
    ...options,
  });
}

export async function fetchModels(
  service: ServiceName,
  key: KeyHandle,
  deps: ProviderDeps,
  signal: AbortSignal,
): Promise<HostedModel[]> {
  // Anthropic returns 20 rows by default.
  const path = service === "anthropic" ? "/models?limit=1000" : "/models";
  try {
    return readList(service, await serviceEndpoint(service, deps, { key }).query(path, listSchema, signal));
  } catch (error) {
    const known = error instanceof ProviderError && error.facts.status === 404 ? cataloguedModels(service) : [];
    if (!known.length) throw error;
    return known;
  }
}

/** OpenRouter's model list is public, so only this request verifies a key. */
export async function openRouterAccount(key: KeyHandle, deps: ProviderDeps, signal: AbortSignal): Promise<Account> {
  return (await serviceEndpoint("openrouter", deps, { key }).query("/key", accountSchema, signal)).data;
}
