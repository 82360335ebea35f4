import { dirname } from "node:path";
import { writeAll } from "../platform/files.ts";

/** A log that several processes append to. A line that cannot be written is dropped: a log never fails a turn. */
export class JsonlFile {
  readonly #encoder = new TextEncoder();
  #file: Deno.FsFile | undefined;

  constructor(readonly path: string) {}

  append(line: string): void {
    try {
      writeAll(this.#file ??= this.#open(), this.#encoder.encode(line + "\n"));
    } catch {
      this.close();
    }
  }

  close(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  #open(): Deno.FsFile {
    Deno.mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    return Deno.openSync(this.path, { append: true, create: true, mode: 0o600 });
  }
}
