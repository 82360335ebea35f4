import { ON_WINDOWS } from "../../platform/environment.ts";
import { basename, isWithin, join } from "../../platform/paths.ts";
import { matchesName } from "../glob.ts";
import type { PolicyPaths } from "../policy.ts";
import { mayBeIn, mayHold, type Target, textOf } from "../target.ts";

/** A path below home, followed by keywords that a symlink target of that path is likely to contain. */
type Store = readonly [string, ...string[]];

const WINDOWS_STORES: readonly Store[] = [
  ["_netrc", "netrc"],
  ["AppData/Roaming/gcloud", "gcloud"],
  ["AppData/Roaming/GitHub CLI/hosts.yml", "hosts.yml"],
  ["AppData/Roaming/gnupg", "gnupg"],
  ["AppData/Roaming/Microsoft/Credentials", "credentials"],
  ["AppData/Local/Microsoft/Credentials", "credentials"],
  ["AppData/Roaming/postgresql/pgpass.conf", "pgpass"],
  ["AppData/Roaming/rclone/rclone.conf", "rclone"],
];

const HOME_STORES: readonly Store[] = [
  [".ssh", "ssh", "/id_"],
  [".aws", "aws", "credentials"],
  [".azure", "azure"],
  [".gnupg", "gnupg", "gpg", "private-keys"],
  [".netrc", "netrc"],
  [".git-credentials", "credentials"],
  [".config/git/credentials", "credentials"],
  [".npmrc", "npmrc"],
  [".pypirc", "pypirc"],
  [".pgpass", "pgpass"],
  [".my.cnf", "my.cnf"],
  [".vault-token", "vault-token"],
  [".password-store", "password"],
  [".cargo/credentials", "credentials"],
  [".cargo/credentials.toml", "credentials"],
  [".gem/credentials", "credentials"],
  [".terraform.d/credentials.tfrc.json", "credentials"],
  [".config/gcloud", "gcloud"],
  [".kube/config", "kube"],
  [".docker/config.json", "docker"],
  [".config/containers/auth.json", "auth.json"],
  [".config/gh/hosts.yml", "hosts.yml"],
  [".config/glab-cli/config.yml", "glab"],
  [".config/github-copilot", "copilot"],
  [".config/rclone/rclone.conf", "rclone"],
  [".config/sops/age", "sops", "keys.txt"],
  [".cache/huggingface/token", "huggingface"],
  [".ollama/id_ed25519", "/id_"],
  [".kolk/credentials.json", "credentials"],
  [".claude/.credentials.json", "credentials"],
  [".codex/auth.json", "auth.json"],
  [".gemini/oauth_creds.json", "oauth_creds"],
  [".qwen/oauth_creds.json", "oauth_creds"],
  [".local/share/opencode/auth.json", "auth.json"],
  [".local/share/keyrings", "keyring"],
  [".local/share/kwalletd", "kwallet"],
  ["Library/Keychains", "keychain"],
  ...ON_WINDOWS ? WINDOWS_STORES : [],
];

const SYSTEM_STORES = [
  "/etc/shadow",
  "/etc/shadow-",
  "/etc/gshadow",
  "/etc/gshadow-",
  "/etc/ssl/private",
  "/etc/ssh/ssh_host_rsa_key",
  "/etc/ssh/ssh_host_ecdsa_key",
  "/etc/ssh/ssh_host_ed25519_key",
  "/private/etc/master.passwd",
  "/Library/Keychains",
];

const ANY_HOME = /^(?:[a-z]:)?\/(?:(?:home|users)\/[^/]+|root)(?=\/)/i;
const PROCESS_FILE = /^\/proc\/(?!(?:sys|net)\/)[^/]+(?:\/task\/[^/]+)?\/([^/]+)$/;
const PUBLIC_SSH_FILE = /(?:\.pub|\/(?:known_hosts(?:\.old)?|authorized_keys|allowed_signers|config))$/;

/** Some dotfile managers symlink each file in these folders instead of the folder itself. */
const LINKED_BY_FILE = /\/\.(?:ssh|aws|gnupg)$/;
const TELLTALE = new RegExp(anyOf([...HOME_STORES.flatMap(([, ...hints]) => hints), ...SYSTEM_STORES, "/proc/"]));

/**
 * A cheap filter that rules out most paths before `isCredential` runs. Symlinks are resolved once, and only after some
 * path contains a keyword.
 */
export function credentialPrefilter(
  places: PolicyPaths,
  namesIn: (folder: string) => string[],
): (path: string) => boolean {
  const starts = new Map<string, RegExp>();
  const startsFor = (home: string): RegExp => {
    const stores = [...HOME_STORES.map(([name]) => join(home, name)), kolkKeyFile(places)];
    const linked = stores.filter((store) => LINKED_BY_FILE.test(store))
      .flatMap((store) => namesIn(store).map((name) => join(store, name)));
    const real = [...stores, ...linked].map((path) => places.realPath(path));
    return new RegExp(`^(?:${anyOf([...stores, ...real, ...SYSTEM_STORES, "/proc/"])})`);
  };
  return (path) => {
    const folded = path.toLowerCase();
    return TELLTALE.test(folded) &&
      [places.home, ...ANY_HOME.exec(path) ?? []].some((home) =>
        starts.getOrInsertComputed(home, startsFor).test(folded)
      );
  };
}

function anyOf(texts: readonly string[]): string {
  return texts.map((text) => RegExp.escape(text.toLowerCase())).join("|");
}

/**
 * Whether the target may be a credential file or folder. To save system calls, `likely` follows a store's symlink only
 * if the path contains one of its keywords, as paths made by dotfile managers do.
 */
export function isCredential(
  target: Target,
  use: "read" | "write",
  places: PolicyPaths,
  links: "all" | "likely",
): boolean {
  const text = textOf(target);
  const folded = text.toLowerCase();
  const isSuspect = (hints: readonly string[]): boolean =>
    links === "all" || hints.some((hint) => folded.includes(hint));
  const homes = [places.home, ...ANY_HOME.exec(text)?.filter((home) => home !== places.home) ?? []];

  const inHomeStore = HOME_STORES.some(([name, ...hints]) => {
    if (!isSuspect(hints) || (name === ".ssh" && use === "read" && PUBLIC_SSH_FILE.test(text))) return false;
    return homes.some((home) => isInStore(target, join(home, name), places));
  });
  if (inHomeStore) return true;
  if (isSuspect(["credentials"]) && isInStore(target, kolkKeyFile(places), places)) return true;
  return isProcessEnvironment(text) || SYSTEM_STORES.some((store) => mayBeIn(target, store));
}

/** Returns a credential store that a recursive read or change of `target` would include. */
export function credentialBelow(target: Target, places: PolicyPaths): string | undefined {
  const stores = credentialStores(places);
  // With kolk's folder inside the project, this would forbid every search of the project.
  if (!isWithin(places.root, places.kolkHome)) stores.push(kolkKeyFile(places));
  return stores.find((store) => mayHold(target, store) || mayHold(target, places.realPath(store)));
}

/** Lists the user's and the system's credential stores without following symlinks. */
export function credentialStores(places: PolicyPaths): string[] {
  return [...HOME_STORES.map(([name]) => join(places.home, name)), ...SYSTEM_STORES];
}

export function kolkKeyFile(places: PolicyPaths): string {
  return join(places.kolkHome, "credentials.json");
}

function isInStore(target: Target, store: string, places: PolicyPaths): boolean {
  if (mayBeIn(target, store) || mayBeIn(target, places.realPath(store))) return true;
  return LINKED_BY_FILE.test(store) && target.globs.length === 0 &&
    places.realPath(join(store, basename(target.path))) === target.path;
}

/** Every process's environment is off limits, so the process id is ignored. */
function isProcessEnvironment(path: string): boolean {
  const name = PROCESS_FILE.exec(path)?.[1];
  return name !== undefined && matchesName(name, "environ");
}
