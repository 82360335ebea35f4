// CHECKSUMS.sig: a line with the version, a line for each file as `sha256sum` writes it, and a signature over those.
import { tryOrUndefined } from "../util/attempt.ts";

export const CHECKSUMS_FILE = "CHECKSUMS.sig";

export interface Checksums {
  version: string;
  /** SHA-256 in hex, by file name. */
  files: ReadonlyMap<string, string>;
}

const SIGNED = /^(kolk (\S+)\n[^]*?)-----BEGIN SSH SIGNATURE-----\n([\w+/=\n]+)-----END SSH SIGNATURE-----\s*$/;

export function assetName(target: string): string {
  return `kolk-${target}${target.startsWith("windows") ? ".exe" : ""}`;
}

/** The text that is signed. */
export function formatChecksums({ version, files }: Checksums): string {
  return `kolk ${version}\n${[...files].map(([name, hash]) => `${hash}  ${name}\n`).join("")}`;
}

/** Undefined unless the key has signed it. */
export async function verifyChecksums(content: string, publicKey: string): Promise<Checksums | undefined> {
  // git on Windows, and some editors, change line endings on the way to a mirror.
  const [, text, version = "", signature = ""] = SIGNED.exec(content.replace(/^\ufeff|\r/g, "")) ?? [];
  if (!text || !await isSignedBy(publicKey, text, signature)) return undefined;
  const lines = [...text.matchAll(/^([0-9a-f]{64}) {2}(\S+)$/gm)];
  return { version, files: new Map(lines.map(([, hash = "", name = ""]) => [name, hash])) };
}

// Ed25519 signatures as `ssh-keygen -Y sign` writes them (OpenSSH's PROTOCOL.sshsig), since macOS, Linux and Windows
// all come with a program that can check those.

/** Keeps a signature that the same key made for something else, such as a commit, from passing as a release. */
export const NAMESPACE = "kolk-release";

const MAGIC = "SSHSIG";
const KEY_BYTES = 32;
const SIGNATURE_BYTES = 64;

/** `publicKey` reads `ssh-ed25519 AAAA…`, and `signature` is the base64 between the armour's lines. */
export async function isSignedBy(publicKey: string, text: string, signature: string): Promise<boolean> {
  const [key, blob] = [publicKey.split(" ")[1] ?? "", signature].map((part) =>
    tryOrUndefined(() => Uint8Array.fromBase64(part))
  );
  if (!key || !blob || key.length < KEY_BYTES) return false;
  const digest = await crypto.subtle.digest("SHA-512", new TextEncoder().encode(text));
  // What is signed is put together here, so nothing that the signature says of its own key or namespace is believed.
  const fields = [NAMESPACE, "", "sha512", digest].flatMap((field) => {
    const content = new Blob([field]);
    return [Uint8Array.of(0, 0, 0, content.size), content];
  });
  const signed = await new Blob([MAGIC, ...fields]).bytes();
  const trusted = await crypto.subtle.importKey("raw", key.slice(-KEY_BYTES), "Ed25519", false, ["verify"]);
  return await crypto.subtle.verify("Ed25519", trusted, blob.slice(-SIGNATURE_BYTES), signed);
}
