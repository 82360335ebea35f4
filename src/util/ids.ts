const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

/** Returns a random id that is easy to type: lower case, without letters that look like digits. */
export function randomId(length: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(length)), (byte) => ALPHABET[byte % 32]).join("");
}

export function newSessionId(): string {
  return randomId(12);
}
