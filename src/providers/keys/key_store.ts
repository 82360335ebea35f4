import { messageOf } from "../../protocol/errors.ts";
import { randomId } from "../../util/ids.ts";
import type { ProviderDeps } from "../provider.ts";
import { type Backend, CredentialsFile, type Entry } from "./credentials_file.ts";
import { maskOf } from "./formats.ts";
import { Keychain } from "./keychain.ts";
import type { KeyOwner } from "./owners.ts";

/** Saves and reads keys in either backend. An unreadable key is an error, and is never treated as missing. */
export class KeyStore {
  readonly credentials: CredentialsFile;

  constructor(private readonly deps: ProviderDeps, private readonly signal: AbortSignal) {
    this.credentials = new CredentialsFile(deps.paths);
  }

  async open(entry: Entry): Promise<string> {
    return entry.backend === "file" ? entry.key : await this.#keychain.read(entry.account);
  }

  async save({ id, boundTo: origin }: Pick<KeyOwner, "id" | "boundTo">, key: string, backend: Backend): Promise<void> {
    // Each write creates a new keychain item, so the old key survives until the new one is verified.
    const entry: Entry = backend === "file"
      ? { backend, key, origin }
      : { backend, account: `${id.replace(/\W/g, "_")}_${randomId(8)}`, mask: maskOf(key), origin };
    if (entry.backend === "keychain") await this.#keychain.write(entry.account, key);
    const replaced = await this.credentials.put(id, entry, this.signal).catch(async (error) => {
      await this.#discard(entry);
      throw error;
    });
    await this.#discard(replaced);
  }

  async remove(id: string): Promise<void> {
    await this.#discard(await this.credentials.put(id, undefined, this.signal));
  }

  async #discard(entry: Entry | undefined): Promise<void> {
    if (entry?.backend !== "keychain") return;
    try {
      await this.#keychain.remove(entry.account);
    } catch (error) {
      const why = messageOf(error).split(". ")[0];
      this.deps.warn(`${why}, so the unused item ${entry.account} was not removed. Delete it in Keychain Access.`);
    }
  }

  get #keychain(): Keychain {
    return new Keychain(this.deps, this.signal);
  }
}
