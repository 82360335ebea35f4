const CREDENTIAL_NAME = new RegExp(
  "(?:^|/)(?:" + [
    String.raw`\.env(?:\.(?!example$|sample$|template$)[^/]*)?`,
    String.raw`\.(?:envrc|npmrc|pypirc|netrc|pgpass|htpasswd|git-credentials|dockercfg|vault-token|dev\.vars)`,
    String.raw`\.(?:ssh|aws|gnupg|kube)/.*`,
    "id_(?:rsa|dsa|ecdsa|ed25519)[^/.]*",
    String
      .raw`(?:[^/]*[._-])?(?:credentials?|secrets?|service[_-]?account)(?:[._-][^/]*)?\.(?:json|ya?ml|toml|ini|txt|properties|csv)`,
    "credentials|kubeconfig",
    String.raw`[^/]*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate|ovpn)`,
  ].join("|") + ")$",
  "i",
);

/** Files that exist to hold secrets. kolk never picks one by itself, though a masked `read` of it may be allowed. */
export function isCredentialName(path: string): boolean {
  return CREDENTIAL_NAME.test(path);
}
