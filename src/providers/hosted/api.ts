// Metadata requests to hosted services.
import * as z from "zod/mini";
import type { KeyHandle } from "../../safety/secrets/key_handle.ts";
import { type EndpointOptions, HttpEndpoint } from "../endpoint.ts";
import type { ServiceName } from "../model_reference.ts";
import type { ProviderDeps } from "../provider.ts";
import { type HostedModel, listSchema, readList } from "./model_list.ts";
import { addressOf } from "./known_services.ts";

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
  // Anthropic lists models on its native API, which needs other headers and returns 20 rows by default.
  const [path, options] = service === "anthropic"
    ? ["/models?limit=1000", { keyHeader: "x-api-key", headers: { "anthropic-version": "2023-06-01" } }]
    : ["/models", {}];
  return readList(service, await serviceEndpoint(service, deps, { key, ...options }).query(path, listSchema, signal));
}

/** OpenRouter's model list is public, so only this request verifies a key. */
export async function openRouterAccount(key: KeyHandle, deps: ProviderDeps, signal: AbortSignal): Promise<Account> {
  return (await serviceEndpoint("openrouter", deps, { key }).query("/key", accountSchema, signal)).data;
}
