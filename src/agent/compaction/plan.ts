import { attachmentsOf, fullText } from "../../protocol/messages.ts";
import { type MessageNode, shorten } from "../../store/messages.ts";
import { todoListIn } from "../../tools/builtin/todo.ts";
import { clip, sizeOf } from "../../tools/output.ts";
import { messageTokens, thresholds } from "./token_counts.ts";
import type { Settings } from "../../config/schema.ts";

/** In estimated tokens. The prompt prefix and the task are already taken off. */
export interface Room {
  /** What the history should come down to. */
  target: number;
  /** What it must not pass. */
  limit: number;
  /** What the newest messages may take. The very newest round stays even so. */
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
  /** The nodes before this index, but for the task, give way to a summary. With 0, none is needed. */
  cut: number;
  /** The nodes that stay, as they will be shown. */
  kept: MessageNode[];
  /** The messages whose output or attachments were dropped, and the newest messages that lost their middle. */
  dropped: number;
  clipped: number;
}

const DROPPED = "[Old output dropped to save room.]";
/** A shorter result costs little more than the note in its place, and often says that a call failed. */
const WORTH_DROPPING = 200;
const MIN_CLIPPED = 200;

/** Decides what a history gives up: old output first, then old messages, and last the middle of the newest. */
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

/** Where the messages that stay whole begin: never at a result, and behind the task only at the assistant's. */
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

/** Lowers one cap on every text but the task's, so that the longest lose first. */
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
  /** The size of the request as it stands. */
  tokens: number;
  /** The threshold that it passed. */
  threshold?: number;
  /** How often the server has refused it. */
  refusals?: number;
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

const SUMMARY_TOKENS = { least: 120, most: 3000 };

/** A local server reads again all that stays, so a compaction goes deep and the next one comes late. */
export function budgetFor(pressure: Pressure, sizes: Sizes, settings: Settings["session"]): Budget {
  const { window, tokens, refusals = 0, threshold = thresholds(window, undefined).inTurn } = pressure;
  const scale = clamp(tokens / sizes.whole, 0.5, 3);
  // Each refusal shows the figures to be wrong, so each halves what is tried.
  const free = (size: number): number => Math.max(0, size / scale - sizes.fixed) / 2 ** Math.max(0, refusals - 1);
  const limit = free(window * (refusals ? 3 / 4 : 15 / 16));
  const target = free(threshold) * 0.4;
  const next = clamp(free(threshold) / 5, SUMMARY_TOKENS.least, SUMMARY_TOKENS.most);
  // A number that the user has set yields only to the window.
  const recent = settings?.compactionKeepRecent ? Math.min(limit, free(window * 2 / 3)) - next : target * 2 / 3;
  return { scale, room: { target, limit, recent, summary: { now: sizes.summary, next } } };
}

function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}
