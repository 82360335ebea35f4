import { KolkError } from "../../protocol/errors.ts";
import type { ModelWindows } from "../../store/model_windows.ts";
import { AccommodatingModel } from "../accommodating_model.ts";
import { isLoopback } from "../address.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Model, ModelWish } from "../model.ts";
import { describeModel, fullName, type ListedModel, listModels, type ModelFacts } from "./catalog.ts";
import { OllamaModel } from "./chat.ts";
import { proposeWindow, rankModels, refusesOverflow } from "./choose.ts";

export interface OllamaServer {
  endpoint: Endpoint;
  version: string;
  installed: ListedModel[];
}

export interface ConnectParts {
  windows: Pick<ModelWindows, "settle">;
  warn(message: string): void;
  signal: AbortSignal;
}

interface Found {
  name: string;
  facts: ModelFacts;
}

export async function connectOllama(server: OllamaServer, wish: ModelWish, parts: ConnectParts): Promise<Model> {
  const { name, facts } = wish.name
    ? await findNamed(server, wish.name, parts.signal)
    : await pick(server, wish, parts.signal);
  if (facts.cloud) parts.warn(`${name} runs in Ollama's cloud: prompts and code leave this machine.`);
  const options = wish.optionsFor(name);
  // A cloud model's window is the service's own, whatever is asked for.
  const wanted = options.num_ctx ?? (facts.cloud ? facts.trainedWindow : undefined) ??
    parts.windows.settle(server.endpoint.name, fullName(name), proposeWindow(facts));
  const thinking = !facts.capabilities.includes("thinking")
    ? "none"
    : /gpt-?oss/i.test(facts.architecture + name)
    ? "levels"
    : "switch";
  const model = new OllamaModel(
    server.endpoint,
    { name, window: Math.min(wanted, facts.trainedWindow ?? wanted), thinking, options },
    refusesOverflow(server.version),
  );
  return new AccommodatingModel(model, facts.capabilities.includes("tools"));
}

async function findNamed({ endpoint, installed }: OllamaServer, name: string, signal: AbortSignal): Promise<Found> {
  const facts = await describeModel(endpoint, name, signal);
  if (facts?.capabilities.includes("completion") || facts?.cloud) return { name, facts };
  if (facts) throw new KolkError(`${name} cannot chat; it is an embedding or image model. Name another with -m.`);
  const others = installed.length
    ? `, or name one of ${installed.slice(0, 8).map((model) => model.name).join(", ")}`
    : "";
  throw new KolkError(`Ollama at ${endpoint.name} has no model ${name}. Run 'ollama pull ${name}'${others}.`);
}

async function pick({ endpoint, installed }: OllamaServer, wish: ModelWish, signal: AbortSignal): Promise<Found> {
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
  throw new KolkError(`Ollama at ${endpoint.name} has no local chat model. Run 'ollama pull qwen3:8b'${hint}.`);
}
