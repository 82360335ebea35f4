import type { Settings } from "../../config/schema.ts";
import type { Environment } from "../../platform/environment.ts";
import { SERVICES } from "../hosted/known_services.ts";
import { keyFormatOf } from "./formats.ts";

/** The key variables of vendor CLIs and of providers that kolk has no preset for. */
const OTHER_PROVIDERS =
  /^(?:(?:AZURE_OPENAI|CEREBRAS|CODEX|COHERE|DEEPSEEK|FIREWORKS|MISTRAL|NVIDIA|OLLAMA|PERPLEXITY|TOGETHER)_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK)$/;

/** Builds need these keys too: Google's for Maps and Firebase, and Hugging Face's to download models. */
const ALSO_FOR_BUILDS = ["AIza", "hf_"];

/** Lists the variables that hold a provider's key, judging by name, by `apiKeyEnv` or by the value's format. */
export function providerKeyVariables(env: Environment, { endpoints = {} }: Settings): string[] {
  const known = [
    ...Object.values(SERVICES).flatMap(({ variables }) => variables),
    ...Object.values(endpoints).flatMap((endpoint) => typeof endpoint === "string" ? [] : endpoint.apiKeyEnv ?? []),
  ];
  return Object.entries(env).filter(([name, value]) =>
    known.includes(name) || OTHER_PROVIDERS.test(name.toUpperCase()) || isProviderKey(value.trim())
  ).map(([name]) => name);
}

function isProviderKey(value: string): boolean {
  // A prefix as short as `fw_` also starts ordinary words.
  if (!/^[\w.-]{24,}$/.test(value) || !/\d/.test(value)) return false;
  const format = keyFormatOf(value);
  return format.kind === "subscription" || ("prefix" in format && !ALSO_FOR_BUILDS.includes(format.prefix));
}
