import { createHash } from "node:crypto";
import { deflateSync, inflateSync } from "node:zlib";
import { statIfThere } from "../../platform/files.ts";
import { dirname, join } from "../../platform/paths.ts";
import { probe } from "../../platform/probe.ts";
import { randomId } from "../../protocol/ids.ts";

export type ObjectStore = Pick<Objects, "put" | "has" | "get">;

/** Contents by their hash, as git's loose objects. So git can fill the store, and a restore needs no git. */
export class Objects {
  /** About how many bytes this process has added. Whoever reports them sets it back. */
  added = 0;

  constructor(readonly folder: string) {}

  put(content: Uint8Array, type: "blob" | "commit" = "blob"): string {
    const header = new TextEncoder().encode(`${type} ${content.length}\0`);
    const id = createHash("sha1").update(header).update(content).digest("hex");
    if (this.has(id)) return id;
    const whole = new Uint8Array(header.length + content.length);
    whole.set(header);
    whole.set(content, header.length);
    const path = this.#pathOf(id);
    const draft = join(dirname(path), `draft-${randomId(8)}`);
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeFileSync(draft, deflateSync(whole, { level: 1 }));
    Deno.renameSync(draft, path);
    this.added += whole.length;
    return id;
  }

  has(id: string): boolean {
    return statIfThere(this.#pathOf(id)) !== undefined;
  }

  /** Throws if it is gone, or fails its checksum. */
  get(id: string): Uint8Array {
    const whole = inflateSync(Deno.readFileSync(this.#pathOf(id)));
    return whole.subarray(whole.indexOf(0) + 1);
  }

  /** The room on disk of every file here, by id. What a crash left half-written is among them. */
  sizes(): Map<string, number> {
    const sizes = new Map<string, number>();
    for (const { name: start, isDirectory } of Deno.readDirSync(this.folder)) {
      if (start.length !== 2 || !isDirectory) continue;
      for (const { name } of Deno.readDirSync(join(this.folder, start))) {
        const info = probe(() => Deno.lstatSync(this.#pathOf(start + name)));
        sizes.set(start + name, Math.max(info?.size ?? 0, (info?.blocks ?? 0) * 512));
      }
    }
    return sizes;
  }

  remove(id: string): void {
    Deno.removeSync(this.#pathOf(id));
  }

  #pathOf(id: string): string {
    return `${this.folder}/${id.slice(0, 2)}/${id.slice(2)}`;
  }
}
