import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import { CHECKSUMS_FILE, formatChecksums, NAMESPACE, verifyChecksums } from "../../src/release/checksums.ts";
import { Failure } from "../build/failure.ts";
import { attempt, run } from "../build/programs.ts";
import { inScratchFolder } from "../build/scratch.ts";

/** Signs with ssh-keygen, which asks for a passphrase itself. This program never reads the private key. */
export class Signer {
  private constructor(private readonly keyFile: string, readonly publicKey: string) {}

  static async open(keyFile: string): Promise<Signer> {
    const { success, stdout, stderr } = await attempt("ssh-keygen", ["-y", "-f", keyFile]);
    if (!success) throw new Failure(`Cannot use the key ${keyFile}:\n${stderr.trim()}`);
    const publicKey = /^ssh-ed25519 \S+/.exec(stdout)?.[0];
    if (!publicKey) throw new Failure(`${keyFile} is not an Ed25519 key. Create one with: ssh-keygen -t ed25519`);
    return new Signer(keyFile, publicKey);
  }

  /** The key has no passphrase, so that a release workflow can use it. */
  static async createKey(keyFile: string): Promise<void> {
    await Deno.mkdir(dirname(keyFile), { recursive: true, mode: 0o700 });
    await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "kolk release", "-f", keyFile]);
  }

  /** Writes CHECKSUMS.sig for these files of the folder. */
  async sign(folder: string, version: string, names: string[]): Promise<void> {
    const hashOf = (name: string): string =>
      createHash("sha256").update(Deno.readFileSync(join(folder, name))).digest("hex");
    const text = formatChecksums({ version, files: new Map(names.map((name) => [name, hashOf(name)])) });
    const signed = text + await inScratchFolder("kolk-sign-", async (scratch) => {
      const file = join(scratch, "checksums");
      await Deno.writeTextFile(file, text);
      await run("ssh-keygen", ["-Y", "sign", "-f", this.keyFile, "-n", NAMESPACE, file]);
      return (await Deno.readTextFile(`${file}.sig`)).replaceAll("\r", "");
    });
    if (!await verifyChecksums(signed, this.publicKey)) {
      throw new Failure("kolk would refuse the signature that this ssh-keygen made. Use OpenSSH 8.1 or later.");
    }
    await Deno.writeTextFile(join(folder, CHECKSUMS_FILE), signed);
  }
}
