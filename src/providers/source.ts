import type { Settings } from "../config/schema.ts";
import type { Environment } from "../platform/environment.ts";
import { usageError } from "../protocol/errors.ts";
import { KeyHandle } from "../safety/secrets/key_handle.ts";
import { apiAddress, ollamaAddress, serverRoot } from "./address.ts";
import { HttpEndpoint } from "./endpoint.ts";
import { describeShape, mayGoTo, shapeOf } from "./keys/shapes.ts";

/** Where to look for models. An `api` is OpenAI-compatible, and may yet turn out to be Ollama. */
export interface Source {
  kind: "ollama" | "api";
  endpoint: HttpEndpoint;
}

const START_OLLAMA = "Start Ollama with 'ollama serve' (get it at https://ollama.com/download), " +
  "or name a server with OLLAMA_HOST or --base-url.";

/** The flag wins, then the environment, then the settings. */
export function chooseSource(flag: string | undefined, env: Environment, settings: Settings): Source {
  const { models } = settings;
  if (flag) return apiSource(flag, "--base-url (a resumed session keeps its own)", env);
  if (providerIn(settings) === "openai") {
    if (!models?.baseUrl) throw usageError('settings.json: models.provider is "openai", so set models.baseUrl too.');
    return apiSource(models.baseUrl, "models.baseUrl in settings.json", env);
  }
  return { kind: "ollama", endpoint: ollamaEndpoint(env, settings) };
}

/** The user's Ollama, whichever server the chat model is on. */
export function ollamaEndpoint(env: Environment, settings: Settings): HttpEndpoint {
  const configured = providerIn(settings) === "ollama" ? settings.models?.baseUrl : undefined;
  const url = env.OLLAMA_HOST || !configured
    ? ollamaAddress(env.OLLAMA_HOST)
    : ollamaAddress(configured, "models.baseUrl in settings.json");
  return new HttpEndpoint(serverRoot(url), { remedy: START_OLLAMA });
}

function providerIn({ models }: Settings): "ollama" | "openai" {
  return models?.provider ?? (/\/v1\/*$/.test(models?.baseUrl ?? "") ? "openai" : "ollama");
}

/** The key goes only to a server that the user named, and another provider's to none: a loopback port may be a tunnel. */
function apiSource(address: string, origin: string, env: Environment): Source {
  const value = env.KOLK_API_KEY?.trim() ?? "";
  const shape = shapeOf(value);
  if (shape.kind === "subscription") {
    throw usageError(`KOLK_API_KEY holds ${shape.what}, which kolk never uses. Unset it, and see /plogin.`);
  }
  if (value && !/^[!-~]+$/.test(value)) {
    throw usageError("KOLK_API_KEY holds a space or a character that no key has. Set it again.");
  }
  const url = apiAddress(address, origin);
  const keyRemedy = mayGoTo(value, url)
    ? undefined
    : `KOLK_API_KEY is ${describeShape(shape)}, which goes to no other host. Set it to this server's key.`;
  const key = value && !keyRemedy ? new KeyHandle("KOLK_API_KEY", value) : undefined;
  const remedy = `Start that server, or correct ${origin}.`;
  return { kind: "api", endpoint: new HttpEndpoint(url, { key, remedy, keyRemedy }) };
}
