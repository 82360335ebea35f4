import { openInBrowser } from "../../platform/desktop.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import { signIn } from "../../providers/hosted/openrouter_login.ts";
import { endpointId, type KeyOwner, ownerNamed, ownerNames, serviceOwner } from "../../providers/keys/owners.ts";
import { KeyStore } from "../../providers/keys/key_store.ts";
import { Keychain } from "../../providers/keys/keychain.ts";
import { endsChain } from "../../providers/keys/lookup.ts";
import { extractKey, keyFormatOf } from "../../providers/keys/formats.ts";
import { VENDOR_NAMES } from "../../providers/model_reference.ts";
import { type Answer, type CommandContext, text } from "../command.ts";
import { admit, examine } from "./admission.ts";
import { chainOf, listView, whyView } from "./overview.ts";
import { isNameLike, type KeyRequest, parseRequest } from "./request.ts";
import { saveKey } from "./save.ts";

const OTHER_NAMES = new Map([["gemini", "google"], ["grok", "xai"]]);
const CANCEL = "None of these";

export async function runKey(args: string, context: CommandContext): Promise<Answer> {
  const request = parseRequest(args);
  const { action, words: [word], backend } = request;
  if (action === "why") return await whyView(word ? [nameFor(word, context)] : ownerNames(context.settings), context);
  context.refuseIfRelayed();
  const { deps: parts } = context.models.providers;
  const store = new KeyStore(parts, context.signal);
  // These two throw for a damaged file and a missing keychain: nobody should fetch a key that cannot be stored.
  store.credentials.entries();
  if (backend === "keychain") new Keychain(parts, context.signal);
  if (action === "login") return await login(request, context);
  return await (action === "remove" ? remove(word, store, context) : add(request, store, context));
}

async function add(request: KeyRequest, store: KeyStore, context: CommandContext): Promise<Answer> {
  const { words: [first, second], backend, fromStdin } = request;
  const { settings, user, signal, input } = context;
  const isKey = first !== undefined && !second && !knownName(first, context) &&
    (!isNameLike(first) || keyFormatOf(first).kind !== "unknown");
  const stated = first && !isKey ? ownerNamed(nameFor(first, context), settings) : undefined;
  let given = isKey ? first : second ?? input;
  const stored = stated && store.credentials.entries().get(stated.id);
  if (!given && !fromStdin && stated && stored && backend && stored.backend !== backend) {
    // It keeps the origin that it was stored for.
    await store.save({ id: stated.id, boundTo: stored.origin }, await store.open(stored), backend);
    return text(`Moved the key of ${stated.name} to the ${backend}.`);
  }
  const isBare = !stated && !backend && !fromStdin;
  const question = stated
    ? `Paste the key for ${stated.name}. It stays hidden.`
    : `Paste an API key. It stays hidden.${isBare ? " Enter alone lists the keys." : ""}`;
  given ||= await user?.askSecret(question, signal) ?? undefined;
  const key = extractKey(given ?? "");
  if (!key && isBare) return listView(context);
  if (!key && user) return text("No key was given, so nothing has changed.");
  if (!key) {
    throw usageError(`No key came. Pipe it in, as in: kolk -p "/key ${stated ? `${stated.name} ` : ""}-" < file`);
  }
  const shape = examine(key);
  // Before the question whose it is, and again with the answer.
  admit(key, shape, stated);
  const holder = stated ?? (shape.kind === "service" ? serviceOwner(shape.service) : await askWhose(context));
  admit(key, shape, holder);
  return await saveKey(holder, key, backend, context);
}

/** Many providers start their keys with a bare `sk-`, and a guess would send the key to the wrong one. */
async function askWhose({ settings, user, signal }: CommandContext): Promise<KeyOwner> {
  const names = ownerNames(settings);
  const answer = await user?.choose("Its shape does not tell. Whose key is it?", [CANCEL, ...names], signal);
  if (answer && names.includes(answer)) return ownerNamed(answer, settings);
  throw usageError(
    `The key's shape does not tell whose it is, so it is not stored. Write /key <provider> <key>. ${choices(names)}`,
  );
}

async function login({ words: [word], backend }: KeyRequest, context: CommandContext): Promise<Answer> {
  const { emit, env, signal, progress, models: { providers: { deps: parts } } } = context;
  if (word && nameFor(word, context) !== "openrouter") {
    throw usageError("Only OpenRouter has a browser sign-in. Give another provider's key with /key.");
  }
  const key = await signIn(parts, (url) => {
    emit("notice", { message: `Sign in to OpenRouter in a browser on this machine:\n${url}` });
    progress("Waiting for the browser");
    openInBrowser(url, env);
  }, signal);
  examine(key);
  return await saveKey(serviceOwner("openrouter"), key, backend, context);
}

async function remove(word: string | undefined, store: KeyStore, context: CommandContext): Promise<Answer> {
  if (!word) throw usageError("Say whose key: /key remove <provider>.");
  const entries = store.credentials.entries();
  // The endpoint may have left the settings.
  const name = knownName(word, context) ?? (entries.has(endpointId(word)) ? word : nameFor(word, context));
  const id = [name, endpointId(name)].find((candidate) => entries.has(candidate));
  if (!id) throw new KolkError(`No key is stored for ${name}. /key --why shows where else one can come from.`);
  await store.remove(id);
  context.models.forget();
  const hit = chainOf(name, context).find(endsChain);
  const rest = hit?.state === "holds" ? ` ${hit.source} still gives it one.` : "";
  return text(`Removed the stored key of ${name}. It stays valid until you revoke it there.${rest}`);
}

function knownName(word: string, { settings }: CommandContext): string | undefined {
  const typed = word.toLowerCase().replace(/:$/, "");
  return ownerNames(settings).find((name) => name.toLowerCase() === typed) ?? OTHER_NAMES.get(typed);
}

function nameFor(word: string, context: CommandContext): string {
  const name = knownName(word, context);
  if (name) return name;
  if (VENDOR_NAMES.some((vendor) => vendor === word.toLowerCase())) {
    throw usageError("A subscription takes no key: /plogin signs in. An API key goes under anthropic or openai.");
  }
  throw usageError(`kolk knows no such provider. ${choices(ownerNames(context.settings))}`);
}

function choices(names: string[]): string {
  return `It is one of ${names.join(", ")}, or a name that you add under "endpoints" in settings.json.`;
}
