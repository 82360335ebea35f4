import type { Environment } from "../../platform/environment.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { ModelWindows } from "../../store/model_windows.ts";
import { isLoopback } from "../address.ts";
import type { Connection, LocalState } from "../connection.ts";
import type { HttpEndpoint } from "../endpoint.ts";
import { NoModel } from "../errors.ts";
import type { ModelQuery } from "../model.ts";
import { describeModel, fullName, isSameModel, type ListedModel, listModels, type ModelFacts } from "./catalog.ts";
import { OllamaModel } from "./chat.ts";
import { fixedWindow, proposeWindow, rankModels, refusesOverflow } from "./choose.ts";
import { roomIn } from "./fit.ts";

export interface OllamaServer {
  endpoint: HttpEndpoint;
  version: string;
  installed: ListedModel[];
}

export interface ConnectParts {
  windows: Pick<ModelWindows, "get" | "settle">;
  env: Environment;
  warn(message: string): void;
  signal: AbortSignal;
}

interface Found {
  name: string;
  facts: ModelFacts;
}

export async function connectOllama(server: OllamaServer, wish: ModelQuery, parts: ConnectParts): Promise<Connection> {
  const { name, facts } = wish.name
    ? await findNamed(server, wish.name, parts.signal)
    : await pick(server, wish, parts.signal);
  if (facts.cloud) parts.warn(`${name} runs in Ollama's cloud: prompts and code leave this machine.`);
  const options = wish.optionsFor(name);
  const { endpoint } = server;
  const { keepLoadedMinutes } = wish;
  const id = fullName(name);
  const window = fixedWindow(facts, options.num_ctx, parts.windows.get(endpoint.name, id)) ??
    parts.windows.settle(endpoint.name, id, await firstWindow(server, { name: id, facts }, parts));
  const thinking = !facts.capabilities.includes("thinking")
    ? "none"
    : /gpt-?oss/i.test(facts.architecture + name)
    ? "levels"
    : "switch";
  const vision = options.vision ?? facts.capabilities.includes("vision");
  return {
    bare: new OllamaModel(
      endpoint,
      { name, window, thinking, vision, options, keepLoadedMinutes },
      refusesOverflow(server.version),
    ),
    server: endpoint.name,
    billing: facts.cloud ? "paid" : isLoopback(endpoint.url) ? "local" : "free",
    cloud: facts.cloud,
    id,
    takesTools: facts.capabilities.includes("tools"),
    parameters: facts.parameters,
    vision,
    local: facts.cloud || !isLoopback(endpoint.url) ? undefined : {
      async look(signal): Promise<LocalState> {
        const running = await listModels(endpoint, "ps", signal) ?? [];
        const loaded = running.some((model) => isSameModel(model.name, id));
        // Ollama does not tell whether it is at work. Loading might push out a model that is.
        return { loaded, idle: loaded || !running.length };
      },
    },
  };
}

/** The hardware is looked at only here, once for each model. Another machine's is unknown. */
async function firstWindow(
  { endpoint, installed }: OllamaServer,
  { name, facts }: Found,
  { env, signal }: ConnectParts,
): Promise<number> {
  const weights = installed.find((model) => isSameModel(model.name, name))?.bytes;
  if (!weights || !facts.cachePerToken || !isLoopback(endpoint.url)) return proposeWindow(facts);
  const { inspectHardware, thisMachine } = await import("../../platform/hardware.ts");
  const [hardware, loaded] = await Promise.all([inspectHardware(thisMachine(env)), listModels(endpoint, "ps", signal)]);
  return proposeWindow(facts, { weights, room: roomIn(hardware, loaded ?? []) });
}

async function findNamed({ endpoint, installed }: OllamaServer, wanted: string, signal: AbortSignal): Promise<Found> {
  // Its window and its profile are stored by name, so the server's letter case counts.
  const own = installed.find((model) => isSameModel(model.name, wanted))?.name;
  const name = own && own !== fullName(wanted) ? own : wanted;
  const facts = await describeModel(endpoint, name, signal);
  if (facts?.capabilities.includes("completion") || facts?.cloud) return { name, facts };
  if (facts) throw new KolkError(`${name} cannot chat; it is an embedding or image model. Name another with -m.`);
  const others = installed.length
    ? `, or name one of ${installed.slice(0, 8).map((model) => model.name).join(", ")}`
    : "";
  throw new NoModel(`Ollama at ${endpoint.name} has no model ${name}. Run 'ollama pull ${name}'${others}.`);
}

async function pick({ endpoint, installed }: OllamaServer, wish: ModelQuery, signal: AbortSignal): Promise<Found> {
  const loaded = (await listModels(endpoint, "ps", signal) ?? []).map(({ name }) => name);
  // Another machine's memory is unknown; whoever installed a model there meant it to run.
  const memoryBytes = isLoopback(endpoint.url) ? Deno.systemMemoryInfo().total : Infinity;
  let chatOnly: Found | undefined;
  for (const name of rankModels(installed, { preferred: wish.preferred, loaded, memoryBytes })) {
    const facts = await describeModel(endpoint, name, signal);
    if (!facts?.capabilities.includes("completion") || facts.cloud) continue;
    if (facts.capabilities.includes("tools") || !wish.needsTools) return { name, facts };
    chatOnly ??= { name, facts };
  }
  if (chatOnly) return chatOnly;
  const cloud = installed.find((model) => model.cloud);
  const hint = cloud ? `, or name the cloud model with '-m ${cloud.name}' (its prompts leave this machine)` : "";
  throw new NoModel(`Ollama at ${endpoint.name} has no local chat model. Run 'ollama pull qwen3:8b'${hint}.`);
}
