import { isPlaceholder, JUDGED_LENGTH, looksRandom } from "./heuristics.ts";
import { SECRET, type Span } from "./masks.ts";

// No pattern here can fail after an unbounded run, which is what keeps the search linear.

/** Tokens that name their vendor. */
const VENDORS = [
  /(?:gh[pousr]_|github_pat_)\w{30,}/, // GitHub
  /gl(?:pat|ptt|rt|dt|oas|cbt|soat)-[\w-]{20,}(?:\.\w{2}\.?\w{7,9})?/, // GitLab
  /sk-[\w-]{20,}/, // OpenAI, Anthropic, OpenRouter, DeepSeek
  /(?:[sr]k_(?:live|test)|whsec)_[A-Za-z\d]{16,}/, // Stripe
  /x(?:ox[abeprs]|app)-[A-Za-z\d-]{16,}/, // Slack
  /A[KS]IA[A-Z\d]{16}(?![A-Za-z\d+/])/, // AWS
  /AIza[\w-]{35,}|AQ\.[\w-]{40,}|GOCSPX-[\w-]{24,}|ya29\.[\w.-]{30,}/, // Google
  /(?:npm|hf|gsk|r8|lin_api|ntn|sbp|do[por]_v1|shp(?:at|ca|pa|ss))_[A-Za-z\d]{30,}/,
  /(?:xai|pplx|nvapi|csk|tskey|PMAK)-[\w-]{30,}/,
  /(?:tgp_v1|dckr_pat|sb_secret|glsa|sntry[su]|rubygems|nfp)_[\w-]{24,}/,
  /pypi-Ag[\w-]{40,}/,
  /SG\.[\w-]{16,32}\.[\w-]{30,}/, // SendGrid
  /hv[sb]\.[\w-]{24,}/, // Vault
  /dapi[a-f\d]{32}/, // Databricks
  /AGE-SECRET-KEY-1[A-Z\d]{58}/,
];
const JWT = /eyJ[\w-]{8,}(?:\.[\w-]*){0,4}/;
const TOKEN = new RegExp(`(?:${[...VENDORS, JWT].map(({ source }) => source).join("|")})`, "g");
/** A token must start a word, or follow an escape such as `\n` or `%3D`. */
const WORD_START = /(?:^|[^A-Za-z\d]|\\[nrt]|%[\dA-F]{2})$/;

/** "Authorization" also occurs in code, so a value without a scheme must contain a digit. */
const HEADER =
  /(?<![A-Za-z:])authorization[\\"'\]]{0,3} ?(?:[:=,] ?[\\"'`]{0,2}(?:bearer|basic|token|bot|apikey) (?![a-z_.-]{1,15}(?![\w.~+/=-]))|[:=] ?[\\"'`]{0,2}(?=[\w-]{0,40}\d)(?=[\w-]{20})(?!AWS4-))([\w.~+/=-]{8,})/gi;

/**
 * Secrets that are recognised by the text before them. The secret is the pattern's group, and ends the match. A pattern
 * is not compiled until a text contains its sign.
 */
const BY_CONTEXT: readonly (readonly [sign: string, pattern: RegExp])[] = [
  ["://", /:\/\/[^\s:/@"'`]{0,100}:(?!\d{1,5}[/?#,;])([^\s/"'`]{3,200}|[A-Za-z\d+/=]{16,200})(?=@[\w[$])/g],
  ["uthorization", HEADER],
  ["AUTHORIZATION", HEADER],
  ["Bearer ", /Bearer (?=[\w.~+/-]{0,40}\d)([\w.~+/=-]{20,})/g],
  ["hooks.slack", /hooks\.slack\.com\/services\/\w{1,20}\/\w{1,20}\/(\w{20,})/g],
  ["/webhooks/", /discord(?:app)?\.com\/api\/webhooks\/\d{1,30}\/([\w-]{30,})/g],
  [":AA", /\d:(AA[\w-]{33})(?![\w-])/g], // Telegram
  ["curl ", /curl [^\n]{0,120}?(?:-u|--user) ["']?[\w.@-]{1,60}:([^\s"'`]{4,})/g],
  ["mysql", /mysql(?:dump|admin)? (?:[^\n|;&]{0,120}? )?-p["']?([^\s"'`]{4,})/g],
  [" password ", /login \S{1,100} password (\S{4,})(?=\r?\n|$)/g], // .netrc
  ["PASSWORD '", /(?:USER|ROLE|LOGIN) [^\n;]{0,120}?PASSWORD '([^'\n]{4,200})(?=')/g],
  ["IDENTIFIED ", /IDENTIFIED (?:WITH \w{1,40} )?BY '([^'\n]{4,200})(?=')/g],
  [
    '"sensitive"',
    /"value": ?"((?:[^"\\\n]|\\.){4,500})(?=",\s{0,40}(?:"type": ?"string",\s{0,40})?"sensitive": ?true)/g,
  ], // Terraform
];

export function findByPattern(text: string): Span[] {
  const spans: Span[] = [];
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const { 0: token, index: start } = match;
    if (WORD_START.test(text.slice(Math.max(0, start - 3), start)) && isReal(token)) {
      spans.push({ start, end: start + token.replace(/\.$/, "").length, label: SECRET });
    }
  }
  for (const [sign, pattern] of BY_CONTEXT) {
    if (!text.includes(sign)) continue;
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const [, value = ""] = match;
      const end = pattern.lastIndex;
      if (isPlaceholder(value.slice(0, JUDGED_LENGTH)) || text.startsWith(" hidden]", end)) continue;
      spans.push({ start: end - value.length, end, label: SECRET });
    }
  }
  return spans;
}

/** Documentation pads a prefix with `xxxx`, and a class name such as `sk-folding-cube-spinner` consists of words. */
function isReal(token: string): boolean {
  if (token.startsWith("eyJ")) return /^[\w-]+\.[\w-]*\.[\w-]/.test(token);
  if (/x{8}|X{8}|0{12}|EXAMPLE/.test(token)) return false;
  return /[A-Za-z\d]{20}/.test(token) || looksRandom(token);
}

const DOCUMENT = /[^]+?(?:\n---|$)/g;
const IS_SECRET = /^[+ -]{0,8}kind: Secret\s*$/m;
/** Matches the indented lines below `data:`, also in a diff. */
const DATA = /^[+-]?( *)(?:data|stringData):[ \t]*\r?\n((?:[+ -]?\1 +\S.*\r?\n?)+)/dgm;
const ENTRY = /^[+-]? +[\w.-]+: +["']?([^\s"'|>#][^\s"']*)/gm;

/** Finds the values in a Kubernetes Secret manifest, which can have any file name or come from kubectl. */
export function findManifestValues(text: string): Span[] {
  if (!text.includes("kind: Secret")) return [];
  const spans: Span[] = [];
  for (const { 0: document, index: offset } of text.matchAll(DOCUMENT)) {
    if (!IS_SECRET.test(document)) continue;
    for (const { 2: entries = "", indices } of document.matchAll(DATA)) {
      for (const { 0: entry, 1: value = "", index } of entries.matchAll(ENTRY)) {
        if (isPlaceholder(value.slice(0, JUDGED_LENGTH)) || value.startsWith("[")) continue;
        const end = offset + (indices?.[2]?.[0] ?? 0) + index + entry.length;
        spans.push({ start: end - value.length, end, label: SECRET });
      }
    }
  }
  return spans;
}
