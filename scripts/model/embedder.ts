import { join } from "node:path";
import { KolkError } from "../../src/protocol/errors.ts";
import type { Context } from "./context.ts";
import { create } from "./create.ts";
import { exclusively } from "./exclusive.ts";
import { askHubFor, downloadAll } from "./hub.ts";
import { launchOllama } from "./ollama.ts";
import { OLLAMA, provide } from "./programs.ts";
import { layerPath, removeLeftovers } from "./store.ts";

// It stays out of the catalog, so that it is never taken for a chat model.
const NAME = "all-minilm:l6-v2";
const REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2";
const FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];

/** Sees to it that Ollama and the embedder are there. It never pulls, so that all machines measure the same weights. */
export function ensureEmbedder(context: Context): Promise<string> {
  return exclusively("models", context, async () => {
    await provide(OLLAMA, context);
    if (layerPath(NAME, "model", context)) return NAME;
    await install(context);
    removeLeftovers(context);
    return NAME;
  });
}

async function install(context: Context): Promise<void> {
  const answer = await askHubFor(REPOSITORY, FILES, context);
  if ("refusal" in answer) {
    throw new KolkError(
      `Hugging Face does not serve ${REPOSITORY} (${answer.refusal}). Check the network, or set HF_ENDPOINT to a mirror.`,
    );
  }
  declarePooling(await downloadAll(REPOSITORY, answer.files, context));
  context.log(`Importing it as ${NAME}.`);
  const ollama = await launchOllama(context);
  try {
    await create(NAME, { modelfile: `FROM ./${REPOSITORY}\n`, flags: [] }, ollama, context);
  } finally {
    await ollama.stop();
  }
}

/** `ollama create` drops folder names, so the repository's `1_Pooling/config.json` would replace the model's own. */
function declarePooling(folder: string): void {
  const path = join(folder, "config.json");
  const config: object = JSON.parse(Deno.readTextFileSync(path));
  Deno.writeTextFileSync(path, JSON.stringify({ ...config, pooling_mode_mean_tokens: true }));
  const modules = ["Pooling", "Normalize"].map((step) => ({ type: `sentence_transformers.models.${step}`, path: "." }));
  Deno.writeTextFileSync(join(folder, "modules.json"), JSON.stringify(modules));
}
