import { messageOf } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";
import type { Connection } from "../connection.ts";
import { NoModel, ProviderError } from "../errors.ts";
import type { ModelQuery } from "../model.ts";
import type { Offering, Provider, ProviderParts } from "../provider.ts";
import type { VendorName } from "../reference.ts";
import { VendorAccount } from "./account.ts";
import { bareModel } from "./bare_model.ts";
import { DEFAULT_MODEL } from "./dialect.ts";
import { PlanModel } from "./plan_model.ts";

const STALE_MS = 86_400_000;
/** Where the vendor does not tell. */
const USUAL_WINDOW = 200_000;

/** The models of a subscription, through the vendor's own program. */
export function vendorProvider(name: VendorName, parts: ProviderParts): Provider {
  const account = new VendorAccount(name, parts);
  const { catalog, setup } = account;
  return {
    server: name,
    async lack(signal, check): Promise<{ why: string; absent: boolean } | undefined> {
      if (!account.program) return { why: account.notInstalled, absent: true };
      // It is no plan, whatever its sign-in, so nothing may turn to it as one.
      if (setup.hasOwnProvider) return { why: `${name} has a provider of your own. Name it to use it.`, absent: true };
      const why = await account.signIn(signal, check ? "yes" : "any").then(
        (signIn) => account.objection(signIn),
        messageOf,
      );
      signal.throwIfAborted();
      return why === undefined ? undefined : { why, absent: false };
    },
    async offerings(signal): Promise<Offering[]> {
      if (catalog.ageMs > STALE_MS) {
        await account.refresh(signal).catch((error) => {
          if (signal.aborted || catalog.ageMs === Infinity) throw error;
        });
      }
      return catalog.rows.filter(({ gone, name }) => !gone && name !== DEFAULT_MODEL)
        .map(({ name, standing }) => ({ name, billing: "subscription", detail: standing }));
    },
    async connect(wish, signal): Promise<Connection> {
      const { neutralFolder } = account.installed();
      const objection = setup.hasOwnProvider ? undefined : account.objection(await account.signIn(signal, "yes"));
      if (objection) throw new ProviderError("rejected", objection);
      const id = chosen(wish, account);
      const { window = USUAL_WINDOW, vision } = catalog.find(id) ?? {};
      const vendor = new PlanModel(id, account, parts.clock.now);
      return {
        bare: bareModel(vendor, { name: id, window }, neutralFolder),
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

function chosen({ name, preferred }: ModelQuery, { name: vendor, catalog, setup }: VendorAccount): string {
  const isGone = (model: string): boolean => !setup.hasOwnProvider && (catalog.find(model)?.gone ?? false);
  const listed = setup.hasOwnProvider ? undefined : catalog.rows.find(({ isDefault }) => isDefault)?.name;
  const model = name ?? (preferred && !isGone(preferred) ? preferred : setup.model ?? listed ?? DEFAULT_MODEL);
  if (isGone(model)) throw new NoModel(`${vendor} no longer lists ${model}. /pmodels shows the models that it has.`);
  // It becomes an argument of the program.
  if (/^-|[\s\p{Cc}]/u.test(model)) {
    throw new NoModel(`'${oneLine(model, 80)}' is no model's name. /pmodels shows those of ${vendor}.`);
  }
  return model;
}
