import { KolkError, messageOf } from "../protocol/errors.ts";
import { formatSize } from "../util/text.ts";
import { binaryKind } from "./files/file_info.ts";
import type { ToolOutput } from "./tool.ts";

const MAX_REDIRECTS = 5;
const MAX_BYTES = 2_000_000;
const MAX_LAST_WORD = 200;
const LIMIT_MS = 30_000;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface FetchOptions {
  signal: AbortSignal;
  /** Throws if a redirect may not be followed. An approval covers one URL, not where it redirects to. */
  permitRedirect(url: URL): Promise<void>;
  limitMs?: number;
}

interface Download {
  response: Response;
  bytes: Uint8Array;
  cut: boolean;
}

export async function fetchAsText(first: URL, options: FetchOptions): Promise<ToolOutput> {
  const { signal, permitRedirect, limitMs = LIMIT_MS } = options;
  let url = first;
  let spentMs = 0;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const started = performance.now();
    const deadline = AbortSignal.timeout(Math.max(0, Math.round(limitMs - spentMs)));
    const got = await download(url, AbortSignal.any([signal, deadline])).catch((error) => {
      signal.throwIfAborted();
      const why = deadline.aborted ? `no complete response in ${limitMs / 1000} s` : rootCause(error);
      throw new KolkError(`Cannot fetch ${url}: ${why}. Check the address, or continue without it.`);
    });
    // The time that a user takes to approve a redirect does not count.
    spentMs += performance.now() - started;
    const location = REDIRECTS.includes(got.response.status) ? got.response.headers.get("location") : null;
    if (location === null) return describe(url, got);
    const next = URL.parse(location, url);
    if (!next || !/^https?:$/.test(next.protocol)) {
      throw new KolkError(`${url} redirects to a non-HTTP URL. Continue without it.`);
    }
    await permitRedirect(url = next);
  }
  throw new KolkError(`${first} redirects more than ${MAX_REDIRECTS} times. Try another address.`);
}

async function download(url: URL, signal: AbortSignal): Promise<Download> {
  const headers = { "user-agent": "kolk", accept: "text/markdown, text/html;q=0.9, */*;q=0.8" };
  const response = await fetch(url, { redirect: "manual", headers, signal });
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    if ((size += chunk.length) > MAX_BYTES) break;
  }
  return { response, bytes: await new Blob(chunks).slice(0, MAX_BYTES).bytes(), cut: size > MAX_BYTES };
}

async function describe(url: URL, { response, bytes, cut }: Download): Promise<ToolOutput> {
  const type = response.headers.get("content-type") ?? "";
  const kind = binaryKind(bytes);
  const read = kind ? "" : decoderFor(type).decode(bytes);
  // The last word may be the start of a secret, too short to be known as one.
  const decoded = cut ? read.slice(0, -MAX_LAST_WORD) + read.slice(-MAX_LAST_WORD).replace(/\S+$/, "") : read;
  const lines = [
    response.ok ? "" : `${url} returned HTTP ${response.status}.`,
    kind
      ? `${url} is a binary file (${kind}), so it is not shown.`
      : /html/i.test(type)
      ? await htmlToText(decoded, url)
      : decoded,
    cut ? `[Only the first ${formatSize(MAX_BYTES)} were read.]` : "",
  ];
  return { text: lines.filter(Boolean).join("\n") || `${url} returned no text.`, failed: !response.ok };
}

function decoderFor(contentType: string): TextDecoder {
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(contentType)?.[1]);
  } catch {
    return new TextDecoder();
  }
}

async function htmlToText(html: string, page: URL): Promise<string> {
  // @ts-types="@types/html-to-text"
  const { convert } = await import("html-to-text");
  const pathRewrite = (href: string): string => URL.parse(href, page)?.href ?? href;
  return convert(html, {
    wordwrap: false,
    limits: { maxDepth: 200 },
    selectors: [
      { selector: "a", options: { hideLinkHrefIfSameAsText: true, pathRewrite } },
      // Laying a table out costs memory for every cell that it claims to span, so rows are only listed.
      { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
      ...["img", "svg", "nav", "script", "style", "noscript"].map((selector) => ({ selector, format: "skip" })),
      ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
    ],
  });
}

function rootCause(error: unknown): string {
  if (error instanceof Error && error.cause) return rootCause(error.cause);
  return messageOf(error).replace(/ \(os error.*/s, "").split(": ").at(-1) ?? "";
}
