import * as z from "zod/mini";
import { KolkError } from "../../protocol/errors.ts";
import { LineSplitter } from "../../util/streams.ts";
import { oneLine } from "../../util/text.ts";
import { type HttpEndpoint, readFrame } from "../endpoint.ts";
import { isLoopback } from "../address.ts";
import { fullName } from "./model_info.ts";

const frameSchema = z.partial(z.object({
  status: z.string(),
  error: z.string(),
  digest: z.string(),
  total: z.number(),
  completed: z.number(),
}));

/** The bytes are those of all the files that the server has named so far. */
export interface PullProgress {
  /** The server's word for a step that downloads nothing, such as verifying. */
  step: string | undefined;
  total: number;
  completed: number;
}

/** Has the server download a model, and gives its size. Aborting, or a `KolkError` from `onProgress`, stops it. */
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
  const lines = new LineSplitter();
  const take = (line: string): void => {
    const frame = readFrame(line, frameSchema, endpoint.name);
    if (!frame) return;
    const { status, error, digest, total = 0, completed = 0 } = frame;
    if (error) throw failure(error);
    if (digest) layers.set(digest, { total, completed });
    if (status === "success") done = true;
    else onProgress({ step: digest ? undefined : status, total: sum("total"), completed: sum("completed") });
  };
  await endpoint.stream("/api/pull", JSON.stringify({ model }), (piece) => {
    lines.add(piece).forEach(take);
    return done;
  }, signal);
  take(lines.unfinished);
  if (!done) throw failure("the server stopped before the end");
  return sum("total");
}

function remedy(cause: string, begun: boolean): string {
  if (/no space left/i.test(cause)) return "Free some disk, then run it again to resume.";
  if (/newer version/i.test(cause)) return "Update Ollama, then run it again.";
  if (begun) return "Run it again to resume.";
  return /not exist|not found|invalid/i.test(cause)
    ? "Check the name at https://ollama.com/library."
    : "Check that Ollama reaches the internet, then run it again.";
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
