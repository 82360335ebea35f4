import type { Environment } from "../../platform/environment.ts";
import type { Vendor, VendorChannel } from "./vendor.ts";
import type { VendorCli } from "./vendor_cli.ts";

/** Stands for whichever model the CLI picks by default. */
export const DEFAULT_MODEL = "default";

export interface VendorModelInfo {
  name: string;
  levels: string[];
  window?: number;
  vision?: boolean;
  isDefault?: boolean;
}

export interface SignIn {
  /** With `key`, turns would be charged to an API account. */
  state: "plan" | "key" | "none";
  plan?: string;
}

/** The user's configuration of the CLI itself. */
export interface CliConfig {
  model?: string;
  /** The CLI is configured with a custom server, which needs no sign-in. */
  hasOwnProvider?: boolean;
  /** Variables that the CLI must receive even though they look like credentials. */
  needs: string[];
}

/** Everything that differs between the vendor CLIs. */
export interface CliAdapter extends Pick<Vendor, "name" | "asksFirst" | "permissionNotice"> {
  /** The brand name of the subscription, such as "ChatGPT". */
  readonly plans: string;
  readonly npmPackage: string;
  readonly loginArgs: readonly string[];
  /** Variables that would make the CLI bill something other than the subscription. */
  readonly removedVariables: readonly string[];
  /** The models to show until the CLI has listed its own. */
  readonly defaultModels: readonly string[];
  readConfig(env: Environment): CliConfig;
  signIn(cli: VendorCli, signal: AbortSignal): Promise<SignIn>;
  list(cli: VendorCli, signal: AbortSignal): Promise<VendorModelInfo[]>;
  channel(deps: ChannelDeps): VendorChannel;
}

export interface ChannelDeps {
  cli: VendorCli;
  /** If undefined, the CLI chooses. */
  model: string | undefined;
  now(): number;
  /** Called by a CLI that lists its models at startup. */
  onListing(models: VendorModelInfo[]): void;
}
