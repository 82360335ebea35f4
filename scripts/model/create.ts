import { join } from "node:path";
import { KolkError } from "../../src/protocol/errors.ts";
import { formatSize } from "../../src/protocol/text.ts";
import { type Candidate, TEMPERATURE, templateUrl } from "./catalog.ts";
import type { Context } from "./context.ts";
import type { RemoteFile } from "./download.ts";
import { convertGranite } from "./gguf/granite.ts";
import { downloadAll, totalBytes } from "./hub.ts";
import type { Ollama } from "./ollama.ts";
import { layerPath } from "./store.ts";

/** On a CPU, q4_K_M reads a prompt no faster, takes minutes longer to make, and breaks more tool calls. */
const QUANTIZATION = "q8_0";

export async function importFromHub(
  candidate: Candidate,
  files: RemoteFile[],
  ollama: Ollama,
  context: Context,
): Promise<void> {
  const weights = join(context.folders.downloads, candidate.repository);
  context.log(`Downloading ${candidate.repository} from Hugging Face (${formatSize(totalBytes(files))}).`);
  await downloadAll(files, weights, context);
  context.log(`Importing it as ${candidate.name}. This can take a few minutes.`);
  const from = `./${candidate.repository}`;
  if (candidate.family !== "granite") {
    return create(candidate, { from, flags: ["--quantize", QUANTIZATION] }, ollama, context);
  }
  await convertGranite(weights, `${weights}.gguf`);
  await create(candidate, { from: `${from}.gguf`, flags: [] }, ollama, context);
}

/** True for a pulled model whose template is not tuned for tools, and for any once its template file has changed. */
export function needsTemplate(candidate: Candidate, context: Context): boolean {
  // The library's template for Qwen takes tools and is widely used, so a pull keeps it.
  if (candidate.family === "qwen") return false;
  const installed = layerPath(candidate.name, "template", context);
  return !installed || Deno.readTextFileSync(installed) !== templateOf(candidate);
}

export async function applyTemplate(candidate: Candidate, ollama: Ollama, context: Context): Promise<void> {
  context.log(`Giving ${candidate.name} its chat template.`);
  await create(candidate, { from: candidate.name, flags: [] }, ollama, context);
}

async function create(
  candidate: Candidate,
  { from, flags }: { from: string; flags: string[] },
  ollama: Ollama,
  { folders }: Context,
): Promise<void> {
  const modelfile = join(folders.downloads, "Modelfile");
  await Deno.mkdir(folders.downloads, { recursive: true });
  await Deno.writeTextFile(
    modelfile,
    `FROM ${from}
TEMPLATE """${templateOf(candidate)}"""
PARAMETER stop <|im_start|>
PARAMETER stop <|im_end|>
PARAMETER temperature ${TEMPERATURE}
`,
  );
  const failure = await ollama.failureOf(["create", candidate.name, "--file", modelfile, ...flags]);
  if (!failure) return;
  throw new KolkError(
    `Ollama cannot create ${candidate.name} (${failure}). Check the space in ${folders.root}, and run it again.`,
  );
}

function templateOf({ family }: Candidate): string {
  return Deno.readTextFileSync(templateUrl(family, "gotmpl"));
}
