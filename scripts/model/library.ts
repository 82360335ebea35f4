import { KolkError } from "../../src/protocol/errors.ts";
import { HttpEndpoint } from "../../src/providers/endpoint.ts";
import { layersInRegistry, pullModel, type PullProgress, sizeOf } from "../../src/providers/ollama/pull.ts";
import type { Candidate } from "./catalog.ts";
import type { Context } from "./context.ts";
import { type Progress, progressOf } from "./progress.ts";

/** A model's size in Ollama's library, asked without a server. Undefined when the library is unreachable. */
export async function sizeInLibrary({ name }: Candidate, library?: string): Promise<number | undefined> {
  const layers = await layersInRegistry(name, { library });
  return layers && sizeOf(layers);
}

/** Has the server pull a model, and gives its size. Undefined when the library is unreachable. */
export async function pull({ name }: Candidate, origin: string, { log }: Context): Promise<number | undefined> {
  let report: Progress | undefined;
  const onProgress = ({ total, completed }: PullProgress): void => {
    if (!total) return;
    if (!report) log(`Pulling ${name} from Ollama's library.`);
    // The weights come first, and the files after them are tiny.
    (report ??= progressOf(total, log))(completed);
  };
  try {
    const endpoint = new HttpEndpoint(new URL(origin), { remedy: "Run it again." });
    return await pullModel(endpoint, name, onProgress, new AbortController().signal);
  } catch (error) {
    // A pull that has begun can be resumed, which beats a larger download from elsewhere.
    if (report || !(error instanceof KolkError)) throw error;
    log("Ollama's library is unreachable.");
    return undefined;
  }
}
