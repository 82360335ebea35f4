import { createHash, timingSafeEqual } from "node:crypto";
import type { Environment } from "../../platform/environment.ts";
import { usageError } from "../../protocol/errors.ts";
import { randomId } from "../../util/ids.ts";

/** The token has 200 random bits. */
export function newToken(): string {
  return `kolk_${randomId(40)}`;
}

/** A token is long and random, so a fast unsalted hash is safe. */
export function hashOf(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

/** Compares in constant time, without revealing even the secret's length. */
export function isSameSecret(offered: string, secret: string): boolean {
  const encoder = new TextEncoder();
  return timingSafeEqual(encoder.encode(hashOf(offered)), encoder.encode(hashOf(secret)));
}

export function configuredToken({ KOLK_TOKEN = "" }: Environment): string | undefined {
  const token = KOLK_TOKEN.trim();
  if (/^[!-~]*$/.test(token)) return token || undefined;
  throw usageError(
    "KOLK_TOKEN contains a character that is invalid in an HTTP header. Use letters and digits.",
  );
}
