import { html, raw } from "hono/html";
import { randomId } from "../../util/ids.ts";
import { oneLine, printable } from "../../util/text.ts";
import { STYLE } from "./style.ts";

export type Html = ReturnType<typeof html>;

const ICON: string = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32" aria-hidden="true">` +
  `<rect width="32" height="32" rx="8" fill="#5b3fd1"/>` +
  `<path d="M8 15a8 8.5 0 0 1 16 0v4H8z" fill="#fff"/>` +
  `<path d="M9.5 18v3q0 3-3 3M13.8 18v7M18.2 18v7M22.5 18v3q0 3 3 3" fill="none" stroke="#fff" ` +
  `stroke-width="3" stroke-linecap="round"/>` +
  `<circle cx="13" cy="14.5" r="1.5" fill="#5b3fd1"/><circle cx="19" cy="14.5" r="1.5" fill="#5b3fd1"/></svg>`;

const TABS = [
  { name: "sessions", label: "Sessions", path: "./" },
  { name: "usage", label: "Usage", path: "dash" },
] as const;

export interface Page {
  title: string;
  body: Html | readonly Html[] | string;
  /** Shows the tabs. Passing a tab's name also marks it as the current page. */
  nav?: boolean | typeof TABS[number]["name"];
  /** When and where the browser goes on, as in a Refresh header. */
  refresh?: string;
}

/** Returns a page up to its opening `<main>`, for a streamed page that is never closed. URLs are relative to `base`. */
export function pageStart({ title, nav, refresh }: Omit<Page, "body">, base: string): string {
  const tabs = TABS.map(({ name, label, path }) =>
    html`
      <a href="${path}" ${name === nav && raw(' aria-current="page"')}>${label}</a>
    `
  );
  // deno-fmt-ignore
  return String(html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="theme-color" media="(prefers-color-scheme: light)" content="#ffffff">
<meta name="theme-color" media="(prefers-color-scheme: dark)" content="#1a1a23">
<base href="${base}/">
${refresh && html`<meta http-equiv="refresh" content="${refresh}">`}
<title>${title} · kolk</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
${nav && raw('<link rel="manifest" href="manifest.webmanifest" crossorigin="use-credentials">')}
<style>${raw(STYLE)}</style>
</head>
<body>
<header class="top"><div><span class="brand">${raw(ICON)}kolk</span>${nav && html`<nav>${tabs}</nav>`}</div></header>
<main>`);
}

export function renderPage(page: Page, base: string): string {
  return `${pageStart(page, base)}${html`${page.body}`}</main>\n</body>\n</html>\n`;
}

/** Returns a URL for one use of a form. The server carries it out once, even if it is sent twice. */
export function formUrl(path: string, once = randomId(16)): string {
  return `${path}?${new URLSearchParams({ once })}`;
}

/** The icon is inlined, because a browser would fetch it without the cookie. */
export const MANIFEST = {
  name: "kolk",
  short_name: "kolk",
  start_url: "./",
  display: "standalone",
  background_color: "#111117",
  theme_color: "#5b3fd1",
  icons: [{ src: `data:image/svg+xml,${encodeURIComponent(ICON)}`, sizes: "any", type: "image/svg+xml" }],
};

export function errorPage(message: string): Page {
  const body = html`
    <div class="card stack narrow">
      <h1>Something went wrong</h1>
      <p role="alert">${message}</p>
      <a class="button" href="./">Back to the sessions</a>
    </div>
  `;
  return { title: "Problem", body };
}

export function framedErrorPage(message: string): Page {
  const body = html`
    <div class="reel">
      <p class="notice bad" role="alert">${message}</p>
      <a class="button" href="./" target="_top">Back to the sessions</a>
    </div>
  `;
  return { title: "Problem", body };
}

export function shown(text: string, limit: number): string {
  return printable(oneLine(text, limit));
}
