import { SERVICE_NAMES, type ServiceName } from "../model_reference.ts";
import type { ProviderDeps } from "../provider.ts";

export interface Service {
  title: string;
  address: string;
  /** The environment variables for its key, in order of precedence. */
  variables: readonly string[];
  prefixes: readonly string[];
}

export const SERVICES: Readonly<Record<ServiceName, Service>> = {
  openrouter: {
    title: "OpenRouter",
    address: "https://openrouter.ai/api/v1",
    variables: ["OPENROUTER_API_KEY"],
    prefixes: ["sk-or-v1-"],
  },
  anthropic: {
    title: "Anthropic",
    address: "https://api.anthropic.com/v1",
    variables: ["ANTHROPIC_API_KEY"],
    prefixes: ["sk-ant-api"],
  },
  openai: {
    title: "OpenAI",
    address: "https://api.openai.com/v1",
    variables: ["OPENAI_API_KEY"],
    prefixes: ["sk-proj-", "sk-svcacct-"],
  },
  google: {
    title: "Google",
    address: "https://generativelanguage.googleapis.com/v1beta/openai",
    variables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    prefixes: ["AIza"],
  },
  xai: { title: "xAI", address: "https://api.x.ai/v1", variables: ["XAI_API_KEY"], prefixes: ["xai-"] },
  groq: { title: "Groq", address: "https://api.groq.com/openai/v1", variables: ["GROQ_API_KEY"], prefixes: ["gsk_"] },
};

type Addressed = Pick<ProviderDeps, "addresses">;

export function addressOf(name: ServiceName, { addresses }: Addressed): URL {
  return new URL(addresses[name] ?? SERVICES[name].address);
}

export function serviceAt(url: URL, deps: Addressed): ServiceName | undefined {
  const plain = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/+$/, "");
  return SERVICE_NAMES.find((name) => plain(addressOf(name, deps)) === plain(url));
}
