import * as z from "zod/mini";
import { findProgram } from "../../platform/programs.ts";
import { KolkError } from "../../protocol/errors.ts";
import { OWN_SECRETS } from "../../safety/scrubber.ts";
import { namesCredential } from "../../safety/secrets/heuristics.ts";
import { providerKeyVariables } from "../keys/variables.ts";
import { VENDOR_NAMES, type VendorName } from "../model_reference.ts";
import type { ProviderDeps } from "../provider.ts";
import { claude } from "./claude/claude_adapter.ts";
import type { CliAdapter, CliConfig, SignIn } from "./cli_adapter.ts";
import { codex } from "./codex/codex_adapter.ts";
import { VendorModelCatalog } from "./model_catalog.ts";
import { VendorCli } from "./vendor_cli.ts";

const ADAPTERS: Record<VendorName, CliAdapter> = { claude, codex };
/** A session without a model polls every few seconds, and each uncached check starts a process. */
const CACHE_MS = { plan: 60_000, key: 10_000, none: 10_000 };

const cachedSignIn = z.object({
  path: z.string(),
  state: z.enum(["plan", "key", "none"]),
  plan: z.optional(z.string()),
});

/** Tracks the user's sign-in and models for one vendor by asking its CLI. kolk never reads the CLI's credentials. */
export class VendorAccount {
  readonly adapter: CliAdapter;
  readonly setup: CliConfig;
  readonly catalog: VendorModelCatalog;
  readonly cli: VendorCli | undefined;

  constructor(readonly name: VendorName, private readonly deps: ProviderDeps) {
    const { env, store, clock } = deps;
    const path = findProgram(name, env);
    this.adapter = ADAPTERS[name];
    this.setup = this.adapter.readConfig(env);
    this.catalog = new VendorModelCatalog(store.catalogs, `${name}:models`, this.adapter.defaultModels, clock.now);
    this.cli = path === undefined
      ? undefined
      : new VendorCli(name, path, withheldVariables(deps, this.adapter.removedVariables, this.setup.needs), deps);
  }

  get notInstalled(): string {
    const { name, adapter: { npmPackage } } = this;
    return `${name} is not on your PATH. Install it with 'npm install -g ${npmPackage}', then run /plogin ${name}.`;
  }

  installed(): VendorCli {
    if (this.cli) return this.cli;
    throw new KolkError(this.notInstalled);
  }

  /** `recalls` selects which cached answers are accepted: any, only a signed-in subscription, or none. */
  async signIn(signal: AbortSignal, recalls: "any" | "yes" | "none"): Promise<SignIn> {
    const cli = this.installed();
    const { value, ageMs = Infinity } = this.deps.store.catalogs.get(this.#signInKey) ?? {};
    const last = cachedSignIn.safeParse(value).data;
    const isRecent = last?.path === cli.path && ageMs >= 0 && ageMs < CACHE_MS[last.state];
    if (isRecent && (recalls === "any" || (recalls === "yes" && last.state === "plan"))) return last;
    const signIn = await this.adapter.signIn(cli, signal);
    this.deps.store.catalogs.set(this.#signInKey, { ...signIn, path: cli.path });
    return signIn;
  }

  forgetSignIn(): void {
    this.deps.store.catalogs.set(this.#signInKey, null);
  }

  /** Returns why the subscription cannot be used, and how to fix that. */
  signInProblem({ state }: SignIn): string | undefined {
    const { name, adapter: { plans } } = this;
    const remedy = `Sign in with your ${plans} plan: /plogin ${name}.`;
    if (state === "key") return `${name} is signed in with an API key, which would be charged. ${remedy}`;
    return state === "none" ? `${name} is not signed in. ${remedy}` : undefined;
  }

  async refresh(signal: AbortSignal): Promise<void> {
    const models = await this.adapter.list(this.installed(), signal);
    if (!models.length) throw new KolkError(`${this.name} lists no models. Update it, and try /pmodels again.`);
    this.catalog.update(models);
  }

  get #signInKey(): string {
    return `${this.name}:sign-in`;
  }
}

/** Lists the variables to hide from a vendor CLI, because its command output may reach the model unmasked. */
function withheldVariables(
  { env, settings }: Pick<ProviderDeps, "env" | "settings">,
  drops: readonly string[],
  needs: readonly string[],
): string[] {
  const passed = [...needs, ...settings.security?.passEnv ?? []];
  const secrets = [...providerKeyVariables(env, settings), ...Object.keys(env).filter(namesCredential)];
  return [...OWN_SECRETS, ...drops, ...secrets.filter((name) => !passed.includes(name))];
}

/** Refreshes the model list of each signed-in vendor. After a failure the old list stays, and /pmodels shows the error. */
export async function refreshVendors(deps: ProviderDeps, signal: AbortSignal): Promise<void> {
  await Promise.allSettled(VENDOR_NAMES.map(async (name) => {
    const account = new VendorAccount(name, deps);
    if (account.cli && (await account.signIn(signal, "any")).state === "plan") await account.refresh(signal);
  }));
}
