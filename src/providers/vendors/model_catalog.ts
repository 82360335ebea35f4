import * as z from "zod/mini";
import type { ModelCatalogCache } from "../../store/model_tables.ts";
import type { VendorModelInfo } from "./cli_adapter.ts";

const stored = z.object({
  listedAt: z.optional(z.number()),
  models: z.array(z.object({
    name: z.string(),
    levels: z.array(z.string()),
    window: z.optional(z.number()),
    vision: z.optional(z.boolean()),
    isDefault: z.optional(z.boolean()),
    gone: z.optional(z.boolean()),
  })),
  /** The models that have answered a turn. A CLI also accepts some that it does not list. */
  verified: z.array(z.string()),
});

type Stored = z.infer<typeof stored>;
export type KnownModel = Stored["models"][number];
export type ModelStatus = "listed" | "verified" | "gone" | "not listed";

/** Stores which models a vendor lists and which have worked, for all sessions. */
export class VendorModelCatalog {
  constructor(
    private readonly catalogs: ModelCatalogCache,
    private readonly key: string,
    private readonly defaultModels: readonly string[],
    private readonly now: () => number,
  ) {}

  get ageMs(): number {
    return this.now() - (this.#stored.listedAt ?? -Infinity);
  }

  get isVerified(): boolean {
    return this.#stored.verified.length > 0;
  }

  get rows(): (KnownModel & { status: ModelStatus })[] {
    const { models, verified } = this.#stored;
    const others = new Set([...verified, ...models.length ? [] : this.defaultModels]);
    const unlisted = [...others].filter((name) => !models.some((model) => model.name === name));
    const unlessVerified = (name: string, usual: ModelStatus): ModelStatus =>
      verified.includes(name) ? "verified" : usual;
    return [
      ...models.map((model) => ({ ...model, status: model.gone ? "gone" : unlessVerified(model.name, "listed") })),
      ...unlisted.map((name) => ({ name, levels: [], status: unlessVerified(name, "not listed") })),
    ];
  }

  find(name: string): KnownModel | undefined {
    return this.#stored.models.find((model) => model.name === name);
  }

  /** An empty list is ignored as a glitch, because it would disable every model. */
  update(listed: readonly VendorModelInfo[]): void {
    if (!listed.length) return;
    const { models, verified } = this.#stored;
    const gone = models.filter(({ name }) => !listed.some((model) => model.name === name))
      .map((model) => ({ ...model, isDefault: false, gone: true }));
    this.#save({ listedAt: this.now(), models: [...listed, ...gone], verified });
  }

  verify(name: string): void {
    const before = this.#stored;
    if (!before.verified.includes(name)) this.#save({ ...before, verified: [...before.verified, name] });
  }

  /** Called after a sign-in, which may be to a different account. */
  clearVerified(): void {
    this.#save({ ...this.#stored, verified: [] });
  }

  get #stored(): Stored {
    return stored.safeParse(this.catalogs.get(this.key)?.value).data ?? { models: [], verified: [] };
  }

  #save(value: Stored): void {
    this.catalogs.set(this.key, value);
  }
}
