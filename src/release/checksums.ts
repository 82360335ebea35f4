// CHECKSUMS.sig has a version line, one `sha256sum` line per file, and a signature over those lines. The signature is
// in the format of `ssh-keygen -Y sign` (OpenSSH's PROTOCOL.sshsig), which macOS, Linux and Windows can all verify.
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

export function formatChecksums({ version, files }: Checksums): string {
  return `kolk ${version}\n${[...files].map(([name, hash]) => `${hash}  ${name}\n`).join("")}`;
}

/** Returns undefined unless the signature is valid for the key. */
export async function verifyChecksums(content: string, publicKey: string): Promise<Checksums | undefined> {
  // git on Windows, and some editors, change line endings on the way to a mirror.
  const [, text, version = "", signature = ""] = SIGNED.exec(content.replace(/^\ufeff|\r/g, "")) ?? [];
  if (!text || !await isSignedBy(publicKey, text, signature)) return undefined;
  const lines = [...text.matchAll(/^([0-9a-f]{64}) {2}(\S+)$/gm)];
  return { version, files: new Map(lines.map(([, hash = "", name = ""]) => [name, hash])) };
}

/** Keeps a signature that the same key made for something else, such as a commit, from passing as a release. */
export const NAMESPACE = "kolk-release";

const MAGIC = "SSHSIG";
const KEY_BYTES = 32;
const SIGNATURE_BYTES = 64;

/** `publicKey` has the form `ssh-ed25519 AAAA…`, and `signature` is the base64 between the BEGIN and END lines. */
export async function isSignedBy(publicKey: string, text: string, signature: string): Promise<boolean> {
  const [key, blob] = [publicKey.split(" ")[1] ?? "", signature].map((part) =>
    tryOrUndefined(() => Uint8Array.fromBase64(part))
  );
  if (!key || !blob || key.length < KEY_BYTES) return false;
  const digest = await crypto.subtle.digest("SHA-512", new TextEncoder().encode(text));
  // The signed data is rebuilt here, so the key and namespace that the signature claims are never trusted.
  const fields = [NAMESPACE, "", "sha512", digest].flatMap((field) => {
    const content = new Blob([field]);
    return [Uint8Array.of(0, 0, 0, content.size), content];
  });
  const signed = await new Blob([MAGIC, ...fields]).bytes();
  const trusted = await crypto.subtle.importKey("raw", key.slice(-KEY_BYTES), "Ed25519", false, ["verify"]);
  return await crypto.subtle.verify("Ed25519", trusted, blob.slice(-SIGNATURE_BYTES), signed);
}
