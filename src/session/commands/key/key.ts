import { openInBrowser } from "../../../platform/desktop.ts";
import { KolkError, usageError } from "../../../protocol/errors.ts";
import { ProviderError } from "../../../providers/errors.ts";
import { openRouterAccount } from "../../../providers/hosted/api.ts";
import { signIn } from "../../../providers/hosted/openrouter_login.ts";
import type { Backend } from "../../../providers/keys/credentials_file.ts";
import { extractKey, isWellFormed, type KeyFormat, keyFormatOf, maskOf } from "../../../providers/keys/formats.ts";
import { KeyStore } from "../../../providers/keys/key_store.ts";
import { Keychain } from "../../../providers/keys/keychain.ts";
import { endsChain, KEY_STORE, STORED_KEY } from "../../../providers/keys/lookup.ts";
import { endpointId, type KeyOwner, ownerNamed, ownerNames, serviceOwner } from "../../../providers/keys/owners.ts";
import { VENDOR_NAMES } from "../../../providers/model_reference.ts";
import { KeyHandle } from "../../../safety/secrets/key_handle.ts";
import { type Answer, type CommandContext, text } from "../command.ts";
import { isNameLike, type KeyRequest, parseRequest } from "./arguments.ts";
import { chainOf, listView, whyView } from "./status.ts";

type Context = CommandContext<"env" | "models" | "paths" | "settings">;

const ALIASES = new Map([["gemini", "google"], ["grok", "xai"], ["kimi", "moonshot"], ["z.ai", "zai"]]);
const CANCEL = "None of these";

export async function runKey(args: string, context: Context): Promise<Answer> {
  const { settings, models } = context.services;
  const request = parseRequest(args);
  const { action, words: [word], backend } = request;
  if (action === "why") return await whyView(word ? [nameFor(word, context)] : ownerNames(settings), context);
  context.refuseIfRelayed();
  const { deps } = models.providers;
  const store = new KeyStore(deps, context.signal);
  // These throw for a damaged file or a missing keychain, before the user fetches a key that cannot be stored.
  store.credentials.entries();
  if (backend === "keychain") new Keychain(deps, context.signal);
  if (action === "login") return await login(request, context);
  return await (action === "remove" ? remove(word, store, context) : add(request, store, context));
}

async function add(request: KeyRequest, store: KeyStore, context: Context): Promise<Answer> {
  const { settings } = context.services;
  const { words: [first, second], backend, fromStdin } = request;
  const { user, signal, input } = context;
  const isKey = first !== undefined && !second && !knownName(first, context) &&
    (!isNameLike(first) || keyFormatOf(first).kind !== "unknown");
  const stated = first && !isKey ? ownerNamed(nameFor(first, context), settings) : undefined;
  let given = isKey ? first : second ?? input;
  const stored = stated && store.credentials.entries().get(stated.id);
  if (!given && !fromStdin && stated && stored && backend && stored.backend !== backend) {
    // The key stays bound to the origin that it was stored for.
    await store.save({ id: stated.id, boundTo: stored.origin }, await store.open(stored), backend);
    return text(`Moved the key for ${stated.name} to the ${backend}.`);
  }
  const isBare = !stated && !backend && !fromStdin;
  const question = stated
    ? `Paste the key for ${stated.name}. Input is hidden.`
    : `Paste an API key. Input is hidden.${isBare ? " Press Enter to list the keys instead." : ""}`;
  given ||= await user?.askSecret(question, signal) ?? undefined;
  const key = extractKey(given ?? "");
  if (!key && isBare) return listView(context);
  if (!key && user) return text("No key was given, so nothing has changed.");
  if (!key) {
    throw usageError(
      `No key received. Pipe it in, for example: kolk -p "/key ${stated ? `${stated.name} ` : ""}-" < file`,
    );
  }
  const format = validateKey(key);
  // The key is checked before asking for its provider, and again with the answer.
  checkKeyMatches(key, format, stated);
  const owner = stated ??
    (format.kind === "service" ? ownerNamed(nameFor(format.service, context), settings) : await askProvider(context));
  checkKeyMatches(key, format, owner);
  return await saveKey(owner, key, backend, context);
}

/** Many providers start their keys with a bare `sk-`, and a guess would send the key to the wrong one. */
async function askProvider({ user, signal, services: { settings } }: Context): Promise<KeyOwner> {
  const names = ownerNames(settings);
  const answer = await user?.choose("Which provider is this key for?", [CANCEL, ...names], signal);
  if (answer && names.includes(answer)) return ownerNamed(answer, settings);
  throw usageError(
    `Cannot tell which provider this key is for, so it was not stored. Use /key <provider> <key>. ${choices(names)}`,
  );
}

async function login({ words: [word], backend }: KeyRequest, context: Context): Promise<Answer> {
  const { emit, signal, progress, services: { env, models: { providers: { deps } } } } = context;
  if (word && nameFor(word, context) !== "openrouter") {
    throw usageError("Only OpenRouter has a browser sign-in. For other providers, add a key with /key.");
  }
  const key = await signIn(deps, (url) => {
    emit("notice", { message: `Sign in to OpenRouter in a browser on this machine:\n${url}` });
    progress("Waiting for the browser");
    openInBrowser(url, env);
  }, signal);
  validateKey(key);
  return await saveKey(serviceOwner("openrouter"), key, backend, context);
}

async function remove(word: string | undefined, store: KeyStore, context: Context): Promise<Answer> {
  const { models } = context.services;
  if (!word) throw usageError("Missing provider. Use /key remove <provider>.");
  const entries = store.credentials.entries();
  // The endpoint may have been removed from the settings.
  const name = knownName(word, context) ?? (entries.has(endpointId(word)) ? word : nameFor(word, context));
  const id = [name, endpointId(name)].find((candidate) => entries.has(candidate));
  if (!id) throw new KolkError(`No key is stored for ${name}. /key --why shows the other key sources.`);
  await store.remove(id);
  models.forget();
  const hit = chainOf(name, context).find(endsChain);
  const rest = hit?.state === "holds" ? ` ${hit.source} still provides a key.` : "";
  return text(`Removed the stored key for ${name}. It stays valid until you revoke it with the provider.${rest}`);
}

function knownName(word: string, { services: { settings } }: Context): string | undefined {
  const typed = word.toLowerCase().replace(/:$/, "");
  return ownerNames(settings).find((name) => name.toLowerCase() === typed) ?? ALIASES.get(typed);
}

function nameFor(word: string, context: Context): string {
  const { settings } = context.services;
  const name = knownName(word, context);
  if (name) return name;
  if (VENDOR_NAMES.some((vendor) => vendor === word.toLowerCase())) {
    throw usageError(
      "Subscriptions do not use a key; sign in with /plogin. Store an API key under anthropic or openai.",
    );
  }
  throw usageError(`Unknown provider. ${choices(ownerNames(settings))}`);
}

function choices(names: string[]): string {
  return `Use one of ${names.join(", ")}, or add one under "endpoints" in settings.json and restart kolk.`;
}

/** Throws if the text is not an API key. */
function validateKey(key: string): KeyFormat {
  const format = keyFormatOf(key);
  if (format.kind === "subscription") {
    throw usageError(
      `That is ${format.what}, which kolk never stores or uses. /plogin signs in through the vendor's CLI.`,
    );
  }
  if (format.kind === "credential") {
    throw usageError(`That looks like ${format.what}, so it was not stored. Enter a model provider's API key.`);
  }
  if (!isWellFormed(key)) {
    throw usageError(
      "Invalid key: it is too long, or contains a space, a line break or an unexpected character. Copy it again.",
    );
  }
  return format;
}

/** Throws if the key would be sent to the wrong provider. A custom endpoint accepts any key. */
function checkKeyMatches(key: string, format: KeyFormat, owner: KeyOwner | undefined): void {
  if (owner && !owner.service) return;
  if (format.kind === "foreign") {
    const name = format.title.toLowerCase().replace(" ", "");
    throw usageError(
      `That key is for ${format.title}, which kolk has no preset for. Add "endpoints": {"${name}": "${format.address}"} ` +
        `to settings.json, restart kolk, and run /key ${name}.`,
    );
  }
  if (owner && format.kind === "service" && format.service !== owner.service) {
    throw usageError(`That key is for ${format.title}, not ${owner.name}. Run /key ${format.service}.`);
  }
  if ((owner || format.kind === "service") && (isNameLike(key) || /\.{3}|\*{3}/.test(key))) {
    throw usageError("That is only part of a key. Copy the whole key and try again.");
  }
}

/** By default, a new key is stored in the same backend as the previous one. */
async function saveKey(owner: KeyOwner, key: string, named: Backend | undefined, context: Context): Promise<Answer> {
  const { signal, services: { models, models: { providers: { deps } } } } = context;
  const store = new KeyStore(deps, signal);
  const before = store.credentials.entries().get(owner.id);
  const backend = named ?? before?.backend ?? "file";
  const handle = new KeyHandle(STORED_KEY, key);
  deps.maskKey(handle);
  const verdict = owner.service === "openrouter" ? await verify(handle, context) : undefined;
  await store.save(owner, key, backend);
  models.forget();
  const hit = chainOf(owner.name, context).find(endsChain);
  const place = backend === "file" ? store.credentials.path : "the keychain";
  return text(
    [
      `Stored ${maskOf(key)} for ${owner.name} in ${place}${before ? ", replacing the previous key" : ""}.`,
      verdict,
      owner.boundTo && `The key is sent only to ${owner.boundTo}.`,
      hit && hit.source !== KEY_STORE && `${hit.source} is set and takes precedence; unset it to use this key.`,
      `/model ${owner.name} switches to it.`,
    ].filter(Boolean).join(" "),
  );
}

async function verify(key: KeyHandle, { signal, progress, services: { models } }: Context): Promise<string> {
  progress("Verifying the key with OpenRouter");
  try {
    const { limit_remaining: left } = await openRouterAccount(key, models.providers.deps, signal);
    return `OpenRouter accepted it${typeof left === "number" ? `, with $${left.toFixed(2)} left of its cap` : ""}.`;
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    if (!error.facts.badKey) return `The key could not be verified: ${error.message.split(". ")[0]}.`;
    throw new KolkError(
      "OpenRouter rejected that key, so it was not stored. Copy it again, or get one with /key login.",
    );
  }
}
