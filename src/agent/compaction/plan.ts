import type { Settings } from "../../config/schema.ts";
import { attachmentsOf, fullText } from "../../protocol/messages.ts";
import { type MessageNode, shorten } from "../../store/messages.ts";
import { todoListIn } from "../../tools/builtin/todo.ts";
import { clip, sizeOf } from "../../tools/output.ts";
import { messageTokens, thresholds } from "./token_counts.ts";

/** Sizes in estimated tokens, excluding the prompt prefix and the task. */
export interface Room {
  /** The size to shrink the history to. */
  target: number;
  /** The size that it must not exceed. */
  limit: number;
  /** The size allowed for recent messages. The latest round is kept regardless. */
  recent: number;
  /** What the summary takes now, and what a new one would take. */
  summary: { now: number; next: number };
}

export interface PlanOptions {
  /** The index of the prompt that stays word for word, or -1. */
  task: number;
  keepRecent: number;
  /** Summarise even where dropping output would do. */
  thorough: boolean;
}

export interface Plan {
  /** A summary replaces the nodes before this index, except for the task. 0 means no summary. */
  cut: number;
  /** The nodes that stay, as they will be shown. */
  kept: MessageNode[];
  /** How many messages lost their output or attachments, and how many recent ones lost their middle. */
  dropped: number;
  clipped: number;
}

const DROPPED = "[Old output dropped to save room.]";
/** A shorter result costs little more than the note in its place, and often says that a call failed. */
const WORTH_DROPPING = 200;
const MIN_CLIPPED = 200;

/** Decides what to drop: old output first, then old messages, and last the middle of recent ones. */
export function planCompaction(nodes: readonly MessageNode[], options: PlanOptions, room: Room): Plan {
  const task = nodes[options.task];
  const cost = (some: readonly MessageNode[]): number =>
    some.reduce((sum, node) => node === task ? sum : sum + messageTokens(node.message), 0);
  const start = recentStart(nodes, options, (index) => cost(nodes.slice(index)) <= room.recent);
  const recent = nodes.slice(start);
  const older = withoutOutput(nodes.slice(0, start), task);

  const rest = cost(older) + room.summary.now;
  const enough = !options.thorough && rest <= Math.max(room.target - cost(recent), room.summary.next);
  const summarised = !enough && older.some((node) => node !== task);
  const taskFirst = task && options.task < start ? [task] : [];
  const left = room.limit - (summarised ? room.summary.next : rest);
  const fitted = clipToFit(recent, task, (some) => cost(some) <= left);

  // Only the arguments of its calls can keep a round too big, and a model would copy arguments that were cut.
  if (cost(fitted) > left && task && recent.at(-1)?.message.role === "tool" && options.task < start) {
    return { cut: nodes.length, kept: [task], dropped: 0, clipped: 0 };
  }
  const clipped = fitted.filter((node, index) => node !== recent[index]).length;
  if (summarised) return { cut: start, kept: [...taskFirst, ...fitted], dropped: 0, clipped };
  const dropped = older.filter((node, index) => node !== nodes[index] && node.message.role !== "assistant").length;
  return { cut: 0, kept: [...older, ...fitted], dropped, clipped };
}

/** Finds where the intact messages begin: never at a tool result, and after the task only at an assistant message. */
function recentStart(nodes: readonly MessageNode[], options: PlanOptions, fits: (index: number) => boolean): number {
  const starts = nodes.flatMap(({ message: { role } }, index) =>
    role === "assistant" || (role === "user" && index <= options.task) ? [index] : []
  );
  const wanted = starts.findLast((index) => index <= nodes.length - options.keepRecent) ?? 0;
  return starts.find((index) => index >= wanted && fits(index)) ?? starts.at(-1) ?? 0;
}

function withoutOutput(nodes: readonly MessageNode[], task: MessageNode | undefined): MessageNode[] {
  const todo = todoListIn(nodes.map(({ message }) => message))?.result;
  return nodes.map((node) => {
    const { message } = node;
    if (message.role === "assistant" && message.calls.length && message.reasoning) return shorten(node, message.text);
    if (message.role === "tool" && message !== todo && message.text.length > WORTH_DROPPING) {
      return shorten(node, DROPPED);
    }
    const isLoaded = attachmentsOf(message).some(({ text, image }) => image || text.length > WORTH_DROPPING);
    return isLoaded && node !== task ? shorten(node, message.text) : node;
  });
}

/** Lowers a common size limit on every text but the task's, so that the longest are clipped first. */
function clipToFit(
  nodes: MessageNode[],
  task: MessageNode | undefined,
  fits: (nodes: MessageNode[]) => boolean,
): MessageNode[] {
  let cap = Math.max(0, ...nodes.map(({ message }) => sizeOf(fullText(message))));
  let fitted = nodes;
  while (!fits(fitted) && cap > MIN_CLIPPED) {
    cap = Math.max(MIN_CLIPPED, Math.floor(cap * 0.8));
    fitted = nodes.map((node) =>
      node === task || sizeOf(fullText(node.message)) <= cap ? node : shorten(node, clip(node.message.text, cap))
    );
  }
  return fitted;
}

export interface Pressure {
  window: number;
  /** The current size of the request. */
  tokens: number;
  /** The threshold that it passed. */
  threshold?: number;
  /** How often the server has rejected the request. */
  refusals?: number;
  /** The model writes quickly, so a long summary is no burden. */
  isLargeModel?: boolean;
}

/** Estimates of the request's parts. */
export interface Sizes {
  whole: number;
  /** The prompt prefix and the task. */
  fixed: number;
  summary: number;
}

export interface Budget {
  room: Room;
  /** The server's tokens for each estimated one. */
  scale: number;
}

/** A summary may also take this share of a large window, up to the last figure. */
const SUMMARY_TOKENS = { least: 120, most: 3000, share: 1 / 16, mostForLarge: 24_000 };

/** A local server must reread all that is kept, so a compaction cuts deep to put off the next one. */
export function budgetFor(pressure: Pressure, sizes: Sizes, settings: Settings["session"]): Budget {
  const { window, tokens, refusals = 0, threshold = thresholds(window, undefined).inTurn } = pressure;
  const scale = clamp(tokens / sizes.whole, 0.5, 3);
  // Each rejection shows that the estimate was wrong, so each halves the target.
  const free = (size: number): number => Math.max(0, size / scale - sizes.fixed) / 2 ** Math.max(0, refusals - 1);
  const limit = free(window * (refusals ? 3 / 4 : 15 / 16));
  const target = free(threshold) * 0.4;
  const most = clamp(window * SUMMARY_TOKENS.share, SUMMARY_TOKENS.most, SUMMARY_TOKENS.mostForLarge);
  const next = clamp(free(threshold) / 5, SUMMARY_TOKENS.least, pressure.isLargeModel ? most : SUMMARY_TOKENS.most);
  // The user's setting is limited only by the window.
  const recent = settings?.compactionKeepRecent ? Math.min(limit, free(window * 2 / 3)) - next : target * 2 / 3;
  return { scale, room: { target, limit, recent, summary: { now: sizes.summary, next } } };
}

function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}
