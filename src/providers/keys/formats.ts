import { SERVICES } from "../hosted/known_services.ts";
import { SERVICE_NAMES, type ServiceName } from "../model_reference.ts";

/** What a key's prefix reveals about its owner. */
export type KeyFormat =
  | { kind: "service"; service: ServiceName; title: string; prefix: string }
  /** The key of a provider that kolk has no preset for. */
  | { kind: "foreign"; address: string; title: string; prefix: string }
  /** A sign-in token that belongs to a vendor CLI. */
  | { kind: "subscription"; what: string }
  /** A secret for something other than a model provider. */
  | { kind: "credential"; what: string }
  | { kind: "unknown" };

const FOREIGN: readonly [prefix: string, title: string, address: string][] = [
  ["pplx-", "Perplexity", "https://api.perplexity.ai"],
];

const GITHUB_TOKEN = /^(?:gh[pousr]_|github_pat_)/;
/** Any gateway may issue a JWT, so it does not identify an owner. */
const JWT = /^eyJ[\w-]*\./;

/** Additional domains on which a key's owner serves models. */
const OTHER_DOMAINS: readonly [RegExp, string][] = [[GITHUB_TOKEN, "github.ai"], [/^hf_/, "huggingface.cloud"]];

const CREDENTIALS: readonly [RegExp, string][] = [
  [GITHUB_TOKEN, "a GitHub token"],
  [/^A[KS]IA/, "an AWS access key"],
  [/^xox/, "a Slack token"],
  [/^-----BEGIN/, "a private key"],
  [/^sk-(?:ant-)?admin/, "an organisation's admin key"],
  [JWT, "a sign-in token, such as a ChatGPT subscription's"],
];

/** The macOS `security` command truncates lines at 4096 bytes, and base64 adds a third. */
const MAX_KEY_LENGTH = 2048;
/** For a shorter key, showing the last four characters would reveal too much. */
const MIN_HINTED_LENGTH = 24;

export function keyFormatOf(key: string): KeyFormat {
  const token = subscriptionTokenIn(key);
  if (token) return { kind: "subscription", what: token };
  const what = CREDENTIALS.find(([sign]) => sign.test(key))?.[1];
  if (what) return { kind: "credential", what };
  for (const service of SERVICE_NAMES) {
    const { title, prefixes } = SERVICES[service];
    const prefix = prefixes.find((start) => key.startsWith(start));
    if (prefix) return { kind: "service", service, title, prefix };
  }
  // Older OpenAI keys share their prefix with many gateways, but contain "OpenAI" in base64.
  if (/^sk-\w+T3BlbkFJ/.test(key)) return { kind: "service", service: "openai", title: "OpenAI", prefix: "sk-" };
  const [prefix, title = "", address = ""] = FOREIGN.find(([start]) => key.startsWith(start)) ?? [];
  return prefix ? { kind: "foreign", prefix, title, address } : { kind: "unknown" };
}

export function describeKeyFormat(format: KeyFormat): string {
  return "title" in format ? `a key for ${format.title}` : "what" in format ? format.what : "in an unknown format";
}

/** Returns the address of the API that a key is for, if its format tells. */
export function addressIn(format: KeyFormat): string | undefined {
  return format.kind === "service"
    ? SERVICES[format.service].address
    : "address" in format
    ? format.address
    : undefined;
}

/** Whether a general key may be sent to this server: its format must be unrecognized or belong to the server's owner. */
export function maySendTo(key: string, { protocol, hostname }: URL): boolean {
  const format = keyFormatOf(key);
  if (format.kind === "unknown" || (format.kind === "credential" && JWT.test(key))) return true;
  const address = addressIn(format);
  const domains = [
    ...address ? [new URL(address).hostname.split(".").slice(-2).join(".")] : [],
    ...OTHER_DOMAINS.filter(([sign]) => sign.test(key)).map(([, domain]) => domain),
  ];
  return protocol === "https:" && domains.some((domain) => `.${hostname}`.endsWith(`.${domain}`));
}

export function isWellFormed(key: string): boolean {
  return key.length <= MAX_KEY_LENGTH && /^[!-~]+$/.test(key);
}

/** Returns just enough of a key to tell it from others. */
export function maskOf(key: string): string {
  const format = keyFormatOf(key);
  return `${"prefix" in format ? format.prefix : ""}…${key.length < MIN_HINTED_LENGTH ? "" : key.slice(-4)}`;
}

/** Extracts the key from pasted text, such as a .env line, an HTTP header or a quoted string. */
export function extractKey(text: string): string {
  return text.replace(/(?:^|[ \t])#.*$/gm, "").trim()
    .replace(/^(?:export\s+)?[A-Z][A-Z\d_]*(?:KEY|TOKEN)\s*=\s*(?=[^=\s])|^(?:authorization:\s*)?bearer\s+/i, "")
    .replace(/^["'`<“‘](.*)["'`>”’]$/s, "$1");
}

/** Describes the text if it contains a vendor CLI's sign-in token. kolk never sends such tokens anywhere. */
function subscriptionTokenIn(text: string): string | undefined {
  if (/(?<![\w-])sk-ant-(?:oat|ort|sid)/.test(text)) return "a Claude subscription token";
  return isOpenAiSignIn(text) ? "a ChatGPT subscription token" : undefined;
}

function isOpenAiSignIn(key: string): boolean {
  const [, claims] = /(?<![\w-])eyJ[\w-]*\.([\w-]+)\./.exec(key) ?? [];
  try {
    return claims !== undefined && atob(claims.replaceAll("-", "+").replaceAll("_", "/")).includes("openai.com");
  } catch {
    return false;
  }
}
