import { usageError } from "../../../protocol/errors.ts";
import type { Backend } from "../../../providers/keys/credentials_file.ts";

export interface KeyRequest {
  action: "add" | "why" | "login" | "remove";
  /** Any of these words may be a key, so no message may quote them. */
  words: string[];
  backend: Backend | undefined;
  /** Whether the arguments include `-`. */
  fromStdin: boolean;
}

export const FORMS = "Use /key [provider] [key or -] [--backend file|keychain], /key login, " +
  "/key remove <provider> or /key --why.";

export function parseRequest(args: string): KeyRequest {
  // The header of a PEM key would be mistaken for flags.
  if (args.includes("-----BEGIN")) {
    return { action: "add", words: ["-----BEGIN"], backend: undefined, fromStdin: false };
  }
  const [flag, value] = /(?<!\S)--backend(?:[=\s]+(\S+)|$)/i.exec(args) ?? [];
  const backend = (["file", "keychain"] as const).find((known) => known === value?.toLowerCase());
  if (flag && !backend) throw usageError("--backend takes file or keychain.");
  const all = args.replace(flag ?? "", "").split(/\s+/).filter(Boolean);
  const isWhy = (word: string): boolean => word.toLowerCase() === "--why";
  const given = all.filter((word) => word !== "-" && !isWhy(word));
  const verb = (["login", "remove"] as const).find((known) => known === given[0]?.toLowerCase());
  const action = verb ?? (all.some(isWhy) ? "why" : "add");
  const words = given.slice(verb ? 1 : 0);
  if (words.length > (action === "add" ? 2 : 1) || words.some((word) => word.startsWith("--"))) {
    throw usageError(`Invalid arguments. ${FORMS}`);
  }
  return { action, words, backend, fromStdin: all.includes("-") };
}

/** Whether a one-shot run must, may or should not read a key from stdin. */
export function pipedKeyUse(args: string): "needed" | "welcome" | undefined {
  try {
    const { action, words: [first = "", second], fromStdin } = parseRequest(args);
    if (action !== "add" || second) return undefined;
    return fromStdin ? "needed" : isNameLike(first) ? "welcome" : undefined;
  } catch {
    // The command itself says what is wrong.
    return undefined;
  }
}

/** Whether a word is too short to be a key, and so may be a provider's name. */
export function isNameLike(word: string): boolean {
  return word.length < 20;
}
