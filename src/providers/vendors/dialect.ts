import type { Environment } from "../../platform/environment.ts";
import type { VendorProgram } from "./program.ts";
import type { Channel, Vendor } from "./vendor.ts";

/** The name of whichever model the program picks by itself. */
export const DEFAULT_MODEL = "default";

export interface ListedModel {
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
export interface Setup {
  model?: string;
  /** It talks to a server of the user's choice, which needs no sign-in. */
  hasOwnProvider?: boolean;
  /** Variables that the program needs, although they are named like credentials. */
  needs: string[];
}

/** All that differs between the vendors' programs. */
export interface Dialect extends Pick<Vendor, "name" | "asksFirst" | "meaningOf"> {
  /** Whose plans it takes, such as "ChatGPT". */
  readonly plans: string;
  readonly npmPackage: string;
  readonly loginArgs: readonly string[];
  /** Variables that would take its turns off the plan. */
  readonly drops: readonly string[];
  /** The names to show as long as it has never listed any. */
  readonly usualModels: readonly string[];
  setup(env: Environment): Setup;
  signIn(program: VendorProgram, signal: AbortSignal): Promise<SignIn>;
  /** The best first. */
  list(program: VendorProgram, signal: AbortSignal): Promise<ListedModel[]>;
  channel(parts: ChannelParts): Channel;
}

export interface ChannelParts {
  program: VendorProgram;
  /** Undefined leaves the choice to the program. */
  model: string | undefined;
  now(): number;
  /** For a program that tells its models as it starts. */
  onListing(models: ListedModel[]): void;
}
