import { messageOf } from "../../protocol/errors.ts";
import { fullText, imagesOf } from "../../protocol/messages.ts";
import { noUsage } from "../../protocol/outcome.ts";
import { oneLine } from "../../util/text.ts";
import type { Connection } from "../connection.ts";
import { NoModelError, ProviderError } from "../errors.ts";
import type { Model, ModelQuery, Reply } from "../model.ts";
import type { VendorName } from "../model_reference.ts";
import type { AvailableModel, Provider, ProviderDeps } from "../provider.ts";
import { VendorAccount } from "./account.ts";
import { DEFAULT_MODEL } from "./cli_adapter.ts";
import { SubscriptionModel } from "./subscription_model.ts";
import { transcriptOf } from "./transcript.ts";
import type { Vendor, VendorListener, VendorOptions } from "./vendor.ts";

const STALE_MS = 86_400_000;
/** Used if the vendor reports no window. */
const DEFAULT_WINDOW = 200_000;

/** The provider for a subscription's models, which run through the vendor's CLI. */
export function vendorProvider(name: VendorName, deps: ProviderDeps): Provider {
  const account = new VendorAccount(name, deps);
  const { catalog, setup } = account;
  return {
    server: name,
    async unavailable(signal, check): Promise<{ why: string; absent: boolean } | undefined> {
      if (!account.cli) return { why: account.notInstalled, absent: true };
      // With a custom provider this is not a subscription, so kolk must not switch to it automatically.
      if (setup.hasOwnProvider) {
        return { why: `${name} is configured with a custom provider. Select it with -m.`, absent: true };
      }
      const why = await account.signIn(signal, check ? "yes" : "any").then(
        (signIn) => account.signInProblem(signIn),
        messageOf,
      );
      signal.throwIfAborted();
      return why === undefined ? undefined : { why, absent: false };
    },
    async listModels(signal): Promise<AvailableModel[]> {
      if (catalog.ageMs > STALE_MS) {
        await account.refresh(signal).catch((error) => {
          if (signal.aborted || catalog.ageMs === Infinity) throw error;
        });
      }
      return catalog.rows.filter(({ gone, name }) => !gone && name !== DEFAULT_MODEL)
        .map(({ name, status }) => ({ name, billing: "subscription", detail: status }));
    },
    async connect(query, signal): Promise<Connection> {
      const { neutralFolder } = account.installed();
      const objection = setup.hasOwnProvider ? undefined : account.signInProblem(await account.signIn(signal, "yes"));
      if (objection) throw new ProviderError("rejected", objection);
      const id = chooseModel(query, account);
      const { window = DEFAULT_WINDOW, vision } = catalog.find(id) ?? {};
      const vendor = new SubscriptionModel(id, account, deps.clock.now);
      return {
        bare: toollessModel(vendor, { name: id, window }, neutralFolder),
        server: name,
        id,
        billing: "subscription",
        vendor,
        release: () => vendor.release(),
        takesTools: true,
        parameters: undefined,
        vision,
      };
    },
    hasLifted: async (_, signal) =>
      setup.hasOwnProvider || await account.signIn(signal, "none").then(({ state }) => state === "plan", () => false),
  };
}

function chooseModel({ name, preferred }: ModelQuery, { name: vendor, catalog, setup }: VendorAccount): string {
  const isGone = (model: string): boolean => !setup.hasOwnProvider && (catalog.find(model)?.gone ?? false);
  const listed = setup.hasOwnProvider ? undefined : catalog.rows.find(({ isDefault }) => isDefault)?.name;
  const model = name ?? (preferred && !isGone(preferred) ? preferred : setup.model ?? listed ?? DEFAULT_MODEL);
  if (isGone(model)) {
    throw new NoModelError(`${vendor} no longer lists ${model}. /pmodels shows its current models.`);
  }
  // The name becomes a command-line argument.
  if (/^-|[\s\p{Cc}]/u.test(model)) {
    throw new NoModelError(`Invalid model name '${oneLine(model, 80)}'. /pmodels shows the models of ${vendor}.`);
  }
  return model;
}

const CHARS_PER_TOKEN = 3;

/** Wraps a vendor as a plain model for side requests. Each request is a separate CLI run without tools. */
function toollessModel(vendor: Vendor, { name, window }: Pick<Model, "name" | "window">, cwd: string): Model {
  return {
    name,
    window,
    async chat({ system, messages, effort }, onDelta, signal): Promise<Reply> {
      const [earlier, last] = [messages.slice(0, -1), messages.at(-1)];
      const text = [system, transcriptOf(earlier, window * CHARS_PER_TOKEN), last && fullText(last)]
        .filter(Boolean).join("\n\n");
      const { level } = await vendor.levelFor(effort, signal);
      const options: VendorOptions = { cwd, tier: "ask", tools: "none", network: false, level, once: true };
      let usage = noUsage();
      const ignore = (): void => {};
      const listener: VendorListener = {
        thread: ignore,
        call: ignore,
        result: ignore,
        notice: ignore,
        delta: ignore,
        text: (text) => onDelta("text", text),
        permit: () => Promise.resolve("Tools are not available here. Answer in text."),
        mask: () => "",
        usage: (given) => void (usage = given),
      };
      const channel = vendor.open();
      try {
        const prompt = { text, images: last ? imagesOf(last) : [], options, thread: undefined };
        return {
          text: await channel.exchange(prompt, listener, signal),
          reasoning: "",
          calls: [],
          cutOff: false,
          usage,
        };
      } finally {
        await channel.close();
      }
    },
  };
}
