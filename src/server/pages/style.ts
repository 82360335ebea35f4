/** The style sheet of every page. The content security policy allows this exact text by its hash. */
export const STYLE: string = `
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

/* The session list and the dashboard. */
.sessions { padding: 0; list-style: none; overflow: hidden; }
.sessions > li { padding: 12px 16px; }
.sessions > li + li { border-top: 1px solid var(--line); }
.session { position: relative; display: grid; grid-template-columns: minmax(0, 1fr) auto; align-items: start; gap: 4px 16px; }
.session:hover { background: color-mix(in srgb, var(--sunken) 50%, transparent); }
.session > a { color: inherit; font-weight: 600; text-align: left; text-decoration: none; }
.session > a::after { content: ""; position: absolute; inset: 0; }
.session > .badge { justify-self: end; }
.session > p { grid-column: 1 / -1; font-size: 13px; }
.session > .notice { margin-top: 4px; padding: 8px 12px; font-family: var(--mono); }
.session .facts { display: flex; flex-wrap: wrap; gap: 2px 12px; color: var(--muted); }
.session code { font-size: 12px; }
.session b { color: var(--text); font-weight: 600; }
.session .shares { color: var(--warn); }

.dash { font-variant-numeric: tabular-nums; --series-0: var(--accent); --series-1: color-mix(in srgb, var(--accent) 45%, var(--surface)); }
.dash > h2 { margin-top: 16px; font-size: 18px; }
.dash > h2 span { margin-left: 6px; font-weight: 400; }
.dash > a.notice { font-weight: 600; }
.dash > footer { margin-top: 8px; text-align: center; }
.dash summary { width: fit-content; padding: 4px 0; color: var(--muted); font-size: 13px; cursor: pointer; }
.dash details[open] summary { margin-bottom: 12px; }
.periods { display: flex; flex: 1 0 100%; padding: 3px; border: 1px solid var(--line); border-radius: 10px; background: var(--surface); }
.periods a {
  flex: auto; padding: 8px 4px; border-radius: 7px; color: var(--muted);
  font-size: 13px; font-weight: 600; text-align: center; text-decoration: none; white-space: nowrap;
}
.periods a:hover { color: var(--text); }
.periods a[aria-current] { background: var(--accent-soft); color: var(--accent); }
.thirds { columns: 240px 3; gap: 16px; margin-bottom: -16px; }
.thirds > * { margin-bottom: 16px; break-inside: avoid; }
.tiles, .pairs { display: grid; grid-template-columns: minmax(0, 1fr); gap: 16px; }
.tiles { grid-template-columns: repeat(2, minmax(0, 1fr)); color: var(--muted); font-size: 13px; }
.tiles dt { font-weight: 500; }
.tiles b { color: var(--text); font-size: clamp(19px, 5.6vw, 28px); font-weight: 650; letter-spacing: -.02em; }

.series-0 { --series: var(--series-0); }
.series-1 { --series: var(--series-1); }
.chart h2 { font-size: 15px; }
.chart svg { display: block; width: calc(100% - 56px); height: 150px; margin: 22px 12px 20px 44px; overflow: visible; }
.chart line { stroke: var(--line); shape-rendering: crispEdges; }
.chart text { fill: var(--muted); font-size: 11px; }
.chart rect { fill: var(--series, transparent); }
.chart g:hover .slot { fill: var(--muted); opacity: .15; }
.key { color: var(--muted); font-size: 12px; }
.key::before { content: ""; display: inline-block; width: 9px; height: 9px; margin-right: 6px; border-radius: 2px; background: var(--series); }
.share { display: block; width: 100%; height: 4px; border-radius: 2px; background: var(--sunken); fill: var(--accent); }
.counts ul { padding: 0; list-style: none; font-size: 14px; }
.counts li { display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: 3px 12px; margin-top: 10px; }
.counts b { font-weight: 600; }
.counts .share { grid-column: 1 / -1; }
.counts p { margin-top: 10px; }

.figures { padding: 0; font-size: 14px; overflow-x: auto; }
.figures table { width: 100%; border-collapse: collapse; }
.figures th { font-weight: 600; text-align: left; }
.figures tr + tr, .figures > p { border-top: 1px solid var(--line); }
.figures > p { padding: 10px 16px; }
.figures .badge { font-weight: 500; }
.figures thead { border-bottom: 1px solid var(--line); color: var(--muted); font-size: 12px; }
.figures :is(th, td) { padding: 9px 16px 9px 0; }
.figures th:first-child { width: 36%; padding-left: 16px; }
.figures :is(th, td):not(:first-child) { text-align: right; white-space: nowrap; }
@media (max-width: 859.9px) {
  .figures:not(.wide) { font-size: 13px; }
  .figures :is(th, td):not(:last-child) { padding-right: 8px; }
  .figures.wide thead, .figures .weight { display: none; }
  .figures.wide tr { display: grid; grid-template-columns: 1fr 1fr 1.3fr; gap: 6px 8px; padding: 12px 16px; }
  .figures.wide tr > :nth-child(n) { width: auto; padding: 0; text-align: left; white-space: normal; }
  .figures.wide th { grid-column: 1 / -1; }
  .figures.wide td::before { content: attr(data-label); display: block; color: var(--muted); font-size: 12px; }
}
@media (min-width: 860px) {
  .figures .weight { width: 12%; }
  .figures .share { min-width: 40px; }
  .tiles { grid-template-columns: repeat(4, minmax(0, 1fr)); }
}
@media (min-width: 720px) {
  .session > .facts { grid-column: auto; }
  .session > .sums { justify-content: end; }
  .periods { flex: none; }
  .periods a { padding: 5px 14px; }
  .pairs { grid-template-columns: repeat(2, minmax(0, 1fr)); }
  .pairs > :last-child:nth-child(odd) { grid-column: 1 / -1; }
}

/* The pairing page and the session page. */
.narrow { max-width: 400px; margin: 8vh auto 0; padding: 24px; }
.digits { font: 600 30px/1.2 var(--mono); letter-spacing: .25em; text-align: center; }
.digits::placeholder { opacity: .35; }
.tight { gap: 8px; }
.plain, .wraps, .diff { white-space: pre-wrap; }

body:has(.room, .reel, .embed) { display: flex; flex-direction: column; height: 100dvh; }
main:has(.room, .embed) { flex: 1; min-height: 0; width: 100%; padding: 0; }
.room { display: grid; grid-template: auto minmax(0, 1fr) auto / minmax(0, 1fr); height: 100%; }
.room > :is(header, footer) { padding: 10px var(--gutter); }
.home > header { padding-block: 20px 16px; }
.talk > header { border-bottom: 1px solid var(--line); }
.talk > header > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.room > footer { display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px; border-top: 1px solid var(--line); }
.embed { display: block; width: 100%; height: 100%; }
.embed > p { margin: var(--gutter); }
main:has(.listing) { padding-block: 0 16px; }
.room iframe { width: 100%; height: 100%; border: 0; }
.composer { display: flex; align-items: end; gap: 8px; }
.composer button { flex: none; }
.composer textarea { max-height: 30dvh; resize: none; field-sizing: content; }

body:has(.reel, .embed, .listing) .top { display: none; }
/* A reversed column keeps to its end as it grows, and stays put once the reader scrolls up. */
main:has(.reel) {
  display: flex; flex-direction: column-reverse; flex: 1; width: 100%; padding-block: 16px; overflow-y: auto;
}
.reel, .tail, .history { display: grid; grid-template-columns: minmax(0, 1fr); gap: 12px; }
.reel { margin-bottom: auto; }
.latest, .flow.idle { display: contents; }
:is(.tail, .latest):has(+ template) { display: none; }
.banner {
  position: fixed; inset: auto 0 0; z-index: 1; border-radius: 0; font-family: system-ui;
  font-style: normal; white-space: normal;
}
.banner.accent { inset: 0 0 auto; }
main:has(.banner.accent) { padding-top: 68px; }
.stale { padding-block: 20px; visibility: hidden; animation: appear 0s 11s forwards; }
@keyframes appear { to { visibility: visible; } }
.flow { order: -1; }
.thoughts-flow { color: var(--muted); font-style: italic; }
.output-flow { padding: 12px; border-radius: 8px; background: var(--sunken); font: 13px/1.5 var(--mono); }
.prompt {
  justify-self: end; max-width: 88%; max-height: 50vh; margin-top: 8px; padding: 8px 14px; overflow-y: auto;
  border-radius: 16px 16px 4px 16px; background: var(--accent-soft);
}
.answer { max-width: 80ch; }
.answer > * + *, .answer > .latest > :not(.banner) { margin-top: 10px; }
.answer :is(h1, h2) { font-size: 17px; }
.answer :is(ul, ol) { padding-left: 22px; }
.answer blockquote { margin-inline: 0; padding-left: 12px; border-left: 3px solid var(--line); color: var(--muted); }
.answer table { display: block; overflow-x: auto; border-collapse: collapse; overflow-wrap: normal; }
.answer :is(th, td) { padding: 4px 10px; border: 1px solid var(--line); text-align: left; }
.call summary { padding-block: 4px; color: var(--muted); font: 13px/1.5 var(--mono); cursor: pointer; }
.call + .call { margin-top: -10px; }
.call > :not(summary) { margin-top: 6px; }
.output { display: flex; flex-direction: column-reverse; max-height: 16em; border-radius: 8px; overflow-y: auto; }
.output pre { flex: none; }
.call.failed .badge { background: var(--bad-soft); color: var(--bad); }
.diff { padding: 8px 0; }
.diff span { display: block; padding-inline: 10px; }
.added { background: var(--good-soft); color: var(--good); }
.removed { background: var(--bad-soft); color: var(--bad); }
/* A card ignores taps at first, so that a double tap on the previous one cannot answer it unseen. */
.asks { position: relative; border-color: var(--warn); }
.asks::after {
  content: ""; position: absolute; inset: 0; border-radius: inherit; background: var(--surface); opacity: 0;
  animation: reveal .9s forwards;
}
@keyframes reveal { from { opacity: .7; } to { visibility: hidden; } }
.asks pre { max-height: 45vh; }
.choices form { display: contents; }
.choices input[name=reason] { order: -1; }
.choices button { flex: auto; padding-inline: 10px; }
.options > * { flex: 1 0 100%; flex-direction: column; }
.options small { color: var(--muted); font-weight: 400; }
.picker { border-color: var(--line); }
.picker form { max-height: 60vh; overflow-y: auto; }
.status { flex-wrap: nowrap; }
.status button { flex: none; }
.status span::before { content: "●"; margin-right: 8px; color: var(--accent); }
@media (prefers-reduced-motion: no-preference) { .status span::before { animation: pulse 1s infinite alternate; } }
@keyframes pulse { to { opacity: .25; } }

/* A phone in landscape, or with its keyboard up. In a frame, the height is the frame's. */
@media (max-height: 480px) {
  .top > div { height: 36px; }
  .talk > header { position: absolute; top: 6px; right: 0; max-width: calc(100% - 290px); padding-block: 0; border: 0; }
  .talk > header > p { display: none; }
  .talk { grid-template-rows: minmax(0, 1fr) auto; }
  .talk > footer { padding-block: 6px; }
  main:has(.reel) { padding-block: 6px; }
  .tail, .asks { gap: 4px; }
  .asks { padding: 8px 12px; }
  .asks pre { max-height: 26vh; padding-block: 4px; }
  .asks h3 { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
  .choices input[name=reason] { order: 0; flex: 1 1 8em; width: 0; }
  .options > :is(button, a) { flex: auto; }
  .status button { min-height: 32px; padding-block: 0; }
}
`;
