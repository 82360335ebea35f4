import type { Api } from "../../protocol/choices.ts";
import { SERVICE_NAMES, type ServiceName } from "../model_reference.ts";
import type { ProviderDeps } from "../provider.ts";

export interface Service {
  title: string;
  address: string;
  /** The environment variables for its key, in order of precedence. */
  variables: readonly string[];
  prefixes: readonly string[];
  /** The default is Chat Completions. */
  api?: Api;
  /** It ends a reply after a few thousand tokens, unless the request allows more. */
  hasShortReplies?: boolean;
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
    api: "messages",
  },
  openai: {
    title: "OpenAI",
    address: "https://api.openai.com/v1",
    variables: ["OPENAI_API_KEY"],
    prefixes: ["sk-proj-", "sk-svcacct-"],
    api: "responses",
  },
  google: {
    title: "Google",
    address: "https://generativelanguage.googleapis.com/v1beta/openai",
    variables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    prefixes: ["AIza", "AQ."],
  },
  xai: { title: "xAI", address: "https://api.x.ai/v1", variables: ["XAI_API_KEY"], prefixes: ["xai-"] },
  groq: { title: "Groq", address: "https://api.groq.com/openai/v1", variables: ["GROQ_API_KEY"], prefixes: ["gsk_"] },
  deepseek: {
    title: "DeepSeek",
    address: "https://api.deepseek.com/v1",
    variables: ["DEEPSEEK_API_KEY"],
    prefixes: [],
    hasShortReplies: true,
  },
  mistral: { title: "Mistral", address: "https://api.mistral.ai/v1", variables: ["MISTRAL_API_KEY"], prefixes: [] },
  moonshot: {
    title: "Moonshot",
    address: "https://api.moonshot.ai/v1",
    variables: ["MOONSHOT_API_KEY"],
    prefixes: [],
    hasShortReplies: true,
  },
  zai: { title: "Z.ai", address: "https://api.z.ai/api/paas/v4", variables: ["ZAI_API_KEY"], prefixes: [] },
  together: {
    title: "Together",
    address: "https://api.together.xyz/v1",
    variables: ["TOGETHER_API_KEY"],
    prefixes: ["tgp_v1_"],
    hasShortReplies: true,
  },
  fireworks: {
    title: "Fireworks",
    address: "https://api.fireworks.ai/inference/v1",
    variables: ["FIREWORKS_API_KEY"],
    prefixes: ["fw_"],
    hasShortReplies: true,
  },
  cerebras: {
    title: "Cerebras",
    address: "https://api.cerebras.ai/v1",
    variables: ["CEREBRAS_API_KEY"],
    prefixes: ["csk-"],
  },
  nvidia: {
    title: "NVIDIA",
    address: "https://integrate.api.nvidia.com/v1",
    variables: ["NVIDIA_API_KEY"],
    prefixes: ["nvapi-"],
    hasShortReplies: true,
  },
  huggingface: {
    title: "Hugging Face",
    address: "https://router.huggingface.co/v1",
    variables: ["HUGGINGFACE_API_KEY"],
    prefixes: ["hf_"],
  },
};

type Addressed = Pick<ProviderDeps, "addresses">;

export function addressOf(name: ServiceName, { addresses }: Addressed): URL {
  return new URL(addresses[name] ?? SERVICES[name].address);
}

export function serviceAt(url: URL, deps: Addressed): ServiceName | undefined {
  const plain = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/+$/, "");
  return SERVICE_NAMES.find((name) => plain(addressOf(name, deps)) === plain(url));
}
