import * as z from "zod/mini";
import { isLoopback } from "../address.ts";
import { fullName } from "./catalog.ts";

const LIBRARY = "https://registry.ollama.ai";
const LIMIT_MS = 5000;

const manifestSchema = z.object({
  layers: z.nullable(z.array(z.object({ digest: z.string(), size: z.number() }))),
});

export interface Layer {
  digest: string;
  size: number;
}

/** A name is `[[host/]namespace/]model[:tag]`. */
export function manifestAddress(name: string, library = LIBRARY): string {
  const [, path = "", tag] = /^(?:https?:\/\/)?(.*):([^:]*)$/.exec(fullName(name)) ?? [];
  const [model, namespace = "library", host] = path.split("/").reverse();
  const origin = host ? `${isLoopback(new URL(`http://${host}`)) ? "http" : "https"}://${host}` : library;
  return `${origin}/v2/${namespace}/${model}/manifests/${tag}`;
}

/**
 * The files of a model, from the registry that a pull would use: Ollama itself tells no size before it downloads.
 * Undefined when the registry is out of reach or does not know the name.
 */
export async function layersInRegistry(
  name: string,
  { signal, library }: { signal?: AbortSignal; library?: string },
): Promise<Layer[] | undefined> {
  try {
    const response = await fetch(manifestAddress(name, library), {
      headers: { accept: "application/vnd.docker.distribution.manifest.v2+json" },
      signal: AbortSignal.any([AbortSignal.timeout(LIMIT_MS), ...signal ? [signal] : []]),
    });
    return manifestSchema.parse(await response.json()).layers ?? [];
  } catch {
    signal?.throwIfAborted();
    return undefined;
  }
}

export function sizeOf(layers: readonly Layer[]): number {
  return layers.reduce((sum, { size }) => sum + size, 0);
}
