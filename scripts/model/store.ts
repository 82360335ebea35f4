import { globSync, rmSync } from "node:fs";
import { join } from "node:path";
import { statIfExists } from "../../src/platform/files.ts";
import { type Candidate, CATALOG } from "./catalog.ts";
import type { Context } from "./context.ts";
import { Manifest } from "./manifest.ts";

/** The models of the catalog that are on disk, best first. It reads Ollama's folder, so it needs no server. */
export function installedCandidates(context: Context): Candidate[] {
  return CATALOG.filter(({ name }) => layerPath(name, "model", context) !== undefined);
}

/** The file that holds a model's weights (GGUF) or its template, if it is there. */
export function layerPath(name: string, kind: "model" | "template", context: Context): string | undefined {
  const [manifest] = manifestsAt(`*/library/${name.replace(":", "/")}`, context);
  const layer = manifest?.layers.find(({ mediaType }) => mediaType === `application/vnd.ollama.image.${kind}`);
  const path = layer && join(context.folders.models, blobOf(layer.digest));
  return path && statIfExists(path) ? path : undefined;
}

/** An import leaves copies of the safetensors and the unquantised weights: four times the size of the model. */
export function removeLeftovers(context: Context): void {
  const { models, downloads } = context.folders;
  const layers = manifestsAt("*/*/*/*", context).flatMap(({ config, layers }) => [config, ...layers]);
  const used = new Set(layers.map(({ digest }) => blobOf(digest)));
  const unused = globSync(["blobs/*", "ollama-safetensors*"], { cwd: models }).filter((path) => !used.has(path));
  for (const path of [downloads, ...unused.map((path) => join(models, path))]) {
    rmSync(path, { recursive: true, force: true });
  }
}

function blobOf(digest: string): string {
  return join("blobs", digest.replace(":", "-"));
}

function manifestsAt(pattern: string, { folders }: Context): Manifest[] {
  const cwd = join(folders.models, "manifests");
  return globSync(pattern, { cwd }).flatMap((path) => {
    try {
      return Manifest.parse(JSON.parse(Deno.readTextFileSync(join(cwd, path))));
    } catch {
      // Half written by an interrupted set-up: the model is not there.
      return [];
    }
  });
}
