import { Buffer } from "node:buffer";
import { writeAll } from "../../platform/files.ts";
import { dirname, join } from "../../platform/paths.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { SagaRepository } from "./repository.ts";

/** Bytes for git to store. With a `path`, they are converted as `git add` would convert that file. */
export interface Content {
  path?: string;
  pieces(): Iterable<Uint8Array>;
}

/** Reads and writes many blobs with few git processes, using files in the `scratch` folder. */
export class BlobBatch {
  constructor(private readonly repository: SagaRepository, private readonly scratch: string) {}

  async store(contents: readonly Content[]): Promise<Map<Content, string>> {
    const ids = new Map<Content, string>();
    const filtered = await this.#filtered(contents.flatMap(({ path }) => path ?? []));
    // A filter's command is resolved from the project root, and git starts it once per file anyway.
    for (const content of contents.filter(({ path }) => path && filtered.has(path))) {
      const from = join(this.scratch, "content");
      writePieces(from, content);
      const args = ["hash-object", "-w", "--stdin", `--path=${content.path}`];
      ids.set(content, (await this.repository.run(args, { from })).trim());
    }
    // A folder can hold only one version of a path, so further versions go into further folders.
    const counts = new Map<string, number>();
    const layers = Map.groupBy(contents.filter((content) => !ids.has(content)), ({ path }) => {
      const key = path?.normalize().toLowerCase();
      return key ? counts.set(key, (counts.get(key) ?? 0) + 1).get(key) : 0;
    });
    for (const [number, layer] of layers) await this.#storeLayer(layer, number === 0, ids);
    return ids;
  }

  /** Decodes as Latin-1, so that any encoding survives. */
  async read(ids: ReadonlySet<string>): Promise<Map<string, string>> {
    const texts = new Map<string, string>();
    if (!ids.size) return texts;
    const to = join(this.scratch, "blobs");
    await this.repository.run(["cat-file", "--batch=%(objectsize)"], { from: this.list([...ids], "\n"), to });
    const bytes = Buffer.from(Deno.readFileSync(to).buffer);
    let at = 0;
    for (const id of ids) {
      const start = bytes.indexOf("\n", at) + 1;
      const size = Number(bytes.toString("latin1", at, start));
      if (size >= 0) texts.set(id, bytes.toString("latin1", start, start + size));
      at = size >= 0 ? start + size + 1 : start;
    }
    return texts;
  }

  /** Writes a list for git's standard input, and returns its path. */
  list(items: readonly string[], terminator = "\0"): string {
    const file = join(this.scratch, "list");
    Deno.writeTextFileSync(file, items.map((item) => item + terminator).join(""));
    return file;
  }

  async #filtered(paths: string[]): Promise<Set<string>> {
    const answer = await this.repository.run(["check-attr", "-z", "--stdin", "filter"], { from: this.list(paths) });
    const found = [...answer.matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g)];
    return new Set(found.flatMap(([, path = "", value]) => value === "unspecified" || value === "unset" ? [] : path));
  }

  async #storeLayer(layer: Content[], isRaw: boolean, ids: Map<Content, string>): Promise<void> {
    const workTree = Deno.makeTempDirSync({ dir: this.scratch });
    const folders = new Set<string>();
    // A path that is a file in one version and a folder in another is deferred to its own layer.
    const placed = new Map<Content, string>();
    const waiting: Content[] = [];
    for (const [index, content] of layer.entries()) {
      const name = content.path ?? String(index);
      for (let folder = name; !isRaw && folder !== "." && !folders.has(folder = dirname(folder));) folders.add(folder);
      try {
        writePieces(join(workTree, name), content);
        placed.set(content, name);
      } catch (error) {
        if (!placed.size) throw error;
        waiting.push(content);
      }
    }
    for (const name of folders.values().map((folder) => join(folder, ".gitattributes"))) {
      const options = { createNew: true };
      tryOrUndefined(() =>
        Deno.writeFileSync(join(workTree, name), Deno.readFileSync(join(this.repository.root, name)), options)
      );
    }
    const from = this.list([...placed.values()].map(quoted), "\n");
    const args = ["hash-object", "-w", "--stdin-paths", ...isRaw ? ["--no-filters"] : []];
    const found = (await this.repository.run(args, { from, workTree })).split("\n");
    [...placed.keys()].forEach((content, index) => ids.set(content, found[index] ?? ""));
    Deno.removeSync(workTree, { recursive: true });
    if (waiting.length) await this.#storeLayer(waiting, isRaw, ids);
  }
}

function writePieces(path: string, { pieces }: Content): void {
  Deno.mkdirSync(dirname(path), { recursive: true });
  using file = Deno.createSync(path);
  for (const piece of pieces()) writeAll(file, piece);
}

/** `--stdin-paths` reads one path per line, optionally C-quoted. */
function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
}
