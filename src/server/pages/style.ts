/** What any page may use: colours, text, the frame, cards, badges, notices and forms. */
export const BASE_STYLE: string = `
:root {
  color-scheme: light dark;
  --page: #f6f6f9; --surface: #fff; --sunken: #f0f0f5; --line: #e1e1e9; --field-line: #8b8b9c;
  --text: #1b1b25; --muted: #626274;
  --accent: #5b3fd1; --accent-soft: #eeeafd; --on-accent: #fff;
  --good: #17703f; --good-soft: #e2f5e9; --warn: #8a5300; --warn-soft: #fdf1d8; --bad: #b9282f; --bad-soft: #fde9e9;
  --radius: 12px; --gutter: 16px;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #111117; --surface: #1a1a23; --sunken: #24242f; --line: #2e2e3b; --field-line: #6d6d80;
    --text: #ececf3; --muted: #9f9fb2;
    --accent: #ab98ff; --accent-soft: #2a2447; --on-accent: #17112e;
    --good: #62d293; --good-soft: #173124; --warn: #f2bd5c; --warn-soft: #372b14; --bad: #ff8f8f; --bad-soft: #3c1d20;
  }
}
*, ::before, ::after { box-sizing: border-box; }
html { -webkit-text-size-adjust: 100%; text-size-adjust: 100%; }
body {
  margin: 0; background: var(--page); color: var(--text); overflow-wrap: anywhere;
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif;
}
h1, h2, h3, p, ul, ol, dl, dd, pre { margin: 0; }
h1 { font-size: 24px; line-height: 1.25; letter-spacing: -.015em; }
h2 { font-size: 16px; line-height: 1.35; }
h3 { font-size: 15px; }
a { color: var(--accent); text-underline-offset: 2px; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
code, pre { font: 13px/1.5 var(--mono); }
code { padding: 1px 5px; border-radius: 5px; background: var(--sunken); }
pre { padding: 12px; border-radius: 8px; background: var(--sunken); overflow-x: auto; }
pre code { padding: 0; background: none; }
.muted { color: var(--muted); }
.small { font-size: 13px; }

.top { background: var(--surface); border-bottom: 1px solid var(--line); }
.top > div, main { max-width: 1080px; margin: 0 auto; padding-inline: var(--gutter); }
.top > div { display: flex; align-items: center; gap: 24px; height: 52px; }
main { padding-block: 24px 48px; }
.brand { display: flex; align-items: center; gap: 8px; font-size: 17px; font-weight: 700; letter-spacing: -.02em; }
.brand svg { width: 26px; height: 26px; }
.top nav { display: flex; align-self: stretch; gap: 4px; }
.top nav a {
  display: flex; align-items: center; padding: 2px 12px 0; margin-bottom: -1px; border-bottom: 2px solid transparent;
  color: var(--muted); font-weight: 500; text-decoration: none;
}
.top nav a:hover, .top nav a[aria-current] { color: var(--text); }
.top nav a[aria-current] { border-color: var(--accent); }
@media (min-width: 720px) { :root { --gutter: 24px; } main { padding-top: 32px; } }

.stack { display: grid; grid-template-columns: minmax(0, 1fr); align-content: start; gap: 16px; }
.row { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 12px; }
.spread { justify-content: space-between; }
.card { padding: 16px; border: 1px solid var(--line); border-radius: var(--radius); background: var(--surface); }
.empty { justify-items: center; gap: 8px; padding: 48px 24px; text-align: center; }
.empty p { max-width: 46ch; color: var(--muted); }
.badge {
  display: inline-block; padding: 1px 9px; border-radius: 99px; background: var(--sunken); color: var(--muted);
  font-size: 12px; line-height: 20px; font-weight: 600; white-space: nowrap;
}
.notice { padding: 10px 12px; border-radius: 8px; background: var(--sunken); }
:is(.badge, .notice).accent { background: var(--accent-soft); color: var(--accent); }
:is(.badge, .notice).good { background: var(--good-soft); color: var(--good); }
:is(.badge, .notice).warn { background: var(--warn-soft); color: var(--warn); }
:is(.badge, .notice).bad { background: var(--bad-soft); color: var(--bad); }

/* Under 16px, a phone zooms in on the field. */
input, textarea {
  width: 100%; min-height: 44px; padding: 9px 12px; border: 1px solid var(--field-line); border-radius: 8px;
  background: var(--surface); color: inherit; font: inherit; font-size: 16px;
}
textarea { display: block; resize: vertical; }
::placeholder { color: var(--muted); }
button, .button {
  display: inline-flex; align-items: center; justify-content: center; min-height: 44px; padding: 8px 18px;
  border: 1px solid var(--line); border-radius: 8px; background: var(--sunken); color: var(--text);
  font: inherit; font-weight: 600; text-decoration: none; cursor: pointer;
}
:is(button, .button).primary { border-color: transparent; background: var(--accent); color: var(--on-accent); }
:is(button, .button).danger { border-color: transparent; background: var(--bad-soft); color: var(--bad); }
:is(button, .button):hover { filter: brightness(.95); }
`;
