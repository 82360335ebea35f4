import * as z from "zod/mini";
import { KolkError } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";
import { isLoopback } from "../address.ts";
import type { HttpEndpoint } from "../endpoint.ts";
import { fullName } from "./model_info.ts";

const frameSchema = z.partial(z.object({
  status: z.string(),
  error: z.string(),
  digest: z.string(),
  total: z.number(),
  completed: z.number(),
}));

/** The byte counts cover the files that the server has announced so far. */
export interface PullProgress {
  /** The server's status for a step that downloads nothing, such as verifying. */
  step: string | undefined;
  total: number;
  completed: number;
}

/** Pulls a model and returns its size. `onProgress` may throw a `KolkError` to stop the download. */
export async function pullModel(
  endpoint: HttpEndpoint,
  model: string,
  onProgress: (progress: PullProgress) => void,
  signal: AbortSignal,
): Promise<number> {
  const layers = new Map<string, Omit<PullProgress, "step">>();
  const sum = (field: "total" | "completed"): number => [...layers.values()].reduce((n, layer) => n + layer[field], 0);
  const failure = (cause: string): KolkError =>
    new KolkError(`Cannot pull ${model}: ${oneLine(cause, 200).replace(/\.$/, "")}. ${remedy(cause, layers.size > 0)}`);
  let done = false;
  await endpoint.streamFrames("/api/pull", JSON.stringify({ model }), frameSchema, (frame) => {
    const { status, error, digest, total = 0, completed = 0 } = frame;
    if (error) throw failure(error);
    if (digest) layers.set(digest, { total, completed });
    if (status === "success") done = true;
    else onProgress({ step: digest ? undefined : status, total: sum("total"), completed: sum("completed") });
    return done;
  }, signal);
  if (!done) throw failure("the download ended early");
  return sum("total");
}

function remedy(cause: string, begun: boolean): string {
  if (/no space left/i.test(cause)) return "Free some disk space, then run it again to resume.";
  if (/newer version/i.test(cause)) return "Update Ollama, then run it again.";
  if (begun) return "Run it again to resume.";
  return /not exist|not found|invalid/i.test(cause)
    ? "Check the name at https://ollama.com/library."
    : "Check that Ollama can reach the internet, then run it again.";
}

const LIBRARY = "https://registry.ollama.ai";
const LIMIT_MS = 5000;

const manifestSchema = z.object({
  layers: z.nullable(z.array(z.object({ digest: z.string(), size: z.number() }))),
});

export interface Layer {
  digest: string;
  size: number;
}

/** `name` has the form `[[host/]namespace/]model[:tag]`. */
export function manifestAddress(name: string, library = LIBRARY): string {
  const [, path = "", tag] = /^(?:https?:\/\/)?(.*):([^:]*)$/.exec(fullName(name)) ?? [];
  const [model, namespace = "library", host] = path.split("/").reverse();
  const origin = host ? `${isLoopback(new URL(`http://${host}`)) ? "http" : "https"}://${host}` : library;
  return `${origin}/v2/${namespace}/${model}/manifests/${tag}`;
}

/**
 * Fetches a model's layers from the registry, because Ollama reports no size before it starts downloading. Returns
 * undefined if the registry is unreachable or does not have the model.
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
