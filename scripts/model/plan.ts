import { formatSize } from "../../src/util/text.ts";
import type { Size } from "./catalog.ts";
import type { Context } from "./context.ts";
import { totalBytes } from "./hub.ts";
import { locate, OLLAMA } from "./programs.ts";
import { type AskLibrary, chooseSource, type Source } from "./source.ts";

export interface Plan {
  model: string;
  /** One sentence for the user: what would be downloaded, how large it is and where it goes. */
  summary: string;
}

/** The download, Ollama's copy of it, the converted weights, and the quantised ones at half their size. */
const IMPORT_SPACE_FACTOR = 4;

export async function plan(size: Size, askLibrary: AskLibrary, context: Context): Promise<Plan> {
  const lacksOllama = "installer" in locate(OLLAMA, context);
  const source = await chooseSource(size, askLibrary, context);
  const downloads = [...lacksOllama ? [`Ollama (${OLLAMA.diskSize}, from conda-forge)`] : [], ...downloadsOf(source)];
  const model = source.candidate.name;
  const summary = downloads.length
    ? `Downloads ${downloads.join(" and ")} into ${context.folders.root}.`
    : `Uses ${model}, which is already in ${context.folders.root}.`;
  return { model, summary };
}

function downloadsOf(source: Source): string[] {
  const { name } = source.candidate;
  switch (source.kind) {
    case "installed":
      return [];
    case "library":
      return [`${name} (${formatSize(source.bytes)}, from Ollama's library)`];
    case "hub": {
      const bytes = totalBytes(source.files);
      const space = formatSize(IMPORT_SPACE_FACTOR * bytes);
      return [`${name} (${formatSize(bytes)}, from Hugging Face; its import briefly needs ${space} of disk)`];
    }
  }
}
