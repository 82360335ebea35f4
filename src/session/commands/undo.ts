import type { OnConflict, RestoreReport } from "../../agent/undo/file_restorer.ts";
import { matchChoice } from "../../protocol/choices.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import type { Effect } from "../../protocol/views.ts";
import { type Change, filesIn, isOfFile } from "../../store/snapshots/change.ts";
import { listed, oneLine, plural } from "../../util/text.ts";
import {
  type Answer,
  type CommandContext,
  requireSession,
  type SlashCommand,
  text,
  type TextAnswer,
} from "./command.ts";

type Uses = "sessionId" | "store" | "undo" | "workspace";

type Decision = Promise<"keep" | "overwrite">;
type Direction = "undo" | "rewind" | "redo";

const MESSAGES: Record<Direction, { summary: string; done: string; nothing: string }> = {
  undo: {
    summary: "Undo the last turns, with their file changes",
    done: "Undid",
    nothing: "There is no turn to undo.",
  },
  rewind: {
    summary: "Revert the file changes of the last turns, and keep the conversation",
    done: "Reverted the files of",
    nothing: "There are no saved changes to revert.",
  },
  redo: { summary: "Reapply what /undo or /rewind reverted", done: "Redid", nothing: "There is nothing to redo." },
};
const ANSWERS = {
  cancel: "Cancel",
  keep: "Keep these files, and restore the rest",
  overwrite: "Overwrite these files",
};
const MAX_LISTED = 30;

export const undoCommands: readonly SlashCommand<Uses>[] = (["undo", "rewind", "redo"] as const).map((direction) => ({
  name: direction,
  usage: "[<turns> | all] [keep | force]",
  summary: MESSAGES[direction].summary,
  run: (args, context) =>
    context.betweenTurns(() => restore(direction, args, context, direction === "redo" ? "" : " /redo reverses this.")),
}));

export const backCommand: SlashCommand<"sessionId" | "store"> = {
  name: "back",
  summary: "Pick an earlier turn to go back to (shortcut: Esc Esc)",
  run(_, { services: { store, sessionId } }): Answer {
    const options = store.checkpoints.active(sessionId).map(({ prompt, turn, state }, index) => {
      const files = new Set(filesIn(store.changes.of(turn).changes));
      const detail = files.size && state === "done" ? listed([...files], 3) : undefined;
      return { label: oneLine(prompt, 100), detail, command: `/undo ${index + 1}`, current: false };
    });
    return options.length
      ? { kind: "picker", title: "Undo this turn and all after it", options }
      : text(MESSAGES.undo.nothing);
  },
};

/** Parses a number of turns, or `all`. */
export function parseCount(word: string): number | undefined {
  return word === "all" ? Infinity : /^[1-9]\d*$/.test(word) ? Number(word) : undefined;
}

/** Undoes the last turn and returns the report. Throws if nothing was undone. */
export async function undoLastTurn(context: CommandContext<Uses>): Promise<string> {
  const answer = await restore("undo", "", context, "", true);
  // Only a successful undo has a reload effect.
  if (!answer.effect) throw new KolkError(answer.text);
  return answer.text;
}

/** Exchanges a retry for the turn that it replaced. */
export async function restoreReplacedTurn(
  context: CommandContext<"undo">,
  onConflict: OnConflict = (conflicts) => askInRetry(conflicts, context),
): Promise<TextAnswer> {
  const { undo } = context.services;
  const result = await (await undo.undoStack()).unshelve(onConflict);
  if (!result) throw usageError("The last turn was not a retry, so there is no earlier attempt to restore.");
  const heading = `Restored the other attempt at "${oneLine(result.prompts[0] ?? "", 60)}".`;
  return report(heading, result, { direction: "undo", effect: { kind: "reload" }, context, acceptsLoss: true });
}

/** In a non-interactive run, conflicting changes are kept and the report lists them. */
function askInRetry(conflicts: string[], context: CommandContext): Decision {
  return context.user ? ask("/retry back", conflicts, context) : Promise.resolve("keep");
}

/** Parses the number of turns, and what to do with files that have conflicting changes. */
function readArguments(direction: Direction, args: string): { count: number; choice: "keep" | "force" | undefined } {
  const words = args.toLowerCase().split(/\s+/).filter(Boolean).map((word) => word.replace(/^--/, ""));
  const [count = 1, extra] = words.flatMap((word) => parseCount(word) ?? []);
  const [word, another] = words.filter((word) => !parseCount(word));
  const choice = matchChoice(["keep", "force"], word ?? "");
  if (extra || another || (word && !choice)) {
    throw usageError(
      `Invalid arguments "${oneLine(args, 40)}". Use /${direction}, /${direction} 3 or /${direction} all keep.`,
    );
  }
  return { count, choice };
}

/** `hint` follows the report's first sentence. */
async function restore(
  direction: Direction,
  args: string,
  context: CommandContext<Uses>,
  hint = "",
  acceptsLoss = false,
): Promise<TextAnswer> {
  const { undo } = context.services;
  const { count, choice } = readArguments(direction, args);
  requireSession(direction, context, args);
  const stack = await undo.undoStack();
  const resumed = await stack.finish(choice === "keep");
  // Repeating the command after a crash or a failure finishes the same turn rather than undoing another.
  if (resumed) {
    const heading = resumed.isUnfinished
      ? "The last restore is still not finished."
      : "Finished the restore that was interrupted, and did nothing else.";
    return report(
      heading,
      choice === "keep" ? { ...resumed, gaps: [...resumed.failures, ...resumed.gaps], failures: [] } : resumed,
      { direction, context },
    );
  }
  const onConflict: OnConflict = choice
    ? choice === "keep" ? "keep" : "overwrite"
    : (conflicts) => ask(`/${direction} ${args}`.trim(), conflicts, context);
  const result = await stack[direction](count, onConflict);
  const { prompts } = result;
  if (!prompts.length) return text(MESSAGES[direction].nothing);
  const effect: Effect | undefined = direction === "rewind"
    ? undefined
    : { kind: "reload", draft: direction === "undo" ? prompts.at(-1) : undefined };
  const turns = prompts.length > 1 ? `${plural(prompts.length, "turn")}:` : "the turn";
  const quoted = listed(prompts.map((prompt) => `"${oneLine(prompt, 60)}"`), 3);
  return report(`${MESSAGES[direction].done} ${turns} ${quoted}.${hint}`, result, {
    direction,
    effect,
    context,
    acceptsLoss,
  });
}

async function ask(line: string, conflicts: string[], { user, signal }: CommandContext): Decision {
  const problem = `These files have changes that kolk did not record, possibly yours: ${
    listed(conflicts, MAX_LISTED)
  }.`;
  if (!user) {
    throw new KolkError(
      `Nothing was changed. ${problem} "${line} keep" keeps them and restores the rest; "${line} force" overwrites them.`,
    );
  }
  const answer = await user.choose(problem, Object.values(ANSWERS), signal);
  if (answer === ANSWERS.keep) return "keep";
  if (answer === ANSWERS.overwrite) return "overwrite";
  throw new KolkError("Nothing was changed.");
}

/** Throws unless everything was restored, so that scripts see the failure. `acceptsLoss` tolerates permanent losses. */
function report(
  heading: string,
  { restored, kept, memories, gaps, failures, lost, isUnfinished, rescue }: RestoreReport & { memories?: number },
  { direction, effect, context, acceptsLoss }: {
    direction: Direction;
    effect?: Effect;
    context: CommandContext;
    acceptsLoss?: boolean;
  },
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
    ...kept.length && direction !== "redo" && !isUnfinished && !acceptsLoss
      ? [`To restore those too, run /redo and then "/${direction} force".`]
      : [],
    ...memories ? [`Reversed ${plural(memories, "change")} to the memories.`] : [],
    ...files.length || kept.length || !gaps.length ? [] : ["No file was restored."],
    ...failures.slice(0, MAX_LISTED),
    ...isUnfinished
      ? [`Fix the cause and run /${direction} again, or run "/${direction} keep" to leave those files as they are.`]
      : [],
    ...gaps,
    ...rescue
      ? [`${files.length ? "Everything removed or overwritten" : "Each other version"} is kept in ${rescue}`]
      : [],
  ].join("\n");
  if (!isUnfinished && (acceptsLoss || (!lost && !failures.length))) return text(lines, effect);
  // The conversation has changed regardless, so the front end must reload.
  if (effect) context.emit("warning", { message: "Not everything could be restored.", reload: true });
  throw new KolkError(lines);
}
