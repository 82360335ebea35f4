import type { Effort } from "../../protocol/choices.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { VendorName } from "../model_reference.ts";
import { COMMON_LEVELS, stepDown } from "../reasoning_levels.ts";
import type { VendorAccount } from "./account.ts";
import { DEFAULT_MODEL } from "./cli_adapter.ts";
import type { Vendor, VendorChannel, VendorOptions } from "./vendor.ts";

/** Runs one subscription model through its vendor's CLI, and records in the catalog what its turns reveal. */
export class SubscriptionModel implements Vendor {
  readonly name: VendorName;
  readonly asksFirst: boolean;
  readonly #open = new Set<VendorChannel>();

  constructor(
    private readonly model: string,
    private readonly account: VendorAccount,
    private readonly now: () => number,
  ) {
    this.name = account.name;
    this.asksFirst = account.adapter.asksFirst;
  }

  permissionNotice(options: VendorOptions): string | undefined {
    return this.account.adapter.permissionNotice(options);
  }

  async levelFor(effort: Effort, signal: AbortSignal): Promise<{ level: string | undefined; remark?: string }> {
    const { model, account, account: { catalog } } = this;
    // The common levels are assumed to work, so only other levels justify fetching the model list.
    if (catalog.ageMs === Infinity && !COMMON_LEVELS.includes(effort)) await account.refresh(signal).catch(() => {});
    signal.throwIfAborted();
    const known = catalog.rows.find(({ isDefault }) => isDefault && model === DEFAULT_MODEL) ?? catalog.find(model);
    const level = stepDown(effort, known?.levels ?? COMMON_LEVELS);
    if (!level || level === effort) return { level };
    const lacks = known ? "does not support" : "may not support";
    return { level, remark: `${this.name}:${model} ${lacks} effort ${effort}, so it runs at ${level}.` };
  }

  open(): VendorChannel {
    const { model, now, account, account: { catalog, adapter } } = this;
    const channel = adapter.channel({
      cli: account.installed(),
      model: model === DEFAULT_MODEL ? undefined : model,
      now,
      onListing: (models) => tryOrUndefined(() => catalog.update(models)),
    });
    return {
      // Catalog errors are ignored, so that they never lose an answer.
      exchange: async (prompt, listener, signal) => {
        this.#open.add(channel);
        const answer = await channel.exchange(prompt, listener, signal).catch((error) => {
          if (!signal.aborted) tryOrUndefined(() => account.forgetSignIn());
          throw error;
        });
        tryOrUndefined(() => catalog.verify(model));
        return answer;
      },
      close: () => (this.#open.delete(channel), channel.close()),
    };
  }

  async release(): Promise<void> {
    const channels = [...this.#open];
    this.#open.clear();
    await Promise.all(channels.map((channel) => channel.close()));
  }
}
