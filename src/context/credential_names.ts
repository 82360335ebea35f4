import { isSecretFile } from "../safety/secrets/secret_files.ts";

/** Folders and files that often have credentials among other things. */
const MAY_HOLD_CREDENTIALS =
  /(?:^|\/)(?:\.(?:ssh|aws|gnupg|kube)\/.*|(?:[^/]*[._-])?(?:credentials?|secrets?|service[_-]?account)(?:[._-][^/]*)?\.(?:json|ya?ml|toml|ini|txt|properties|csv)|[^/]*\.(?:kdbx|tfvars|tfstate|ovpn))$/i;

/** kolk never picks such a file by itself, though a masked `read` of it may be allowed. */
export function isCredentialName(path: string): boolean {
  return isSecretFile(path) || MAY_HOLD_CREDENTIALS.test(path);
}
