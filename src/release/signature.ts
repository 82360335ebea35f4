// Ed25519 signatures as `ssh-keygen -Y sign` writes them (OpenSSH's PROTOCOL.sshsig), since macOS, Linux and Windows
// all come with a program that can check those.
import { tryOrUndefined } from "../util/attempt.ts";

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
