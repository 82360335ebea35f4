// CHECKSUMS.sig: a line with the version, a line for each file as `sha256sum` writes it, and a signature over those.
import { isSignedBy } from "./signature.ts";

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
