// Compact, locale-independent number formats for /stats and the web pages.

export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Rounds to three significant digits, as in 12.3k. */
export function formatShort(count: number): string {
  return count.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 }).replace("K", "k");
}

/** Amounts under a cent get extra digits, so that they do not look free. */
export function formatCost(dollars: number): string {
  if (dollars > 0 && dollars < 0.00995) return dollars < 0.0001 ? "<$0.0001" : `$${dollars.toFixed(4)}`;
  if (dollars >= 1e6) return `$${formatShort(dollars)}`;
  return dollars.toLocaleString("en-US", {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: dollars < 10_000 ? 2 : 0,
  });
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 99_500) return `${(ms / 1000).toFixed(ms < 9950 ? 1 : 0)} s`;
  return ms < 5_970_000 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}
