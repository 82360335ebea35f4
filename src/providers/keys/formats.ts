import { SERVICES } from "../hosted/services.ts";
import { SERVICE_NAMES, type ServiceName } from "../model_reference.ts";

/** What the start of a key says about it. */
export type KeyFormat =
  | { kind: "service"; service: ServiceName; title: string; prefix: string }
  /** Of a provider that kolk has no preset for. */
  | { kind: "foreign"; address: string; title: string; prefix: string }
  /** A sign-in that belongs to another program. */
  | { kind: "subscription"; what: string }
  /** A secret, but for something else than models. */
  | { kind: "credential"; what: string }
  | { kind: "unknown" };

const FOREIGN: readonly [prefix: string, title: string, address: string][] = [
  ["pplx-", "Perplexity", "https://api.perplexity.ai"],
  ["fw_", "Fireworks", "https://api.fireworks.ai/inference/v1"],
  ["csk-", "Cerebras", "https://api.cerebras.ai/v1"],
  ["nvapi-", "NVIDIA", "https://integrate.api.nvidia.com/v1"],
  ["hf_", "Hugging Face", "https://router.huggingface.co/v1"],
];

const GITHUB_TOKEN = /^(?:gh[pousr]_|github_pat_)/;
/** Any gateway may issue one, so it names no owner. */
const JWT = /^eyJ[\w-]*\./;

/** Where a key's owner serves models, besides the domain of its usual address. */
const OTHER_DOMAINS: readonly [RegExp, string][] = [[GITHUB_TOKEN, "github.ai"], [/^hf_/, "huggingface.cloud"]];

const CREDENTIALS: readonly [RegExp, string][] = [
  [GITHUB_TOKEN, "a GitHub token"],
  [/^A[KS]IA/, "an AWS access key"],
  [/^xox/, "a Slack token"],
  [/^-----BEGIN/, "a private key"],
  [/^sk-(?:ant-)?admin/, "an organisation's admin key"],
  [JWT, "a sign-in token, as of a ChatGPT subscription"],
];

/** The keychain's program cuts a line at 4096 bytes, and base64 adds a third. */
const MAX_KEY_LENGTH = 2048;
/** Of a shorter key, four characters would be too much to show. */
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
  // OpenAI's older keys start like those of many gateways, but carry its name in base64.
  if (/^sk-\w+T3BlbkFJ/.test(key)) return { kind: "service", service: "openai", title: "OpenAI", prefix: "sk-" };
  const [prefix, title = "", address = ""] = FOREIGN.find(([start]) => key.startsWith(start)) ?? [];
  return prefix ? { kind: "foreign", prefix, title, address } : { kind: "unknown" };
}

/** For a message, such as "a key of Groq". */
export function describeKeyFormat(format: KeyFormat): string {
  return "title" in format ? `a key of ${format.title}` : "what" in format ? format.what : "of no known format";
}

/** Whether a key that was not given for this server may go to it: its shape names either nobody or that server's owner. */
export function maySendTo(key: string, { protocol, hostname }: URL): boolean {
  const format = keyFormatOf(key);
  if (format.kind === "unknown" || (format.kind === "credential" && JWT.test(key))) return true;
  const address = format.kind === "service" ? SERVICES[format.service].address : "address" in format && format.address;
  const domains = [
    ...address ? [new URL(address).hostname.split(".").slice(-2).join(".")] : [],
    ...OTHER_DOMAINS.filter(([sign]) => sign.test(key)).map(([, domain]) => domain),
  ];
  return protocol === "https:" && domains.some((domain) => `.${hostname}`.endsWith(`.${domain}`));
}

/** Whether a header can carry it. */
export function isWellFormed(key: string): boolean {
  return key.length <= MAX_KEY_LENGTH && /^[!-~]+$/.test(key);
}

/** Enough to tell two keys apart. */
export function maskOf(key: string): string {
  const format = keyFormatOf(key);
  return `${"prefix" in format ? format.prefix : ""}…${key.length < MIN_HINTED_LENGTH ? "" : key.slice(-4)}`;
}

/** The key in what people paste: a line of a .env file with its comment, a header, something in quotes. */
export function extractKey(text: string): string {
  return text.replace(/(?:^|[ \t])#.*$/gm, "").trim()
    .replace(/^(?:export\s+)?[A-Z][A-Z\d_]*(?:KEY|TOKEN)\s*=\s*(?=[^=\s])|^(?:authorization:\s*)?bearer\s+/i, "")
    .replace(/^["'`<“‘](.*)["'`>”’]$/s, "$1");
}

/** What it is, where a text is the sign-in of a vendor's own program. kolk sends such a token nowhere. */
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
