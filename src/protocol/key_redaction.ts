// Keeps an API key that is typed at the prompt out of every echo, history and request.
import { SERVICE_NAMES } from "./choices.ts";
import { usageError } from "./errors.ts";
import { parseSlash } from "./slash.ts";

export const HIDDEN = "[hidden]";

/** Matches a provider's key prefix followed by a run of random characters. */
const KEY_PATTERN =
  /(?<=^|[^a-z\d]|key)(?:sk-|gsk_|xai-|AIza|pplx-|fw_|csk-|nvapi-|hf_)(?=[\w-]{0,200}?[a-z\d]{16})[\w-]{20,}|\bAQ\.[\w-]{40,}/gi;
/** Matches `/key` and its typos. A typo counts only if a key-like word follows it. */
const KEY_COMMAND =
  /^\s*(?:kolk\s+)?(?:([/\\]+)\s*)?((?:api[-_]?)?(?:keys?|kye|eky|ke|ky|k[a-z]y|ke[a-z]|[jl]ey|kk?ee?yy?))[\s=:]+/i;
const KEYLIKE = /^(?=.*\d)(?=.*[a-z])[\w=+-]{20,}$/i;
/** The arguments of `/key` that are not secret. */
const KEY_COMMAND_WORDS = new RegExp(
  `^(?:-|--why|--backend(?:=(?:file|keychain))?|file|keychain|login|remove|${SERVICE_NAMES.join("|")})$`,
  "i",
);
/** In a longer prompt, or in the commands below, a key is assumed to be there on purpose. */
const MAX_WORDS = 3;
const PASSES_KEYS_ON = /^\s*(?:!|\/(?:shell|mcp)\s)/i;

/** Returns the line with keys hidden, so that it is safe to show or store. */
export function redactKeys(line: string): string {
  if (PASSES_KEYS_ON.test(line)) return line;
  const words = line.trim().split(/\s+/, MAX_WORDS + 1);
  const isBrief = words.length <= MAX_WORDS;
  const [start = "", slash, name = ""] = KEY_COMMAND.exec(line) ?? [];
  const isMeant = (slash && /^key$/i.test(name)) || (isBrief && KEYLIKE.test(words.at(-1) ?? ""));
  if (start && isMeant) {
    return start + line.slice(start.length).replace(/\S+/g, (word) => KEY_COMMAND_WORDS.test(word) ? word : HIDDEN);
  }
  return isBrief || parseSlash(line) ? line.replace(KEY_PATTERN, HIDDEN) : line;
}

export function containsKey(line: string): boolean {
  return redactKeys(line) !== line;
}

export function isKeyCommand(line: string): boolean {
  return parseSlash(line)?.name === "key";
}

/** Throws if a key was pasted outside `/key`. `input` is the text that was piped in with the line. */
export function rejectPastedKey(line: string, input = ""): void {
  const isOneWord = /^\s*\S+\s*$/.test(input);
  if (isKeyCommand(line) || !containsKey(isOneWord ? `${line} ${input}` : line)) return;
  throw usageError(
    "That line appears to contain an API key, so it was not sent. To store a key, type /key and paste it there.",
  );
}
