import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import * as z from "zod/mini";
import { KolkError } from "../../src/protocol/errors.ts";
import type { Candidate } from "./catalog.ts";
import type { Context } from "./context.ts";
import { Manifest } from "./manifest.ts";
import { type Progress, progressOf } from "./progress.ts";

const DEFAULT_LIBRARY = "https://ollama.com";
const PROBE_MS = 5_000;

const PullFrame = z.partial(z.object({
  status: z.string(),
  error: z.string(),
  digest: z.string(),
  total: z.number(),
  completed: z.number(),
}));

/** A model's size in Ollama's library, asked without a server. Undefined when the library is out of reach. */
export async function sizeInLibrary({ name }: Candidate, library = DEFAULT_LIBRARY): Promise<number | undefined> {
  try {
    const response = await fetch(`${library}/v2/library/${name.replace(":", "/manifests/")}`, {
      headers: { accept: "application/vnd.docker.distribution.manifest.v2+json" },
      signal: AbortSignal.timeout(PROBE_MS),
    });
    return Manifest.parse(await response.json()).layers.reduce((sum, { size }) => sum + size, 0);
  } catch {
    return undefined;
  }
}

/** Has the server pull a model, and gives its size. Undefined when the library is out of reach. */
export async function pull({ name }: Candidate, origin: string, { log }: Context): Promise<number | undefined> {
  const { body } = await fetch(`${origin}/api/pull`, { method: "POST", body: JSON.stringify({ model: name }) });
  const layers = new Map<string, Progress>();
  let bytes = 0;
  let failure = "the server stopped";
  for await (const line of createInterface({ input: Readable.from(body ?? []) })) {
    const { status, error, digest, total = 0, completed = 0 } = PullFrame.parse(JSON.parse(line));
    if (status === "success") return bytes;
    if (error) failure = error;
    if (!digest) continue;
    if (!layers.size) log(`Pulling ${name} from Ollama's library.`);
    if (!layers.has(digest)) {
      layers.set(digest, progressOf(total, log));
      bytes += total;
    }
    layers.get(digest)?.(completed);
  }
  // A pull that has begun can be resumed, which beats a larger download from elsewhere.
  if (layers.size) throw new KolkError(`Cannot pull ${name}: ${failure}. Run it again to resume.`);
  log("Ollama's library is out of reach.");
  return undefined;
}
