import * as z from "zod/mini";
import type { Paths } from "../../config/paths.ts";
import { fileError, statIfExists, writeAtomically } from "../../platform/files.ts";
import { whileLocked } from "../../platform/lock.ts";
import { join, realPath } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { parseJson } from "../../util/validate.ts";

const text = z.string().check(z.minLength(1));
/** An endpoint's key is valid only for the origin that it was stored for. */
const origin = z.optional(text);
// The objects are loose so that fields written by a newer kolk are preserved.
const entrySchema = z.discriminatedUnion("backend", [
  z.looseObject({ backend: z.literal("file"), key: text, origin }),
  z.looseObject({ backend: z.literal("keychain"), account: z.string().check(z.regex(/^\w+$/)), mask: text, origin }),
]);
const fileSchema = z.looseObject({
  keys: z.record(z.string(), entrySchema),
  /** The OAuth sign-ins of MCP servers, by address. */
  signIns: z.optional(z.record(z.string(), z.unknown())),
});
type Credentials = z.infer<typeof fileSchema>;

export type Entry = z.infer<typeof entrySchema>;
export type Backend = Entry["backend"];

/** Reads and writes `credentials.json`, which holds each key or a reference to its keychain item. */
export class CredentialsFile {
  readonly path: string;

  constructor({ kolkHome }: Paths) {
    this.path = join(kolkHome, "credentials.json");
  }

  entries(): Map<string, Entry> {
    return new Map(Object.entries(this.#read().keys));
  }

  /** Sets an entry, or removes it if `entry` is undefined. Returns the previous entry. */
  async put(id: string, entry: Entry | undefined, signal: AbortSignal): Promise<Entry | undefined> {
    return (await this.#update(({ keys }) => ({ keys: { ...keys, [id]: entry } }), signal)).keys[id];
  }

  signIn(address: string): unknown {
    return this.#read().signIns?.[address];
  }

  async putSignIn(address: string, signIn: object | undefined): Promise<void> {
    await this.#update(({ signIns }) => ({ signIns: { ...signIns, [address]: signIn } }));
  }

  /** Returns the previous content. */
  #update(change: (old: Credentials) => object, signal?: AbortSignal): Promise<Credentials> {
    return whileLocked(this.path, () => {
      const file = this.#read();
      // `writeAtomically` preserves an existing file's mode, so tighten it first.
      if (statIfExists(this.path)) Deno.chmodSync(this.path, 0o600);
      writeAtomically(realPath(this.path), `${JSON.stringify({ ...file, ...change(file) }, null, 2)}\n`, 0o600);
      return file;
    }, signal);
  }

  #read(): Credentials {
    let bytes: Uint8Array;
    try {
      if (!statIfExists(this.path)) return { keys: {} };
      bytes = Deno.readFileSync(this.path);
    } catch (error) {
      throw fileError(`read the keys in ${this.path}`, error);
    }
    const content = new TextDecoder().decode(bytes);
    if (/^\s*\{\s*\}\s*$/.test(content)) return { keys: {} };
    const { data } = fileSchema.safeParse(parseJson(content));
    if (data) return data;
    // The parser's error message is omitted because it could quote a key.
    throw new KolkError(
      `${this.path} is corrupt and was not changed. Fix it, or move it aside and add your keys again with /key.`,
    );
  }
}
