import type { Settings } from "../../config/schema.ts";
import type { Environment } from "../../platform/environment.ts";
import { SERVICES } from "../hosted/known_services.ts";
import { secretVariablesIn } from "./headers.ts";
import { keyFormatOf } from "./formats.ts";

/** The key variables of vendor CLIs and of providers that kolk has no preset for. */
const OTHER_PROVIDERS =
  /^(?:(?:AZURE_OPENAI|CODEX|COHERE|OLLAMA|PERPLEXITY)_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK)$/;

/** Builds need these keys too: Google's for Maps and Firebase, and Hugging Face's to download models. */
const ALSO_FOR_BUILDS = ["AIza", "hf_"];

/** Lists the variables that hold a provider's key, judging by name, by `apiKeyEnv` or by the value's format. */
export function providerKeyVariables(env: Environment, { endpoints = {}, webSearch }: Settings): string[] {
  const known = [
    ...Object.values(SERVICES).flatMap(({ variables }) => variables),
    ...Object.values(endpoints).flatMap((endpoint) =>
      typeof endpoint === "string" ? [] : [endpoint.apiKeyEnv, ...secretVariablesIn(endpoint.headers)]
    ),
    webSearch && searchKeyVariable(webSearch),
  ];
  return Object.entries(env).filter(([name, value]) =>
    known.includes(name) || OTHER_PROVIDERS.test(name.toUpperCase()) || isProviderKey(value.trim())
  ).map(([name]) => name);
}

export function searchKeyVariable({ provider, apiKeyEnv }: NonNullable<Settings["webSearch"]>): string {
  return apiKeyEnv ?? `${provider.toUpperCase()}_API_KEY`;
}

function isProviderKey(value: string): boolean {
  // A prefix as short as `fw_` also starts ordinary words.
  if (!/^[\w.-]{24,}$/.test(value) || !/\d/.test(value)) return false;
  const format = keyFormatOf(value);
  return format.kind === "subscription" || ("prefix" in format && !ALSO_FOR_BUILDS.includes(format.prefix));
}
