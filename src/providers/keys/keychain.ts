import { captureWithInput } from "../../platform/capture.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { ProviderDeps } from "../provider.ts";

const PROGRAM = "/usr/bin/security";
const SERVICE = "kolk";
/** `security` also returns this code if the keychain is locked or missing. */
const NOT_FOUND = 44;
const LOCKED = [36, 128];
const UNLOCK = "Unlock it with 'security unlock-keychain'";

/** Accesses the macOS login keychain through the `security` command. Keys are never passed as arguments. */
export class Keychain {
  readonly #program: string;

  constructor(
    private readonly deps: Pick<ProviderDeps, "addresses" | "env" | "paths">,
    private readonly signal: AbortSignal,
  ) {
    const program = deps.addresses.keychain ?? (Deno.build.os === "darwin" ? PROGRAM : undefined);
    if (!program) {
      throw new KolkError("The keychain is only available on macOS. Store the key with /key --backend file.");
    }
    this.#program = program;
  }

  async read(account: string): Promise<string> {
    const key = await this.#find(account, await this.#path());
    if (key) return key;
    throw new KolkError(
      `Cannot read ${account}: the keychain is locked or the item is missing. ${UNLOCK}, or run /key again.`,
    );
  }

  /** In interactive mode `security` can fail silently, so the write is verified by reading it back. */
  async write(account: string, key: string): Promise<void> {
    const path = await this.#path();
    const words = ["-s", SERVICE, "-a", account, "-w", btoa(key), path].map(quoted);
    await this.#run(["-q", "-i"], `add-generic-password -U ${words.join(" ")}\n`);
    if (await this.#find(account, path) === key) return;
    await this.remove(account).catch(() => {});
    throw new KolkError(`The key could not be saved to the keychain. ${UNLOCK}, or use --backend file.`);
  }

  async remove(account: string): Promise<void> {
    await this.#run(["delete-generic-password", "-s", SERVICE, "-a", account, await this.#path()]);
  }

  async #find(account: string, path: string): Promise<string | undefined> {
    const found = await this.#run(["find-generic-password", "-s", SERVICE, "-a", account, "-w", path]);
    try {
      return found && atob(found);
    } catch {
      return undefined;
    }
  }

  async #path(): Promise<string> {
    const path = (await this.#run(["login-keychain"]))?.replace(/^"(.*)"$/, "$1");
    if (path) return path;
    throw new KolkError("This account has no login keychain. Store the key with /key --backend file.");
  }

  /** Returns undefined if the item is not found. stderr is ignored, because it may quote the input. */
  async #run(args: string[], input = ""): Promise<string | undefined> {
    const { signal, deps: { env: { PATH = "" }, paths: { home, kolkHome } } } = this;
    const env = { PATH, HOME: home };
    const result = await captureWithInput(this.#program, args, { input, cwd: kolkHome, env, signal });
    signal.throwIfAborted();
    if (!result) {
      throw new KolkError(`The keychain is not responding; a dialog may be waiting. ${UNLOCK}, and try again.`);
    }
    if (result.code === 0) return result.stdout.trim();
    if (result.code === NOT_FOUND) return undefined;
    const state = LOCKED.includes(result.code) ? "is locked" : `failed with exit code ${result.code}`;
    throw new KolkError(`The keychain ${state}. ${UNLOCK}, and try again.`);
  }
}

function quoted(word: string): string {
  return `"${word.replace(/["\\]/g, "\\$&")}"`;
}
