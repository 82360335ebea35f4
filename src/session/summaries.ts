import type { Environment } from "../platform/environment.ts";
import { Git } from "../platform/git.ts";
import type { SessionSummary } from "../protocol/session_summary.ts";
import type { View } from "../protocol/views.ts";
import type { SessionRecord } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import { formatCost } from "../util/format.ts";
import { listed, oneLine } from "../util/text.ts";
import { localTime } from "../util/time.ts";

/** Summarises the sessions of one project, or of all projects, newest first. */
export function overview(store: Store, env: Environment, project?: string): Promise<SessionSummary[]> {
  return summarise(store, env, store.sessions.list(project));
}

export function summarise(store: Store, env: Environment, records: SessionRecord[]): Promise<SessionSummary[]> {
  const projects = [...new Set(records.map(({ project }) => project))];
  const live = new Map(projects.map((project) => [
    project,
    store.sessions.list(project).map(({ id }) => id).filter((id) => store.isOwned(id)),
  ]));
  const trees = new Map(
    [...live].filter(([, ids]) => ids.length).map((
      [project],
    ) => [project, new Git(project, env).statusWithoutFilters()]),
  );
  return Promise.all(records.map(async (record): Promise<SessionSummary> => {
    const { id, title, project, cwd, status, pending, choices, input_tokens, output_tokens, cost_usd } = record;
    const neighbours = live.get(project) ?? [];
    // Subagent sessions are not listed, so their lock is checked directly.
    const isLive = record.parent ? store.isOwned(id) : neighbours.includes(id);
    const tree = isLive ? await trees.get(project) : undefined;
    return {
      id,
      title,
      project,
      cwd,
      created_at: new Date(record.created_at).toISOString(),
      updated_at: new Date(record.updated_at).toISOString(),
      state: isLive ? status : "closed",
      waiting_on: isLive && status === "waiting" ? oneLine(pending ?? "", 200) : undefined,
      model: choices.lastModel ?? choices.model,
      usage: { input_tokens, output_tokens, cost_usd },
      shares_with: isLive ? neighbours.filter((other) => other !== id) : [],
      git: tree && { branch: tree.branch ?? `detached at ${tree.head?.slice(0, 8)}`, changed: tree.dirty.length },
    };
  }));
}

export function overviewTable(sessions: readonly SessionSummary[]): Extract<View, { kind: "table" }> {
  const rows = sessions.map(({ id, updated_at, state, waiting_on, usage, git, shares_with, cwd, title }) => [
    id,
    localTime(Date.parse(updated_at)),
    waiting_on === undefined ? state : `waiting: ${oneLine(waiting_on, 40)}`,
    formatCost(usage.cost_usd),
    cwd,
    [
      git && `${oneLine(git.branch, 40)}, ${git.changed} changed`,
      shares_with[0] && `shared with ${listed(shares_with, 2)}`,
    ]
      .filter(Boolean).join("; "),
    title,
  ]);
  return { kind: "table", columns: ["id", "updated", "state", "cost", "directory", "checkout", "title"], rows };
}
