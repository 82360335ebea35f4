// Records kolk's first request for a task, with no model behind it.
import { statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { tryOrUndefined } from "../../../src/util/attempt.ts";
import { byteLength } from "../../../src/util/text.ts";
import { startModel } from "../../bench/model_server.ts";
import type { Agent } from "../agents.ts";
import { requestOf, runAgent } from "../attempt.ts";
import { checkOut, checkOutWithTests } from "../history/checkout.ts";
import type { HistoryTask } from "../history/mine.ts";
import type { Conditions } from "../results.ts";
import { step } from "../trace.ts";
import type { Workspace } from "../workspace.ts";
import type { Issue } from "./issues.ts";
import { blocksIn, faultsOf, isShown } from "./shown.ts";

export interface Sighting {
  task: string;
  language: string;
  /** At least one place that the fix changes was shown. */
  lines: boolean;
  everyPlace: boolean;
  file: boolean;
  /** Absent if kolk made no request. */
  request?: { sourceBytes: number; bytes: number; seconds: number };
}

const parts = z.pipe(
  z.array(z.object({ text: z.catch(z.string(), "") })),
  z.transform((list) => list.map(({ text }) => text).join("\n")),
);
const chat = z.object({ messages: z.array(z.object({ content: z.catch(z.union([z.string(), parts]), "") })) });

export async function measure(
  task: HistoryTask | Issue,
  agent: Agent,
  { workspace, conditions }: { workspace: Workspace; conditions: Conditions },
): Promise<{ sighting: Sighting; transcript: string }> {
  const isIssue = task.set === "issues";
  await (isIssue ? checkOut(task, workspace) : checkOutWithTests(task, workspace));
  const request = isIssue ? { prompt: task.prompt, check: false as const } : requestOf(task);
  // With no replies to give, it refuses every request, which ends the run.
  await using server = startModel([]);
  const endpoint = { baseUrl: server.baseUrl, embedderHost: new URL(server.baseUrl).origin };
  const started = performance.now();
  const until = (): boolean => server.requests.length > 0;
  const { steps } = await runAgent(agent, request, { workspace, endpoint, conditions }, {
    limit: conditions.timeLimit,
    until,
  });

  const [first] = server.requests;
  const messages = first ? chat.parse(JSON.parse(new TextDecoder().decode(first.body))).messages : [];
  const text = messages.map(({ content }) => content).join("\n\n");
  const { sourceBytes, ...seen } = judge(withoutPrompt(text, request.prompt), task.patch, workspace.project);
  const sizes = first &&
    { sourceBytes, bytes: byteLength(text), seconds: Math.round(first.arrivedAt - started) / 1000 };
  return {
    sighting: { task: task.id, language: task.language, ...seen, request: sizes },
    transcript: [...first ? [step("request", text)] : steps, step("true fix", task.patch), ""].join("\n"),
  };
}

/** Code that the issue itself quotes was not found by kolk. */
function withoutPrompt(text: string, prompt: string): string {
  const plain = (words: string): string => words.replaceAll("\r\n", "\n").trim();
  return plain(text).replaceAll(plain(prompt), "");
}

function judge(
  text: string,
  patch: string,
  project: string,
): Pick<Sighting, "lines" | "everyPlace" | "file"> & { sourceBytes: number } {
  const blocks = blocksIn(text, (path) => tryOrUndefined(() => statSync(join(project, path)).isFile()) ?? false);
  const faults = faultsOf(patch);
  const sourceOf = (path: string): string => tryOrUndefined(() => Deno.readTextFileSync(join(project, path))) ?? "";
  const shown = faults.filter((fault) => isShown(fault, sourceOf(fault.path), blocks));
  return {
    lines: shown.length > 0,
    everyPlace: shown.length > 0 && shown.length === faults.length,
    file: faults.some(({ path }) => blocks.some((block) => block.path === path)),
    sourceBytes: byteLength(blocks.flatMap(({ lines }) => lines).join("\n")),
  };
}
