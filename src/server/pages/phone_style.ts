/** The rules that only the pairing page and a session's own page need. */
export const PHONE_STYLE: string = `
.narrow { max-width: 400px; margin: 8vh auto 0; padding: 24px; }
.digits { font: 600 30px/1.2 var(--mono); letter-spacing: .25em; text-align: center; }
.digits::placeholder { opacity: .35; }
.tight { gap: 8px; }
.plain, .wraps, .diff { white-space: pre-wrap; }

body:has(.room, .reel) { display: flex; flex-direction: column; height: 100dvh; }
main:has(.room) { flex: 1; min-height: 0; width: 100%; padding: 0; }
.room { display: grid; grid-template: auto minmax(0, 1fr) auto / minmax(0, 1fr); height: 100%; }
.room > :is(header, footer) { padding: 10px var(--gutter); }
.room > header {
  display: grid; grid-template-columns: minmax(0, 1fr) auto; column-gap: 12px; border-bottom: 1px solid var(--line);
}
.room > header > a { grid-row: span 2; align-content: center; }
.room > header > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.room > footer { display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px; border-top: 1px solid var(--line); }
.room iframe { width: 100%; height: 100%; border: 0; }
.composer { display: flex; align-items: end; gap: 8px; }
.composer button { flex: none; }
.composer textarea { max-height: 30dvh; resize: none; field-sizing: content; }

body:has(.reel) .top { display: none; }
/* A reversed column keeps to its end as it grows, and stays put once the reader scrolls up. */
main:has(.reel) {
  display: flex; flex-direction: column-reverse; flex: 1; width: 100%; padding-block: 16px; overflow-y: auto;
}
.reel, .tail { display: grid; grid-template-columns: minmax(0, 1fr); gap: 12px; }
.reel { margin-bottom: auto; }
/* Not :last-child, which matches nothing while the page is still arriving. */
.tail:has(+ *), .flow:empty { display: none; }
.flow { order: -1; }
.thoughts-flow { color: var(--muted); font-style: italic; }
.output-flow { padding: 12px; border-radius: 8px; background: var(--sunken); font: 13px/1.5 var(--mono); }
.prompt {
  justify-self: end; max-width: 88%; max-height: 50vh; margin-top: 8px; padding: 8px 14px; overflow-y: auto;
  border-radius: 16px 16px 4px 16px; background: var(--accent-soft);
}
.answer { max-width: 80ch; }
.answer > * + * { margin-top: 10px; }
.answer :is(h1, h2) { font-size: 17px; }
.answer :is(ul, ol) { padding-left: 22px; }
.answer blockquote { margin-inline: 0; padding-left: 12px; border-left: 3px solid var(--line); color: var(--muted); }
.answer table { display: block; overflow-x: auto; border-collapse: collapse; overflow-wrap: normal; }
.answer :is(th, td) { padding: 4px 10px; border: 1px solid var(--line); text-align: left; }
.call summary { padding-block: 4px; color: var(--muted); font: 13px/1.5 var(--mono); cursor: pointer; }
.call + .call { margin-top: -10px; }
.call > :not(summary) { margin-top: 6px; }
.call.failed .badge { background: var(--bad-soft); color: var(--bad); }
.diff { padding: 8px 0; }
.diff span { display: block; padding-inline: 10px; }
.added { background: var(--good-soft); color: var(--good); }
.removed { background: var(--bad-soft); color: var(--bad); }
.asks { border-color: var(--warn); }
.asks pre { max-height: 45vh; }
.asks .row button { flex: auto; }
.status { flex-wrap: nowrap; }
.status button { flex: none; }
.status span::before { content: "●"; margin-right: 8px; color: var(--accent); }
@media (prefers-reduced-motion: no-preference) { .status span::before { animation: pulse 1s infinite alternate; } }
@keyframes pulse { to { opacity: .25; } }
`;
