import type { Environment } from "../../platform/environment.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { ModelWindows } from "../../store/model_tables.ts";
import { isLoopback } from "../address.ts";
import { rawCompleter } from "../completion.ts";
import type { Connection, LocalState } from "../connection.ts";
import type { HttpEndpoint } from "../endpoint.ts";
import { NoModelError } from "../errors.ts";
import type { ModelQuery } from "../model.ts";
import { OllamaModel } from "./chat.ts";
import { fixedWindow, proposeWindow, rankModels, refusesOverflow } from "./defaults.ts";
import { KeepAlive } from "./keep_alive.ts";
import { memoryBudget } from "./memory_fit.ts";
import {
  describeModel,
  fullName,
  isSameModel,
  listModels,
  type OllamaListedModel,
  type OllamaModelInfo,
} from "./model_info.ts";

export interface OllamaServer {
  endpoint: HttpEndpoint;
  version: string;
  installed: OllamaListedModel[];
}

export interface ConnectDeps {
  windows: Pick<ModelWindows, "get" | "settle">;
  env: Environment;
  warn(message: string): void;
  signal: AbortSignal;
}

interface FoundModel {
  name: string;
  info: OllamaModelInfo;
}

export async function connectOllama(server: OllamaServer, query: ModelQuery, deps: ConnectDeps): Promise<Connection> {
  const { name, info } = query.name
    ? await findNamed(server, query.name, deps.signal)
    : await pick(server, query, deps.signal);
  if (info.cloud) deps.warn(`${name} runs in Ollama's cloud: prompts and code leave this machine.`);
  const options = query.optionsFor(name);
  const { endpoint } = server;
  const keepAlive = new KeepAlive(endpoint, name, query.keepLoaded);
  const id = fullName(name);
  const window = fixedWindow(info, options.num_ctx, deps.windows.get(endpoint.name, id)) ??
    deps.windows.settle(endpoint.name, id, await firstWindow(server, { name: id, info }, deps));
  const thinking = !info.capabilities.includes("thinking")
    ? "none"
    : /gpt-?oss/i.test(info.architecture + name)
    ? "levels"
    : "switch";
  const vision = options.vision ?? info.capabilities.includes("vision");
  const raw = { name, window, canThink: thinking !== "none", keepAlive };
  return {
    completer: info.hasTemplate && !info.cloud
      ? rawCompleter(async () => (await import("./raw.ts")).ollamaRawApi(endpoint, raw))
      : undefined,
    bare: new OllamaModel(
      endpoint,
      { name, window, thinking, vision, options, keepAlive, isCloud: info.cloud },
      refusesOverflow(server.version),
    ),
    server: endpoint.name,
    billing: info.cloud ? "paid" : isLoopback(endpoint.url) ? "local" : "free",
    cloud: info.cloud,
    id,
    takesTools: info.capabilities.includes("tools"),
    parameters: info.parameters,
    vision,
    local: info.cloud || !isLoopback(endpoint.url) ? undefined : {
      async status(signal): Promise<LocalState> {
        const running = await listModels(endpoint, "ps", signal) ?? [];
        const loaded = running.some((model) => isSameModel(model.name, id));
        // Ollama does not report whether it is busy, and loading this model might evict one that is in use.
        return { loaded, idle: loaded || !running.length };
      },
    },
  };
}

/** Chooses the window on a model's first use. The hardware can be inspected only for a local server. */
async function firstWindow(
  { endpoint, installed }: OllamaServer,
  { name, info }: FoundModel,
  { env, signal }: ConnectDeps,
): Promise<number> {
  const weights = installed.find((model) => isSameModel(model.name, name))?.bytes;
  if (!weights || !info.cachePerToken || !isLoopback(endpoint.url)) return proposeWindow(info);
  const { inspectHardware, thisMachine } = await import("../../platform/hardware.ts");
  const [hardware, loaded] = await Promise.all([inspectHardware(thisMachine(env)), listModels(endpoint, "ps", signal)]);
  return proposeWindow(info, { weights, room: memoryBudget(hardware, loaded ?? []) });
}

async function findNamed(
  { endpoint, installed }: OllamaServer,
  wanted: string,
  signal: AbortSignal,
): Promise<FoundModel> {
  // The window and profile are stored by name, so use the server's letter case.
  const own = installed.find((model) => isSameModel(model.name, wanted))?.name;
  const name = own && own !== fullName(wanted) ? own : wanted;
  const info = await describeModel(endpoint, name, signal);
  if (info?.capabilities.includes("completion") || info?.cloud) return { name, info };
  if (info) throw new KolkError(`${name} cannot chat; it is an embedding or image model. Choose another with -m.`);
  const others = installed.length
    ? `, or choose one of ${installed.slice(0, 8).map((model) => model.name).join(", ")}`
    : "";
  throw new NoModelError(`Ollama at ${endpoint.name} has no model ${name}. Run 'ollama pull ${name}'${others}.`);
}

async function pick(
  { endpoint, installed }: OllamaServer,
  query: ModelQuery,
  signal: AbortSignal,
): Promise<FoundModel> {
  const loaded = (await listModels(endpoint, "ps", signal) ?? []).map(({ name }) => name);
  // A remote machine's memory is unknown, so assume that every installed model fits.
  const memoryBytes = isLoopback(endpoint.url) ? Deno.systemMemoryInfo().total : Infinity;
  let chatOnly: FoundModel | undefined;
  for (const name of rankModels(installed, { preferred: query.preferred, loaded, memoryBytes })) {
    const info = await describeModel(endpoint, name, signal);
    if (!info?.capabilities.includes("completion") || info.cloud) continue;
    if (info.capabilities.includes("tools") || !query.needsTools) return { name, info };
    chatOnly ??= { name, info };
  }
  if (chatOnly) return chatOnly;
  const cloud = installed.find((model) => model.cloud);
  const hint = cloud ? `, or choose the cloud model with '-m ${cloud.name}' (its prompts leave this machine)` : "";
  throw new NoModelError(`Ollama at ${endpoint.name} has no local chat model. Run 'ollama pull qwen3:8b'${hint}.`);
}
