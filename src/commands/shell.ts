import { abortable } from "../util/time.ts";
import { KolkError, usageError } from "../protocol/errors.ts";
import { randomId } from "../util/ids.ts";
import { oneLine } from "../util/text.ts";
import { clip, liveOutput } from "../tools/output.ts";
import { type CommandContext, type SlashCommand, text } from "./command.ts";

const SHOWN_BYTES = 48_000;
/** What the model gets of it. A local one reads this in a few seconds. */
const TOLD_BYTES = 3000;

export const shellCommand: SlashCommand = {
  name: "shell",
  usage: "<command>",
  summary: "Run a command of your own, and show the model its output; ! is short for it",
  run(command, context) {
    context.refuseIfRelayed();
    if (!context.interactive) {
      throw usageError("/shell works in the full-screen session. Here, pipe a command's output into kolk.");
    }
    if (!command) throw usageError("Write the command after it, as in: !git status");
    return context.betweenTurns(() => runAndTell(command, context)).then(() => text(""));
  },
};

/** It is the user's own, so it needs no approval and is no part of any turn. */
async function runAndTell(
  command: string,
  { shell, emit, secrets, signal, history, keep, session }: CommandContext,
): Promise<void> {
  const id = randomId(9);
  const started = performance.now();
  const scrub = secrets.beforeCall({ id, name: "shell", args: { command } }, session.cwd);
  const shown = scrub(command);
  const job = await shell.start(command);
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
  keep(`!${shown}`);
  history.appendNote(
    `I ran \`${shown}\`${exitCode ? `, which exited with ${exitCode}` : ""}:\n${clip(output, TOLD_BYTES)}`,
  );
}
