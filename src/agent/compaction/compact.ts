import type { Settings } from "../../config/schema.ts";
import type { Effort } from "../../protocol/choices.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { EventData } from "../../protocol/events.ts";
import type { Compaction, PromptPrefix } from "../../protocol/messages.ts";
import type { Model } from "../../providers/model.ts";
import { estimatePrompt } from "../../providers/tokens.ts";
import type { Branch } from "../../store/messages.ts";
import { clip, tokensIn } from "../../tools/output.ts";
import { plural } from "../../util/text.ts";
import type { Sleep } from "../../util/time.ts";
import type { Turn } from "../turn.ts";
import { type Budget, budgetFor, type Plan, planCompaction, type Pressure } from "./plan.ts";
import { promptsIn, requestSummary, workLogOf } from "./summary.ts";
import { messagesTokens, prefixTokens } from "./token_counts.ts";

export interface CompactionDeps {
  model: Model;
  prefix: PromptPrefix;
  settings: Settings["session"];
  sleep: Sleep;
  effort?: Effort;
}

export interface CompactionTrigger extends Pressure {
  kind: "auto" | "emergency" | "manual";
  /** What the summary should focus on. */
  focus?: string;
  /** Called once it is certain that something will be dropped. */
  onStart?(): void;
}

/** A turn, or a command between turns. */
export type CompactionContext = Pick<Turn, "id" | "history" | "signal" | "emit" | "log" | "overBudget" | "hooks">;

type Summary = Pick<Compaction, "summary" | "account"> & { byModel?: boolean };

const KEEP_RECENT = 6;
/** Freeing a smaller share is not worth making the server reread everything. */
const WORTHWHILE = 0.1;
/** The model's summary and the work log share a summary's budget, at about three bytes per token. */
const BYTES_PER_SUMMARY_TOKEN = { account: 1.5, workLog: 2 };
/** What PreCompact hooks add to a summary may take about a twelfth of the window. */
const HOOK_BYTES_PER_TOKEN = 0.25;
const IN_PROGRESS = "Work on the request below has begun. Continue from here; do not restart.";

/** Compacts the history and reports what was dropped. Returns undefined if there is nothing to gain. */
export async function compact(
  turn: CompactionContext,
  deps: CompactionDeps,
  trigger: CompactionTrigger,
): Promise<Required<EventData<"context.compacted">> | undefined> {
  const { history, emit, log } = turn;
  const { kind, tokens } = trigger;
  const started = performance.now();
  history.closeCalls(turn.id);
  const decided = decide(turn, deps, trigger);
  if (!decided) return undefined;
  const { block, context = [] } =
    await turn.hooks?.compact(kind === "manual" ? kind : "auto", trigger.focus ?? "", turn.signal) ?? {};
  if (block !== undefined && kind === "manual") throw new KolkError(block);
  if (block !== undefined) return void emit("warning", { message: block });
  trigger.onStart?.();

  const { plan, budget } = decided;
  const { branch, head } = history;
  const { byModel, ...summary }: Summary = plan.cut
    ? await writeSummary(turn, deps, trigger, decided)
    : { summary: branch.compaction?.summary ?? "", account: branch.compaction?.account };
  const added = clip(context.map(({ text }) => text).join("\n\n"), trigger.window * HOOK_BYTES_PER_TOKEN);
  if (!summary.summary.includes(added)) summary.summary = `${added}\n\n${summary.summary}`.trim();
  const keeps = plan.kept.map(({ id }) => id);
  history.compact(turn.id, { role: "compaction", ...summary, keeps, shortened: shortenedBy(plan, branch) });

  const summarised = branch.nodes.length - keeps.length;
  const after = Math.round((prefixTokens(deps.prefix) + messagesTokens(history.messages)) * budget.scale);
  if (kind === "manual" && after >= tokens) {
    history.moveTo(head);
    return undefined;
  }
  const data = { kind, tokens_before: tokens, tokens_after: after, gave_up: describeLosses(plan, summarised, byModel) };
  emit("context.compacted", data);
  log("compaction", {
    kind,
    messagesCompacted: summarised + plan.dropped + plan.clipped,
    tokensBefore: tokens,
    tokensAfter: after,
    durationMs: Math.round(performance.now() - started),
  });
  return data;
}

function decide(
  { history }: CompactionContext,
  { model, prefix, settings }: CompactionDeps,
  trigger: CompactionTrigger,
): { plan: Plan; budget: Budget } | undefined {
  const { nodes, compaction } = history.branch;
  const task = promptsIn(nodes).at(-1);
  const alone = task ? [task.message] : [];
  const manual = trigger.kind === "manual";
  // No compaction can make room for a prompt that is too long by itself.
  if (!manual && estimatePrompt({ ...prefix, messages: alone }) >= trigger.window) return undefined;

  const base = prefixTokens(prefix);
  const whole = base + messagesTokens(history.messages);
  const sizes = { whole, fixed: base + messagesTokens(alone), summary: tokensIn(compaction?.summary ?? "") };
  const budget = budgetFor({ ...trigger, isLargeModel: model.size === "large" }, sizes, settings);
  const plan = planCompaction(nodes, {
    task: task ? nodes.indexOf(task) : -1,
    keepRecent: settings?.compactionKeepRecent ?? (manual ? 1 : KEEP_RECENT),
    thorough: manual,
  }, budget.room);
  if (!plan.cut && !plan.dropped && !plan.clipped) return undefined;

  const { now, next } = budget.room.summary;
  const gain = whole - base - messagesTokens(plan.kept.map(({ message }) => message)) - (plan.cut ? next : now);
  const mustShrink = trigger.refusals || plan.clipped;
  return manual || gain > (mustShrink ? 0 : whole * WORTHWHILE) ? { plan, budget } : undefined;
}

async function writeSummary(
  turn: CompactionContext,
  deps: CompactionDeps,
  { window, refusals = 0, focus }: CompactionTrigger,
  { plan, budget: { room, scale } }: { plan: Plan; budget: Budget },
): Promise<Summary> {
  const { history } = turn;
  const { nodes, compaction } = history.branch;
  const messages = history.messages.slice(0, history.messages.length - nodes.length + plan.cut);
  const bytes = Math.floor(room.summary.next * BYTES_PER_SUMMARY_TOKEN.account);
  const asSent = (prefixTokens(deps.prefix) + messagesTokens(messages) + room.summary.next) * scale;
  // The digest is not in the server's cache, so it takes only a third of the window.
  const digestBytes = asSent < window * (refusals ? 3 / 4 : 1) ? undefined : Math.floor(window / scale);
  const written = turn.overBudget() || refusals > 1
    ? undefined
    : await requestSummary(turn, deps, { messages, bytes, digestBytes, focus });

  const earlier = compaction?.account ?? compaction?.summary;
  const account = written ?? (earlier ? clip(earlier, bytes) : "");
  const whole = history.lineage();
  const kept = new Set(plan.kept.map(({ id }) => id));
  const workLog = workLogOf(
    whole.filter(({ id }) => !kept.has(id)),
    whole,
    room.summary.next * BYTES_PER_SUMMARY_TOKEN.workLog,
  );
  const [first] = plan.kept;
  const underWay = first?.turn === turn.id && first.id < (nodes[plan.cut - 1]?.id ?? 0);
  const summary = [account, workLog, underWay && IN_PROGRESS].filter(Boolean).join("\n\n");
  return { summary: summary || "(Earlier messages were dropped.)", account, byModel: written !== undefined };
}

/** Returns the shortened texts of the kept messages, from this plan and from earlier compactions. */
function shortenedBy({ kept }: Plan, { nodes, compaction }: Readonly<Branch>): Record<number, string> {
  const untouched = new Set(nodes);
  return Object.fromEntries(
    kept.filter((node) => !untouched.has(node) || compaction?.shortened?.[node.id] !== undefined)
      .map(({ id, message }) => [id, message.text]),
  );
}

function describeLosses({ dropped, clipped }: Plan, summarised: number, byModel: boolean | undefined): string {
  const older = plural(summarised, "older message");
  return [
    dropped && `dropped the output of ${plural(dropped, "older step")}`,
    summarised && (byModel ? `summarised ${older}` : `replaced ${older} with a list of requests, files and commands`),
    clipped && `cut the middle out of ${plural(clipped, "recent message")}`,
  ].filter(Boolean).join(", and ");
}
