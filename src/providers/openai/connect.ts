import * as z from "zod/mini";
import { usageError } from "../../protocol/errors.ts";
import type { Billing } from "../../protocol/limit.ts";
import { isLoopback, serverRoot } from "../address.ts";
import { ApiModel } from "../api/api_model.ts";
import type { CatalogEntry } from "../catalog/abilities.ts";
import { rawCompleter } from "../completion.ts";
import type { Connection, LocalState } from "../connection.ts";
import type { HttpEndpoint } from "../endpoint.ts";
import { withStandardFamilyOptions } from "../families.ts";
import type { ModelQuery } from "../model.ts";

const size = z.catch(z.nullish(z.number().check(z.positive())), undefined);
const listSchema = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      owned_by: z.optional(z.unknown()),
      max_model_len: size,
      context_length: size,
      max_context_length: size,
      context_window: size,
      max_input_tokens: size,
      status: z.catch(z.nullish(z.object({ value: z.string() })), undefined),
      architecture: z.catch(z.nullish(z.object({ input_modalities: z.array(z.string()) })), undefined),
      meta: z.catch(z.nullish(z.object({ n_params: size, n_ctx: size })), undefined),
    }),
  ),
});

export type ServedModel = z.infer<typeof listSchema>["data"][number];

/** Used if neither the server nor the catalog knows the window. */
const ASSUMED_WINDOW = { local: 8192, remote: 32_768 };

const PROBE_MS = 3000;

export async function listServed(endpoint: HttpEndpoint, signal: AbortSignal): Promise<ServedModel[]> {
  return (await endpoint.tryQuery("/models", listSchema, signal))?.data ?? [];
}

export async function connectOpenAi(
  endpoint: HttpEndpoint,
  served: ServedModel[],
  query: ModelQuery,
  signal: AbortSignal,
): Promise<Connection> {
  const name = query.name ?? await pick(endpoint, served, query.preferred, signal);
  const options = query.optionsFor(name);
  const row = served.find(({ id }) => id === name);
  const isHere = isLoopback(endpoint.url);
  const isLlama = isLlamaServer(served);
  const billing = query.billing ?? await assumedBilling(endpoint, served, name);
  const reported = options.num_ctx ?? row?.max_model_len ?? row?.meta?.n_ctx ??
    await activeWindow(endpoint, name, row, signal) ??
    row?.context_length ?? row?.max_context_length ?? row?.context_window ?? row?.max_input_tokens;
  const { price, ...known }: CatalogEntry = runsItself(served, name)
    ? {}
    : (await import("../catalog/catalog.ts")).makersEntry(name) ?? {};
  const window = reported ?? known.window ?? ASSUMED_WINDOW[isHere ? "local" : "remote"];
  const vision = options.vision ?? row?.architecture?.input_modalities.includes("image") ?? known.vision;
  const root = endpoint.at(serverRoot(endpoint.url));
  return {
    bare: new ApiModel(endpoint, {
      ...known,
      api: endpoint.api ?? "chat",
      name,
      window,
      vision,
      isLlama,
      isHosted: endpoint.url.protocol === "https:" && billing === "paid" && !isLlama,
      options: isLlama ? options : withStandardFamilyOptions(name, options),
    }),
    isWindowAssumed: (reported ?? known.window) === undefined,
    price: billing === "paid" ? price : undefined,
    completer: isLlama ? rawCompleter(async () => (await import("./llama_raw.ts")).llamaRawApi(root, name)) : undefined,
    vision,
    server: endpoint.name,
    billing,
    id: name,
    // This API does not report tool support; a server without it rejects the first request.
    takesTools: true,
    // llama-server serves its one model under any name.
    parameters: (row ?? (served.length === 1 ? served[0] : undefined))?.meta?.n_params ?? undefined,
    local: isHere ? { status: (signal) => slotStatus(endpoint, signal) } : undefined,
  };
}

/** A server on this machine is free of charge, unless it is a gateway to a model that cannot run here. */
export async function assumedBilling(endpoint: HttpEndpoint, served: ServedModel[], name: string): Promise<Billing> {
  if (!isLoopback(endpoint.url)) return "paid";
  return !runsItself(served, name) && (await import("../catalog/catalog.ts")).isClosedModel(name) ? "paid" : "local";
}

function isLlamaServer(served: ServedModel[]): boolean {
  return served.some(({ owned_by }) => owned_by === "llamacpp");
}

/** vLLM and llama-server run the model themselves. Any other server may be a gateway to its maker. */
function runsItself(served: ServedModel[], name: string): boolean {
  return isLlamaServer(served) || served.some(({ id, max_model_len }) => id === name && max_model_len);
}

/** Tries a server-specific route. Most servers lack it, and some then hang up or never respond. */
function tryRoute<T>(
  api: HttpEndpoint,
  path: string,
  schema: z.ZodMiniType<T>,
  signal: AbortSignal,
): Promise<T | undefined> {
  const brief = AbortSignal.any([signal, AbortSignal.timeout(PROBE_MS)]);
  return api.at(serverRoot(api.url)).tryQuery(path, schema, brief).catch(() => undefined);
}

/** Only llama-server reports its slots. Any other local server may be a proxy to a paid service, so it is never idle. */
async function slotStatus(api: HttpEndpoint, signal: AbortSignal): Promise<LocalState> {
  const slots = await tryRoute(api, "/slots", z.array(z.object({ is_processing: z.boolean() })), signal);
  return { loaded: true, idle: slots?.every((slot) => !slot.is_processing) ?? false };
}

/** On a remote server with several models, any pick could cost money, so the user must choose. */
async function pick(
  endpoint: HttpEndpoint,
  served: ServedModel[],
  preferred: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  const names = served.map(({ id }) => id).filter((id) => !/embed|rerank|whisper|:(.*-)?cloud$/i.test(id));
  const [first, second] = names;
  if (preferred && names.includes(preferred)) return preferred;
  if (first && !second) return first;
  if (first && isLoopback(endpoint.url)) {
    // llama-server's router and LM Studio also list the models that they would have to load first.
    const loaded = served.some(({ status }) => status)
      ? served.filter(({ status }) => status?.value === "loaded").map(({ id }) => id)
      : (await studioInstances(endpoint, signal)).flatMap(({ id, key = id }) => [id, key]);
    return names.find((name) => loaded.includes(name)) ?? first;
  }
  const examples = first ? `, such as ${names.slice(0, 3).join(", ")}` : " and check the address and KOLK_API_KEY";
  throw usageError(`${endpoint.name} lists ${first ? "several models" : "no models"}. Choose one with -m${examples}.`);
}

/** Returns the window that llama.cpp or LM Studio has loaded, which may be far below the model's maximum. */
async function activeWindow(
  api: HttpEndpoint,
  model: string,
  row: ServedModel | undefined,
  signal: AbortSignal,
): Promise<number | undefined> {
  // A router knows a window only for a named model.
  const url = new URL(api.url);
  if (row?.status) url.searchParams.set("model", model);
  const [llama, studio] = await Promise.all([
    tryRoute(api.at(url), "/props", z.object({ default_generation_settings: z.object({ n_ctx: size }) }), signal),
    studioInstances(api, signal),
  ]);
  return llama?.default_generation_settings.n_ctx ??
    studio.find(({ id, key }) => id === model || key === model)?.window;
}

/** Lists the models that LM Studio has loaded. */
async function studioInstances(
  api: HttpEndpoint,
  signal: AbortSignal,
): Promise<{ id: string; key: string | undefined; window: number | undefined }[]> {
  const instance = z.object({ id: z.string(), config: z.optional(z.object({ context_length: size })) });
  const model = z.object({ key: z.optional(z.string()), loaded_instances: z.array(instance) });
  const { models = [] } = await tryRoute(api, "/api/v1/models", z.object({ models: z.array(model) }), signal) ?? {};
  return models.flatMap(({ key, loaded_instances }) =>
    loaded_instances.map(({ id, config }) => ({ id, key, window: config?.context_length ?? undefined }))
  );
}
