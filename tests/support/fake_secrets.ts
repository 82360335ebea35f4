// Made up, and assembled from parts, so that no scanner takes them for real ones.
const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/** The same random-looking text for the same seed. */
export function noise(length: number, seed = 1, alphabet = ALPHABET): string {
  let state = seed;
  return Array.from({ length }, () => alphabet[(state = state * 48271 % 2147483647) % alphabet.length]).join("");
}

export const MASK = "[secret hidden]";
export const TOKEN = ["ghp", noise(36)].join("_");
export const PASSWORD = noise(14, 2);

const marker = (edge: string) => `-----${edge} RSA ${["PRIVATE", "KEY"].join(" ")}-----`;
export const KEY_BODY = [...[3, 4, 5, 6].map((seed) => noise(64, seed, `${ALPHABET}+/`)), `${noise(10, 7)}==`];
export const KEY_LINES = [marker("BEGIN"), ...KEY_BODY, marker("END")];

/** A piece of one of the secrets that the text shows, if there is any. */
export function leakIn(text: string, ...secrets: string[]): string | undefined {
  return secrets
    .flatMap((secret) => Array.from({ length: secret.length - 5 }, (_, at) => secret.slice(at, at + 6)))
    .find((piece) => text.includes(piece));
}
