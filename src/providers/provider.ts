import type { Paths } from "../config/paths.ts";
import type { Settings } from "../config/schema.ts";
import type { Environment } from "../platform/environment.ts";
import type { PipedGroup, StartOptions } from "../platform/process_groups.ts";
import type { Billing, Limit } from "../protocol/limit.ts";
import type { KeyHandle } from "../safety/secrets/key_handle.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../util/time.ts";
import type { Connection } from "./connection.ts";
import type { ModelQuery } from "./model.ts";

export interface AvailableModel {
  name: string;
  billing: Billing;
  cloud?: boolean;
  bytes?: number;
  /** Short text for model lists, such as the price. */
  detail?: string;
}

/** A source of models: a server, a hosted service or a vendor CLI. None of its methods generates tokens. */
export interface Provider {
  /** Equals `Connection.server`. Cooldowns are stored under it. */
  readonly server: string;
  /** Returns why the provider cannot be used. `absent` means it was never set up. `anew` bypasses cached failures. */
  unavailable(signal: AbortSignal, check?: "anew"): Promise<{ why: string; absent: boolean } | undefined>;
  /** Lists the models that can run a turn, best first. */
  listModels(signal: AbortSignal): Promise<AvailableModel[]>;
  /** Lists the models that Ollama has in memory. Returns undefined for other servers. */
  loaded?(signal: AbortSignal): Promise<string[] | undefined>;
  /** Connects to the named model, or picks one if the query has no name. */
  connect(query: ModelQuery, signal: AbortSignal): Promise<Connection>;
  /** Returns false while there is evidence that the limit still applies. */
  hasLifted(limit: Limit, signal: AbortSignal): Promise<boolean>;
}

/** What providers need from the session. */
export interface ProviderDeps {
  env: Environment;
  paths: Paths;
  settings: Settings;
  store: Store;
  clock: Clock;
  cwd: string;
  /**
   * Overrides the services' addresses by name. Only code that embeds kolk can set these. The entry `keychain` replaces
   * the macOS `security` command.
   */
  addresses: Readonly<Record<string, string>>;
  /** Starts a process that ends with the session at the latest. */
  start(argv: string[], options: StartOptions): Promise<PipedGroup>;
  warn(message: string): void;
  /** Makes the session mask this key wherever it appears. */
  maskKey(key: KeyHandle): void;
}
