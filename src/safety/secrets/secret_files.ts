/** How a secret file separates its values from the names and syntax around them. */
export type SecretFormat = "env" | "settings" | "pgpass" | "netrc" | "htpasswd" | "whole";

/** A committed template of a secret file, such as `.env.example` or `secrets.sample.yml`. */
const EXAMPLE = /(?:^|[._-])(?:examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema|skel|j2)(?:[._-]|$)/;
/** What editors and people add to the name of a copy. */
const COPY = /(?:[._-](?:bak|backup|old|orig|save|swp|tmp|copy|\d+)| copy(?: \d+)?| ?\(\d+\)|~)+$/;
/** Programs, manuals and encrypted files that are merely named after secrets. */
const OTHER_KIND =
  /\.(?:[cm]?[jt]sx?|py[ci]?|rb|go|rs|java|kt|cs|php|exs?|[ch]|cpp|swift|lua|vue|md|rst|html|pub|enc|gpg|age|vault|lock)$/;
/** Test data, manuals, Helm templates, CI workflows, translations, and the scaffolding of a `secrets` folder. */
const OTHER_PURPOSE = [
  /(?:^|\/)(?:(?:__)?fixtures(?:__)?|testdata)\/|(?:^|\/)docs?\/.*passwords?\.txt$/,
  /(?:^|\/)(?:templates|workflows|locales?|i18n|lang)\/(?:[^/]+\/)?[^/]+\.(?:ya?ml|json)$/,
  /\/(?:readme(?:\.txt)?|license|makefile|dockerfile|build)$/,
];

/** Matched against the path in lower case, from the start of a name to the end. The first match decides. */
const FORMATS: readonly (readonly [SecretFormat, RegExp])[] = ([
  ["env", /\.env(?:[._-][^/]+)?|(?!go\.env$)[^/]+\.env(?:\.(?:local|txt))?|\.envrc(?:\.[^/]+)?|\.flaskenv/],
  ["env", /env\.(?:local|dev|development|prod|production|staging)|\.dev\.vars(?:\.[^/]+)?|\.envs\/[^/]+\/\.[^/]+/],
  ["env", /\.?secrets?\.(?:ba|z)?sh/],
  ["pgpass", /\.pgpass|pgpass(?:\.conf)?/],
  ["netrc", /[._]netrc|\.authinfo/],
  ["htpasswd", /\.?htpasswd/],
  [
    "settings",
    /\.(?:npmrc|pypirc|my\.cnf|s3cfg|boto|dockercfg|terraformrc|sentryclirc|databrickscfg|pg_service\.conf)/,
  ],
  ["settings", /\.git-credentials|\.?credentials|\.secrets|kubeconfig(?:\.ya?ml)?|[^/]+\.kubeconfig|rclone\.conf/],
  [
    "settings",
    /(?:[^/]*[._-])?(?:secrets?|credentials|creds)(?:\.[\w-]+)?\.(?:json|ya?ml|toml|ini|cfg|conf|properties)/,
  ],
  ["settings", /(?:[^/]*[._-])?secrets?(?:\.auto)?\.tfvars|terraform\.tfvars|key(?:store)?\.properties/],
  ["settings", /(?:client_secret|service[_-]?account|[^/]*firebase-adminsdk)[^/]*\.json/],
  ["settings", /\.docker\/config\.json|\.kube\/config|gh\/hosts\.yml|\.(?:codex|composer)\/auth\.json/],
  ["settings", /(?:[^/]*[._-])?(?:secrets|credentials|creds|passwords)\.txt|local\.settings\.json/],
  ["whole", /[^/]*\.(?:key|pem|p8|p12|pfx|ppk|jks|keystore|secret|token)|id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^/.]+)?/],
  ["whole", /\.(?:vault[_-]?(?:token|pass(?:word)?)(?:\.txt)?|password|api[_-]?key)|(?:\.secrets|run\/secrets)\/[^/]+/],
  ["whole", /(?:[^/]*[._-])?(?:secret|password|token|api[_-]?key|secret[_-]key)\.txt/],
  ["whole", /secrets\/[^/.]+(?:\.txt)?|huggingface\/token/],
] as const).map(([format, { source }]) => [format, new RegExp(`(?:^|/)(?:${source})$`)]);

/** Every path above contains one of these, so most paths can skip the patterns. */
const KEYWORD =
  /env|vars|secret|pass|(?<!s)rc(?![a-z])|auth|cnf|cfg|conf|boto|cred|key|account|firebase|hosts|token|settings|id_|\.(?:pem|p8|p12|pfx|ppk|jks)/i;

/** Whether the file exists to hold secrets, judged by its path alone. The path may be relative or absolute. */
export function isSecretFile(path: string): boolean {
  return secretFormatOf(path) !== undefined;
}

export function secretFormatOf(path: string): SecretFormat | undefined {
  if (!KEYWORD.test(path)) return undefined;
  const original = path.toLowerCase().replaceAll("\\", "/").replace(COPY, "");
  const name = original.slice(original.lastIndexOf("/") + 1);
  const format = FORMATS.find(([, pattern]) => pattern.test(original))?.[0];
  if (!format || OTHER_KIND.test(name) || OTHER_PURPOSE.some((other) => other.test(original))) return undefined;
  // gcloud's application_default_credentials.json is real.
  return EXAMPLE.test(name.replace("_default_", "_")) ? undefined : format;
}

/** Folders and files that often have credentials among other things. */
const MAY_HOLD_CREDENTIALS =
  /(?:^|\/)(?:\.(?:ssh|aws|gnupg|kube)\/.*|(?:[^/]*[._-])?(?:credentials?|secrets?|service[_-]?account)(?:[._-][^/]*)?\.(?:json|ya?ml|toml|ini|txt|properties|csv)|[^/]*\.(?:kdbx|tfvars|tfstate|ovpn))$/i;

/** kolk never picks such a file by itself, though a masked `read` of it may be allowed. */
export function mayHoldCredentials(path: string): boolean {
  return isSecretFile(path) || MAY_HOLD_CREDENTIALS.test(path);
}
