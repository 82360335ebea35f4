import type { Fit, MemoryBudget } from "../../../providers/ollama/memory_fit.ts";
import type { Profile } from "../../../store/model_tables.ts";
import { formatSize } from "../../../util/text.ts";

const FIT_DESCRIPTIONS = {
  accelerator: "fits on the accelerator",
  split: "fits, but partly in RAM, which is much slower",
  ram: "fits in RAM",
  swap: "does not fit: it would swap",
};

const CALLS = { native: "native calls", text: "calls as text", none: "no usable call" };

export function describeFit({ place }: Fit): string {
  return FIT_DESCRIPTIONS[place];
}

export function needLine({ need, weights, cache, cachePerToken, cacheAssumed, window, overhead }: Fit): string {
  const perToken = `${cacheAssumed ? "an assumed " : ""}${formatSize(cachePerToken)} per token`;
  return `${formatSize(need)} = weights ${formatSize(weights)} + KV cache ${formatSize(cache)} ` +
    `(${perToken} × window ${window.toLocaleString("en-US")}) + overhead ${formatSize(overhead)}`;
}

export function roomLine({ total, freeRam, freeVram, held, headroom, accelerated }: MemoryBudget): string {
  const parts = [
    `RAM ${formatSize(freeRam)}`,
    freeVram && `VRAM ${formatSize(freeVram)}`,
    held && `${formatSize(held)} held by loaded models`,
  ];
  const fast = accelerated > 0 && accelerated < total ? `; ${formatSize(accelerated)} of it on the accelerator` : "";
  return `${formatSize(total)} = ${parts.filter(Boolean).join(" + ")} - headroom ${formatSize(headroom)}${fast}`;
}

export function remoteNotice(server: string): string {
  return `${server} is another machine. Its memory and disk are unknown, so kolk cannot tell what fits there.`;
}

export function profileLine({ calls, toolsInPrompt, edits, guided, reads, writes }: Profile): string {
  return [
    CALLS[calls],
    toolsInPrompt && "tools in the prompt",
    edits.tried && `${edits.landed} of ${edits.tried} edits landed`,
    guided && "guided",
    reads && `reads ${rate(reads)}`,
    writes && `writes ${rate(writes)}`,
  ].filter(Boolean).join(", ");
}

export function rate(tokensPerSecond: number): string {
  return `${tokensPerSecond < 10 ? tokensPerSecond.toFixed(1) : Math.round(tokensPerSecond)} tokens/s`;
}

/** Indented lines with their labels in a column. A row with no text is left out. */
export function labelled(rows: readonly [label: string, text: string | undefined][]): string[] {
  const shown = rows.filter(([, text]) => text);
  const width = Math.max(...shown.map(([label]) => label.length));
  return shown.map(([label, text]) => `  ${label.padEnd(width)}  ${text}`);
}
