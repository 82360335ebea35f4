/** In the order in which kolk turns to them. */
export const SERVICE_NAMES = ["openrouter", "anthropic", "openai", "google", "xai", "groq"] as const;
export const VENDOR_NAMES = ["claude", "codex"] as const;
export type ServiceName = typeof SERVICE_NAMES[number];
export type VendorName = typeof VENDOR_NAMES[number];

/** The provider of a name that has none in front: the server of `--base-url` or `models.baseUrl`, or else Ollama. */
export const SERVER = "server";
export const BUILT_IN_PROVIDERS: readonly string[] = [SERVER, "ollama", ...SERVICE_NAMES, ...VENDOR_NAMES];

/** A model as the user writes it: `provider:name`, or either alone. */
export interface ModelReference {
  provider: string;
  name: string | undefined;
}

/** `codex:latest` and `claude:7b` are Ollama's. */
const OLLAMA_TAG = /^(?:latest|\d+(?:\.\d+)?[bm](?:-[\w.-]+)?)$/i;

export function parseReference(text: string | undefined, endpoints: readonly string[] = []): ModelReference {
  const [, first = "", name] = /^([^:]*)(?::(.*))?$/s.exec(text ?? "") ?? [];
  const provider = [...BUILT_IN_PROVIDERS, ...endpoints].find((known) => known.toLowerCase() === first.toLowerCase());
  return provider && !OLLAMA_TAG.test(name ?? "")
    ? { provider, name: name || undefined }
    : { provider: SERVER, name: text };
}

/** The names that `claude` takes, from strong to cheap. */
export const CLAUDE_FAMILIES: readonly string[] = ["fable", "opus", "sonnet", "haiku"];

/** Other tools write `claude-opus` for `claude:opus`. Undefined for a name that is not of that kind. */
export function subscriptionNameHint(name: string | undefined): string | undefined {
  const [, vendor, model = ""] = /^(claude|codex)-(.+)$/.exec(name?.toLowerCase() ?? "") ?? [];
  const isOfPlan = vendor === "claude" ? CLAUDE_FAMILIES.includes(model) : model.startsWith("gpt-");
  return isOfPlan ? `For the model of a subscription, write ${vendor}:${model}.` : undefined;
}

/** The shortest text that reads back as this model. */
export function formatReference(provider: string, name: string, endpoints: readonly string[] = []): string {
  return provider === SERVER && parseReference(name, endpoints).name === name ? name : `${provider}:${name}`;
}
