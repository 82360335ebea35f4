import type { Environment } from "../../platform/environment.ts";
import type { VendorCli } from "./vendor_cli.ts";
import type { Vendor, VendorChannel } from "./vendor.ts";

/** The name of whichever model the program picks by itself. */
export const DEFAULT_MODEL = "default";

export interface VendorModelInfo {
  name: string;
  /** Its levels of effort. */
  levels: string[];
  window?: number;
  vision?: boolean;
  isDefault?: boolean;
}

export interface SignIn {
  /** With `key`, its turns would be charged to an API account. */
  state: "plan" | "key" | "none";
  plan?: string;
}

/** What the user has set up in the program itself. */
export interface CliConfig {
  model?: string;
  /** It talks to a server of the user's choice, which needs no sign-in. */
  hasOwnProvider?: boolean;
  /** Variables that the program needs, although they are named like credentials. */
  needs: string[];
}

/** All that differs between the vendors' programs. */
export interface CliAdapter extends Pick<Vendor, "name" | "asksFirst" | "permissionNotice"> {
  /** Whose plans it takes, such as "ChatGPT". */
  readonly plans: string;
  readonly npmPackage: string;
  readonly loginArgs: readonly string[];
  /** Variables that would take its turns off the plan. */
  readonly removedVariables: readonly string[];
  /** The names to show as long as it has never listed any. */
  readonly defaultModels: readonly string[];
  readConfig(env: Environment): CliConfig;
  signIn(cli: VendorCli, signal: AbortSignal): Promise<SignIn>;
  /** The best first. */
  list(cli: VendorCli, signal: AbortSignal): Promise<VendorModelInfo[]>;
  channel(deps: ChannelDeps): VendorChannel;
}

export interface ChannelDeps {
  cli: VendorCli;
  /** Undefined leaves the choice to the program. */
  model: string | undefined;
  now(): number;
  /** For a program that tells its models as it starts. */
  onListing(models: VendorModelInfo[]): void;
}
