// The signs that a turn's work is not done, whatever the model says and the project's check shows.
import { mayExist } from "../../platform/files.ts";
import { basename, isAbsolute, isWithin, join, resolve } from "../../platform/paths.ts";
import { parseCommandLine } from "../../safety/shell/parser.ts";
import { directionOf, touchesOf } from "../../safety/shell/touched_paths.ts";
import { mayHaveChecker } from "../../tools/syntax/syntax_check.ts";
import { oneLine } from "../../util/text.ts";
import type { CallRunner, ExecutedCall } from "../call_runner.ts";
import { claimsWork } from "../stalls.ts";
import type { Turn } from "../turn.ts";
import type { TurnResult } from "../turn_state.ts";
import type { CheckSetup } from "./check_runner.ts";
import { onlyAsks } from "./known_failures.ts";
import { lastRedRun } from "./model_runs.ts";
import { commandLine } from "./project_check.ts";
import { ProjectFolder } from "./project_folder.ts";
import { requestsOf } from "./test_intent.ts";

export type UnfinishedWork = Omit<TurnResult, "result">;

const FILE_TOOLS = ["write", "edit", "patch"];
const PATCHES = /(?:^|[;&|]\s*)(?:git apply(?! --check)|patch) /m;
/** Some languages cost a process for each file. */
const MAX_PARSED = 200;
const MEANT_TO_BE_BROKEN = /(?:^|\/)(?:_*fixtures?_*|testdata)\//;

/** Detects a turn that tried to change files and changed none. */
export function failedChanges(
  { ran, changed }: CallRunner,
  setup: CheckSetup,
  answer: string,
): UnfinishedWork | undefined {
  // A command that timed out may never have reached its write.
  const attempts = changed.length ? [] : ran.filter((call) => !call.facts?.timedOut && triesToChange(call, setup));
  const last = attempts.at(-1);
  if (!last) return undefined;
  if (attempts.some(({ ok }) => ok)) {
    // A `sed` that matches nothing succeeds. Only an answer that claims a change shows that this was a miss.
    const isFalse = !setup.tracker.changes().length && claimsWork(answer, false);
    return isFalse ? { status: "failed", reason: "The answer claims a change, but no file was changed." } : undefined;
  }
  const reason = `Nothing was changed: every attempt failed. Last error: ${oneLine(last.text, 200)}`;
  return { status: "failed", reason };
}

/** Detects a file that the request names and that the model failed to edit. */
export function missedFile(
  turn: Turn,
  { ran, changed }: CallRunner,
  { workspace }: CheckSetup,
): UnfinishedWork | undefined {
  const named = new Set(requestsOf(turn).current.join(" ").match(/[\p{L}\p{N}_.-]*[\p{L}\p{N}]/gu));
  const edits = ran.filter(({ name, args }) => name === "edit" && typeof args.path === "string")
    .map((call) => ({ ...call, file: basename(String(call.args.path)) }));
  const done = new Set([
    ...changed.map((path) => basename(path)),
    ...edits.filter(({ ok }) => ok).map(({ file }) => file),
  ]);
  const missed = edits.findLast(({ file, status, args }) =>
    status === "failed" && named.has(file) && !done.has(file) && mayExist(resolve(workspace.cwd, String(args.path)))
  );
  return missed && {
    status: "failed",
    reason: `${missed.file} was not changed: every edit failed. Last error: ${oneLine(missed.text, 200)}`,
  };
}

/** Detects that the model's own last test run failed, in a turn that kolk has not checked itself. */
export function lastRunFailed(turn: Turn, { ran, changed }: CallRunner, setup: CheckSetup): UnfinishedWork | undefined {
  const run = lastRedRun(ran, setup);
  if (!run?.isCurrent) return undefined;
  if (!changed.length && !run.timedOut && onlyAsks(requestsOf(turn).current.join("\n"))) return undefined;
  const command = oneLine(commandLine(run.check, setup.workspace.root, setup.workspace.cwd), 200);
  return run.timedOut
    ? { status: "stopped", cause: "check", reason: `\`${command}\` did not finish in time when the model last ran it.` }
    : { status: "failed", cause: "check", reason: `\`${command}\` failed when the model last ran it.` };
}

/** The first syntax error that the turn has brought into a file and left there. */
export async function syntaxErrorLeft(
  { changed }: CallRunner,
  { review, tracker, isHidden, scrub, workspace: { root } }: CheckSetup,
  signal: AbortSignal,
): Promise<string | undefined> {
  const project = new ProjectFolder(root, root);
  const suspects = changed.filter((path) =>
    !isAbsolute(path) && !MEANT_TO_BE_BROKEN.test(path) && mayHaveChecker(path) && !isHidden(join(root, path))
  );
  for (const path of suspects.slice(0, MAX_PARSED)) {
    const after = project.text(path);
    const original = after && await tracker.original(path);
    const before = original ? new TextDecoder().decode(original) : undefined;
    const flaw = after ? await review?.({ path, before, after, scrub }, signal) : undefined;
    if (flaw?.newError) return scrub(`${path} has ${flaw.newError.split("\n")[0]}`);
  }
  return undefined;
}

function triesToChange({ name, args: { command } }: ExecutedCall, { policy, workspace }: CheckSetup): boolean {
  if (name !== "bash" || typeof command !== "string") return FILE_TOOLS.includes(name);
  const { places } = policy();
  return PATCHES.test(command) || touchesOf(parseCommandLine(command, places), command, places)
    .some((touch) => directionOf(touch) === "write" && isWithin(workspace.root, touch.target.path));
}
