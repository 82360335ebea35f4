// The prices, windows and abilities of hosted models. `deno task catalog` generates models.json.
import type { ServiceName } from "../model_reference.ts";
import type { CatalogEntry } from "./abilities.ts";
import models from "./models.json" with { type: "json" };

const CATALOG = models as Partial<Record<ServiceName, Record<string, CatalogEntry>>>;
/** The makers that do not publish the models that they sell. */
const CLOSED_MAKERS: readonly ServiceName[] = ["anthropic", "openai", "google", "xai"];
/** The services that sell their own models, as opposed to hosting open ones at prices of their own. */
const MAKERS: readonly ServiceName[] = [...CLOSED_MAKERS, "deepseek", "moonshot", "zai", "mistral"];

export function catalogNames(service: ServiceName): string[] {
  return Object.keys(CATALOG[service] ?? {});
}

/** A dated snapshot that is not listed has the entry of its undated name. */
export function catalogEntry(service: ServiceName, name: string): CatalogEntry | undefined {
  const entries = CATALOG[service] ?? {};
  const known = [name, name.replace(/-(?:\d{8}|\d{4}-\d\d-\d\d|latest)$/, "")].find((one) =>
    Object.hasOwn(entries, one)
  );
  return known === undefined ? undefined : entries[known];
}

/** Finds a model behind a gateway, which may write `claude-sonnet-4-5` as `anthropic/claude-sonnet-4.5`. */
export function makersEntry(name: string): CatalogEntry | undefined {
  return entryAmong(MAKERS, name);
}

/** Whether only its maker can run this model, so that any other server that has it is a gateway. */
export function isClosedModel(name: string): boolean {
  return entryAmong(CLOSED_MAKERS, name)?.price !== undefined;
}

function entryAmong(makers: readonly ServiceName[], name: string): CatalogEntry | undefined {
  const own = name.toLowerCase().replace(/^.*\//, "");
  const spelled = own.startsWith("claude") ? own.replaceAll(".", "-") : own;
  return makers.values().map((maker) => catalogEntry(maker, spelled)).find(Boolean);
}
