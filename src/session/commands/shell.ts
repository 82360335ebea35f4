import { KolkError, usageError } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import { clip, liveOutput } from "../../tools/output.ts";
import { describeState } from "../../tools/shell/job.ts";
import { randomId } from "../../util/ids.ts";
import { oneLine } from "../../util/text.ts";
import { abortable } from "../../util/time.ts";
import { type CommandContext, firstWord, type SlashCommand, text } from "./command.ts";

type Uses = "history" | "secrets" | "session" | "shell" | "state" | "workspace";
type Context = CommandContext<Uses>;

const SHOWN_BYTES = 48_000;
/** How much of the output the model sees. A local model reads this in a few seconds. */
const MODEL_BYTES = 3000;

export const shellCommand: SlashCommand<Uses> = {
  name: "shell",
  usage: "<command>",
  summary: "Run a shell command and show the model its output (shortcut: !)",
  run(command, context) {
    context.refuseIfRelayed();
    if (!context.interactive) {
      throw usageError(
        "/shell and ! work only in the full-screen interface. Pipe the command's output into kolk instead.",
      );
    }
    if (!command) throw usageError("Missing command. Example: !git status");
    const run = (): Promise<void> => runUserCommand(command, context);
    // A prompt that follows the command is likely to be about its output, so no turn starts meanwhile.
    return (context.services.session.runningTurn() ? run() : context.betweenTurns(run)).then(() => text(""));
  },
};

/** The user typed the command, so it needs no approval and belongs to no turn. */
async function runUserCommand(
  command: string,
  { emit, signal, afterTurn, services: { shell, secrets, history, workspace, state } }: Context,
): Promise<void> {
  const id = randomId(9);
  const started = performance.now();
  const scrub = secrets.beforeCall({ name: "shell", args: { command } }, workspace.cwd);
  const shown = scrub(command);
  const job = await shell.startInProject(command);
  emit("tool.requested", { id, name: "shell", args: { command: shown }, summary: `! ${oneLine(shown, 160)}` });
  emit("tool.started", { id });
  job.listener = liveOutput(SHOWN_BYTES, scrub, (text) => emit("tool.output", { id, text }));
  await abortable(job.finished, signal).catch(() => job.stop());
  job.listener = undefined;
  if (job.running) shell.addJob(job);
  secrets.afterCall([]);
  const output = scrub(job.takeOutput(SHOWN_BYTES, scrub));
  const { exitCode } = job;
  emit("tool.finished", {
    id,
    name: "shell",
    status: signal.aborted ? "cancelled" : exitCode ? "failed" : "ok",
    output,
    changed: [],
    exit_code: exitCode,
    duration_ms: Math.round(performance.now() - started),
  });
  if (signal.aborted) throw new KolkError("Interrupted.");
  state.ensureStored(secrets.scrub(`!${shown}`));
  const note = `I ran \`${shown}\`${exitCode ? `, which exited with ${exitCode}` : ""}:\n${clip(output, MODEL_BYTES)}`;
  afterTurn(() => history.appendNote(note));
}

export const jobsCommand: SlashCommand<"shell"> = {
  name: "jobs",
  usage: "[stop <id>]",
  summary: "List background jobs, or stop one",
  async run(args, { services: { shell } }): Promise<View> {
    const [action, id] = firstWord(args);
    if (action) {
      const job = action === "stop" ? shell.jobs.get(id) : undefined;
      if (!job) {
        throw usageError(
          action === "stop" && id
            ? `There is no job "${oneLine(id, 40)}". /jobs lists the ids.`
            : "Usage: /jobs [stop <id>]",
        );
      }
      await job.stop();
      return text(`Job ${id}: ${await describeState(job)}`);
    }
    if (!shell.jobs.size) return text("No background jobs.");
    const rows = await Promise.all(
      [...shell.jobs].map(async ([id, job]) => [id, await describeState(job), oneLine(job.command, 80)]),
    );
    return { kind: "table", columns: ["job", "state", "command"], rows };
  },
};
