/** The rules of the session list and the dashboard. */
export const OVERVIEW_STYLE: string = `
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
`;
