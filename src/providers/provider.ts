import type { Paths } from "../config/paths.ts";
import type { Settings } from "../config/schema.ts";
import type { Environment } from "../platform/environment.ts";
import type { PipedGroup, StartOptions } from "../platform/process_groups.ts";
import type { Clock } from "../util/time.ts";
import type { Billing, Limit } from "../protocol/limit.ts";
import type { KeyHandle } from "../safety/secrets/key_handle.ts";
import type { Store } from "../store/store.ts";
import type { Connection } from "./connection.ts";
import type { ModelQuery } from "./model.ts";

/** A model that a provider lists. */
export interface AvailableModel {
  name: string;
  billing: Billing;
  /** It runs in Ollama's cloud, though the user's own server lists it. */
  cloud?: boolean;
  /** Of its weights. */
  bytes?: number;
  /** A few words for a list, such as its price. */
  detail?: string;
}

/** One way to models: a server, a service that takes a key, or a vendor's program. None of this makes a model generate. */
export interface Provider {
  /** The same as in its connections. Cooldowns are kept under it. */
  readonly server: string;
  /** Why it cannot be used, with the remedy. It is `absent` where the user has never set it up. `anew` trusts no remembered lack. */
  unavailable(signal: AbortSignal, check?: "anew"): Promise<{ why: string; absent: boolean } | undefined>;
  /** Those that can do a turn, the best first. */
  listModels(signal: AbortSignal): Promise<AvailableModel[]>;
  /** The models that an Ollama has in memory. Undefined for any other server. */
  loaded?(signal: AbortSignal): Promise<string[] | undefined>;
  /** With no name in the wish it picks a model. It throws why one cannot be used. */
  connect(query: ModelQuery, signal: AbortSignal): Promise<Connection>;
  /** False while there is a sign that the limit still holds. */
  hasLifted(limit: Limit, signal: AbortSignal): Promise<boolean>;
}

/** What a session gives to its providers. */
export interface ProviderDeps {
  env: Environment;
  paths: Paths;
  settings: Settings;
  store: Store;
  clock: Clock;
  cwd: string;
  /**
   * By name, other addresses for the services, which then count as their own. Only a program that embeds kolk can give them.
   * `keychain` is a program in place of the system's `security`.
   */
  addresses: Readonly<Record<string, string>>;
  /** The program ends with the session at the latest. */
  start(argv: string[], options: StartOptions): Promise<PipedGroup>;
  warn(message: string): void;
  /** Has the session mask this key wherever it turns up. */
  maskKey(key: KeyHandle): void;
}
