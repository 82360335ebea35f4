import { tryOrUndefined } from "../../util/attempt.ts";

/** `write` replaces no larger file. */
export const LARGEST_WRITTEN = 20_000_000;
/** A file can change twice within one tick of its timestamp, so a young timestamp proves nothing. */
const SETTLED_MS = 2000;
/** What a formatter adds and removes. */
const LAYOUT = new Set(new TextEncoder().encode(" \t\r\n\"',;()"));

export interface Fingerprint {
  content: string;
  /** The same for two versions that differ only in their formatting. */
  unformatted: string;
}

export const MISSING: Fingerprint = { content: "missing", unformatted: "missing" };

/** Tells the versions of files apart, and reads a file again only when its metadata has changed. */
export class Fingerprints {
  readonly #cache = new Map<string, { stamp: string; fingerprint: Fingerprint }>();

  /** Undefined for anything that `write` would not replace. */
  of(path: string): Fingerprint | undefined {
    const info = tryOrUndefined(() => Deno.statSync(path));
    if (!info) return MISSING;
    if (!info.isFile || info.size > LARGEST_WRITTEN) return undefined;
    const changedAt = (info.ctime ?? info.mtime)?.getTime() ?? Infinity;
    const stamp = [info.ino, info.size, info.mtime?.getTime(), changedAt].join();
    const cached = this.#cache.get(path);
    if (cached?.stamp === stamp) return cached.fingerprint;
    const isSettled = Date.now() - changedAt > SETTLED_MS;
    const fingerprint = tryOrUndefined(() => fingerprintOf(Deno.readFileSync(path)));
    if (fingerprint && isSettled) this.#cache.set(path, { stamp, fingerprint });
    return fingerprint;
  }
}

/** FNV-1a. It has to catch accidents only, and `node:crypto` would slow the launch. */
function fingerprintOf(bytes: Uint8Array): Fingerprint {
  let [all, rest] = [0x811c9dc5, 0x811c9dc5];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    all = Math.imul(all ^ byte, 0x01000193);
    if (byte > 0x3b || !LAYOUT.has(byte)) rest = Math.imul(rest ^ byte, 0x01000193);
  }
  return { content: [bytes.length, all, rest].join(), unformatted: String(rest) };
}
