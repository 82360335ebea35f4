import * as z from "zod/mini";
import type { ModelCatalogCache } from "../../store/documents.ts";
import { ProviderError } from "../errors.ts";
import { type ListedModel, listedModel } from "./listing.ts";

const FRESH_MS = 3_600_000;

/** A service's list of models, shared by all sessions. */
export class HostedModelCatalog {
  constructor(
    private readonly saved: ModelCatalogCache,
    private readonly server: string,
    private readonly fetch: () => Promise<ListedModel[]>,
  ) {}

  /** An old list stands in while the service is out of reach. One that fails `suffices` is asked for anew. */
  async read(
    suffices: (models: ListedModel[]) => boolean = () => true,
  ): Promise<{ models: ListedModel[]; isStale: boolean }> {
    const { value, ageMs = Infinity } = this.saved.get(this.server) ?? {};
    const known = z.array(listedModel).safeParse(value).data;
    if (known?.length && ageMs >= 0 && ageMs < FRESH_MS && suffices(known)) return { models: known, isStale: false };
    try {
      const models = await this.fetch();
      this.saved.set(this.server, models);
      return { models, isStale: false };
    } catch (error) {
      if (!known || !(error instanceof ProviderError) || error.facts.badKey) throw error;
      return { models: known, isStale: true };
    }
  }
}
