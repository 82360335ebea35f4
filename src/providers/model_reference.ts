import { RESERVED_SERVICE_NAMES, SERVICE_NAMES } from "../protocol/choices.ts";

export { SERVICE_NAMES };
export const VENDOR_NAMES = ["claude", "codex"] as const;
/** The servers that are found on their default ports. An endpoint of the same name takes precedence. */
export const DISCOVERED_NAMES = ["llamacpp", "lmstudio"] as const;
export type DiscoveredName = typeof DISCOVERED_NAMES[number];
export type ServiceName = typeof SERVICE_NAMES[number];
export type VendorName = typeof VENDOR_NAMES[number];

/** The provider of a model name without a prefix: the server at `--base-url` or `models.baseUrl`, or else Ollama. */
export const SERVER = "server";
/** The provider of model files, for which kolk starts llama-server. */
export const GGUF = "gguf";
/** No endpoint can have one of these names. */
export const BUILT_IN_PROVIDERS: readonly string[] = [SERVER, "ollama", ...RESERVED_SERVICE_NAMES, ...VENDOR_NAMES];

/** A model as the user writes it: `provider:name`, or either part alone. */
export interface ModelReference {
  provider: string;
  name: string | undefined;
}

/** `codex:latest`, `claude:7b` and `mistral:instruct` are Ollama models, not those of a provider. */
const OLLAMA_TAG = /^(?:latest|(?:\d+(?:\.\d+)?[bm]|instruct|text|v0\.\d+)(?:-[\w.-]+)?)$/i;

/** A path has no colon except after a drive letter, unlike an Ollama name such as `hf.co/owner/model:file.gguf`. */
const GGUF_PATH = /^(?:[a-z]:(?=[/\\]))?[^:]*\.gguf$/i;

export function parseReference(text: string | undefined, endpoints: readonly string[] = []): ModelReference {
  if (GGUF_PATH.test(text ?? "")) return { provider: GGUF, name: text };
  const [, first = "", name] = /^([^:]*)(?::(.*))?$/s.exec(text ?? "") ?? [];
  const provider = [...BUILT_IN_PROVIDERS, ...endpoints, ...SERVICE_NAMES, ...DISCOVERED_NAMES, GGUF].find((known) =>
    known.toLowerCase() === first.toLowerCase()
  );
  return provider && !OLLAMA_TAG.test(name ?? "")
    ? { provider, name: name || undefined }
    : { provider: SERVER, name: text };
}

/** The model names that `claude` accepts, from strongest to cheapest. */
export const CLAUDE_FAMILIES: readonly string[] = ["fable", "opus", "sonnet", "haiku"];

/** Suggests `claude:opus` to a user who wrote `claude-opus`, as other tools spell it. */
export function subscriptionNameHint(name: string | undefined): string | undefined {
  const [, vendor, model = ""] = /^(claude|codex)-(.+)$/.exec(name?.toLowerCase() ?? "") ?? [];
  const isOfPlan = vendor === "claude" ? CLAUDE_FAMILIES.includes(model) : model.startsWith("gpt-");
  return isOfPlan ? `To use a subscription model, write ${vendor}:${model}.` : undefined;
}

export function formatReference(provider: string, name: string, endpoints: readonly string[] = []): string {
  const bare = parseReference(name, endpoints);
  return provider === SERVER && bare.provider === SERVER && bare.name === name ? name : `${provider}:${name}`;
}
