import { KolkError } from "../../protocol/errors.ts";
import { ProviderError } from "../../providers/errors.ts";
import { openRouterAccount } from "../../providers/hosted/api.ts";
import { endsChain, KEY_STORE, STORED_KEY } from "../../providers/keys/lookup.ts";
import type { KeyOwner } from "../../providers/keys/owners.ts";
import { KeyStore } from "../../providers/keys/key_store.ts";
import type { Backend } from "../../providers/keys/credentials_file.ts";
import { maskOf } from "../../providers/keys/formats.ts";
import { KeyHandle } from "../../safety/secrets/key_handle.ts";
import { type Answer, type CommandContext, text } from "../command.ts";
import { chainOf } from "./overview.ts";

/** With no backend named, a new key goes where the one before it was. */
export async function saveKey(
  holder: KeyOwner,
  key: string,
  named: Backend | undefined,
  context: CommandContext,
): Promise<Answer> {
  const { models, models: { providers: { deps: parts } }, signal } = context;
  const store = new KeyStore(parts, signal);
  const before = store.credentials.entries().get(holder.id);
  const backend = named ?? before?.backend ?? "file";
  const handle = new KeyHandle(STORED_KEY, key);
  parts.maskKey(handle);
  const verdict = holder.service === "openrouter" ? await verify(handle, context) : undefined;
  await store.save(holder, key, backend);
  models.forget();
  const hit = chainOf(holder.name, context).find(endsChain);
  const place = backend === "file" ? store.credentials.path : "the keychain";
  return text(
    [
      `Stored ${maskOf(key)} for ${holder.name} in ${place}${before ? ", in place of the one before" : ""}.`,
      verdict,
      holder.boundTo && `It goes only to ${holder.boundTo}.`,
      hit && hit.source !== KEY_STORE && `${hit.source} is set and comes first: unset it to use this key.`,
      `/model ${holder.name} switches to it.`,
    ].filter(Boolean).join(" "),
  );
}

async function verify(key: KeyHandle, { models, signal, progress }: CommandContext): Promise<string> {
  progress("Asking OpenRouter about the key");
  try {
    const { limit_remaining: left } = await openRouterAccount(key, models.providers.deps, signal);
    return `OpenRouter accepts it${typeof left === "number" ? `, with $${left.toFixed(2)} left of its cap` : ""}.`;
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    if (!error.facts.badKey) return `It is not verified: ${error.message.split(". ")[0]}.`;
    throw new KolkError("OpenRouter refuses that key, so it is not stored. Copy it again, or get one with /key login.");
  }
}
