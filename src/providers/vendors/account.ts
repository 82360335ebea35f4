import * as z from "zod/mini";
import { findProgram } from "../../platform/programs.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { ProviderParts } from "../provider.ts";
import type { VendorName } from "../reference.ts";
import { VendorModelCatalog } from "./catalog.ts";
import { claude } from "./claude/dialect.ts";
import { codex } from "./codex/dialect.ts";
import type { Dialect, Setup, SignIn } from "./dialect.ts";
import { withheld } from "./environment.ts";
import { VendorProgram } from "./program.ts";

const DIALECTS: Record<VendorName, Dialect> = { claude, codex };
/** A screen with no model asks every few seconds, and each answer takes a process. */
const REMEMBERED_MS = { plan: 60_000, key: 10_000, none: 10_000 };

const remembered = z.object({
  path: z.string(),
  state: z.enum(["plan", "key", "none"]),
  plan: z.optional(z.string()),
});

/** The user's standing with one vendor, as its program tells. kolk itself never opens the program's credentials. */
export class VendorAccount {
  readonly dialect: Dialect;
  readonly setup: Setup;
  readonly catalog: VendorModelCatalog;
  /** Undefined where it is not installed. */
  readonly program: VendorProgram | undefined;

  constructor(readonly name: VendorName, private readonly parts: ProviderParts) {
    const { env, store, clock } = parts;
    const path = findProgram(name, env);
    this.dialect = DIALECTS[name];
    this.setup = this.dialect.setup(env);
    this.catalog = new VendorModelCatalog(store.catalogs, `${name}:models`, this.dialect.usualModels, clock.now);
    this.program = path === undefined
      ? undefined
      : new VendorProgram(name, path, withheld(parts, this.dialect.drops, this.setup.needs), parts);
  }

  get notInstalled(): string {
    const { name, dialect: { npmPackage } } = this;
    return `${name} is not on your PATH. Install it with 'npm install -g ${npmPackage}', then run /plogin ${name}.`;
  }

  installed(): VendorProgram {
    if (this.program) return this.program;
    throw new KolkError(this.notInstalled);
  }

  /** `recalls` says which recent answer spares asking the program: any, only a yes to the plan, or none. */
  async signIn(signal: AbortSignal, recalls: "any" | "yes" | "none"): Promise<SignIn> {
    const program = this.installed();
    const { value, ageMs = Infinity } = this.parts.store.catalogs.get(this.#signInKey) ?? {};
    const last = remembered.safeParse(value).data;
    const isRecent = last?.path === program.path && ageMs >= 0 && ageMs < REMEMBERED_MS[last.state];
    if (isRecent && (recalls === "any" || (recalls === "yes" && last.state === "plan"))) return last;
    const signIn = await this.dialect.signIn(program, signal);
    this.parts.store.catalogs.set(this.#signInKey, { ...signIn, path: program.path });
    return signIn;
  }

  forgetSignIn(): void {
    this.parts.store.catalogs.set(this.#signInKey, null);
  }

  /** Why the plan cannot be used, with the remedy. */
  objection({ state }: SignIn): string | undefined {
    const { name, dialect: { plans } } = this;
    const remedy = `Sign in with your ${plans} plan: /plogin ${name}.`;
    if (state === "key") return `${name} is signed in with an API key, which would be charged. ${remedy}`;
    return state === "none" ? `${name} is not signed in. ${remedy}` : undefined;
  }

  /** Asks the program what it lists today. */
  async refresh(signal: AbortSignal): Promise<void> {
    const models = await this.dialect.list(this.installed(), signal);
    if (!models.length) throw new KolkError(`${this.name} lists no models. Update it, and try /pmodels again.`);
    this.catalog.take(models);
  }

  get #signInKey(): string {
    return `${this.name}:sign-in`;
  }
}
