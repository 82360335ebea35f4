import { basename, join } from "node:path";
import { messageOf } from "../../src/protocol/errors.ts";
import { formatSize } from "../../src/util/text.ts";
import type { Candidate } from "./catalog.ts";
import type { Context } from "./context.ts";
import { download, type RemoteFile } from "./download.ts";

const DEFAULT_HUB = "https://huggingface.co";
const PROBE_MS = 30_000;

/** What a conversion reads, besides the weights. */
const FILES = ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"];

export type HubAnswer = { files: RemoteFile[] } | { refusal: string };

/** Asks Hugging Face for a chat model's files and their sizes, without downloading any. */
export function askHub({ repository, shards }: Candidate, context: Context): Promise<HubAnswer> {
  return askHubFor(repository, [...FILES, ...weightFiles(shards)], context);
}

export async function askHubFor(repository: string, names: string[], { env }: Context): Promise<HubAnswer> {
  const hub = (env.HF_ENDPOINT || DEFAULT_HUB).replace(/\/+$/, "");
  const files: RemoteFile[] = [];
  for (const name of names) {
    const url = `${hub}/${repository}/resolve/main/${name}`;
    try {
      const { ok, status, headers } = await fetch(url, {
        method: "HEAD",
        // The length of a compressed reply is not the file's.
        headers: { "accept-encoding": "identity" },
        signal: AbortSignal.timeout(PROBE_MS),
      });
      if (!ok) return { refusal: `status ${status}` };
      files.push({ url, bytes: Number(headers.get("content-length")) || undefined });
    } catch (error) {
      return { refusal: messageOf(error instanceof Error && error.cause ? error.cause : error) };
    }
  }
  return { files };
}

function weightFiles(shards: number | undefined): string[] {
  if (!shards) return ["model.safetensors"];
  const padded = (count: number): string => String(count).padStart(5, "0");
  return Array.from({ length: shards }, (_, index) => `model-${padded(index + 1)}-of-${padded(shards)}.safetensors`);
}

export function totalBytes(files: RemoteFile[]): number {
  return files.reduce((sum, { bytes = 0 }) => sum + bytes, 0);
}

/** Gives the folder that holds the files. */
export async function downloadAll(repository: string, files: RemoteFile[], { folders, log }: Context): Promise<string> {
  const folder = join(folders.downloads, repository);
  log(`Downloading ${repository} from Hugging Face (${formatSize(totalBytes(files))}).`);
  await Deno.mkdir(folder, { recursive: true });
  for (const file of files) await download(file, join(folder, basename(file.url)), log);
  return folder;
}
