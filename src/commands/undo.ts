import type { OnConflict, RestoreReport } from "../agent/undo/file_restorer.ts";
import { matchChoice } from "../protocol/choices.ts";
import { KolkError, usageError } from "../protocol/errors.ts";
import { listed, oneLine, plural } from "../util/text.ts";
import type { Effect } from "../protocol/views.ts";
import { type Change, filesIn, isOfFile } from "../store/snapshots/change.ts";
import { type Answer, type CommandContext, type SlashCommand, text, type TextAnswer } from "./command.ts";
import { needsSession } from "./needs_session.ts";

type Decision = Promise<"keep" | "overwrite">;
type Way = "undo" | "rewind" | "redo";

const WORDS: Record<Way, { summary: string; done: string; nothing: string }> = {
  undo: {
    summary: "Take back the last turns: their files and their conversation",
    done: "Took back",
    nothing: "There is no turn to undo.",
  },
  rewind: {
    summary: "Take back the files of the last turns that changed any",
    done: "Took back the files of",
    nothing: "There are no saved changes to take back.",
  },
  redo: {
    summary: "Bring back what /undo or /rewind took",
    done: "Brought back",
    nothing: "There is nothing to redo.",
  },
};
const ANSWERS = {
  cancel: "Cancel",
  keep: "Keep those as they are, and restore the rest",
  overwrite: "Restore them too",
};
const MAX_LISTED = 30;

export const undoCommands: readonly SlashCommand[] = (["undo", "rewind", "redo"] as const).map((way) => ({
  name: way,
  usage: "[<turns> | all] [keep | force]",
  summary: WORDS[way].summary,
  run: (args, context) =>
    context.betweenTurns(() => travel(way, args, context, way === "redo" ? "" : " /redo reverses this.")),
}));

export const backCommand: SlashCommand = {
  name: "back",
  summary: "Pick an earlier turn to go back to; Esc Esc is short for it",
  run(_, { store, session }): Answer {
    const options = store.checkpoints.active(session.id).map(({ prompt, turn, state }, index) => {
      const files = new Set(filesIn(store.changes.of(turn).changes));
      const detail = files.size && state === "done" ? listed([...files], 3) : undefined;
      return { label: oneLine(prompt, 100), detail, command: `/undo ${index + 1}`, current: false };
    });
    return options.length
      ? { kind: "picker", title: "Undo this turn and all after it", options }
      : text(WORDS.undo.nothing);
  },
};

/** How many turns a word means, if it is a count. */
export function countIn(word: string): number | undefined {
  return word === "all" ? Infinity : /^[1-9]\d*$/.test(word) ? Number(word) : undefined;
}

/** Gives the report. It throws unless the last turn has been undone. */
export async function takeBackTurn(context: CommandContext): Promise<string> {
  const answer = await travel("undo", "", context, "", true);
  // Only an undo that took place has the front end reload.
  if (!answer.effect) throw new KolkError(answer.text);
  return answer.text;
}

/** Exchanges a retry for the turn that it replaced. */
export async function bringBackReplaced(
  context: CommandContext,
  onConflict: OnConflict = (conflicts) => askInRetry(conflicts, context),
): Promise<TextAnswer> {
  const journey = await (await context.undoStack()).unshelve(onConflict);
  if (!journey) throw usageError("The last turn is no retry, so there is no earlier try to bring back.");
  const heading = `Brought back the other try of "${oneLine(journey.prompts[0] ?? "", 60)}".`;
  return report(heading, journey, { way: "undo", effect: { kind: "reload" }, context, acceptsLoss: true });
}

/** With nobody to ask, somebody else's changes are kept, and the report names them. */
function askInRetry(conflicts: string[], context: CommandContext): Decision {
  return context.user ? ask("/retry back", conflicts, context) : Promise.resolve("keep");
}

/** How many turns to go, and what is to become of files that somebody else has changed. */
function readArguments(way: Way, args: string): { count: number; choice: "keep" | "force" | undefined } {
  const words = args.toLowerCase().split(/\s+/).filter(Boolean).map((word) => word.replace(/^--/, ""));
  const [count = 1, extra] = words.flatMap((word) => countIn(word) ?? []);
  const [word, another] = words.filter((word) => !countIn(word));
  const choice = matchChoice(["keep", "force"], word ?? "");
  if (extra || another || (word && !choice)) {
    throw usageError(
      `/${way} does not take "${oneLine(args, 40)}". Write it like /${way}, /${way} 3 or /${way} all keep.`,
    );
  }
  return { count, choice };
}

/** `hint` follows the report's first sentence. */
async function travel(
  way: Way,
  args: string,
  context: CommandContext,
  hint = "",
  acceptsLoss = false,
): Promise<TextAnswer> {
  const { count, choice } = readArguments(way, args);
  needsSession(way, context, args);
  const timeline = await context.undoStack();
  const resumed = await timeline.finish(choice === "keep");
  // Whoever asks again after a crash or a failure means the same turn, and not one more.
  if (resumed) {
    const heading = resumed.isUnfinished
      ? "The last restore is still not finished."
      : "Finished the restore that was interrupted, and did nothing else.";
    return report(
      heading,
      choice === "keep" ? { ...resumed, gaps: [...resumed.failures, ...resumed.gaps], failures: [] } : resumed,
      {
        way,
        context,
      },
    );
  }
  const onConflict: OnConflict = choice
    ? choice === "keep" ? "keep" : "overwrite"
    : (conflicts) => ask(`/${way} ${args}`.trim(), conflicts, context);
  const journey = await timeline[way](count, onConflict);
  const { prompts } = journey;
  if (!prompts.length) return text(WORDS[way].nothing);
  const effect: Effect | undefined = way === "rewind"
    ? undefined
    : { kind: "reload", draft: way === "undo" ? prompts.at(-1) : undefined };
  const turns = prompts.length > 1 ? `${plural(prompts.length, "turn")}:` : "the turn";
  const quoted = listed(prompts.map((prompt) => `"${oneLine(prompt, 60)}"`), 3);
  return report(`${WORDS[way].done} ${turns} ${quoted}.${hint}`, journey, { way, effect, context, acceptsLoss });
}

async function ask(line: string, conflicts: string[], { user, signal }: CommandContext): Decision {
  const problem = `These have changes that kolk has no record of, perhaps yours: ${listed(conflicts, MAX_LISTED)}.`;
  if (!user) {
    throw new KolkError(
      `Nothing was changed. ${problem} "${line} keep" leaves them and restores the rest; "${line} force" restores them too.`,
    );
  }
  const answer = await user.choose(problem, Object.values(ANSWERS), signal);
  if (answer === ANSWERS.keep) return "keep";
  if (answer === ANSWERS.overwrite) return "overwrite";
  throw new KolkError("Nothing was changed.");
}

/** It throws unless all is restored, so that a script sees the failure. With `acceptsLoss`, only if more can be. */
function report(
  heading: string,
  { restored, kept, memories, gaps, failures, lost, isUnfinished, rescue }: RestoreReport & { memories?: number },
  { way, effect, context, acceptsLoss }: { way: Way; effect?: Effect; context: CommandContext; acceptsLoss?: boolean },
): TextAnswer {
  const files = restored.filter((change) => isOfFile(change) && !kept.includes(change.path));
  const line = (label: string, paths: string[]): string[] =>
    paths.length ? [`${label}: ${listed(paths, MAX_LISTED)}`] : [];
  const pathsOf = (fits: (change: Change) => boolean): string[] => files.filter(fits).map(({ path }) => path).sort();
  const lines = [
    heading,
    ...line("Restored", pathsOf(({ after }) => after !== null)),
    ...line("Removed", pathsOf(({ after }) => after === null)),
    ...line("Kept, with the later changes", kept),
    ...kept.length && way !== "redo" && !isUnfinished && !acceptsLoss
      ? [`To restore those too, run /redo and then "/${way} force".`]
      : [],
    ...memories ? [`Reversed ${plural(memories, "change")} to the memories.`] : [],
    ...files.length || kept.length || !gaps.length ? [] : ["No file was restored."],
    ...failures.slice(0, MAX_LISTED),
    ...isUnfinished
      ? [`Fix the cause and run /${way} again, or run "/${way} keep" to leave those files as they are.`]
      : [],
    ...gaps,
    ...rescue
      ? [`${files.length ? "What was removed or overwritten" : "Each other version"} is kept in ${rescue}`]
      : [],
  ].join("\n");
  if (!isUnfinished && (acceptsLoss || (!lost && !failures.length))) return text(lines, effect);
  // The conversation has moved all the same.
  if (effect) context.emit("warning", { message: "Not everything could be restored.", reload: true });
  throw new KolkError(lines);
}
